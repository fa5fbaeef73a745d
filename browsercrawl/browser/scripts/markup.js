// Watches the document and its shadow trees: which URLs appear, and whether the page has reached a state not seen before.

const markup = (() => {
  const MOST_REFERENCES = 200000;
  const LONGEST_URL = 20000;
  const RESTLESS = 8;
  const ATTRIBUTES = ["href", "src", "srcset", "poster", "data", "xlink:href", "data-src", "data-srcset", "style"];
  const BEARERS = "[*|href], [src], [srcset], [poster], object[data], [data-src], [data-srcset], [style*='url(']";
  const shadows = new Set();
  const references = new Map(); // every URL-bearing attribute that was ever in the document
  const styles = new Set(); // style rules that scripts made
  const known = new Set();
  const named = new Set(); // the URLs of all references, under whatever attribute
  const histories = new Map(); // control -> the changes that it has caused, and when it was first used
  const births = new WeakMap(); // node -> how many controls had been used when it was added
  const restless = new WeakMap(); // node -> how often it changed with no gesture to explain it
  const numbers = new WeakMap();
  const noNews = () => ({
    found: [],
    linked: [],
    moved: false,
    advanced: false,
    recurred: false,
    unseen: false,
    removed: false,
    worded: false,
  });
  const news = noNews();
  const loadingFrames = new Map();
  const restyled = new Map(); // element -> its name, since the page was last at rest
  let states = new Set();
  let since = 0;
  let isTurningPages = false;
  let arrivals = [];
  let watched = null;
  let isByScript = true; // false while what the parser made is noted

  function noteElement(element, base) {
    for (const name of ATTRIBUTES) {
      const value = attribute(element, name);
      if (!value || value.length > LONGEST_URL || /^(data|blob|javascript):|^#(?![/!])/.test(value)) continue;
      const url = name === "style" ? value.match(/url\([^)]*\)/g)?.join() : value;
      const key = `${tagOf(element)} ${name} ${url}`;
      if (url && requests.isHolding() && !isThirdParty(url)) news[isNew(key) ? "unseen" : "recurred"] = true;
      if (!url || references.has(key) || references.size >= MOST_REFERENCES) continue;
      references.set(key, { element, name, value, base, within: parentOf(element) });
      if (name === "src" && tagOf(element) === "iframe") awaitFrame(element, absolute(value));
      if (!isThirdParty(url)) discover(element, name, url);
    }
  }

  const isThirdParty = (url) => url.includes("//") && thirdParties.owns(url);

  function discover(element, name, url) {
    const steady = `${name} ${withoutVolatile(url)}`;
    if (known.has(steady)) return;
    known.add(steady);
    self.discoveries++;
    const list = name === "href" && matches(element, "a, area") ? news.linked : news.found;
    if (requests.isHolding()) list.push(/srcset|style/.test(name) ? url : absolute(url));
    clock.reward();
    effects.credit();
    const isPicture = name === "style" || (name === "src" && tagOf(element) === "img");
    if (isPicture && isByScript && !isInMarkup(element, name, url)) {
      self.inventions++;
      screens.noteChosen(element, url);
    }
    named.add(url);
  }

  function isInMarkup(element, name, url) {
    const plain = url.replace(/^url\(["']?|["']?\)$/g, "");
    return named.has(plain) || [...attributesOf(element)].some((one) => one.name !== name && one.value.includes(plain));
  }

  function awaitFrame(frame, url) {
    // Until the document is complete, its own loading covers its frames.
    if (document.readyState !== "complete" || !frame.isConnected || !url.startsWith("http")) return;
    loadingFrames.set(background.awaitEvent(frame, ["load"], url), frame);
  }

  function noteTree(root) {
    const base = page.base();
    listeners.noteInline(root);
    controls.noteChange(root, true);
    if (nodeTypeOf(root) === 1) noteElement(root, base);
    for (const element of select(root, BEARERS)) noteElement(element, base);
  }

  const isMade = (node) => node !== null && (births.get(node) >= since || isMade(parentOf(node)));

  // A backdrop that is made anew on each click is the same backdrop, so what a control made is known by its place.
  function nameOf(node) {
    if (isMade(node) && parentOf(node))
      return `${nameOf(parentOf(node))}/${[...childNodesOf(parentNodeOf(node))].indexOf(node)}`;
    if (!numbers.has(node)) numbers.set(node, activity.newId());
    return numbers.get(node);
  }

  const isNew = (state) => !states.has(state) && Boolean(states.add(state));

  function stateOf(name, attributeName, value) {
    const absent = /^(class|style)$/.test(attributeName) ? "" : null; // an empty `hidden` is not an absent one
    return hash(`${name} ${attributeName} ${value ?? absent}`.slice(0, 20000));
  }

  function noteValue(element, name, attributeName) {
    if (isNew(stateOf(name, attributeName, attribute(element, attributeName)))) news.moved = true;
  }

  function noteState({ type, target, attributeName, oldValue, addedNodes, removedNodes }) {
    if (restless.get(target) > RESTLESS || states.size > MOST_REFERENCES) return;
    if (attributeName) {
      const name = nameOf(target);
      // A toggle's second click only brings back the state that it began in.
      if (isNew(`${name} ${attributeName}`) && !isMade(target)) states.add(stateOf(name, attributeName, oldValue));
      // The frames of an animation are never the same twice, so only where it comes to rest counts.
      // But they may be all that shows of a page's being turned.
      if (attributeName === "style" && !isTurningPages) restyled.set(target, name);
      else noteValue(target, name, attributeName);
      if (!isMade(target) && isNew(`${name}`)) news.advanced = true;
      return;
    }
    const nodes = type === "characterData" ? [target] : [...addedNodes];
    for (const node of addedNodes) births.set(node, births.get(node) ?? histories.size);
    const html = nodes.map((node) => (nodeTypeOf(node) === 1 ? htmlOf(node) : textOf(node))).join();
    const text = nodes
      .map((node) => textOf(node) ?? "")
      .join("")
      .slice(0, 20000)
      .trim();
    if (isNew(hash(`${html} ${removedNodes.length > 0}`.slice(0, 20000)))) news.moved = true;
    // Numbers alone are a counter's doing.
    if (text && isNew(hash(`words ${text.replace(/[^\p{L}]+/gu, "")}`))) news.advanced = true;
    news.worded ||= text !== "";
  }

  // Libraries often set an attribute to what it is already.
  const isChange = ({ target, attributeName, oldValue }) =>
    !attributeName || oldValue !== attribute(target, attributeName);

  const digest = guarded((all) => {
    const records = all.filter(isChange);
    if (!records.length || activity.over) return;
    for (const record of records) {
      if (requests.isHolding() && !clock.isUnprompted()) noteState(record);
      effects.noteChange(record);
      answers.noteChange(record);
      lines.noteChange(record);
      // A style sheet may go by a sibling's state.
      const affectsSiblings = record.attributeName && record.attributeName !== "style";
      controls.noteChange((affectsSiblings && parentOf(record.target)) || record.target, Boolean(record.attributeName));
      if (record.attributeName?.startsWith("on")) listeners.noteInline(record.target);
      if (record.attributeName) noteElement(record.target, page.base());
      for (const node of record.addedNodes) {
        if (nodeTypeOf(node) !== 1) continue;
        noteTree(node);
        if (requests.isHolding() && arrivals.length < 1000) arrivals.push(node);
      }
      for (const node of record.removedNodes) {
        if (nodeTypeOf(node) !== 1) continue;
        news.removed = true;
        if (tagOf(node) === "style") noteStyle(textOf(node));
      }
    }
    if (!requests.isHolding()) {
      for (const node of new Set(records.map((record) => record.target)))
        restless.set(node, (restless.get(node) ?? 0) + 1);
    }
    for (const [id, frame] of loadingFrames) if (!frame.isConnected && loadingFrames.delete(id)) activity.end(id);
    self.version++;
    if (records.some((record) => !record.attributeName)) self.edits++;
    activity.stir();
  });

  const observer = new MutationObserver(digest);
  const observe = observer.observe.bind(observer);
  const takeRecords = observer.takeRecords.bind(observer);
  const watch = (root) =>
    observe(root, { subtree: true, childList: true, attributeOldValue: true, characterData: true });

  function adopt(shadow) {
    if (shadows.has(shadow)) return;
    shadows.add(shadow);
    watch(shadow);
    noteTree(shadow);
    navigations.guardForms(shadow);
  }
  observeCalls(Element.prototype, "attachShadow", (host, args, shadow) => adopt(shadow));

  // A picture need not be in the document to be drawn on a canvas, and the observer does not see it during parsing.
  observeSetting(HTMLImageElement.prototype, "src", (image) => {
    if (!activity.over && (watched !== document || !image.isConnected)) noteElement(image, page.base());
  });

  /** A reader of books turns its pages by scrolling a pane, which changes no markup. */
  function noteScrolling(pane) {
    if (!requests.isHolding() || clock.isUnprompted() || pane === page.root() || pane === page.body()) return;
    const { scrollLeft, scrollTop } = pane;
    if (
      !(scrollLeft || scrollTop) ||
      !isNew(`${nameOf(pane)} ${scrollLeft} ${scrollTop} ${self.discoveries + activity.requests}`)
    )
      return;
    news.moved = news.advanced = true;
    activity.stir();
  }
  for (const name of ["scrollLeft", "scrollTop"]) observeSetting(Element.prototype, name, noteScrolling);
  for (const name of ["scroll", "scrollTo", "scrollBy"]) observeCalls(Element.prototype, name, noteScrolling);

  function noteStyle(text) {
    if (styles.size < MOST_REFERENCES && /url\(|image-set\(|@import/i.test(text)) styles.add(text);
  }
  for (const name of ["insertRule", "replace", "replaceSync"])
    observeCalls(CSSStyleSheet.prototype, name, (_, args) => noteStyle(String(args[0])));
  observeCalls(CSSGroupingRule.prototype, "insertRule", (_, args) => noteStyle(String(args[0])));
  const noteFont = guarded((source) => typeof source === "string" && noteStyle(`@font-face{src:${source}}`));
  interceptNew("FontFace", (original, args, target) => (noteFont(args[1]), construct(original, args, target)));

  const self = {
    version: 0, // rises with each change of the markup
    edits: 0, // rises only when nodes or text change
    discoveries: 0, // rises with each URL that is new to the document
    inventions: 0, // rises with each picture whose URL a script made up
    references,
    styles,
    isChange,
    roots: () => [document, ...[...shadows].filter((shadow) => shadow.isConnected)],
    note: (element) => noteElement(element, page.base()),

    /** Watching starts when parsing ends, which spares a record for each node of the source. */
    catchUp: guarded(() => {
      if (watched === document) return digest(takeRecords());
      watched = document;
      watch(document);
      isByScript = false;
      noteTree(document);
      isByScript = true;
      self.version++;
      self.edits++;
    }),

    /** Every element, with those in shadow trees that the parser made. */
    elements() {
      const all = [];
      const roots = self.roots();
      for (const root of roots) {
        for (const element of select(root, "*")) {
          all.push(element);
          const shadow = shadowOf(element);
          if (!shadow || shadows.has(shadow)) continue;
          adopt(shadow);
          roots.push(shadow);
        }
      }
      return all;
    },

    isOverflowing: () => references.size >= MOST_REFERENCES || styles.size >= MOST_REFERENCES,
    turnTo: guarded((key, afresh, leadsOn) => {
      isTurningPages = leadsOn;
      if (!histories.has(key)) histories.set(key, { states: new Set(), since: histories.size + 1 });
      ({ states, since } = histories.get(key));
      if (afresh) states.clear();
    }),
    /** For a change that only the caller can see. */
    noteLook: guarded((look) => void (news.moved ||= isNew(look))),
    takeNews(isAtRest) {
      if (isAtRest) {
        restyled.forEach((name, element) => noteValue(element, name, "style"));
        restyled.clear();
      }
      const taken = { ...news };
      Object.assign(news, noNews());
      return taken;
    },
    hasArrivals: () => arrivals.length > 0,
    takeArrivals() {
      const taken = arrivals;
      arrivals = [];
      return taken;
    },
  };
  return self;
})();
