// Follows links through a script router, which may fetch other things than opening their URLs does.

const router = (() => {
  const MOST_LINKS = 2000;
  const FOLLOWABLE = "a[href]:not([download]):is(:not([target]), [target=''], [target=_self])";
  const destinationOf = (link) => absolute(attribute(link, "href")).split("#")[0];
  const links = new Map(); // destination -> a link to it, which may have left the document

  function present() {
    const found = markup.roots().flatMap((root) => [...select(root, FOLLOWABLE)]);
    return found.filter((link) => !controls.isOffLimits(link));
  }

  /** Links that the same code listens for are alike to a router. */
  function listenersOf(element, known) {
    if (!known.has(element)) {
      const above = parentOf(element);
      const outer = above
        ? listenersOf(above, known)
        : hash(listeners.code(window, "click") + listeners.code(document, "click"));
      const own = listeners.code(element, "click");
      known.set(element, own ? hash(`${outer} ${own}`) : outer);
    }
    return known.get(element);
  }

  /** A link that has left the document keeps its own listener. A router that listens further up takes a copy. */
  const linkTo = guarded((url) => {
    const link = present().find((each) => destinationOf(each) === url);
    if (link) return { link };
    if (listeners.has(links.get(url), "click")) return { link: links.get(url) };
    const copy = links.get(url).cloneNode();
    copy.setAttribute("href", url);
    return { link: page.body().appendChild(copy), isCopy: true };
  });

  return {
    /** The links to this site's other pages that a script listens for. */
    links: guarded(() => {
      const home = location.href.split("#")[0];
      const gone = [...markup.references.values()].filter(
        ({ element }) => !element.isConnected && matches(element, FOLLOWABLE) && !controls.isOffLimits(element),
      );
      const known = new Map();
      const found = [];
      for (const link of [...present(), ...gone.map(({ element }) => element)]) {
        const url = destinationOf(link);
        if (links.size >= MOST_LINKS || links.has(url) || url === home || !url.startsWith(`${location.origin}/`))
          continue;
        const heard = listenersOf(link.isConnected || listeners.has(link, "click") ? link : page.body(), known);
        if (!heard) continue;
        links.set(url, link);
        const label = descriptions.labelOf({ element: link });
        const names = attribute(link, "class") ?? "";
        found.push({ destination: url, shape: `${heard}`, label, names, element: descriptions.numberOf(link) });
      }
      return found;
    }),

    /** Clicks the link to `url`. Returns whether a script took it over from the browser. */
    follow(url) {
      const { link, isCopy } = linkTo(url);
      let isTaken = true; // unless the click comes all the way up untouched
      const last = (event) => {
        isTaken = event.defaultPrevented;
        event.preventDefault();
      };
      const end = link.isConnected ? window : link;
      listen(end, "click", last);
      gestures.perform({ element: link, gesture: "click" });
      end.removeEventListener("click", last);
      if (isCopy) link.remove();
      return isTaken;
    },
  };
})();
