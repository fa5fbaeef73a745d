// Keeps the list of what a visitor could operate, and knows each control again after it is rendered anew.

const controls = (() => {
  const { mayExist, mayBeControl, gesturesFor, pageGestures, isOffered } = affordances;
  const { barOf, labelOf, shapeOf, contextOf, surroundingsOf, describeAll } = descriptions;
  const MOST_CONTROLS = 5000;
  const MOST_IDLE_RENEWALS = 2;
  const reported = new Map(); // key -> whether it was visible then
  const identities = new WeakMap();
  const touched = new WeakSet();
  const byElement = new WeakMap(); // element -> its controls
  let changes = null; // node -> whether all within it has changed; null while everything has to be looked at
  const operated = new Map();
  let current = new Map(); // key -> control, as of the latest survey
  let surveyed = "";
  const CAPTCHA = "form :is([class*=captcha i], [id*=captcha i])"; // of a site's own, or of a service that is not listed
  let offLimits = CAPTCHA; // and the user's selectors
  let hasDatePicker = false;
  let isOverflowing = false;

  const isOffLimits = (element) => element !== null && (matches(element, offLimits) || isOffLimits(parentOf(element)));

  const version = () => `${markup.version} ${listeners.version()}`;

  /** The elements whose controls may be others than at the last survey. A label takes in all the text below it. */
  function takeChanged(elements) {
    const taken = changes;
    changes = new Map();
    if (!taken || [window, document, page.root(), page.body()].some((whole) => taken.get(whole)))
      return new Set(elements);
    const changed = new Set();
    const around = new Set();
    for (const [node, isDeep] of taken) {
      if (!(node instanceof Node && node.isConnected)) continue;
      if (isDeep && nodeTypeOf(node) !== 3 && !changed.has(node))
        for (const element of select(node, "*")) changed.add(element);
      for (
        let above = nodeTypeOf(node) === 1 ? node : (node["host"] ?? parentOf(node));
        above && !around.has(above);
        above = parentOf(above)
      )
        around.add(above);
    }
    // What is within a shadow tree goes by its host's state too.
    for (const root of markup.roots().slice(1))
      if (changed.has(root.host) || around.has(root.host))
        for (const element of select(root, "*")) changed.add(element);
    return new Set([...changed, ...around]);
  }

  function controlsOf(element) {
    const own = mayBeControl(element) ? [...gesturesFor(element)].map((way) => ({ element, ...way })) : [];
    const menusShape = own[0]?.option ? shapeOf(own[0]) : undefined;
    return own.map((control) => named(control, menusShape));
  }

  const named = (control, shape = shapeOf(control)) => Object.assign(control, { shape, label: labelOf(control) });

  function findAll() {
    const elements = markup.elements();
    const changed = takeChanged(elements);
    listeners.noteIndirect(elements, changed);
    for (const element of takeChanged(elements)) changed.add(element); // by the listeners that were just found
    const found = [...pageGestures()].map((control) => named(control));
    for (const element of elements) {
      if (changed.has(element) || !byElement.has(element)) byElement.set(element, controlsOf(element));
      for (const control of byElement.get(element)) {
        if (changed.has(control.context?.around)) control.context = null;
        found.push(control);
      }
      if (found.length >= MOST_CONTROLS) break;
    }
    return found;
  }

  function refresh() {
    if (surveyed === version()) return;
    const found = mayExist() ? findAll() : [];
    surveyed = version();
    const datePickers = pickers.among(found.map(({ element }) => element));
    if (datePickers.length && !hasDatePicker) tell("date picker");
    hasDatePicker ||= datePickers.length > 0;
    isOverflowing = found.length >= MOST_CONTROLS;
    const hasLimits = markup.roots().some((root) => select(root, offLimits).length > 0);
    const isLeft = (element) => (hasLimits && isOffLimits(element)) || datePickers.some((one) => one.contains(element));
    identify(found.filter(({ element }) => !isLeft(element)));
  }

  /** Gives each control a key that survives its being rendered anew, and differs once it stands for something else. */
  function identify(found) {
    const sizes = new Map();
    for (const control of found) {
      // "Load 20 more" stays the same button as its number changes.
      control.family = `${control.shape}|${control.option ? control.label : control.label.replace(/\d+/g, "")}`;
      control.position = sizes.get(control.family) ?? 0;
      sizes.set(control.family, control.position + 1);
    }
    const paths = new Map();
    const places = new Map(); // a menu's choices share one
    const placeOf = (element) =>
      places.get(element) ?? places.set(element, `${surroundingsOf(element)} ${pathOf(element, paths)}`).get(element);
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
      const meaning = fixed
        ? { text: "", data: fixed }
        : control.kin > 1
          ? (control.context ??= contextOf(element))
          : null;
      // "Next" that has turned into "Submit" must be judged anew.
      // Keys get another turn when something else listens for them, such as a lightbox that has opened.
      const isNamed = gesture !== "hover" && label.length <= 40;
      const name = control.code ? control.shape : isNamed ? label.replace(/\d+/g, "") : "";
      // Ids that are drawn anew with each rendering would make it another control for ever.
      const last = known.get(gesture);
      const renewals = last?.discoveries === markup.discoveries + activity.requests ? last.renewals + 1 : 0;
      if (last?.name !== name || (renewals <= MOST_IDLE_RENEWALS && differ(last.meaning, meaning))) {
        const place = isNumber ? control.place : placeOf(element);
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
    isOffLimits,
    noteChange(node, isDeep) {
      if (changes?.size > MOST_CONTROLS) changes = null;
      changes?.set(node, isDeep || changes.get(node));
    },
    elementOf: (key) => current.get(key)?.element ?? null,
    isOverflowing: () => isOverflowing,

    /** The controls that have appeared, or become visible, since the last survey. */
    survey: guarded(({ unexplored }) => {
      offLimits = unexplored ? `${CAPTCHA}, ${unexplored}` : CAPTCHA;
      const found = unreported();
      for (const { key, visible } of found) reported.set(key, visible);
      return describeAll(found);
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

    remains: guarded(({ key }) => (refresh(), current.has(key) || Boolean(successorOf(operated.get(key))))),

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
