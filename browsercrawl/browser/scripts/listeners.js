// Knows who listens for what: directly, through an on… property, through a framework, or by delegation.

const listeners = (() => {
  const EVENTS = {
    click: "click mousedown mouseup pointerdown pointerup",
    hover: "mouseenter mouseover pointerenter pointerover mousemove pointermove focus",
    double: "dblclick",
    hash: "hashchange",
    change: "change input",
    toggle: "toggle beforetoggle",
    key: "keydown keyup",
    wheel: "wheel mousewheel",
    scroll: "scroll scrollend",
    play: "play",
    animation: "animationend transitionend webkitAnimationEnd webkitTransitionEnd",
  };
  const REACT = {
    onClick: "click",
    onMouseDown: "click",
    onPointerDown: "click",
    onChange: "change",
    onDoubleClick: "double",
  };
  Object.assign(REACT, { onMouseEnter: "hover", onMouseOver: "hover", onPointerEnter: "hover" });
  const gestureOf = bare({});
  for (const [gesture, types] of Object.entries(EVENTS)) for (const type of types.split(" ")) gestureOf[type] = gesture;

  // A drag begins like a click.
  const DRAGS = bare({ mousedown: "drag", pointerdown: "drag", touchstart: "touch" });

  const handlers = new WeakMap(); // target -> gesture -> its handlers
  const heard = new Set();
  let version = 0;

  const record = guarded((target, gesture, handler) => {
    if (!handlers.has(target)) handlers.set(target, { __proto__: null });
    const known = (handlers.get(target)[gesture] ??= []);
    if (known.length >= 30 || known.includes(handler)) return;
    known.push(handler);
    version++;
    controls.noteChange(target, true);
    if (gesture === "scroll" || gesture === "wheel") scrolling.notePane(target);
    heard.add(gesture);
  });

  const strangers = new WeakSet(); // elements that a share, chat or translation widget listens on

  const trackers = []; // their listeners on the whole page

  /** A tracker listens for every click, which makes nothing a control. */
  const noteListener = guarded((target, type, handler, options = false) => {
    if (!handler || typeof type !== "string" || !(gestureOf[type] || DRAGS[type])) return;
    const scripts = thirdParties.callers();
    // An inline script has no name on the stack. One that a tag manager has put in is the site's own.
    const isInline = document.currentScript?.["src"] === "";
    if (thirdParties.made(scripts) && !isInline && gestureOf[type] !== "animation") {
      if (gestureOf[type] === "scroll")
        record(target, "scroll", handler); // its lazy parts load as for a visitor
      else if (scripts.some(thirdParties.isWidget)) strangers.add(target);
      else if (target === window || target === document) trackers.push([target, type, handler, options]);
      return;
    }
    if (gestureOf[type]) record(target, gestureOf[type], handler);
    if (DRAGS[type]) record(target, DRAGS[type], handler);
  });

  intercept(EventTarget.prototype, "addEventListener", (original, self, args) => {
    const result = apply(original, self, args);
    noteListener(self ?? window, args[0], args[1], args[2]);
    if (args[0] === "contentvisibilityautostatechange") scrolling.watch(self, args[1]);
    return result;
  });

  const PROPERTIES =
    "click mousedown mouseup pointerdown mouseenter mouseover change input toggle keydown keyup wheel scroll play";
  const inlineTypes = `${PROPERTIES} animationend transitionend dblclick mousemove focus beforetoggle hashchange`.split(
    " ",
  );
  for (const holder of [HTMLElement.prototype, SVGElement.prototype, Document.prototype, window]) {
    for (const type of inlineTypes) {
      if (!getOwnPropertyDescriptor(holder, `on${type}`)?.set) continue;
      observeSetting(holder, `on${type}`, (target, handler) => noteListener(target ?? window, type, handler));
    }
  }
  const INLINE = inlineTypes.map((type) => `[on${type}]`).join();

  /** Handlers that frameworks keep on the element while they listen at the root. */
  function noteFrameworkHandlers(element) {
    for (const name of ownKeys(element)) {
      if (typeof name === "symbol") {
        if (name.description !== "events") continue;
        for (const [type, handler] of Object.entries(element[name] ?? {}))
          if (gestureOf[type]) record(element, gestureOf[type], handler);
      } else if (name.startsWith("__reactProps") || name.startsWith("__reactEventHandlers")) {
        for (const [prop, gesture] of Object.entries(REACT))
          if (element[name]?.[prop]) record(element, gesture, "react");
        for (const prop of ["onMouseDown", "onPointerDown", "onTouchStart"])
          if (element[name]?.[prop]) record(element, DRAGS[prop.slice(2).toLowerCase()], "react");
      } else if (name.startsWith("$$") || name.startsWith("__")) {
        if (gestureOf[name.slice(2)] && element[name]) record(element, gestureOf[name.slice(2)], name);
      }
    }
  }

  const codeOf = (handler) =>
    typeof handler === "function" ? sourceOf(handler) : typeof handler === "string" ? handler : "";
  const fingerprints = new WeakMap();

  function fingerprintOf(handler) {
    const fingerprint = fingerprints.get(handler) ?? hash(codeOf(handler).slice(0, 2000).replace(/\d+/g, ""));
    if (typeof handler === "function") fingerprints.set(handler, fingerprint);
    return fingerprint;
  }

  /** @type {[RegExp, (found: string) => string][]} */
  const TESTS = [
    [/\.(?:closest|matches)\??\.?\(\s*(["'`])(.+?)\1/g, (text) => text],
    [/classList\.contains\(\s*(["'`])([\w-]+)\1/g, (name) => `.${name}`],
    [/\.(?:has|get)Attribute\(\s*(["'`])(data-[\w-]+)\1/g, (name) => `[${name}]`],
    [/target\.id\s*===?\s*(["'`])([\w-]+)\1/g, (name) => `#${name}`],
    [/target\.className\s*===?\s*(["'`])([\w-]+)\1/g, (name) => `.${name}`],
    [/target\.(?:tagName|nodeName)\s*===?\s*(["'`])(\w+)\1/g, (name) => name],
    [/target\.(dataset)\.(\w+)/g, (name) => `[data-${name.replace(/[A-Z]/g, "-$&").toLowerCase()}]`],
  ];
  const testsIn = new WeakMap();

  /** The selectors by which a delegating handler picks its targets, as far as its code shows them. */
  function selectorsOf(handler) {
    if (typeof handler !== "function") return [];
    if (!testsIn.has(handler)) {
      const code = sourceOf(handler).slice(0, 5000);
      testsIn.set(
        handler,
        TESTS.flatMap(([test, selector]) => [...code.matchAll(test)].map((match) => selector(match[2]))),
      );
    }
    return testsIn.get(handler);
  }

  function jQueryEventsOf(target) {
    const keys = target === window ? [] : Object.keys(target).filter((name) => name.startsWith("jQuery"));
    return keys.map((name) => target[name]?.events ?? window.jQuery?._data?.(target, "events") ?? {});
  }

  /** Whether all that listens for its clicks is jQuery, on behalf of the elements within that a selector names. */
  function onlyDelegates(element) {
    const [events, ...others] = jQueryEventsOf(element);
    if (!events || others.length || handlers.get(element).click.length > 1) return false;
    const entries = EVENTS.click.split(" ").flatMap((type) => events[type] ?? []);
    return entries.length > 0 && entries.every(({ selector }) => selector);
  }

  function noteDelegation(target) {
    const rules = [];
    for (const gesture of ["click", "hover", "change"]) {
      for (const handler of handlers.get(target)?.[gesture] ?? []) {
        for (const selector of selectorsOf(handler)) rules.push({ selector, gesture, handler });
      }
    }
    for (const events of jQueryEventsOf(target)) {
      for (const [type, entries] of Object.entries(events)) {
        for (const { selector, handler } of gestureOf[type] ? entries : []) {
          if (selector) rules.push({ selector, gesture: gestureOf[type], handler });
        }
      }
    }
    for (const { selector, gesture, handler } of rules) {
      try {
        const chosen = select(target === window ? document : target, selector.replace(/^\s*>/, ":scope >"));
        for (const element of chosen) record(element, gesture, handler);
      } catch {
        // Not a selector that the browser knows.
      }
    }
  }

  return {
    version: () => version, // rises with each new listener
    count: (target, gesture) => handlers.get(target)?.[gesture]?.length ?? 0,
    isStrangers: (target) => strangers.has(target) && !handlers.has(target),
    onlyDelegates,
    /** The crawler's gestures are no visitor's, so trackers are not to hear of them. */
    dropTrackers: guarded(() => trackers.splice(0).forEach((listener) => unlisten(...listener))),
    hasAny: (target) => handlers.has(target),
    anyOf: (...gestures) => gestures.some((gesture) => heard.has(gesture)),
    has: (target, gesture) => handlers.get(target)?.[gesture] !== undefined,
    /** Equal for targets whose handlers differ only in their numbers. */
    fingerprint: (target, gesture) =>
      (handlers.get(target)?.[gesture] ?? []).reduce(
        (sum, handler) => (Math.imul(sum, 31) + fingerprintOf(handler)) | 0,
        0,
      ),
    code: (target, gesture) =>
      (handlers.get(target)?.[gesture] ?? []).map((handler) => codeOf(handler).slice(0, 2000)).join(),

    noteInline(root) {
      for (const element of [
        ...(nodeTypeOf(root) === 1 && matches(root, INLINE) ? [root] : []),
        ...select(root, INLINE),
      ]) {
        for (const type of inlineTypes) {
          const code = attribute(element, `on${type}`);
          if (code) record(element, gestureOf[type], code);
        }
      }
    },
    /** `changed` are those among `elements` that are new, or may have other handlers than before. */
    noteIndirect(elements, changed) {
      changed.forEach(noteFrameworkHandlers);
      for (const target of [window, ...markup.roots(), ...elements])
        if (handlers.has(target) && (!(target instanceof Element) || changed.has(target))) noteDelegation(target);
    },
  };
})();
