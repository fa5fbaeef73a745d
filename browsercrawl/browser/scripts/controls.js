// Finds what a visitor could operate, by listeners, roles and cursors.

const controls = (() => {
  const { TYPED, FURNITURE, destinationOf, labelOf, shapeOf, contextOf, surroundingsOf, describe } = descriptions;
  const MOST_CONTROLS = 5000;
  const MOST_IDLE_RENEWALS = 2;
  const WIDGETS = `button, summary, input:is([type=button], [type=checkbox], [type=radio], [type=image]), a:not([href]), [aria-expanded],
    [aria-haspopup], [aria-controls], [data-toggle], [data-bs-toggle], [data-action], [jsaction], [tabindex="0"]:not(input, textarea),
    [role=button], [role=tab], [role=link], [role^=menuitem], [role=option], [role=treeitem], [role=radio], [role=checkbox], [role=switch]`;
  const ITEMS = "li, img, tr, figure, [data-id], [data-index], [data-page]";
  const CANDIDATES = `${WIDGETS}, ${ITEMS}, a, input, select, video, audio, [href]`;
  const reported = new Map(); // key -> whether it was visible then
  const identities = new WeakMap();
  const firstChoices = new WeakMap();
  const touched = new WeakSet();
  const operated = new Map();
  let current = new Map(); // key -> control, as of the latest survey
  let surveyed = "";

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
    if (own || runsScript(element) || listeners.has(element, "double")) return true;
    if (matches(element, "[popovertarget], [commandfor]") && listeners.anyOf("toggle")) return true;
    if (matches(element, "a[href^='#']:not([href='#'])") && listeners.has(window, "hash"))
      if (!destinationOf(element) && !jumpsInPage(element)) return true;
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
    if (isVisible(element) && isPointer(element) && !isPointer(parent)) return isHeardAbove(element, "click");
    return isItem(element);
  }
  const runsScript = (link) =>
    /^\s*javascript:(?!\W*(void\W*0?|false|return false)?\W*$)/i.test(attribute(link, "href") ?? "");
  const jumpsInPage = (link) =>
    /^#./.test(attribute(link, "href")) &&
    matches(link, ":not([role])") &&
    isShown(document.getElementById(link.hash.slice(1)));
  const isShown = (element) => element !== null && isVisible(element, { visibilityProperty: true });

  const isOffered = (element) => isShown(element) || [...(element.labels ?? [])].some(isShown);

  /** The button beside a menu, which acts on the choice. */
  function goButtonOf(menu) {
    const around = parentOf(menu);
    const others = around
      ? [...select(around, "select, textarea, button, input:not([type=hidden])")].filter((one) => one !== menu)
      : [];
    return others.length === 1 && matches(others[0], "button, [type=button]") && listeners.has(others[0], "click")
      ? others[0]
      : null;
  }

  /** One of the items of a list, strip or drawing that listens for all of them. */
  function isItem(element) {
    let parent = parentOf(element);
    if (parent && tagOf(parent) === "g" && !listeners.has(parent, "click")) parent = closest(parent, "svg");
    if (!parent || !listeners.has(parent, "click") || matches(parent, "html, body, a, button, [role=button]"))
      return false;
    const isMarked =
      matches(element, `${ITEMS}, svg [id]`) ||
      [...attributesOf(element)].some(({ name }) => /^data-(?!v-)/.test(name));
    return isMarked && parentOf(element).childElementCount > 1 && !select(element, "a[href]").length;
  }

  // Styles are slow to ask for, above all of what is not displayed, so most elements have to be ruled out first.
  function mayBeControl(element) {
    if (listeners.hasAny(element) || matches(element, CANDIDATES) || isItem(element)) return true;
    return listeners.anyOf("click") && isVisible(element) && isPointer(element);
  }

  function* gesturesFor(element) {
    // A framework's root listens for everything, on behalf of what is inside it.
    if (["click", "hover", "wheel", "play"].every((gesture) => listeners.has(element, gesture))) return;
    if (matches(element, "select")) {
      const button = listeners.has(element, "change") ? null : goButtonOf(element);
      const options =
        button || isHeard(element, "change") ? [...element.options].filter((option) => !option.disabled) : [];
      // The first choice comes last, so that the page ends as it began.
      if (!firstChoices.has(element)) firstChoices.set(element, element.value);
      const isFirst = (option) => option.value === firstChoices.get(element);
      for (const option of [...options.filter((option) => !isFirst(option)), ...options.filter(isFirst)])
        yield { gesture: "choose", option, button };
      return;
    }
    if (matches(element, "input[type=range]")) {
      if (listeners.has(element, "change")) yield { gesture: "slide" };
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
    if (listeners.has(element, "wheel") && !matches(element, "html, body") && element.clientHeight >= 150)
      yield* [{ gesture: "wheelUp" }, { gesture: "wheel" }];
  }

  /** Slide decks and viewers that are driven from the keyboard or the wheel. */
  function* pageGestures() {
    const element = page.body();
    if (!element) return;
    const code = (gesture) => [window, document, element].map((target) => listeners.code(target, gesture)).join("");
    if (code("key"))
      for (const gesture of [" ", "ArrowDown", "ArrowRight"]) yield { element, gesture, code: code("key") };
    const scrolls = page.root().scrollHeight > innerHeight + 4;
    if (code("wheel") && !scrolls) yield { element, gesture: "wheel", code: code("wheel") };
  }

  /** A quick test that spares most plain pages the survey. */
  function mayExist() {
    for (const root of markup.roots()) listeners.noteInline(root);
    const isListening = listeners.anyOf(
      "click",
      "hover",
      "change",
      "toggle",
      "key",
      "wheel",
      "play",
      "double",

      "hash",
    );
    return isListening || select(document, "video, audio, summary, [href^='javascript:' i]").length > 0;
  }

  const version = () => `${markup.version} ${listeners.version()}`;

  function refresh() {
    if (surveyed === version()) return;
    const elements = markup.elements();
    const found = [];
    if (mayExist()) {
      found.push(...pageGestures());
      listeners.noteIndirect(elements);
      for (const element of elements) {
        if (mayBeControl(element)) for (const way of gesturesFor(element)) found.push({ element, ...way });
        if (found.length >= MOST_CONTROLS) break;
      }
    }
    surveyed = version();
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
      const topic = topicOf(element);
      const fixed = isNumber || option ? label : topic;
      const meaning = fixed ? { text: "", data: fixed } : control.kin > 1 ? contextOf(element) : null;
      // "Next" that has turned into "Submit" must be judged anew.
      // Keys get another turn when something else listens for them, such as a lightbox that has opened.
      const isNamed = gesture !== "hover" && label.length <= 40;
      const name = control.code ? control.shape : isNamed ? label.replace(/\d+/g, "") : "";
      // Ids that are drawn anew with each rendering would make it another control for ever.
      const last = known.get(gesture);
      const renewals = last?.discoveries === markup.discoveries + activity.requests ? last.renewals + 1 : 0;
      if (last?.name !== name || (renewals <= MOST_IDLE_RENEWALS && differ(last.meaning, meaning))) {
        const place = isNumber ? control.place : `${surroundingsOf(element)} ${pathOf(element, paths)}`;
        known.set(gesture, {
          name,
          meaning,
          renewals,
          discoveries: markup.discoveries + activity.requests,
          key: `${family}|${hash(`${label} ${place} ${topic}`)}`,
        });
      }
      known.get(gesture).meaning ??= meaning;
      control.key = known.get(gesture).key;
      while (current.has(control.key)) control.key += "+";
      current.set(control.key, control);
    }
  }

  // Frameworks reuse the elements of a list for other rows. A row that has merely unfolded is still the same.
  const differ = (a, b) => a && b && (a.data !== b.data || !(a.text.startsWith(b.text) || b.text.startsWith(a.text)));

  /** One dialog serves many items, and its tabs are other tabs under another heading. */
  function topicOf(element) {
    const dialog =
      matches(element, "[role=tab], [data-toggle=tab], [data-bs-toggle=tab], summary") &&
      closest(element, "dialog, [role=dialog], .modal");
    const heading = dialog && select(dialog, "h1, h2, h3, h4, h5")[0];
    return heading ? textOf(heading).slice(0, 200) : "";
  }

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
      control.visible = isOffered(control.element);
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
      return unreported().map((control) => (reported.set(control.key, control.visible), describe(control)));
    }),

    /** The positions of the keys whose controls are gone. They are reported again if they return. */
    absent: guarded((keys) => {
      refresh();
      return keys.flatMap((key, position) => (current.has(key) ? [] : (reported.delete(key), [position])));
    }),

    /** Like `find`, without a new survey: only if the control is still what it was at the last one. */
    findUnchanged: guarded((key) => {
      const control = current.get(key);
      if (!control || !isEnabled(control) || labelOf(control) !== control.label) return null;
      touched.add(control.element);
      reported.set(key, true);
      return control;
    }),

    /** The control with this key, if it can be operated now. Otherwise, with `mayReturn`, it is reported again when it can. */
    find: guarded((key, evenHidden, mayReturn) => {
      refresh();
      const control = current.get(key) ?? successorOf(operated.get(key));
      if (!control || !isEnabled(control) || !(evenHidden || isOffered(control.element))) {
        if (mayReturn) reported.delete(key);
        return null;
      }
      touched.add(control.element);
      operated.set(key, control);
      reported.set(control.key, isOffered(control.element));
      return control;
    }),
  };
})();
