// Tells which gestures an element would answer, by listeners, roles and cursors.

const affordances = (() => {
  const { FURNITURE, destinationOf, faceOf, jumpsInPage } = descriptions;
  const WIDGETS = `button, summary, input:is([type=button], [type=checkbox], [type=radio], [type=image]), a:not([href]), [aria-expanded],
    [aria-haspopup], [aria-controls], [data-toggle], [data-bs-toggle], [data-action], [jsaction], [tabindex="0"]:not(input, textarea),
    [role=button], [role=tab], [role=link], [role^=menuitem], [role=option], [role=treeitem], [role=radio], [role=checkbox], [role=switch]`;
  const ITEMS = "li, img, tr, figure, [data-id], [data-index], [data-page]";
  const CANDIDATES = `${WIDGETS}, ${ITEMS}, a, canvas, input, select, video, audio, [href]`;
  const firstChoices = new WeakMap();

  const isPointer = (element) => /pointer|zoom-in/.test(getComputedStyle(element).cursor);

  function isHeardAbove(element, gesture) {
    for (let above = parentOf(element); above; above = parentOf(above)) if (listeners.has(above, gesture)) return true;
    return [window, document, element.getRootNode()].some((root) => listeners.has(root, gesture));
  }
  const isHeard = (element, gesture) => listeners.has(element, gesture) || isHeardAbove(element, gesture);

  function wantsClick(element) {
    const own = listeners.has(element, "click") && !listeners.onlyDelegates(element);
    if (matches(element, `html, body, form, select, option, video, audio, [type=reset], [contenteditable], ${TYPED}`))
      return false;
    if (matches(element, "label") && element.control && matches(element.control, `select, ${TYPED}`)) return false;
    if (matches(element, "summary")) return own || listeners.anyOf("toggle", "click") || scrolling.hasObservers();
    if (matches(element, "[type=checkbox], [type=radio]"))
      return isHeard(element, "change") || isHeard(element, "click");
    if (onlyHoldsCheckbox(element) || (own && onlyHoldsAdvertisement(element))) return false;
    if (own || runsScript(element) || listeners.has(element, "double")) return true;
    if (matches(element, "label") && (element.control || matches(element, "[for]"))) return false; // its field is the control
    if (matches(element, "[popovertarget], [commandfor]") && listeners.anyOf("toggle")) return true;
    if (matches(element, "a[href^='#']:not([href='#'])") && listeners.has(window, "hash"))
      if (!destinationOf(element) && !jumpsInPage(element)) return true;
    if (!listeners.anyOf("click")) return false;
    if (matches(element, "a[href]")) {
      const isWidget = matches(
        element,
        `${WIDGETS}, [href$='.jpg' i], [href$='.jpeg' i], [href$='.png' i], [href$='.webp' i], [rel~=next], [data-turbo-stream]`,
      );
      const isDummy = !destinationOf(element) && !jumpsInPage(element);
      return (isWidget || isDummy || descriptions.showsPlaySign(element)) && isHeardAbove(element, "click");
    }
    if (matches(element, WIDGETS)) return !faceOf(parentOf(element)) && isHeardAbove(element, "click");
    const parent = parentOf(element);
    if (!parent) return false;
    if (isVisible(element) && isPointer(element) && !isPointer(parent)) return isHeardAbove(element, "click");
    return isItem(element);
  }

  /** A click on the checkbox reaches it too, and only the checkbox is known to need a second click to turn it off. */
  function onlyHoldsCheckbox(element) {
    const boxes = element.childElementCount === 1 ? select(element, "label [type=checkbox]") : [];
    return boxes.length === 1 && textOf(closest(boxes[0], "label")).trim() === textOf(element).trim();
  }

  /** A site counts the clicks on an advertisement with a listener of its own. */
  function onlyHoldsAdvertisement(element) {
    const isAdvertisers = (url) => thirdParties.owns(url) && !thirdParties.isWidget(url);
    const links = [...select(element, "a[href^=http]")].filter((link) => isAdvertisers(attribute(link, "href")));
    const lettersIn = (nodes) => nodes.map(textOf).join("").replace(/\s+/g, "");
    return lettersIn(links) !== "" && lettersIn(links) === lettersIn([element]);
  }

  const runsScript = (link) =>
    /^\s*javascript:(?!\W*(void\W*0?|false|return false)?\W*$)/i.test(attribute(link, "href") ?? "");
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

  /** A window on something larger, which listens for the start of a drag. */
  function isDraggable(element) {
    if (!(listeners.has(element, "drag") || listeners.has(element, "touch"))) return false;
    if (matches(element, "html, body, a, button, input, textarea, [draggable=true], [contenteditable]")) return false;
    const { width, height } = boxOf(gestures.surfaceOf(element));
    if (width < 150 || height < 80) return false;
    const { cursor, touchAction } = getComputedStyle(element);
    const clips = (one) => one !== null && /hidden|clip/.test(getComputedStyle(one).overflowX);
    const isMeantFor = /grab|move/.test(cursor) || /none|pan-/.test(touchAction) || matches(element, "canvas");
    return isMeantFor || [element, parentOf(element), element.firstElementChild].some(clips);
  }

  /** A canvas that takes clicks. Charting libraries listen on it, or on a box that they put around it. */
  function isChart(element) {
    if (tagOf(element) !== "canvas" || element.clientWidth < 150 || element.clientHeight < 80) return false;
    const parent = parentOf(element);
    return [element, parent, parent && parentOf(parent)].some((one) => one && listeners.has(one, "click"));
  }

  // Styles are slow to ask for, above all of what is not displayed, so most elements have to be ruled out first.
  function mayBeControl(element) {
    if (listeners.isStrangers(element)) return false;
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
    if (matches(element, SEARCH_BOX)) {
      yield { gesture: "type" };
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
    if (isChart(element)) yield { gesture: "point" };
    else if (wantsClick(element)) yield { gesture: "click" };
    if (
      listeners.has(element, "key") &&
      matches(element, "[tabindex]:not(a, button, input, textarea, [role=button], [role=tab])")
    )
      yield { gesture: "ArrowRight" };
    if (listeners.has(element, "wheel") && !matches(element, "html, body") && element.clientHeight >= 150)
      yield* [{ gesture: "wheelUp" }, { gesture: "wheel" }];
    if (isDraggable(element)) yield { gesture: "swipe" };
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
    if (thirdParties.ownFrame) return false;
    const isListening = listeners.anyOf(
      "click",
      "hover",
      "change",
      "toggle",
      "key",
      "wheel",
      "play",
      "double",
      "touch",
      "hash",
    );
    return isListening || select(document, "video, audio, summary, [href^='javascript:' i]").length > 0;
  }

  return { mayExist, mayBeControl, gesturesFor, pageGestures, isOffered };
})();
