// Finds the text that a gesture has put on the page, and that the frame had not shown before.

const lines = (() => {
  const MOST_KNOWN = 200_000;
  const MOST_PENDING = 2000;
  const MOST_REPORTED = 40;
  // A control's label, or a menu of them, is no content.
  const NO_CONTENT = `script, style, noscript, template, button, label, option, summary, nav, [aria-expanded], [aria-live],
    [role=button], [role=tab], [role=menu], [role=listbox], [role=tooltip], [role=status], [role=alert]`;
  const walk = unbound(Document.prototype.createTreeWalker);
  const known = new Set();
  let pending = []; // text nodes that came since the gesture began
  let gesture = 0;

  function* within(node) {
    const walker = walk(document, node, NodeFilter.SHOW_TEXT);
    for (let part = nodeTypeOf(node) === 3 ? node : walker.nextNode(); part; part = walker.nextNode()) yield part;
  }

  /** Numbers alone are a counter's doing. */
  function keyOf(node) {
    const text = textOf(node).slice(0, 300);
    return hash(text.replace(/[^\p{L}]+/gu, ""));
  }

  function learn(nodes) {
    for (const node of nodes) if (known.size < MOST_KNOWN) known.add(keyOf(node));
  }

  function isNews(node) {
    const element = node.isConnected && !known.has(keyOf(node)) && parentOf(node);
    return element && !closest(element, NO_CONTENT) && isVisible(element, { visibilityProperty: true });
  }

  return {
    within,

    /** Every frame hears the number of the page's latest gesture. What came before that is known. */
    turnTo: guarded((number) => {
      if (number === gesture) return;
      known.add(hash(""));
      if (gesture) learn(pending);
      else for (const root of markup.roots()) learn(within(root));
      gesture = number;
      pending = [];
    }),

    noteChange({ type, target, addedNodes }) {
      if (!gesture) return;
      for (const node of type === "characterData" ? [target] : addedNodes) {
        if (clock.isUnprompted()) learn(within(node));
        else for (const part of within(node)) if (pending.length < MOST_PENDING) pending.push(part);
      }
    },

    /** Only what is still there, which leaves out "Loading…". */
    report: guarded(() => {
      const fresh = [...new Set(pending)].filter(isNews).slice(0, MOST_REPORTED);
      return fresh.map((node) => textOf(node).replace(/\s+/g, " ").trim().slice(0, 200));
    }),
  };
})();
