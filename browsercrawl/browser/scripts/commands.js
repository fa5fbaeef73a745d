// What the crawler can ask of a frame. Most commands end by letting the frame come to rest and reporting its state.

// An empty frame that a script writes into is often never closed, and so stays "loading".
let isFetched = false;
const isParsing = () => isFetched && document.readyState === "loading";
// Such a frame keeps the page around it from ever being complete.
const isHeldOpen = () =>
  !isParsing() &&
  [...select(document, "iframe:not([src^=http], [src^='/'], [srcdoc])")].some(
    (frame) => frame.contentDocument?.readyState === "loading",
  );

const commands = (() => {
  const PATIENCE = 60; // ms that a command waits for the network before the crawler, which sees more, takes over
  let rendered = -1;
  let restlessRounds = 0;
  let target = null; // of the latest gesture
  let opener = null; // the element that was last operated while the page had no route, and the history entry then

  const hasRoute = () => /^#[/!]./.test(location.hash);

  /** Lets queued work run until a round passes in which the page does nothing. Returns whether that came about. */
  async function rest(ignored) {
    const until = realNow() + PATIENCE;
    for (let round = 0; round < 3 || realNow() < until; round++) {
      const { changes } = activity;
      if (!isParsing()) markup.catchUp();
      if (requests.hasUnreported()) return true;
      if (activity.isWaiting(ignored) || isParsing()) {
        if (realNow() >= until) return true;
        await activity.progress(until - realNow());
        continue;
      }
      if (document.readyState === "complete") gestures.wake();
      const finished = background.finishAnimations();
      if (finished || (rendered !== markup.version && scrolling.hasObservers())) {
        rendered = markup.version;
        await activity.frame();
      } else {
        page.root()?.clientHeight; // layout starts the loading of backgrounds and fonts
        await activity.task();
        await activity.task();
      }
      if (activity.changes === changes && !finished) return true;
      if (restlessRounds > 10 && round > 0) break;
    }
    return false;
  }

  /** The fields are those of `Report` in reports.py. */
  const report = guarded(({ horizon, explore }, isCalm) => {
    const isDriven = !scriptless && !thirdParties.ownFrame;
    markup.catchUp();
    media.catchUp();
    const waits = activity.waits();
    if (isFetched && document.readyState !== "complete" && !isHeldOpen()) waits.push({ id: 0, url: "" });
    const held = requests.report();
    const timers = isDriven && clock.hasDue(horizon);
    activity.looked();
    return {
      waits,
      held,
      effects: effects.report(waits.length > 0),
      arrived: background.takeArrived(),
      ...markup.takeNews(!timers),
      discoveries: markup.discoveries,
      // A page that never holds still is taken as it is.
      working: !isCalm && !thirdParties.ownFrame && ++restlessRounds <= 10,
      timers,
      scrollable: isDriven && scrolling.hasMore(),
      reviewable: answers.hasAny() || markup.hasArrivals(),
      strayed: navigations.hasStrayed(),
      target_is_gone: target?.isConnected === false,
      address: location.href,
      covered: hasRoute() && Boolean(descriptions.isCovered(opener?.element)),
      lines: lines.report(),
      third_party: thirdParties.ownFrame,
      has_size: innerWidth > 0 && innerHeight > 0,
      reads_screen: screens.mayMatter(),
      steerings: media.steerings(),
      errands: background.errands(),
      service_workers: background.serviceWorkers(),
      bound: scrolling.bound() ?? overflow(explore),
      controls: explore && !scriptless && controls.mayExist(),
    };
  });

  const settling = (work) => async (options) => {
    activity.looking();
    if (options.hold) requests.hold();
    lines.turnTo(options.gesture);
    const started = activity.requests;
    const needsNetwork = () =>
      activity.requests > started || requests.hasUnreported() || activity.isWaiting(options.ignored);
    const result = await work(options, needsNetwork);
    return { result, ...report(options, scriptless || (await rest(options.ignored))) };
  };

  function prepareGesture() {
    seenText.beforeGesture();
    clock.noteGesture();
    navigations.beforeGesture();
    scrolling.renew();
    clock.renew();
    background.renew();
    markup.takeArrivals();
    answers.begin();
  }

  async function perform(control, needsNetwork, manner) {
    // Finding out what covers it takes a layout, which one menu's choices need only once.
    if (!hasRoute() && !(control.option && opener?.element === control.element && opener.entry === navigations.here()))
      opener = descriptions.isCovered(control.element) ? null : { element: control.element, entry: navigations.here() };
    postbacks.expect(control.element);
    await gestures.perform(control, manner);
    await activity.task();
    // Script-driven transitions need a frame to start and another to end.
    for (let n = 0; n < 2 && !needsNetwork(); n++) await clock.pass(600);
  }

  function overflow(explore) {
    if (explore && controls.isOverflowing()) return "the page has too many controls to try them all";
    return markup.isOverflowing() || navigations.isOverflowing()
      ? "the page shows too many URLs to note them all"
      : null;
  }

  function fallSilent() {
    activity.over = true;
    clock.stop();
    requests.stop();
    background.stop();
  }

  return {
    __proto__: null,
    rest: settling(() => {}),
    release: settling(({ verdicts }) => requests.release(verdicts)),
    scroll: settling((options, needsNetwork) => scrolling.advance(needsNetwork)),
    comeBack: settling(() => navigations.comeBack()),
    closeLightbox: settling(() => navigations.comeBack(opener.entry)),
    admitServiceWorker: settling(({ url }) => background.admitServiceWorker(url)),

    hurry: settling(({ horizon }, needsNetwork) => {
      const { discoveries } = markup;
      return clock.hurry(horizon, () => needsNetwork() || markup.discoveries > discoveries);
    }),

    /** For a page that says it is busy: its tickers and long timers may be what it waits for. */
    persist: settling(({ reach }, needsNetwork) => {
      const { discoveries } = markup;
      clock.refill();
      return clock.hurry(reach, () => needsNetwork() || markup.discoveries > discoveries);
    }),

    operate: settling(
      async ({ key, evenHidden, byHand, mayReturn, afresh, leadsOn, watchesCanvas, ...manner }, needsNetwork) => {
        const control = controls.find(key, evenHidden, mayReturn);
        if (!control) return null;
        target = control.element;
        markup.turnTo(key, afresh, leadsOn);
        prepareGesture();
        const centre = gestures.approach(control);
        const path = locators.pathTo(target);
        const look = watchesCanvas ? canvases.look() : null;
        if (!byHand) await perform(control, needsNetwork, manner);
        if (watchesCanvas && canvases.look() !== look) markup.noteLook(canvases.look());
        return { centre, path, label: control.label, value: gestures.recordedValue(control, manner) };
      },
    ),

    /** Operates look-alike controls in quick succession, until one leads to something. Returns positions in `keys`. */
    sweep: settling(async ({ keys, horizon, areChoices }, needsNetwork) => {
      const until = realNow() + 1000;
      const absent = controls.absent(keys);
      // A menu's choice that would only leave the page has been reported, and changes nothing for the next.
      const tally = () => markup.discoveries + (areChoices ? 0 : navigations.count()) + listeners.version();
      const before = tally();
      const hasLed = () => needsNetwork() || tally() > before || navigations.hasStrayed() || lines.report().length > 0;
      const done = [];
      for (let n = 0; n < keys.length; n++) {
        const control = controls.findUnchanged(keys[n]);
        if (!control) continue;
        target = control.element;
        const [path, version] = [locators.pathTo(target), markup.version];
        prepareGesture();
        await perform(control, needsNetwork);
        if (background.finishAnimations()) await activity.frame();
        await clock.hurry(horizon, hasLed);
        markup.catchUp();
        const value = gestures.recordedValue(control);
        done[done.length] = { position: n, path, label: control.label, value, changed: markup.version !== version };
        if (hasLed() || realNow() > until) break;
      }
      return { done, absent };
    }),

    follow: settling(({ url }) => {
      doms.keepFinal();
      prepareGesture();
      return router.follow(url);
    }),

    /** Any consent has been given by now, and what waited for it has loaded. */
    beginExploring() {
      doms.keepOriginal();
      listeners.dropTrackers();
    },

    review: settling(() => (scrolling.revisit(), answers.review())),
    links: router.links,
    screens: screens.report,
    spots: ({ key }) => canvases.spots(controls.elementOf(key)),
    hasPlayed: ({ key }) => players.videoOf(controls.elementOf(key))?.played.length > 0,
    title: () => String(document.title),
    survey: controls.survey,
    remains: controls.remains,
    toTop: scrolling.toTop,
    soFar: doms.soFar,
    hold: requests.hold,
    clearStorage: storage.clear,

    finish() {
      const taken = doms.final();
      fallSilent();
      return { doms: taken, heap: performance.memory?.usedJSHeapSize ?? 0 };
    },
  };
})();

function greet() {
  thirdParties.lookAtFrame();
  isFetched = location.protocol !== "about:";
  tell("hello", { url: location.href, isTop });
  listen(document, "readystatechange", () => {
    markup.catchUp();
    activity.stir();
  });
  listen(document, "DOMContentLoaded", () => isTop && tell("parsed"));
  listen(window, "pagehide", () => activity.over || tell("farewell", { doms: doms.final() }));
  // What a page stores as it is left would reach the tab's next page.
  for (const type of ["beforeunload", "pagehide", "visibilitychange", "unload"])
    listen(window, type, (event) => activity.over && event.stopImmediatePropagation(), true);
  if (scriptless && isTop) tell("parsed");
}

// Each message would cross two processes to reach nobody.
for (const name of ["log", "debug", "info", "warn", "error", "trace", "table", "dir"])
  intercept(console, name, () => {});

defineProperty(window, ENTRY, {
  value: async (name, options) => (name === "greet" ? greet() : toJson((await commands[name](options)) ?? null)),
});
greet();
