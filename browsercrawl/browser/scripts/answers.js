// Judges what a gesture fetched by the answers, since a counter or a clock makes every URL new.

const answers = (() => {
  const LONGEST = 2_000_000; // characters that are compared
  const MOST_TEXTS = 200_000;
  const TEXTUAL = /json|xml|javascript|^text\/(?!event-stream)/;
  const cloneResponse = unbound(Response.prototype.clone);
  const walk = unbound(Document.prototype.createTreeWalker);
  const { TextDecoder } = window;
  const addresses = new WeakMap(); // XMLHttpRequest -> its URL
  const bodies = new Set();
  const displays = new Set();
  const texts = new Set();
  let received = [];
  let shown = [];
  let isWatching = false;
  let hasAsked = false; // since the gesture began

  const isNew = (set, item) => !set.has(item) && Boolean(set.add(item));
  const literally = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

  /** Without the time of asking, and without fields that only echo the request's numbers. */
  function gistOf({ url, sent, text }) {
    const fields = [...`${url}&${sent}`.matchAll(/(\w+)"?[=:]\s*"?(\d+)\b/g)].slice(0, 50);
    const echoes = fields.map(([, name, value]) => `\\b${literally(name)}"?[=:]\\s*"?${value}\\b`);
    const isNow = (time) => Math.abs(time - Date.now()) < 86_400_000;
    return text
      .replace(new RegExp(echoes.join("|") || "^", "g"), "")
      .replace(/\b\d{10}(\d{3})?\b(\.\d+)?/g, (number, millis) =>
        isNow(millis ? +number : number * 1000) ? "" : number,
      )
      .replace(/\d{4}-\d\d-\d\dT[\d:.]+/g, (time) => (isNow(Date.parse(time)) ? "" : time));
  }

  const note = guarded((url, sent, text) => {
    const body = typeof sent === "string" || sent instanceof URLSearchParams ? String(sent) : "";
    if (text.length <= LONGEST && received.length < 100) received.push({ url, sent: body.slice(0, 20000), text });
  });

  async function read(response, url, sent) {
    const reader = response.body.getReader();
    const decoder = new TextDecoder();
    let text = "";
    for (let part; text.length <= LONGEST && !(part = await reader.read()).done;)
      text += decoder.decode(part.value, { stream: true });
    reader.cancel();
    note(url, sent, text);
  }

  observeCalls(window, "fetch", (_, [target, options], promise) => {
    if (!isWatching) return;
    hasAsked = true;
    const url = absolute(target instanceof Request ? target.url : target);
    const copy = guarded((response) => {
      if (response.body && TEXTUAL.test(response.headers.get("content-type")))
        then(read(cloneResponse(response), url, options?.body), null, () => {});
    });
    then(promise, copy, () => {});
  });
  observeCalls(XMLHttpRequest.prototype, "open", (request, args) => addresses.set(request, absolute(args[1])));
  observeCalls(XMLHttpRequest.prototype, "send", (request, [sent]) => {
    const url = addresses.get(request);
    const loaded = () => {
      if (request.responseType === "json") note(url, sent, toJson(request.response));
      else if (typeof request.response === "string") note(url, sent, request.response);
    };
    hasAsked ||= isWatching;
    if (isWatching) listen(request, "load", loaded, { once: true });
  });

  function* textsIn(node) {
    const walker = walk(document, node, NodeFilter.SHOW_TEXT);
    for (let part = nodeTypeOf(node) === 3 ? node : walker.nextNode(); part; part = walker.nextNode()) {
      const text = textOf(part).trim();
      if (text) yield text.slice(0, 200);
    }
  }

  return {
    /** A gesture begins. What came before it is not its doing. */
    begin() {
      isWatching = true;
      hasAsked = false;
      received = [];
      shown = [];
    },

    hasAny: () => hasAsked || received.length > 0,

    noteChange({ type, target, addedNodes, removedNodes }) {
      if (!hasAsked || texts.size > MOST_TEXTS) return;
      for (const node of removedNodes) for (const text of textsIn(node)) texts.add(hash(text));
      for (const node of type === "characterData" ? [target] : addedNodes)
        for (const text of textsIn(node)) shown.push(text);
    },

    /** Where the page shows what it was sent, the display decides, which leaves out request ids and timings. */
    judge: guarded(() => {
      const isWorded = (text) => /\p{L}{2}/u.test(text);
      const candidates = shown.filter(isWorded).slice(0, 300);
      const quoted = candidates.filter((text) => received.some((answer) => answer.text.includes(text)));
      const isOldDisplay = quoted.length > 1 && !isNew(displays, hash(shown.join()));
      const isRearranged = quoted.length > 1 && shown.every((text) => texts.has(hash(text)));
      for (const text of shown) texts.add(hash(text));
      const fresh = received.filter((answer) => isNew(bodies, hash(gistOf(answer))) && !isOldDisplay);
      const urls = new Set(fresh.map(({ url }) => url));
      const stale = received.map(({ url }) => url).filter((url) => !urls.has(url));
      return { stale, retraced: quoted.length > 1 && !fresh.length, rearranged: isRearranged };
    }),
  };
})();
