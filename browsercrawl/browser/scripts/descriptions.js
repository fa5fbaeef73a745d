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

  /** A bare `<a>` that is all that a listening element holds. The two are one control, and a mouse hits the inner one. */
  function faceOf(element) {
    const only = element?.childElementCount === 1 ? element.firstElementChild : null;
    const isBare = only && matches(only, "a:not([href], [role], [aria-expanded])") && !listeners.has(only, "click");
    return isBare && listeners.has(element, "click") && textOf(only).trim() === textOf(element).trim() ? only : null;
  }

  const classesOf = (element) =>
    tidy(attribute(element, "class"), 200)
      .split(" ")
      .filter((name) => !STATE.test(name))
      .join(" ");

  function labelOf({ element, gesture, option }) {
    if (option) return tidy(option.text, 80);
    if (element === page.body() || /^(Arrow|wheel|slide|swipe|type)/.test(gesture)) return "";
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

  function shapeOf({ element, gesture, code }) {
    const parent = parentOf(element);
    const handler = hash(
      (code ?? listeners.code(element, gesture === "choose" ? "change" : gesture)).replace(/\d+/g, ""),
    );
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
    return { text, covers: isModal && isSmall && !select(overlay, TYPED).length };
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

  const fieldsOf = (form) => [...select(form, "input, select, textarea, button")].map((one) => attribute(one, "name"));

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
    return found.map((control) => {
      const { element, option, key, label, kin } = control;
      if (!option || /^\d+$/.test(label)) return describe(control);
      if (!menus.has(element)) menus.set(element, describe(control));
      return { ...menus.get(element), key, label, kin };
    });
  }

  function describe(control) {
    const { element, gesture, key, shape, label, visible, place, kin } = control;
    const namesOf = (one) =>
      one ? [...attributesOf(one)].filter(({ name }) => /^(id|class|rel|name|role|data-.*)$/.test(name)) : [];
    const words = (one) =>
      namesOf(one)
        .map(
          ({ name, value }) =>
            `${name.startsWith("data-") ? name.slice(5) : ""} ${value.replace(/\S*[:[]\S*/g, "").slice(0, 100)}`,
        )
        .join(" ");
    const parent = parentOf(element);
    const form = closest(element, "form");
    const overlay = overlayOf(element);
    const isPage = element === page.body();
    const { left, top, width, height } = boxOf(element);
    return {
      key,
      gesture,
      shape,
      label,
      visible,
      place,
      kin,
      element: numberOf(element),
      centre: [left + width / 2 + scrollX, top + height / 2 + scrollY],
      numbered: /^\d+$/.test(label) && isInPager(element),
      surroundings: isPage
        ? hash([element, ...select(element, ":scope > *, :scope > * > *")].slice(0, 30).map(classesOf).join())
        : surroundingsOf(element),
      paginates:
        /^\d+$/.test(label) &&
        (closest(element, "nav") !== null || select(parentOf(parent) ?? parent, "[aria-current]").length > 0),
      names: isPage
        ? ""
        : tidy(
            `${control.button ? `${labelOf({ element: control.button })} ${words(control.button)}` : ""} ${words(element)} ${words(element.firstElementChild)} ${attribute(element, "onclick")?.match(/^\w+(?=\()/) ?? ""}`,
            400,
          ),
      group: isPage ? "" : tidy(`${words(parent)} ${words(parent && parentOf(parent))}`, 400),
      destination: destinationOf(element),
      discloses: matches(element, "summary, [role=tab], [role=treeitem], [aria-expanded], [aria-haspopup]"),
      switches: matches(
        element,
        "[type=checkbox], [type=radio], [role=switch], [role=checkbox], [role=radio], [aria-pressed]",
      ),
      toggles: matches(element, "[type=checkbox], [role=switch], [role=checkbox], [aria-pressed]"),
      radio_group: matches(element, "[type=radio], [role=radio]") ? (attribute(element, "name") ?? `${place}`) : "",
      chosen: matches(element, "[type=radio]:checked, [role=radio][aria-checked=true]"),
      in_form: form !== null && select(form, TYPED).length > 0 && select(form, "a[href]").length < 10,
      form_fields: form ? hash(fieldsOf(form).join()) : 0,
      form_is_answered: form !== null && isAnswered(form),
      in_furniture: closest(element, FURNITURE) !== null && closest(element, "main, article") === null,
      overlay: overlay.text,
      blocks_page: overlay.covers,
      wants_trust: listeners.code(element, "click").includes("isTrusted"),
    };
  }

  return {
    FURNITURE,
    barOf,
    isInPager,
    isCovered,
    destinationOf,
    faceOf,
    labelOf,
    shapeOf,
    contextOf,
    surroundingsOf,
    numberOf,
    describeAll,
  };
})();
