// Operates a control with the events that a mouse or a keyboard would cause.

const gestures = (() => {
  const KEYS = { " ": ["Space", 32], ArrowRight: ["ArrowRight", 39], ArrowDown: ["ArrowDown", 40] };
  // Frameworks shadow this setter on the element to tell their own changes from the user's.
  const choose = unbound(getOwnPropertyDescriptor(HTMLSelectElement.prototype, "selectedIndex").set);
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
    dispatch(element, new (type[0] === "m" ? MouseEvent : PointerEvent)(type, init));
  }

  function hover(element) {
    point(element, "pointerover");
    point(element, "pointerenter", { bubbles: false });
    point(element, "mouseover");
    point(element, "mouseenter", { bubbles: false });
    point(element, "pointermove");
    point(element, "mousemove");
  }

  function click(element) {
    point(element, "pointerdown", { buttons: 1, pressure: 0.5 });
    point(element, "mousedown", { buttons: 1, detail: 1 });
    point(element, "pointerup");
    point(element, "mouseup", { detail: 1 });
    // The text that a javascript: link evaluates to would replace the document.
    const script = attribute(element, "href")?.match(/^\s*javascript:.*[(=].*/is)?.[0];
    if (script && !listeners.has(element, "click")) element.setAttribute("href", `${script};void 0`);
    point(element, "click", { detail: 1 });
    if (script) element.setAttribute("href", script);
  }

  function press(element, key) {
    const init = { ...EVERYWHERE, key, code: KEYS[key][0], keyCode: KEYS[key][1], which: KEYS[key][1] };
    dispatch(element, new KeyboardEvent("keydown", init));
    dispatch(element, new KeyboardEvent("keyup", init));
  }

  return {
    approach({ element }) {
      if (element !== page.body())
        scrollIntoView(element, { block: "nearest", inline: "nearest", behavior: "instant" });
      return centreOf(element);
    },

    perform({ element, gesture, option }) {
      if (gesture === "click") click(element);
      else if (gesture === "hover") hover(element);
      else if (gesture === "play") then(play(element), null, () => {});
      else if (gesture === "wheel")
        dispatch(element, new WheelEvent("wheel", { ...EVERYWHERE, deltaY: 120, wheelDeltaY: -120 }));
      else if (gesture === "choose") {
        choose(element, option.index);
        dispatch(element, new Event("input", EVERYWHERE));
        dispatch(element, new Event("change", EVERYWHERE));
      } else press(element, gesture);
    },
  };
})();
