// Brings every part of the window and of inner panes into view, as far as anything on the page could notice.

const scrolling = (() => {
  const MOST_STEPS = 5000;
  const MOST_BARREN_GROWTH = 25;
  const STRIDE = 0.85; // of a pane's own length
  const DWELL = 2000; // timers up to this long run at each stop, which is what debounced loaders wait for
  // A page that draws by the scroll position shows something else at each notch of a wheel, or at each part of one.
  const NOTCH = 150;
  const FINEST = 10;
  const AXES = [
    { side: "top", at: "scrollTop", size: "scrollHeight", view: "clientHeight", overflow: "overflowY" },
    { side: "left", at: "scrollLeft", size: "scrollWidth", view: "clientWidth", overflow: "overflowX" },
  ];
  const scrollTo = unbound(Element.prototype.scrollTo);
  const watched = new Map(); // element -> what the page's intersection observers know of it
  const tracks = new Map(); // pane -> its progress along each axis
  const listening = new Set(); // the elements with a listener for scrolling
  let surveyed = -1;
  let isNewContent = true; // a gesture has brought some since
  let steps = 0;
  let barrenSteps = 0;
  let hasObservers = false;
  let bound = null;
  let latest = null; // the latest move along a track, and what the page had loaded before it

  const windowPane = () => document.scrollingElement ?? page.root();

  const noteEntries = guarded((entries, observer) => {
    for (const { target, isIntersecting, intersectionRatio, rootBounds } of entries) {
      const state = watched.get(target);
      if (!state) continue;
      state.inView = isIntersecting;
      state.aimed ||= isIntersecting && state.band !== undefined;
      // Scrollytelling watches only a band of the window.
      if (!observer.root && rootBounds && rootBounds.height < innerHeight - 50 && !state.aimed)
        state.band = rootBounds.top + rootBounds.height / 2;
      if (isIntersecting && intersectionRatio >= Math.min(0.99, observer.thresholds.at(-1)))
        state.shown = placeOf(target);
    }
  });
  interceptNew("IntersectionObserver", (original, args, target) => {
    const callback = args[0];
    if (typeof callback === "function") {
      args[0] = function (entries, observer) {
        noteEntries(entries, observer);
        return apply(callback, this, arguments);
      };
    }
    return construct(original, args, target);
  });
  const watch = guarded((element, observer) => {
    if (!(element instanceof Element)) return;
    if (!watched.has(element)) watched.set(element, { observers: new Set(), shown: null, inView: false, left: 0 });
    watched.get(element).observers.add(observer);
    hasObservers = true;
    markup.version++;
  });
  observeCalls(IntersectionObserver.prototype, "observe", (observer, args) => watch(args[0], observer));
  function forget(element, observer) {
    const observers = watched.get(element)?.observers;
    if (observers?.delete(observer) && !observers.size) watched.delete(element);
  }
  observeCalls(IntersectionObserver.prototype, "unobserve", (observer, args) => forget(args[0], observer));
  observeCalls(IntersectionObserver.prototype, "disconnect", (observer) =>
    [...watched.keys()].forEach((element) => forget(element, observer)),
  );
  observeCalls(ResizeObserver.prototype, "observe", () => (hasObservers = true));

  const scrolls = (element, axis) =>
    element[axis.size] > element[axis.view] + 4 &&
    element[axis.view] > 0 &&
    /auto|scroll/.test(getComputedStyle(element)[axis.overflow]);

  function placeOf(element) {
    let pane = parentOf(element);
    while (pane && pane !== windowPane() && !AXES.some((axis) => scrolls(pane, axis))) pane = parentOf(pane);
    pane ??= windowPane();
    const box = boxOf(element);
    const origin = pane === windowPane() ? { top: 0, left: 0 } : boxOf(pane);
    const offset = box.top - origin.top + pane.scrollTop + box.left - origin.left + pane.scrollLeft;
    return { offset, size: pane.scrollHeight + pane.scrollWidth, view: pane.clientHeight, pane };
  }

  /** A move to an element not shown yet, or to a sentinel whose list has grown since it was. */
  function nextWatched() {
    const present = [...watched].filter(([element]) => element.isConnected && isVisible(element));
    const missed = present.find(([, state]) => state.band !== undefined && !state.aimed);
    if (missed) return { element: missed[0], band: missed[1].band };
    const unshown = present.find(([, state]) => !state.shown);
    if (unshown) return { element: unshown[0], block: "start" };
    const edges = present.filter(([element]) => isEdge(element));
    // Among many, only the last can be what the page loads more for, or the first if it loads upwards.
    for (const [element, state] of edges.length > 10 ? [...edges.slice(0, 3), ...edges.slice(-7)] : edges) {
      const { offset, size, view, pane } = placeOf(element);
      const isAtStart = offset < view / 2 && pane !== windowPane();
      if (size <= state.shown.size || !(isAtStart || Math.abs(offset - state.shown.offset) > 10)) continue;
      if (!state.inView) return { element, block: isAtStart ? "start" : "end" };
      // Observers speak only on a change, so a sentinel that stayed in view has to leave it first.
      if (state.left !== size) return { element, pane, size, away: isAtStart ? size : 0 };
    }
    return null;
  }
  // Sentinels stand before or after a list. What is in the middle of one was merely pushed along.
  function isEdge(element) {
    const alike = (other) => other && watched.has(other);
    return !alike(element.nextElementSibling) || !alike(element.previousElementSibling);
  }

  const isPane = (element) =>
    AXES.some((axis) => scrolls(element, axis)) || (listeners.has(element, "scroll") && element.clientHeight);

  function addPane(pane) {
    const trackAlong = (axis) => ({
      pane,
      axis,
      reached: 0,
      size: 0,
      stops: [],
      spans: [],
      atStart: false,
      barren: 0,
      letters: 0,
      discoveries: 0,
    });
    if (pane && !tracks.has(pane)) tracks.set(pane, AXES.map(trackAlong));
  }

  /** Looking at every element is slow, so that is done only `thoroughly`, and when the page may have new panes. */
  function findPanes(thoroughly) {
    if (!listeners.anyOf("scroll", "wheel") && !clock.hasWatchers()) return false;
    const before = tracks.size;
    const isDue = thoroughly && surveyed !== markup.version && (isNewContent || !requests.isHolding());
    addPane(windowPane());
    for (const element of isDue ? markup.elements() : listening)
      if (!tracks.has(element) && element.isConnected && isPane(element)) addPane(element);
    if (isDue) [surveyed, isNewContent] = [markup.version, false];
    return tracks.size > before;
  }

  const rangeOf = ({ pane, axis }) => pane[axis.size] - pane[axis.view];
  const strideOf = ({ pane, axis }) => Math.max(40, pane[axis.view] * STRIDE);

  function noteGrowth(track) {
    const size = track.pane[track.axis.size];
    const growth = size - track.size;
    if (growth < 0) track.reached = Math.min(track.reached, rangeOf(track));
    if (growth > 4 && track.size) {
      track.barren =
        markup.discoveries + activity.requests > track.discoveries
          ? 0
          : track.barren + (track.reached >= track.size - track.pane[track.axis.view] - 1);
      track.discoveries = markup.discoveries + activity.requests;
      // A layout that only feeds on itself, as a sticky box may, leaves nothing unseen.
      if (track.barren <= 1) track.letters = textOf(track.pane).length;
      if (track.barren > MOST_BARREN_GROWTH && textOf(track.pane).length !== track.letters)
        bound = "the page keeps growing as it is scrolled";
      // Growth at the start is a list that loads upwards, as a chat does.
      if (track.atStart)
        for (let stop = Math.min(growth, 50 * strideOf(track)); stop > 0; stop -= strideOf(track))
          track.stops.push(stop);
    }
    track.size = size;
  }

  const yieldSoFar = () => markup.inventions + effects.questions();

  /** If the latest move made the page load something without growing, the places that it jumped over may do so too. */
  function planCloserLook() {
    if (!latest || yieldSoFar() === latest.yielded) return;
    const { track, from, to, size, isCloser } = latest;
    latest = null;
    const parts = isCloser ? 2 : Math.ceil((to - from) / NOTCH);
    const length = (to - from) / parts;
    if (track.pane[track.axis.size] !== size || length < FINEST) return;
    track.spans.unshift(...Array.from({ length: parts }, (_, n) => [from + n * length, from + (n + 1) * length]));
  }

  /**
   * The next place to show, or null. Panes return to their start only `andBack`, when their ends have had their time.
   * @returns {any}
   */
  function nextStop(andBack) {
    findPanes(false);
    const live = [...tracks.values()].flat().filter((track) => track.pane.isConnected && rangeOf(track) > 4);
    planCloserLook();
    live.forEach(noteGrowth);
    for (const track of live.filter((track) => track.barren <= MOST_BARREN_GROWTH)) {
      if (track.stops.length) return { track, to: track.stops[0], planned: true };
      const [span] = track.spans;
      if (span) return { track, to: (span[0] + span[1]) / 2, span };
      const left = rangeOf(track) - track.reached;
      // A very long page that shows no reaction is covered in longer strides.
      const stride = barrenSteps > 300 ? Math.max(strideOf(track), rangeOf(track) / 100) : strideOf(track);
      if (left > 1) return { track, to: track.reached + Math.min(left, stride) };
    }
    if (findPanes(true)) return nextStop(andBack);
    const watchedStop = nextWatched();
    if (watchedStop) return watchedStop;
    const away = andBack && live.find((track) => !track.atStart && track.barren <= MOST_BARREN_GROWTH);
    return away ? { track: away, to: 0 } : null;
  }

  function moveToElement({ element, block = "start", band = null, pane = null, size = 0, away = 0 }) {
    const state = watched.get(element);
    latest = null;
    if (pane) {
      state.left = size;
      return scrollTo(pane, { top: away, behavior: "instant" });
    }
    state.shown = placeOf(element);
    scrollIntoView(element, { block, inline: "start", behavior: "instant" });
    if (band === null) return;
    state.aimed = true;
    const { top, height } = boxOf(element);
    scrollTo(windowPane(), { top: scrollY + top + height / 2 - band, behavior: "instant" });
  }

  /** Returns the target of the scroll event. */
  function moveAlong({ track, to, planned = false, span = null }) {
    const { pane, axis } = track;
    const [from, end] = span ?? [track.reached, to];
    const isOnward = !planned && from < end;
    latest = isOnward
      ? { track, from, to: end, size: pane[axis.size], isCloser: span !== null, yielded: yieldSoFar() }
      : null;
    if (planned) track.stops.shift();
    else if (span) track.spans.shift();
    else track.reached = Math.max(track.reached, to);
    track.atStart = to === 0;
    if (pane !== windowPane()) scrollIntoView(pane, { block: "nearest", inline: "nearest", behavior: "instant" });
    scrollTo(pane, { [axis.side]: to, behavior: "instant" });
    // Right-to-left and bottom-up panes count downwards from zero.
    if (to > 1 && Math.abs(pane[axis.at]) < 1) scrollTo(pane, { [axis.side]: -to, behavior: "instant" });
    return pane === windowPane() ? document : pane;
  }

  const step = guarded((andBack) => {
    if (steps >= MOST_STEPS) bound = `scrolling stopped after ${MOST_STEPS} steps`;
    const stop = steps < MOST_STEPS && nextStop(andBack);
    if (!stop) return null;
    seenText.beforeScroll();
    if (!steps++ && !isTop) scrollIntoView(page.root(), { behavior: "instant" });
    return { scrolled: stop.element ? void moveToElement(stop) : moveAlong(stop) };
  });

  const isFixed = (element) =>
    element !== null && (getComputedStyle(element).position === "fixed" || isFixed(parentOf(element)));

  /** As a dialog does, which scrolling the window would not move. */
  const staysInView = (element, box) => box.top >= 0 && box.bottom <= innerHeight && isFixed(element);

  function announce(target) {
    dispatch(target, new Event("scroll", { bubbles: target === document }));
    dispatch(target, new Event("scrollend", { bubbles: target === document }));
  }

  return {
    watch,
    notePane: (target) => target instanceof Element && listening.add(target),
    /** Growth that a control causes is not an endless page. */
    renew: guarded(() => {
      latest = null;
      for (const track of [...tracks.values()].flat()) if (track.barren <= MOST_BARREN_GROWTH) track.barren = 0;
    }),
    hasBegun: () => steps > 0,
    hasObservers: () => hasObservers,
    bound: () => bound,
    hasMore: guarded(() => steps < MOST_STEPS && nextStop(true) !== null),
    toTop: () => windowPane() && scrollTo(windowPane(), { top: 0, left: 0, behavior: "instant" }),

    /** What a control has put on the page must be scrolled past too. */
    revisit: guarded(() => {
      const arrivals = markup.takeArrivals().filter((element) => element.isConnected && isVisible(element));
      isNewContent ||= arrivals.length > 0;
      const track = tracks.get(windowPane())?.[0];
      if (!track || !arrivals.length || rangeOf(track) <= 4) return;
      const boxes = arrivals.map((element) => boxOf(element)).filter((box, n) => !staysInView(arrivals[n], box));
      const top = Math.min(...boxes.map((box) => box.top)) + scrollY;
      const bottom = Math.min(Math.max(...boxes.map((box) => box.bottom)) + scrollY, track.reached);
      for (let stop = Math.max(1, top); stop < bottom; stop += strideOf(track)) track.stops.push(stop);
    }),

    /** Scrolls on until there is nothing left to show, or `stop()` says that the page needs the network. */
    async advance(stop) {
      const until = realNow() + 1000;
      for (let first = true; realNow() < until; first = false) {
        const { version, discoveries } = markup;
        const moved = step(first);
        if (!moved) return;
        clock.renew();
        // Waiting for a painted frame is the slow part, and listeners alone can do without one.
        if (moved.scrolled) announce(moved.scrolled);
        else await activity.frame();
        await activity.task(); // in which a framework such as React draws what the scroll asked for
        await clock.pass(300);
        await clock.hurry(DWELL, stop);
        markup.catchUp();
        if (moved.scrolled && markup.version !== version && hasObservers) await activity.frame();
        barrenSteps = markup.discoveries > discoveries ? 0 : barrenSteps + 1;
        if (stop()) return;
      }
    },
  };
})();
