// Says where a control is, and what kind it is, in terms that a person or a browser without our scripts can follow.

const locators = (() => {
  const escape = CSS.escape.bind(CSS);

  /** `steps` keeps those of all the siblings, or a long list would be counted through for each of its rows. */
  function stepTo(element, steps) {
    if (!steps.has(element)) {
      const counts = new Map();
      for (const sibling of childNodesOf(parentNodeOf(element))) {
        if (nodeTypeOf(sibling) !== 1) continue;
        const tag = tagOf(sibling);
        counts.set(tag, (counts.get(tag) ?? 0) + 1);
        steps.set(sibling, `${escape(tag)}:nth-of-type(${counts.get(tag)})`);
      }
    }
    return steps.get(element);
  }

  /** An id with a digit or a sign may be drawn anew on each loading. */
  function anchorOf(element) {
    const id = attribute(element, "id") ?? "";
    return /^[A-Za-z][A-Za-z_-]*$/.test(id) && element.getRootNode().getElementById?.(id) === element ? `#${id}` : "";
  }

  /** One selector for the document, and one more for each shadow tree. */
  function pathTo(element, steps = new Map()) {
    if (!element.isConnected) return [];
    const parts = [];
    for (let at = element; ; at = parentNodeOf(at)) {
      const start = at instanceof ShadowRoot ? ":host" : at === page.root() ? ":root" : anchorOf(at);
      parts.unshift(start || stepTo(at, steps));
      if (start) break;
    }
    const root = element.getRootNode();
    return [...(root instanceof ShadowRoot ? pathTo(root.host, steps) : []), parts.join(" > ")];
  }

  function nameOf(element) {
    const classes = descriptions.classesOf(element).split(" ").slice(0, 2);
    return [tagOf(element), ...classes.filter(Boolean)].join(".").replace(/\d+/g, "#").slice(0, 60);
  }

  /** Such as `button.tab`, or `ul.menu > li` for an element without a class. */
  function kindOf(element) {
    const own = nameOf(element);
    const parent = parentOf(element);
    return own.includes(".") || !parent || element === page.body() ? own : `${nameOf(parent)} > ${own}`;
  }

  return { pathTo: guarded(pathTo), kindOf };
})();
