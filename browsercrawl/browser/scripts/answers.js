// Sums up each answer that a gesture fetched, since a counter or a clock makes its URL and its bytes new every time.

const answers = (() => {
  const LONGEST = 2_000_000; // characters that are compared
  const MOST_TEXTS = 200_000;
  const texts = new Set();
  let received = [];
  let shown = [];
  let isWatching = false;
  let hasAsked = false; // since the gesture began

  const literally = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

  /** Without the time of asking, and without fields that only echo the request's numbers. */
  function gistOf({ url, sent, text }) {
    const fields = [...`${url}&${sent}`.matchAll(/(\w+)"?[=:]\s*"?(\d+)\b/g)].slice(0, 50);
    const echoes = fields.map(([, name, value]) => `\\b${literally(name)}"?[=:]\\s*"?${value}\\b`);
    return withoutVolatile(text.replace(new RegExp(echoes.join("|") || "^", "g"), ""));
  }

  requests.subscribe({
    sent: () => (hasAsked ||= isWatching),
    read({ url, body }, content) {
      if (!hasAsked || received.length >= 100) return;
      const text = typeof content === "string" ? content : toJson(content);
      const sent = typeof body === "string" || body instanceof URLSearchParams ? String(body) : "";
      if (text.length <= LONGEST) received.push({ url, sent: sent.slice(0, 20000), text });
    },
  });

  const textsIn = (node) =>
    [...lines.within(node)].map((part) => textOf(part).trim().slice(0, 200)).filter((text) => text !== "");

  return {
    /** A gesture begins. What came before it is not its doing. */
    begin() {
      isWatching = true;
      hasAsked = false;
      received = [];
      shown = [];
    },

    hasAny: () => hasAsked,

    noteChange({ type, target, addedNodes, removedNodes }) {
      if (!hasAsked || texts.size > MOST_TEXTS) return;
      for (const node of removedNodes) for (const text of textsIn(node)) texts.add(hash(text));
      for (const node of type === "characterData" ? [target] : addedNodes)
        for (const text of textsIn(node)) shown.push(text);
    },

    /** Where the page shows what it was sent, the display is the gist, which leaves out request ids and timings. */
    review: guarded(() => {
      const candidates = shown.filter((text) => /\p{L}{2}/u.test(text)).slice(0, 300);
      const isShown = candidates.filter((text) => received.some((answer) => answer.text.includes(text))).length > 1;
      const rearranged = isShown && shown.every((text) => texts.has(hash(text)));
      for (const text of shown) texts.add(hash(text));
      const display = hash(shown.join());
      const gists = received.map((answer) => [answer.url, isShown ? display : hash(gistOf(answer))]);
      return { gists, shown: isShown, rearranged };
    }),
  };
})();
