// Finds what a visitor could operate, by listeners, roles and cursors.

const controls = (() => {
  const { TYPED, FURNITURE, destinationOf, labelOf, shapeOf, contextOf, surroundingsOf, describe } = descriptions;
  const MOST_CONTROLS = 5000;
  const WIDGETS = `button, summary, input:is([type=button], [type=checkbox], [type=radio], [type=image]), a:not([href]), [aria-expanded],
    [aria-haspopup], [aria-controls], [data-toggle], [data-bs-toggle], [data-action], [jsaction], [tabindex="0"]:not(input, textarea),
    [role=button], [role=tab], [role=link], [role^=menuitem], [role=option], [role=treeitem], [role=radio], [role=checkbox], [role=switch]`;
  const reported = new Map(); // key -> whether it was visible then
  const childNodesOf = getter(Node.prototype, "childNodes");
  const identities = new WeakMap();
  const touched = new WeakSet();
  const operated = new Map();
  let current = new Map(); // key -> control, as of the latest survey
  let surveyed = -1;

  const isPointer = (element) => /pointer|zoom-in/.test(getComputedStyle(element).cursor);

  function isHeardAbove(element, gesture) {
    for (let above = parentOf(element); above; above = parentOf(above)) if (listeners.has(above, gesture)) return true;
    return [window, document, element.getRootNode()].some((root) => listeners.has(root, gesture));
  }
  const isHeard = (element, gesture) => listeners.has(element, gesture) || isHeardAbove(element, gesture);

  function wantsClick(element) {
    const own = listeners.has(element, "click");
    if (matches(element, `html, body, form, select, option, video, audio, [type=reset], [contenteditable], ${TYPED}`))
      return false;
    if (matches(element, "summary")) return own || listeners.anyOf("toggle", "click") || scrolling.hasObservers();
    if (matches(element, "[type=checkbox], [type=radio]"))
      return isHeard(element, "change") || isHeard(element, "click");
    if (own || runsScript(element)) return true;
    if (!listeners.anyOf("click")) return false;
    if (matches(element, "a[href]")) {
      const isWidget = matches(
        element,
        `${WIDGETS}, [href$='.jpg' i], [href$='.jpeg' i], [href$='.png' i], [href$='.webp' i], [rel~=next]`,
      );
      const isDummy = !destinationOf(element) && !jumpsInPage(element);
      return (isWidget || isDummy) && isHeardAbove(element, "click");
    }
    if (matches(element, WIDGETS)) return isHeardAbove(element, "click");
    const parent = parentOf(element);
    if (!parent) return false;
    if (isPointer(element) && !isPointer(parent)) return isHeardAbove(element, "click");
    // The items of a list or strip that listens for all of them.
    const isItem =
      parent.childElementCount > 1 && matches(element, "li, img, tr, figure, [data-id], [data-index], [data-page]");
    return isItem && !matches(parent, "body") && listeners.has(parent, "click") && !select(element, "a[href]").length;
  }
  const runsScript = (link) =>
    /^\s*javascript:(?!\W*(void\W*0?|false|return false)?\W*$)/i.test(attribute(link, "href") ?? "");
  const jumpsInPage = (link) =>
    /^#./.test(attribute(link, "href")) &&
    matches(link, ":not([role])") &&
    isShown(document.getElementById(link.hash.slice(1)));
  const isShown = (element) => element !== null && isVisible(element, { visibilityProperty: true });

  function* gesturesFor(element) {
    // A framework's root listens for everything, on behalf of what is inside it.
    if (["click", "hover", "wheel", "play"].every((gesture) => listeners.has(element, gesture))) return;
    if (matches(element, "select")) {
      const options = isHeard(element, "change") ? [...element.options].filter((option) => !option.disabled) : [];
      for (const option of options) if (!option.defaultSelected) yield { gesture: "choose", option };
      return;
    }
    if (matches(element, "video, audio")) {
      if (
        element.paused &&
        !element.played.length &&
        (listeners.has(element, "play") || /^(blob:|$)/.test(element.currentSrc))
      )
        yield { gesture: "play" };
      return;
    }
    const opensOnHover =
      listeners.has(element, "hover") || (matches(element, "[aria-haspopup]") && isHeardAbove(element, "hover"));
    // Links elsewhere listen for the pointer only to prefetch.
    const mayHover =
      !matches(element, "html, body") && (!destinationOf(element) || closest(element, `${FURNITURE}, [aria-haspopup]`));
    if (opensOnHover && mayHover) yield { gesture: "hover" };
    if (wantsClick(element)) yield { gesture: "click" };
    if (
      listeners.has(element, "key") &&
      matches(element, "[tabindex]:not(a, button, input, textarea, [role=button], [role=tab])")
    )
      yield { gesture: "ArrowRight" };
  }

  /** Slide decks and viewers that are driven from the keyboard or the wheel. */
  function* pageGestures() {
    const element = page.body();
    if (!element) return;
    const code = (gesture) => [window, document, element].map((target) => listeners.code(target, gesture)).join("");
    if (code("key"))
      for (const gesture of [" ", "ArrowRight", "ArrowDown"]) yield { element, gesture, code: code("key") };
    const scrolls = page.root().scrollHeight > innerHeight + 4;
    if (code("wheel") && !scrolls) yield { element, gesture: "wheel", code: code("wheel") };
  }

  /** A quick test that spares most plain pages the survey. */
  function mayExist() {
    for (const root of markup.roots()) listeners.noteInline(root);
    const isListening = listeners.anyOf("click", "hover", "change", "toggle", "key", "wheel", "play");
    return isListening || select(document, "video, audio, summary, [href^='javascript:' i]").length > 0;
  }

  function refresh() {
    if (surveyed === markup.version) return;
    const elements = markup.elements();
    surveyed = markup.version;
    const found = [];
    if (mayExist()) {
      found.push(...pageGestures());
      listeners.noteIndirect(elements);
      for (const element of elements) {
        for (const way of gesturesFor(element)) found.push({ element, ...way });
        if (found.length >= MOST_CONTROLS) break;
      }
    }
    identify(found);
  }

  /** Gives each control a key that survives its being rendered anew, and differs once it stands for something else. */
  function identify(found) {
    const sizes = new Map();
    for (const control of found) {
      control.label = labelOf(control);
      control.shape = shapeOf(control);
      // "Load 20 more" stays the same button as its number changes.
      control.family = `${control.shape}|${control.option ? control.label : control.label.replace(/\d+/g, "")}`;
      control.position = sizes.get(control.family) ?? 0;
      sizes.set(control.family, control.position + 1);
    }
    const paths = new Map();
    current = new Map();
    for (const control of found) {
      const { element, gesture, option, family, label } = control;
      if (!identities.has(option ?? element)) identities.set(option ?? element, new Map());
      const known = identities.get(option ?? element);
      control.kin = sizes.get(family);
      control.place = pathOf(barOf(element), paths);
      const isNumber = /^\d+$/.test(label) && control.kin < 30;
      const meaning = isNumber || option ? { text: "", data: label } : control.kin > 1 ? contextOf(element) : null;
      // "Next" that has turned into "Submit" must be judged anew.
      const name = label.length <= 40 ? label.replace(/\d+/g, "") : "";
      if (known.get(gesture)?.name !== name || differ(known.get(gesture).meaning, meaning)) {
        const place = isNumber ? control.place : `${surroundingsOf(element)} ${pathOf(element, paths)}`;
        known.set(gesture, { name, meaning, key: `${family}|${hash(`${label} ${place}`)}` });
      }
      known.get(gesture).meaning ??= meaning;
      control.key = known.get(gesture).key;
      while (current.has(control.key)) control.key += "+";
      current.set(control.key, control);
    }
  }

  // Frameworks reuse the elements of a list for other rows. A row that has merely unfolded is still the same.
  const differ = (a, b) => a && b && (a.data !== b.data || !(a.text.startsWith(b.text) || b.text.startsWith(a.text)));

  function barOf(element) {
    let bar = parentOf(element) ?? element;
    while (bar.childElementCount === 1 && parentOf(bar)) bar = parentOf(bar);
    return bar;
  }

  function pathOf(element, paths) {
    if (!paths.has(element)) {
      const parent = parentOf(element);
      const above = parent ? pathOf(parent, paths) : 0;
      siblingsOf(element).forEach((sibling, position) => paths.set(sibling, hash(`${above} ${position}`)));
    }
    return paths.get(element);
  }
  const siblingsOf = (element) => [...childNodesOf(parentNodeOf(element))].filter((node) => nodeTypeOf(node) === 1);

  const isEnabled = ({ element }) => element.isConnected && !matches(element, ":disabled, [aria-disabled=true]");

  /** What has taken the place of a control that is to be operated again. */
  function successorOf(old) {
    if (!old) return undefined;
    const kin = [...current.values()].filter(({ family }) => family === old.family);
    return kin.find(({ element }) => element === old.element) ?? kin[old.position] ?? kin.at(-1);
  }

  function unreported() {
    refresh();
    return [...current.values()].filter((control) => {
      if (reported.get(control.key) || !isEnabled(control)) return false;
      control.visible = isShown(control.element);
      return (
        control.visible ||
        (!reported.has(control.key) && !touched.has(control.element) && listeners.has(control.element, "click"))
      );
    });
  }

  return {
    mayExist,
    isOverflowing: () => current.size >= MOST_CONTROLS,

    /** The controls that have appeared, or become visible, since the last survey. */
    survey: guarded(() => {
      surveyed = -1; // listeners come without any change to the markup
      return unreported().map((control) => (reported.set(control.key, control.visible), describe(control)));
    }),

    /** The control with this key, if it can be operated now. Otherwise, with `mayReturn`, it is reported again when it can. */
    find: guarded((key, evenHidden, mayReturn) => {
      refresh();
      const control = current.get(key) ?? successorOf(operated.get(key));
      if (!control || !isEnabled(control) || !(evenHidden || isShown(control.element))) {
        if (mayReturn) reported.delete(key);
        return null;
      }
      touched.add(control.element);
      operated.set(key, control);
      reported.set(control.key, isShown(control.element));
      return control;
    }),
  };
})();
