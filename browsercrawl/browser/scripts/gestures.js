// Operates a control with the events that a mouse or a keyboard would cause.

const gestures = (() => {
  const KEYS = { " ": ["Space", 32], ArrowRight: ["ArrowRight", 39], ArrowDown: ["ArrowDown", 40] };
  // Frameworks shadow this setter on the element to tell their own changes from the user's.
  const choose = unbound(getOwnPropertyDescriptor(HTMLSelectElement.prototype, "selectedIndex").set);
  const setValue = unbound(getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set);
  const slid = new WeakSet();
  let woken = 0;
  const play = unbound(HTMLMediaElement.prototype.play);
  const EVERYWHERE = { bubbles: true, cancelable: true, composed: true, view: window };

  function centreOf(element) {
    const { left, top, width, height } = boxOf(element);
    return { clientX: left + width / 2, clientY: top + height / 2 };
  }

  function point(element, type, details) {
    const init = {
      ...EVERYWHERE,
      ...centreOf(element),
      pointerId: 1,
      pointerType: "mouse",
      isPrimary: true,
      ...details,
    };
    dispatch(element, new (type[0] === "m" || type === "dblclick" ? MouseEvent : PointerEvent)(type, init));
  }

  function hover(element) {
    point(element, "pointerover");
    point(element, "pointerenter", { bubbles: false });
    point(element, "mouseover");
    point(element, "mouseenter", { bubbles: false });
    point(element, "pointermove");
    point(element, "mousemove");
    dispatch(element, new Event("focus"));
  }

  // A mouse hits the icon in a button, and some handlers ask for just that.
  function innermost(element) {
    if (!matches(element, "button, a, [role=button]")) return element;
    while (element.childElementCount === 1 && !matches(element.firstElementChild, "a, button, input, select"))
      element = element.firstElementChild;
    return element;
  }

  /** From the lowest value upwards, in at most 30 steps. */
  function slide(range) {
    const [least, most] = [Number(range.min), Number(range.max || 100)];
    const step = Math.max(Number(range.step) || 1, (most - least) / 30);
    const value = slid.has(range) || Number(range.value) === least ? Number(range.value) + step : least;
    slid.add(range);
    if (value >= most + step) return;
    setValue(range, value);
    announceChange(range);
  }

  function announceChange(element) {
    dispatch(element, new Event("input", EVERYWHERE));
    dispatch(element, new Event("change", EVERYWHERE));
  }

  function turnWheel(element, deltaY) {
    dispatch(element, new WheelEvent("wheel", { ...EVERYWHERE, ...centreOf(element), deltaY, wheelDeltaY: -deltaY }));
  }

  function click(element) {
    const target = listeners.has(element, "click") ? (descriptions.faceOf(element) ?? element) : innermost(element);
    point(target, "pointerdown", { buttons: 1, pressure: 0.5 });
    point(target, "mousedown", { buttons: 1, detail: 1 });
    point(target, "pointerup");
    point(target, "mouseup", { detail: 1 });
    // The text that a javascript: link evaluates to would replace the document.
    const script = attribute(element, "href")?.match(/^\s*javascript:.*[(=].*/is)?.[0];
    if (script && !listeners.has(element, "click")) element.setAttribute("href", `${script};void 0`);
    point(target, "click", { detail: 1 });
    if (listeners.has(element, "double") && !listeners.has(element, "click")) point(element, "dblclick", { detail: 2 });
    if (script) element.setAttribute("href", script);
  }

  /** `x` and `y` are shares of the element's width and height. */
  async function clickAt(element, spot) {
    const [x, y] = spot;
    const { left, top, width, height } = boxOf(element);
    const place = { clientX: left + x * width, clientY: top + y * height };
    point(element, "pointermove", place);
    point(element, "mousemove", place);
    await clock.pass(50);
    await activity.task();
    for (const type of ["pointerdown", "mousedown"]) point(element, type, { ...place, buttons: 1, detail: 1 });
    for (const type of ["pointerup", "mouseup", "click"]) point(element, type, { ...place, detail: 1 });
  }

  /** A map's listening element may have no size of its own, and a carousel's track is wider than what shows of it. */
  function surfaceOf(element) {
    const around = parentOf(element);
    const { width, height } = boxOf(element);
    return around && (!height || width > boxOf(around).width) ? around : element;
  }

  function touch(target, type, place) {
    const finger = new Touch({
      identifier: 1,
      target,
      ...place,
      pageX: place.clientX + scrollX,
      pageY: place.clientY + scrollY,
    });
    const touches = type === "touchend" ? [] : [finger];
    dispatch(
      target,
      new TouchEvent(type, { ...EVERYWHERE, touches, targetTouches: touches, changedTouches: [finger] }),
    );
  }

  /** Across most of the surface, in the direction of `right` and `down`, which are -1, 0 or 1. */
  async function drag(element, direction) {
    const [right, down] = direction;
    const STEPS = 4;
    const { width, height } = boxOf(surfaceOf(element));
    const { clientX, clientY } = centreOf(surfaceOf(element));
    const send = (share, pointerType, mouseType, touchType) => {
      const place = {
        clientX: Math.round(clientX + right * width * 0.8 * (share - 0.5)),
        clientY: Math.round(clientY + down * height * 0.8 * (share - 0.5)),
      };
      const hit = element.getRootNode().elementFromPoint?.(clientX, clientY);
      const target = hit && element.contains(hit) ? hit : element;
      if (!listeners.has(element, "drag")) return touch(target, touchType, place);
      const details = {
        ...place,
        screenX: place.clientX,
        screenY: place.clientY,
        buttons: mouseType === "mouseup" ? 0 : 1,
      };
      point(target, pointerType, details);
      point(target, mouseType, details);
    };
    send(0, "pointerdown", "mousedown", "touchstart");
    for (let step = 1; step <= STEPS + 1; step++) {
      // The hand rests before it lets go, or a map would glide on.
      await clock.pass(step > STEPS ? 400 : 30);
      send(Math.min(step / STEPS, 1), "pointermove", "mousemove", "touchmove");
      await activity.task();
    }
    send(1, "pointerup", "mouseup", "touchend");
  }

  function write(box, text) {
    const key = { ...EVERYWHERE, key: text.slice(-1) || "Backspace" };
    dispatch(box, new KeyboardEvent("keydown", key));
    setValue(box, text);
    dispatch(box, new InputEvent("input", { ...EVERYWHERE, inputType: text ? "insertText" : "deleteContent" }));
    dispatch(box, new KeyboardEvent("keyup", key));
  }

  function focus(box) {
    dispatch(box, new FocusEvent("focus"));
    dispatch(box, new FocusEvent("focusin", EVERYWHERE));
  }

  function press(element, key) {
    const init = { ...EVERYWHERE, key, code: KEYS[key][0], keyCode: KEYS[key][1], which: KEYS[key][1] };
    dispatch(element, new KeyboardEvent("keydown", init));
    dispatch(element, new KeyboardEvent("keyup", init));
  }

  return {
    surfaceOf,

    /** Many sites put off their scripts until the mouse first moves. */
    wake() {
      const body = page.body();
      const count = (target) => listeners.count(target, "hover");
      const listening = body ? count(window) + count(document) + count(page.root()) + count(body) : 0;
      if (listening <= woken || requests.isHolding()) return;
      woken = listening;
      point(body, "mouseover");
      point(body, "pointermove");
      point(body, "mousemove");
    },

    approach({ element }) {
      if (element !== page.body())
        scrollIntoView(element, { block: "nearest", inline: "nearest", behavior: "instant" });
      return centreOf(element);
    },

    /** What the record of a gesture needs beside its action. Ask after `perform`. */
    recordedValue({ element, gesture, option }, { direction = [-1, 0], text = null, spot = [0.5, 0.5] } = {}) {
      const values = { choose: option?.index, slide: element.value, swipe: direction, point: spot, type: text };
      return values[gesture]?.toString() ?? null;
    },

    /** A swipe takes a `direction`, and a canvas a `spot`. A search box is focused, or given `text`. */
    perform(
      { element, gesture, option = null, button = null },
      { direction = [-1, 0], text = undefined, spot = [0.5, 0.5] } = {},
    ) {
      if (gesture === "swipe") return drag(element, direction);
      if (gesture === "point") return clickAt(element, spot);
      if (gesture === "click") click(element);
      else if (gesture === "hover") hover(element);
      else if (gesture === "type" && text === undefined) focus(element);
      else if (gesture === "type") write(element, text);
      else if (gesture === "play") then(play(element), null, () => {});
      else if (gesture === "wheel") turnWheel(element, 120);
      else if (gesture === "wheelUp") turnWheel(element, -120);
      else if (gesture === "slide") slide(element);
      else if (gesture === "choose") {
        choose(element, option.index);
        announceChange(element);
        if (button) click(button);
      } else press(element, gesture);
    },
  };
})();
