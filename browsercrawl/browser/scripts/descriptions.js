// Describes a control, so that the crawler can recognise it again and tell what it is for.

const descriptions = (() => {
  const FURNITURE = "header, footer, nav, [role=banner], [role=contentinfo], [role=navigation]";
  const STATE =
    /active|select|current|open|show|focus|hover|disabled|collaps|expand|visible|hidden|checked|loading|enabled|highlight/i;
  const tidy = (text, length) =>
    (text ?? "")
      .slice(0, 20 * length)
      .replace(/\s+/g, " ")
      .trim()
      .slice(0, length);

  /** Where a link leads, unless it only exists to be clicked. */
  function destinationOf(element) {
    const href = matches(element, "a[href], area[href]") ? attribute(element, "href").trim() : "";
    return !href || /^(javascript:|#(?![/!].))/i.test(href) ? "" : absolute(href);
  }

  /** Whether a link leads to a part of the page that is in plain view, unlike a tab. */
  function jumpsInPage(link) {
    const target =
      matches(link, "a[href^='#']:not([role])") && link.hash && document.getElementById(link.hash.slice(1));
    return Boolean(target) && isVisible(target, { visibilityProperty: true });
  }

  /** A bare `<a>` that is all that a listening element holds. The two are one control, and a mouse hits the inner one. */
  function faceOf(element) {
    const only = element?.childElementCount === 1 ? element.firstElementChild : null;
    const isBare = only && matches(only, "a:not([href], [role], [aria-expanded])") && !listeners.has(only, "click");
    return isBare && listeners.has(element, "click") && textOf(only).trim() === textOf(element).trim() ? only : null;
  }

  /** A poster that leads to a video's own page, unless a script plays it in place. */
  function showsPlaySign(link) {
    if (!select(link, "img, picture, svg, [style*='url(']").length) return false;
    const names = (one) => `${attribute(one, "class")} ${attribute(one, "aria-label")}`;
    return [link, ...select(link, "[class], [aria-label]")].some((one) =>
      /(\b|_)[Pp]lay(?![a-z])|[a-z]Play(?![a-z])/.test(names(one)),
    );
  }

  /** What the site's pages share: all that lies outside the part that the page marks as its own. */
  function isFurniture(element) {
    if (closest(element, "main, [role=main], article") !== null) return false;
    if (closest(element, FURNITURE) !== null) return true;
    const own = document.querySelector("main, [role=main]") ?? document.getElementById("content");
    return own !== null && element.getRootNode() === document && !own.contains(element) && !element.contains(own);
  }

  const classesOf = (element) =>
    tidy(attribute(element, "class"), 200)
      .split(" ")
      .filter((name) => !STATE.test(name))
      .join(" ");

  function labelOf({ element, gesture = "click", option = null }) {
    if (option) return tidy(option.text, 80);
    if (element === page.body() || /^(Arrow|wheel|slide|swipe|type|point)/.test(gesture)) return "";
    // A pager's "2" is a number, whatever else it is called for screen readers.
    const number = element.childElementCount <= 1 && textOf(element).match(/^\s*(\d{1,6})\s*$/)?.[1];
    if (number && isInPager(element)) return number;
    const picture = select(element, "[alt], [aria-label]")[0];
    const names = [
      attribute(element, "aria-label"),
      textOf(element),
      attribute(element, "title"),
      attribute(element, "alt"),
    ];
    names.push(element.labels?.[0] && textOf(element.labels[0]), matches(element, "input") ? element.value : "");
    names.push(picture && (attribute(picture, "alt") ?? attribute(picture, "aria-label")));
    return tidy([...new Set(names.map((name) => tidy(name, 80)))].join(" "), 120);
  }

  function shapeOf({ element, gesture, code = "" }) {
    const parent = parentOf(element);
    const handler = code
      ? hash(code.replace(/\d+/g, ""))
      : listeners.fingerprint(element, gesture === "choose" ? "change" : gesture);
    if (element === page.body()) return `${gesture}|body|${handler}`; // its classes name the page
    return [gesture, tagOf(element), classesOf(element), parent && tagOf(parent), parent && classesOf(parent), handler]
      .join("|")
      .replace(/\d+(?=.*\|)/g, "");
  }

  /** The text of the row or card that a control stands in, and its own data. They tell look-alike controls apart. */
  function contextOf(element) {
    const own = textOf(element);
    let around = element;
    for (let n = 0; n < 3 && parentOf(around) && textOf(around).length <= own.length + 3; n++)
      around = parentOf(around);
    const picture = matches(element, "img") ? element : select(element, "img")[0];
    const data = [...attributesOf(element)].filter(({ name }) =>
      /^(id|href|onclick|data-(id|index|src|url|page))$/.test(name),
    );
    const text = own.length < 40 ? textOf(around).slice(0, 4000).replaceAll(own, "") : textOf(around);
    return {
      around,
      text: tidy(text, 200),
      data: `${picture ? attribute(picture, "src") : ""} ${data.map(({ value }) => value).join()}`,
    };
  }

  function surroundingsOf(element) {
    const { text, data } = contextOf(element);
    return hash(`${text} ${data}`);
  }

  /** The nearest element around this one that holds others too. */
  function barOf(element) {
    let bar = parentOf(element) ?? element;
    while (bar.childElementCount === 1 && parentOf(bar)) bar = parentOf(bar);
    return bar;
  }

  /** Whether it stands in a bar with consecutive numbers. */
  function isInPager(element) {
    const numbers = [...childNodesOf(barOf(element))]
      .slice(0, 200)
      .map((node) => textOf(node).trim())
      .filter((text) => /^\d{1,6}$/.test(text));
    return numbers.some((number, n) => n > 0 && number - numbers[n - 1] === 1);
  }

  function overlayOf(element) {
    let overlay = null;
    for (let above = element; above; above = parentOf(above)) {
      if (
        matches(above, "dialog, [role=dialog], [role=alertdialog], [aria-modal=true]") ||
        getComputedStyle(above).position === "fixed"
      )
        overlay = above;
    }
    const isBrief = (box) =>
      textOf(box).length < 20000 && (select(box, "button").length <= 8 || matches(box, "dialog, [role*=dialog]"));
    if (!overlay && !isTop && page.body() && isBrief(page.body()))
      return { text: tidy(page.body().innerText, 1500), covers: false };
    // A whole application can be fixed in place too.
    if (!overlay || !isBrief(overlay)) return { text: "", covers: false };
    const { width, height } = boxOf(overlay);
    const isModal = matches(overlay, ":modal, [aria-modal=true]") || width * height > 0.8 * innerWidth * innerHeight;
    const isSmall = select(overlay, "button, [role=button]").length <= 4 && select(overlay, "a[href]").length <= 6;
    const text = `${attribute(overlay, "id") ?? ""} ${attribute(overlay, "class") ?? ""} ${tidy(textOf(overlay), 1500)}`;
    return { text, covers: isModal && isSmall && !select(overlay, TYPED).length, isHidden: !isVisible(overlay) };
  }

  /** Whether the page is still there, with `element` in it, beneath something that fills the window. */
  function isCovered(element) {
    let above = element?.isConnected && document.elementFromPoint(innerWidth / 2, innerHeight / 2);
    for (; above && !above.contains(element); above = parentOf(above)) {
      if (matches(above, ":modal, [aria-modal=true]") || getComputedStyle(above).position === "fixed") return true;
    }
    return element?.isConnected && !isVisible(element) && [...select(document, "body > *")].some(fillsWindow);
  }
  const fillsWindow = (box) =>
    getComputedStyle(box).position === "fixed" && boxOf(box).width * boxOf(box).height > 0.8 * innerWidth * innerHeight;

  const fieldsOf = (form) =>
    [...select(form, ":is(input, select, textarea)[name]")].map((one) => attribute(one, "name"));

  /** Whether the page's URL holds what a visitor entered in this form. */
  function isAnswered(form) {
    const query = new URLSearchParams(location.search);
    const asks = (field) => query.has(attribute(field, "name"));
    return !matches(form, "[method=post i]") && [...select(form, `:is(${TYPED})[name]`)].some(asks);
  }

  const numbers = new WeakMap();
  const numberOf = (element) => numbers.get(element) ?? numbers.set(element, activity.newId()).get(element);

  /** A menu's choices differ only in what is their own, so the menu is looked at once. */
  function describeAll(found) {
    const menus = new Map();
    const steps = new Map();
    return found.map((control) => {
      const { element, option, key, label, kin } = control;
      if (!option || /^\d+$/.test(label)) return describe(control, steps);
      if (!menus.has(element)) menus.set(element, describe(control, steps));
      return { ...menus.get(element), key, label, kin };
    });
  }

  /** The words in an element's class, id and data attributes. */
  function namesOf(element) {
    const named = element
      ? [...attributesOf(element)].filter(({ name }) => /^(id|class|rel|name|role|data-.*)$/.test(name))
      : [];
    const wordsOf = ({ name, value }) =>
      `${name.startsWith("data-") ? name.slice(5) : ""} ${value.replace(/\S*[:[]\S*/g, "").slice(0, 100)}`;
    return named.map(wordsOf).join(" ");
  }

  function describeNames({ element, button }) {
    if (element === page.body()) {
      const outline = [...select(element, ":scope > *, :scope > * > *")].slice(0, 30);
      return { is_page: true, surroundings: hash(outline.map(classesOf).join()) };
    }
    const parent = parentOf(element);
    const names = [
      button ? `${labelOf({ element: button })} ${namesOf(button)}` : "",
      destinationOf(element) && showsPlaySign(element) ? "play" : "",
      namesOf(element),
      namesOf(element.firstElementChild),
      attribute(element, "onclick")?.match(/^\w+(?=\()/) ?? "",
    ];
    return {
      surroundings: surroundingsOf(element),
      names: tidy(names.join(" "), 400),
      group: tidy(`${namesOf(parent)} ${namesOf(parent && parentOf(parent))}`, 400),
    };
  }

  function describeRole({ element, label, place }) {
    const parent = parentOf(element);
    const isNumber = /^\d+$/.test(label);
    const isInNavigation = () =>
      closest(element, "nav") !== null || select(parentOf(parent) ?? parent, "[aria-current]").length > 0;
    const toggles = matches(element, "[type=checkbox], [role=switch], [role=checkbox], [aria-pressed]");
    const isRadio = matches(element, "[type=radio], [role=radio]");
    return {
      numbered: isNumber && isInPager(element),
      paginates: isNumber && isInNavigation(),
      destination: destinationOf(element),
      jumps: jumpsInPage(element) && textOf(document.getElementById(element.hash.slice(1))).trim() !== "",
      discloses: matches(element, "summary, [role=tab], [role=treeitem], [aria-expanded], [aria-haspopup]"),
      switches: toggles || isRadio,
      toggles,
      heads_column: closest(element, "th, [role=columnheader], [aria-sort]") !== null,
      radio_group: isRadio ? (attribute(element, "name") ?? `${place}`) : "",
      chosen: matches(element, "[type=radio]:checked, [role=radio][aria-checked=true]"),
      has_title: matches(element, "[title]"),
      wants_trust: listeners.code(element, "click").includes("isTrusted"),
    };
  }

  function describeSetting(element) {
    const form = closest(element, "form");
    const overlay = overlayOf(element);
    const video = players.videoOf(element);
    // Some frameworks put a form around a whole page or list.
    const isToFillIn = form !== null && select(form, TYPED).length > 0 && select(form, "a[href]").length < 10;
    return {
      in_form: isToFillIn,
      in_editor: isToFillIn && select(form, "textarea, [contenteditable]").length > 0,
      form_fields: form ? hash(fieldsOf(form).join().replace(/\d+/g, "")) : 0,
      form_is_answered: form !== null && isAnswered(form),
      in_furniture: isFurniture(element),
      overlay: overlay.text,
      overlay_is_hidden: overlay.isHidden ?? false,
      blocks_page: overlay.covers && closest(element, FURNITURE) === null,
      player: video ? numberOf(video) : 0,
    };
  }

  /** The fields are those of `Control` in explore/controls.py. */
  function describe(control, steps) {
    const { element, gesture, key, shape, label, visible, place, kin } = control;
    const { left, top, width, height } = boxOf(element);
    return {
      ...{ key, gesture, shape, label, visible, place, kin },
      element: numberOf(element),
      centre: [left + width / 2 + scrollX, top + height / 2 + scrollY],
      size: width * height,
      path: locators.pathTo(element, steps),
      build: locators.kindOf(element),
      ...describeNames(control),
      ...describeRole(control),
      ...describeSetting(element),
    };
  }

  return {
    FURNITURE,
    barOf,
    isInPager,
    isCovered,
    destinationOf,
    faceOf,
    jumpsInPage,
    showsPlaySign,
    classesOf,
    labelOf,
    shapeOf,
    contextOf,
    surroundingsOf,
    numberOf,
    describeAll,
  };
})();
