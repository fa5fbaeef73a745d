// What a reader saw over the whole visit. Each look at the frame is merged into the earlier ones, so that rows and
// panels which came and went stay where they stood, while a clock, a label or a teaser has only its last wording.

const seenText = (() => {
  const SHORTEST_PASSAGE = 12; // characters; anything shorter that changes or goes by itself is a label
  const SEVERAL = 3;
  const MENUS = "nav, [role=navigation], [role=banner], [role^=menu], [role=listbox], [role=tooltip], body > header";
  const PASSING = "dialog, [role*=dialog], [aria-modal=true], [role=status], [role=alert], [role=progressbar]";
  const popups = new WeakSet();
  let seen = null; // like a part, but `shown` is the part as it last stood, and its children may have `isGone`
  let home = null; // where the frame was while it showed this page
  let wasOperated = false; // since the last look
  let clicked = [];
  let isBroken = false;

  listen(window, "click", (event) => void (clicked = event.composedPath()), true);

  const isPart = (child) => typeof child !== "string";
  const shownOf = (part) => part.shown ?? part;
  const lettersOf = (part) => part.words.replace(/[^\p{L}]+/gu, "");
  const piecesOf = (part) =>
    part.children.flatMap((child) => (isPart(child) ? piecesOf(child) : child.trim() ? [child.trim()] : []));
  const lengthOf = (pieces) => pieces.reduce((sum, piece) => sum + piece.length, 0);
  function isTeaserOf(short, long) {
    const [start] = short.words.split(/…|\.\.\./);
    return start.length >= SHORTEST_PASSAGE && long.words.includes(start) && lettersOf(long) !== lettersOf(short);
  }

  function tally(keys) {
    const counts = new Map();
    for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
    return counts;
  }

  function holdsRows(part) {
    const inner = part.children.filter((child) => isPart(child) && child.isBlock && child.words);
    return (
      [...tally(inner.map((child) => child.kind)).values()].some((count) => count >= SEVERAL) || inner.some(holdsRows)
    );
  }

  /** A map from new parts to the earlier ones that they continue. */
  function pair(earlier, present) {
    const pairs = new Map();
    const taken = new Set();
    function pairBy(keyOf, candidates = earlier) {
      const waiting = new Map();
      for (const part of candidates.filter((each) => !taken.has(each)).reverse()) {
        const key = keyOf(shownOf(part));
        if (key) (waiting.get(key) ?? waiting.set(key, []).get(key)).push(part);
      }
      for (const part of present) {
        const match = !pairs.has(part) && waiting.get(keyOf(part))?.pop();
        if (match) pairs.set(part, taken.add(match) && match);
      }
    }
    const standing = earlier.filter((part) => !part.isGone);
    const kinds = tally([...standing, ...present].map((part) => part.kind));
    pairBy((part) => part, standing);
    pairBy((part) => part.words);
    pairBy((part) => part.element, standing);
    // A wrapper that was drawn anew is the only one of its kind, before and after.
    const isRedrawn = (part) => !part.element.isConnected;
    pairBy((part) => kinds.get(part.kind) === 2 && part.kind, standing.filter(isRedrawn));
    unpairReused(pairs, present);
    return pairs;
  }

  /** An element that now shows something else, as a row of a recycling list does, continues nothing. */
  function unpairReused(pairs, present) {
    const changed = [...pairs].filter(([part, old]) => part.isBlock && part.words !== shownOf(old).words);
    if (!changed.length) return;
    const rows = tally(present.map((part) => part.kind));
    const renewed = tally(present.filter((part) => part.words !== pairs.get(part)?.words).map((part) => part.kind));
    let common = null; // how many rows have each piece of text; a label is in all of them
    for (const [part, old] of changed) {
      const before = shownOf(old);
      if (!before.words || isTeaserOf(before, part)) continue;
      const isOneOfMany = renewed.get(part.kind) >= SEVERAL;
      const isShort = before.words.length < SHORTEST_PASSAGE && !/^h\d$/.test(part.tag);
      const isLabel = isShort || lettersOf(before) === lettersOf(part);
      if (isLabel && !isOneOfMany && before.top === part.top) continue;
      const isRow = rows.get(part.kind) >= SEVERAL;
      if (!isOneOfMany && (holdsRows(before) || holdsRows(part))) continue; // its rows are compared one by one
      if (isRow) common ??= tally(present.flatMap((each) => [...new Set(piecesOf(each))]));
      const now = new Set(piecesOf(part));
      const own = piecesOf(before).filter((piece) => !(isRow && now.has(piece) && common.get(piece) > 1));
      const remaining = lengthOf(own.filter((piece) => now.has(piece)));
      if (own.length && (isOneOfMany ? 2 * remaining < lengthOf(own) : !remaining)) pairs.delete(part);
    }
  }

  /** A list that moves its rows round shows them in another order than its markup has. */
  function inOrderShown(children) {
    const rows = children.filter((child) => isPart(child) && child.words);
    const tops = new Set(rows.map((row) => row.top));
    const isPlaced = rows.some((row) => row.isGone) && tops.size === rows.length && !tops.has(null);
    return isPlaced ? children.sort((one, other) => (one.top ?? 0) - (other.top ?? 0)) : children;
  }

  /** Which menus get opened differs from crawl to crawl, so they would make every page seem changed. */
  function isPopup(part, kinds) {
    if (!wasOperated || part.words.length > seen.words.length || select(part.element, "h1, main").length) return false;
    if (closest(part.element, MENUS)) return true;
    if (kinds.get(part.kind) > 1) return false;
    if (part.position === "absolute" || part.position === "fixed") return true;
    const links = matches(part.element, "a") ? [part.element] : [...select(part.element, "a")];
    const linked = links.map((link) => textOf(link).replace(/\s+/g, "")).join("");
    return part.words !== "" && linked === part.words && !closest(part.element, "main, article, [role=main]");
  }

  function isWorthKeeping(part, arrivals, kinds) {
    if (!part.words || !part.isBlock || part.position === "fixed" || matches(part.element, PASSING)) return false;
    // A notice that its own button dismissed has no successor, as a page of rows has.
    if (clicked.includes(part.element) && !arrivals.some((arrival) => arrival.kind === part.kind)) return false;
    if (arrivals.length < SEVERAL && arrivals.some((arrival) => isTeaserOf(part, arrival))) return false;
    return kinds.get(part.kind) > 1 || part.words.length >= SHORTEST_PASSAGE;
  }

  function merge(old, view) {
    if (shownOf(old) === view) return old.isGone ? { ...old, isGone: false } : old;
    const earlier = old.children.filter((child) => isPart(child) && child.children.length > 0); // no spacers
    const present = view.children.filter((child) => isPart(child) && !popups.has(child.element));
    const pairs = pair(earlier, present);
    const paired = new Set(pairs.values());
    const arrivals = present.filter((part) => !pairs.has(part));
    const kinds = tally([...earlier, ...arrivals].map((part) => part.kind));
    for (const part of arrivals) if (isPopup(part, kinds)) popups.add(part.element);

    const places = new Map(earlier.map((part, place) => [part, place]));
    const children = [];
    let passed = 0;
    function keepGone(until) {
      for (; passed < until; passed++) {
        const part = earlier[passed];
        if (paired.has(part)) continue;
        if (part.isGone) children.push(part);
        else if (isWorthKeeping(part, arrivals, kinds)) children.push({ ...part, shown: shownOf(part), isGone: true });
      }
    }
    for (const child of view.children) {
      if (!isPart(child)) children.push(child);
      else if (pairs.has(child)) {
        keepGone(places.get(pairs.get(child)));
        children.push(merge(pairs.get(child), child));
      } else if (!popups.has(child.element)) {
        // What is new follows what has gone from its place.
        while (passed < earlier.length && !paired.has(earlier[passed])) keepGone(passed + 1);
        children.push(child);
      }
      if (pairs.has(child)) passed = Math.max(passed, places.get(pairs.get(child)) + 1);
    }
    keepGone(earlier.length);
    return { ...view, children: inOrderShown(children), shown: view };
  }

  function whereabouts() {
    const heading = select(document, "h1, h2")[0];
    const [address, route = ""] = location.href.split(/#(?=[/!])/);
    const language = attribute(page.root(), "lang");
    return { path: address.split(/[?#]/)[0], route, language, heading, name: heading && textOf(heading) };
  }

  /** Whether a control has turned to another page. A deck of slides changes its route, but keeps its heading. */
  function isAway(here) {
    if (here.path !== home.path || here.language !== home.language) return true;
    return here.route !== home.route && !(home.heading?.isConnected && textOf(home.heading) === home.name);
  }

  function look(last) {
    const view = textView.take(last);
    if (!view || (home && shownOf(seen) === view)) return;
    const here = whereabouts();
    if (home && (wasOperated || home.isLeft)) home.isLeft = isAway(here);
    if (home?.isLeft) return;
    home = here; // scrolling may change the address
    seen = seen ? merge(seen, view) : view;
  }

  function wordsIn(part, found) {
    found.add(part.words);
    for (const child of part.children) if (isPart(child)) wordsIn(child, found);
    return found;
  }

  function result() {
    markup.elements(); // it finds the shadow roots that the parser made
    look(true);
    if (!seen) return "";
    let written = null;
    function isRepeated(part) {
      if (!part.isGone) return false;
      written ??= wordsIn(shownOf(seen), new Set());
      return written.has(part.words) || !written.add(part.words);
    }
    return `<!doctype html><html data-place="${textView.ownPlace()}">${textView.markupOf(seen, isRepeated)}`;
  }

  /** A page that defeats this script must not lose its links for it. Its text is then taken from the markup. */
  const unlessBroken = (work) =>
    guarded(() => {
      try {
        return isBroken ? "" : work();
      } catch (error) {
        isBroken = true;
        tell("broken", { problem: `in reading its text: ${error}` });
        return "";
      }
    });

  const lookBefore = (isGesture) =>
    unlessBroken(() => {
      look(false);
      wasOperated = isGesture;
      clicked = [];
    });

  return {
    beforeScroll: lookBefore(false),
    beforeGesture: lookBefore(true),
    /** Getting past a consent wall may have changed the address. What shows now is the page all the same. */
    beforeExploring: () => void (home = null),
    result: unlessBroken(result),
  };
})();
