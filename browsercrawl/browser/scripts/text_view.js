// Copies what the frame shows now into a tree of parts, leaving out what a style hides. It only reads the page.

const textView = (() => {
  const DEEPEST = 400;
  const UNSHOWN = new Set(["script", "style", "noscript", "template", "link", "meta", "noframes", "datalist"]);
  const EMPTY = new Set(["area", "br", "col", "embed", "hr", "img", "input", "source", "track", "wbr"]);
  const RENAMED = { __proto__: null, frameset: "div", frame: "iframe", slot: "span" };
  const KEPT =
    /^(class|id|href|src|alt|title|role|rel|itemprop|itemtype|type|start|open|(col|row)span|allow.*|aria-.*)$/;
  const FOLDED = "details:not([open]), [hidden=until-found], [role=tabpanel]";
  const namesOf = unbound(Element.prototype.getAttributeNames);
  const contains = unbound(Node.prototype.contains);
  const heightOf = getter(Element.prototype, "clientHeight");
  const widthOf = getter(Element.prototype, "clientWidth");
  const nextOf = getter(Element.prototype, "nextElementSibling");
  const assignedTo = unbound(HTMLSlotElement.prototype.assignedNodes);
  const frameCount = getter(window, "length");
  const { parent } = window;

  let parts = new WeakMap(); // element -> its part, or null if it is hidden, for as long as neither changes
  let restyled = new Set(); // elements in which anything may now be shown or hidden
  let roots = new Map(); // host -> shadow root, closed ones too
  let announced = null; // the ids of panels that a control in the page's content says it opens
  let headline = null;
  let slots = 0;

  const forget = guarded((records) => {
    for (const { target, attributeName } of records.filter(markup.isChange)) {
      const changed = attributeName && attributeName !== "style" ? [target, nextOf(target)] : [];
      for (const element of changed) if (element) restyled.add(element);
      for (let node = nodeTypeOf(target) === 11 ? target.host : target; node; node = parentOf(node)) parts.delete(node);
    }
  });
  const observer = new MutationObserver(forget);
  const observe = observer.observe.bind(observer);
  const takeRecords = observer.takeRecords.bind(observer);
  const observed = new WeakSet();

  const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;");

  function indexAmong(windows, count, one) {
    for (let index = 0; index < count; index++) if (windows[index] === one) return index;
    return "unlisted"; // as a frame in a shadow tree is
  }

  /** The frame's position in the tree of frames, which it and its parent can each tell, whatever their origins. */
  function ownPlace() {
    let place = "";
    /** @type {Window} */
    let inner = window;
    for (let outer = parent; outer && outer !== inner; inner = outer, outer = outer.parent) {
      place = `/${indexAmong(outer, outer.length, inner)}${place}`;
      if (place.length > DEEPEST) break;
    }
    return place;
  }

  function isHidden(element, tag, style, isUnfolded) {
    const { display } = style;
    if (display === "none") return true;
    if (isUnfolded) return false;
    if (style.position === "absolute" && (parseFloat(style.left) <= -999 || parseFloat(style.top) <= -9999))
      return true;
    const clips = style.overflowY !== "visible" && tag !== "body" && display !== "contents";
    if (!clips || (display === "inline" && tag !== "iframe") || EMPTY.has(tag)) return false;
    return heightOf(element) <= 1 || widthOf(element) <= 1;
  }

  /** Whether it is content all the same: a panel that a reader can open, a formula's source, or the page itself. */
  function isOnlyFolded(element) {
    if (matches(element, `${FOLDED}, :has(> math:only-child)`)) return true;
    if (headline && contains(element, headline) && select(element, "p").length > 1) return true;
    announced ??= new Set(
      [...select(document, "[aria-controls][aria-expanded]:not([aria-haspopup], :is(nav, header) *)")].map((control) =>
        attribute(control, "aria-controls"),
      ),
    );
    return announced.has(attribute(element, "id")) && getComputedStyle(element).position === "static";
  }

  function openingTag(element, tag, position) {
    let attributes = "";
    for (const name of namesOf(element))
      if (KEPT.test(name))
        attributes += ` ${name}="${escaped(attribute(element, name).replace(/^data:.*/s, "data:,"))}"`;
    if (tag === "iframe") {
      const index = indexAmong(window, frameCount(window), element.contentWindow);
      attributes += ` data-browsercrawl-frame="${ownPlace()}/${index}"`;
    }
    if (position === "fixed") {
      const { width, height } = boxOf(element);
      attributes += ` data-browsercrawl-fixed="${2 * width * height > innerWidth * innerHeight ? "large" : "small"}"`;
    }
    return `<${tag}${attributes}>`;
  }

  function shownIn(element, tag) {
    if (tag !== "slot") return childNodesOf(roots.get(element) ?? element);
    slots++;
    const assigned = element instanceof HTMLSlotElement ? assignedTo(element) : [];
    return assigned.length ? assigned : childNodesOf(element);
  }

  /** A part has `children`, which are parts and strings, and `words`: all its text, without white space. */
  function partOf(element, isFresh, isUnfolded, depth) {
    const ownTag = tagOf(element);
    if (UNSHOWN.has(ownTag) || (ownTag === "svg" && !textOf(element).trim())) return null;
    const tag = RENAMED[ownTag] ?? ownTag;
    const style = getComputedStyle(element);
    const isInvisible = !isUnfolded && style.visibility !== "visible"; // but its children may say otherwise
    const isConcealed = isHidden(element, tag, style, isUnfolded);
    const unfolds = (isConcealed || isInvisible || tag === "details") && isOnlyFolded(element);
    if (isConcealed && !unfolds) return null;
    const isShown = unfolds || !isInvisible;

    const children = [];
    let words = "";
    for (const node of depth < DEEPEST ? shownIn(element, ownTag) : []) {
      const type = nodeTypeOf(node);
      const child = type === 1 ? knownPartOf(node, isFresh, isUnfolded || unfolds, depth + 1) : null;
      if (child) {
        children.push(child);
        words += child.words;
      } else if (type === 3 && isShown) {
        children.push(textOf(node));
        words += textOf(node).replace(/\s+/g, "");
      }
    }
    if (depth >= DEEPEST) children.push((words = textOf(element)));
    if (!isShown && !words) return null;
    const { display, position } = style;
    const kind = `${tag} ${attribute(element, "class")?.trim().split(/\s/, 1)[0] ?? ""}`;
    const isBlock = !/^inline|contents|table-cell|math|ruby/.test(display);
    const top = position === "absolute" && words ? boxOf(element).top - boxOf(parentOf(element)).top : null;
    const opening = openingTag(element, tag, position);
    return { element, tag, kind, position, top: top && Math.round(top), isBlock, children, words, opening };
  }

  function knownPartOf(element, isFresh, isUnfolded, depth) {
    isFresh ||= restyled.has(element);
    if (!isFresh && parts.has(element)) return parts.get(element);
    const slotsBefore = slots;
    const part = partOf(element, isFresh, isUnfolded, depth);
    // A change of what fills a slot is reported for the host, which lies above it.
    if (slots === slotsBefore) parts.set(element, part);
    return part;
  }

  /** Unless it is the `last`, the next call reads again only what has changed. */
  function take(last) {
    const body = page.body();
    if (!body) return null;
    forget(takeRecords());
    if (last) parts = new WeakMap();
    roots = new Map();
    for (const root of markup.roots()) {
      if (root !== document) roots.set(root.host, root);
      if (last || observed.has(root)) continue;
      observed.add(root);
      observe(root, { subtree: true, childList: true, attributeOldValue: true, characterData: true });
    }
    if (parts.has(body) && !restyled.size) return parts.get(body);
    const headlines = select(document, "h1");
    headline = headlines.length === 1 ? headlines[0] : null;
    announced = null;
    const view = knownPartOf(body, restyled.has(page.root()), false, 0);
    restyled = new Set();
    return view;
  }

  /** `omits` is asked of each part. */
  function markupOf(part, omits) {
    if (typeof part === "string") return escaped(part);
    if (omits(part)) return "";
    if (EMPTY.has(part.tag)) return part.opening;
    const html = `${part.opening}${part.children.map((child) => markupOf(child, omits)).join("")}</${part.tag}>`;
    // A style sheet can set any element apart. A single letter is an initial.
    return part.isBlock && part.words.length > 1 && /^(span|a|b|strong|small|em|.*-.*)$/.test(part.tag)
      ? ` ${html} `
      : html;
  }

  return { take, markupOf, ownPlace };
})();
