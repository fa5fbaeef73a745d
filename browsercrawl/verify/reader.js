// What a reader sees and does in one frame of a replayed page. It is evaluated after the page has loaded, hooks
// nothing, and shares no code with the crawler's scripts.

([command, argument]) => {
  const MOST_SCROLLS = 40;
  const MOST_PLAYED = 12;
  const STALL_MILLISECONDS = 15000;
  const SMALLEST_PICTURE = 32;
  const CONTROLS = `button, summary, select, label, [onclick], [role=button], [role=tab], a:not([href]), a[href*="#"]`;
  const memory = (window[Symbol.for("reader")] ??= { read: new WeakMap(), text: [], tried: new WeakSet() });
  // In a frame that is sandboxed without scripts no timer ever fires, and there is nothing to wait for.
  const hasTimers = matchMedia("(scripting: enabled)").matches;
  const pause = (milliseconds) => hasTimers && new Promise((resolve) => setTimeout(resolve, milliseconds));
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true });

  function* elements(root = document) {
    for (const element of root.querySelectorAll("*")) {
      yield element;
      if (element.shadowRoot) yield* elements(element.shadowRoot);
    }
  }

  function note(holder, text) {
    if (memory.read.get(holder) === text) return;
    memory.read.set(holder, text);
    memory.text.push(text);
  }

  /** Hidden text counts too, since a gesture that is not repeated may have shown it to the crawl. */
  function read(root = document) {
    // With no filter, since a frame that is sandboxed without scripts runs no callback.
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode());) {
      if (/^(script|style|noscript)$/.test(node.parentNode?.localName)) continue;
      if (node.nodeType === Node.TEXT_NODE) note(node, node.nodeValue);
      else if (node.shadowRoot) read(node.shadowRoot);
      else if (node.alt || node.value) note(node, `${node.alt ?? ""} ${node.value ?? ""}`);
    }
  }

  function look(anew) {
    if (anew) memory.read = new WeakMap();
    read();
    const shown = document.body?.innerText ?? ""; // it joins a word that markup splits
    note(document, shown);
    return memory.text.splice(0).join("\n");
  }

  function fire(element, types, init = {}) {
    const { left, top, width, height } = element.getBoundingClientRect();
    const [x, y] = init.at ?? [0.5, 0.5];
    const place = { clientX: left + x * width, clientY: top + y * height };
    const common = { bubbles: true, cancelable: true, composed: true, view: window, pointerType: "mouse" };
    for (const type of types) {
      const Kind = type === "wheel" ? WheelEvent : type.startsWith("key") ? KeyboardEvent : PointerEvent;
      element.dispatchEvent(new Kind(type, { ...common, isPrimary: true, pointerId: 1, ...place, ...init }));
    }
  }
  const hover = (element, init) =>
    fire(element, ["pointerover", "pointerenter", "mouseover", "mouseenter", "pointermove", "mousemove"], init);
  const press = (element, init) => fire(element, ["pointerdown", "mousedown"], { buttons: 1, ...init });
  const release = (element, init) => fire(element, ["pointerup", "mouseup"], init);
  function click(element, init) {
    for (const step of [hover, press, release]) step(element, init);
    fire(element, ["click"], { detail: 1, ...init });
  }

  /** A mouse hits the icon in a button, and not the button. */
  function faceOf(element) {
    if (!element.matches("a, button, [role=button]")) return element;
    while (element.childElementCount === 1 && !element.firstElementChild.matches("a, button, input, select"))
      element = element.firstElementChild;
    return element;
  }

  function enter(element, value) {
    // Frameworks watch the element's own property, and would not take the change for a reader's.
    Object.getOwnPropertyDescriptor(Object.getPrototypeOf(element), "value")?.set.call(element, value);
    for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
  }

  function useMouse(element, phase, place) {
    if (phase === "move") fire(element, ["pointermove", "mousemove"], { buttons: 1, ...place });
    else (phase === "start" ? press : release)(element, place);
  }

  function useFinger(target, phase, place) {
    const onPage = { pageX: place.clientX + scrollX, pageY: place.clientY + scrollY };
    const changedTouches = [new Touch({ identifier: 1, target, ...place, ...onPage })];
    const touches = phase === "end" ? [] : changedTouches;
    const init = { bubbles: true, cancelable: true, composed: true, touches, targetTouches: touches, changedTouches };
    target.dispatchEvent(new TouchEvent(`touch${phase}`, init));
  }

  async function swipe(element, direction, use) {
    const at = (share) => direction.map((way) => 0.5 + way * (share - 0.5) * 0.8);
    const [x, y] = at(0);
    // A carousel's track is wider than what shows of it, and a map's pane may have no size.
    const [own, around] = [element, element.parentElement ?? element].map((each) => each.getBoundingClientRect());
    const { left, top, width, height } = own.height && own.width <= around.width ? own : around;
    const under = element.getRootNode().elementFromPoint(left + x * width, top + y * height);
    const target = under && element.contains(under) ? under : element;
    const place = (share) => ({ clientX: left + at(share)[0] * width, clientY: top + at(share)[1] * height });
    use(target, "start", place(0));
    for (const share of [0.25, 0.5, 0.75, 1]) {
      await pause(20);
      use(target, "move", place(share));
    }
    await pause(200); // or a map would glide on
    use(target, "end", place(1));
  }

  async function operate(element, action, value) {
    const keyCodes = { " ": 32, ArrowRight: 39, ArrowDown: 40 };
    const pair = value?.split(",").map(Number);
    element.scrollIntoView({ block: "nearest", behavior: "instant" });
    if (action === "click") click(faceOf(element));
    else if (action === "dblclick") fire(element, ["dblclick"], { detail: 2 });
    else if (action === "hover") {
      hover(element);
      element.dispatchEvent(new FocusEvent("focus")); // as a keyboard's user comes upon it
    } else if (action === "point") click(element, { at: pair });
    else if (action === "swipe") await swipe(element, pair, useMouse);
    else if (action === "touch") await swipe(element, pair, useFinger);
    else if (action === "play") element.play?.().catch(() => {});
    else if (action === "slide") enter(element, value);
    else if (action === "choose") {
      enter(element, element.options?.[value]?.value);
      if (element.nextElementSibling?.matches("button, [type=button]")) click(element.nextElementSibling);
    } else if (action === "type") {
      element.focus();
      if (value !== null) enter(element, value);
      if (value) fire(element, ["keydown", "keyup"], { key: value.at(-1) });
    } else if (action in keyCodes) {
      const code = action === " " ? "Space" : action;
      fire(element, ["keydown", "keyup"], { key: action, code, keyCode: keyCodes[action], which: keyCodes[action] });
    } else fire(element, ["wheel"], { deltaY: action === "wheel" ? 120 : -120 });
  }

  /** The path leads elsewhere if the page differs from the crawl's, as by an advertisement. Then the label decides. */
  function find({ path, label }) {
    let found = null;
    for (const selector of path) found = (found ? found.shadowRoot : document)?.querySelector(selector);
    const own = (element) => (element.getAttribute("aria-label") || element.textContent).replace(/\s+/g, " ").trim();
    const fits = (element) => own(element) && (label.includes(own(element)) || own(element).includes(label));
    if (!label || (found && (fits(found) || !own(found)))) return found;
    const tag = path.at(-1).match(/([\w-]+):nth-of-type\(\d+\)$/)?.[1];
    return [...elements()].find((element) => element.localName === tag && own(element) === label) ?? found;
  }

  /** While it `stays`, a control that only leads to another page does nothing, as in the crawl. */
  function stay(stays) {
    if (memory.stays === undefined)
      navigation.addEventListener("navigate", (event) => {
        const isOurs = event.destination.url.endsWith("about:blank"); // the frame is emptied before each opening
        if (memory.stays && !event.destination.sameDocument && !isOurs) event.preventDefault();
      });
    memory.stays = stays;
  }

  /** A gesture that the crawl passed over has no value on record. A menu's is labelled with its option. */
  function usualValue(element, action, label) {
    if (action === "choose") {
      const named = [...(element.options ?? [])].find((option) => option.text === label);
      return `${named?.index ?? (element.selectedIndex + 1) % element.length}`;
    }
    return { swipe: "-1,0", point: "0.5,0.5", slide: element.max || "100" }[action] ?? null;
  }

  async function makeGesture({ locator, action, value, stays }) {
    stay(stays);
    const element = find(locator);
    if (element) await operate(element, action, value ?? usualValue(element, action, locator.label));
    return Boolean(element);
  }

  /** For a crawl that kept no record of its gestures. A control that has just brought text is used again. */
  async function tryAControl(again) {
    stay(true);
    const isNew = (element) => element.matches(CONTROLS) && !memory.tried.has(element) && isShown(element);
    const element = again && memory.last?.isConnected ? memory.last : [...elements()].find(isNew);
    if (!element) return false;
    memory.tried.add((memory.last = element));
    if (element.options) await operate(element, "choose", usualValue(element, "choose"));
    else await operate(element, "click");
    return true;
  }

  /** A screen at a time, as far as each scroller reaches by now. Returns whether any of them moved. */
  async function scroll() {
    const scrolls = (each) => each.scrollHeight > each.clientHeight + 50 && each.clientHeight > 100;
    const inner = [...elements()].filter(
      (each) => scrolls(each) && /auto|scroll/.test(getComputedStyle(each).overflowY),
    );
    let hasMoved = false;
    for (const scroller of new Set([document.scrollingElement ?? document.documentElement, ...inner])) {
      for (let step = 0; step < MOST_SCROLLS; step++) {
        const before = scroller.scrollTop;
        scroller.scrollBy({ top: scroller.clientHeight * 0.9, behavior: "instant" });
        if (scroller.scrollTop === before) break;
        hasMoved = true;
        fire(scroller, ["wheel"], { deltaY: 120 });
        if (hasTimers)
          await new Promise((resolve) => (requestAnimationFrame(() => setTimeout(resolve)), setTimeout(resolve, 200)));
        if (scroller.childElementCount) read(scroller);
      }
    }
    return hasMoved;
  }

  /** Clicks the page's links to `wanted` until a script takes one over. */
  function followLink(wanted) {
    stay(false);
    const links = new Map();
    for (const each of elements())
      if (each.localName === "a" && ["", "_self"].includes(each.target) && !each.hasAttribute("download"))
        links.set(each.href, each).set(`${each.href}`.split("#")[0], each);
    const passed = [];
    let left; // the text of the view that is left
    for (const url of wanted.filter((url) => links.has(url))) {
      left ??= look(true);
      let isTaken = true; // unless the click comes all the way up untouched
      const last = (event) => ((isTaken = event.defaultPrevented), event.preventDefault());
      addEventListener("click", last);
      click(links.get(url));
      removeEventListener("click", last);
      if (isTaken) return { passed, taken: url, left };
      passed.push(url);
    }
    return { passed, taken: null };
  }

  /** Not by `history`, which would take the replay's own frame back if a router has replaced the entry. */
  function goBack(address) {
    const earlier = navigation.entries().slice(0, navigation.currentEntry?.index ?? 0);
    const entry = earlier.findLast((each) => each.url?.split("#")[0] === address);
    if (entry) navigation.traverseTo(entry.key);
  }

  async function until(media, holds) {
    let [progress, since] = ["", performance.now()];
    while (!holds() && !media.error && performance.now() - since < STALL_MILLISECONDS) {
      await pause(100);
      const { currentTime, readyState, buffered } = media;
      const now = `${currentTime} ${readyState} ${buffered.length && buffered.end(buffered.length - 1)}`;
      if (now !== progress) [progress, since] = [now, performance.now()];
      if (media.paused && !media.ended) media.play().catch(() => {});
    }
    return holds();
  }

  /** Its start and its end. Returns what went wrong, if anything. */
  async function play(media) {
    Object.assign(media, { muted: true, loop: false });
    const start = media.ended ? 0 : media.currentTime;
    let hasEnded = false;
    media.addEventListener("ended", () => (hasEnded = true));
    media.play().catch(() => {});
    let fault = (await until(media, () => hasEnded || media.currentTime > start + 0.1)) ? null : "does not play";
    if (!fault && !hasEnded && Number.isFinite(media.duration)) {
      media.currentTime = Math.max(media.currentTime, media.duration - 0.5);
      const isAtEnd = () => hasEnded || (!media.seeking && media.currentTime > media.duration - 0.25);
      if (!(await until(media, isAtEnd))) fault = "does not play to its end";
    }
    media.pause();
    return fault;
  }

  async function playAll() {
    const hasSource = (each) => each.currentSrc || each.getAttribute("src") || each.querySelector("source[src]");
    const all = [...elements()].filter((each) => each instanceof HTMLMediaElement && hasSource(each));
    const faults = [];
    for (const media of all.slice(0, MOST_PLAYED)) {
      const fault = await play(media);
      // Some builds of Chromium lack the commonest codec, which says nothing of the archive.
      if (fault && media.canPlayType('video/mp4; codecs="avc1.42E01E"'))
        faults.push([media.currentSrc || media.src || media.querySelector("source")?.src || "", fault]);
    }
    return { count: all.length, faults };
  }

  function startPlayer() {
    stay(true);
    const middle = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
    const button = document.querySelector("button[aria-label*=play i], button[class*=play i]");
    if (button ?? middle) click(button ?? middle);
  }

  function survey() {
    const isLarge = (each) => Math.min(each.width, each.height) >= SMALLEST_PICTURE;
    const pictures = [...elements()].filter((each) => each.localName === "img" && (each.currentSrc || each.src));
    const broken = pictures.filter((each) => each.complete && !each.naturalWidth && isShown(each) && isLarge(each));
    return {
      pictures: pictures.map((each) => each.src),
      brokenPictures: broken.map((each) => each.currentSrc || each.src),
      isHidden:
        Boolean(document.body) && getComputedStyle(document.body).display !== "contents" && !isShown(document.body),
    };
  }

  const commands = { look, scroll, makeGesture, tryAControl, followLink, goBack, playAll, startPlayer, survey };
  return commands[command](argument);
};
