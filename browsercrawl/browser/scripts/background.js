// Follows work that goes on outside the page's timers and requests: workers, storage, animations and playback.

const background = (() => {
  const AFTERTHOUGHT = 150; // a worker that has just spoken often has more to say
  const workers = new Map();
  const serviceWorkers = new Map(); // script URL -> the registrations put off
  let animated = false;

  const pageState = () => markup.version + activity.requests;

  /** Equal for equal small messages, and never for those that cannot be compared at a glance. */
  function gistOf(value, depth = 0) {
    if (value === null || typeof value !== "object") return typeof value === "string" ? hash(value) : String(value);
    const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
    const keys = isPlain && depth < 3 ? Object.keys(value) : null;
    if (!keys || keys.length > 30) return `${realNow()} ${performance.timeOrigin}`;
    return keys.map((key) => `${key}:${gistOf(getOwnPropertyDescriptor(value, key).value, depth + 1)}`).join();
  }

  const blobs = new Map(); // a blob's URL differs on each page, and its size does not
  observeCalls(
    URL,
    "createObjectURL",
    (_, args, url) => blobs.size < 1000 && blobs.set(url, `blob of ${args[0].size}`),
  );

  const adopt = guarded((worker, port, script) => {
    // Its errand is its script and all that it was told.
    const state = {
      id: activity.begin(),
      timer: 0,
      answers: 0,
      errand: blobs.get(String(script)) ?? absolute(script),
      before: null,
    };
    workers.set(port, state);
    const end = () => activity.end(state.id);
    listen(worker, "error", end);
    listen(port, "message", () => {
      if (!isParsing()) markup.catchUp();
      state.before ??= pageState();
      activity.stir();
      clearRealTimeout(state.timer);
      if (state.answers++ > 50) return end();
      activity.begin("", state.id);
      state.timer = realTimeout(end, AFTERTHOUGHT);
    });
    return worker;
  });
  for (const name of ["Worker", "SharedWorker"]) {
    interceptNew(name, (original, args, target) => {
      const worker = construct(original, args, target);
      return adopt(worker, worker.port ?? worker, args[0]);
    });
  }
  function asked(port, args) {
    const state = workers.get(port);
    if (!state) return activity.stir(); // frameworks slice long renderings with messages to themselves
    clearRealTimeout(state.timer);
    state.errand = `${hash(`${state.errand} ${gistOf(args[0])}`)}`;
    activity.begin("", state.id);
  }
  observeCalls(Worker.prototype, "postMessage", asked);
  observeCalls(MessagePort.prototype, "postMessage", asked);
  observeCalls(Worker.prototype, "terminate", (worker) => activity.end(workers.get(worker)?.id));
  listen(window, "message", activity.stir);

  /** @type {[object, string][]} */
  const promising = [
    [window.WebAssembly, "instantiate instantiateStreaming compile compileStreaming"],
    [window.SubtleCrypto?.prototype, "digest decrypt deriveKey deriveBits importKey"],
    [window.CacheStorage?.prototype, "open match"],
    [window.Cache?.prototype, "match add addAll"],
    [window.Scheduler?.prototype, "postTask"],
    [Blob.prototype, "text arrayBuffer"],
    [window, "createImageBitmap"],
  ];
  for (const [holder, names] of promising) {
    for (const name of names.split(" ")) observeCalls(holder, name, (self, args, result) => activity.await(result));
  }

  function awaitEvent(target, types, url) {
    const id = activity.begin(url);
    for (const type of types) listen(target, type, () => activity.end(id), { once: true });
    return id;
  }
  observeCalls(IDBFactory.prototype, "open", (self, args, request) =>
    awaitEvent(request, ["success", "error", "blocked"]),
  );
  observeCalls(IDBDatabase.prototype, "transaction", (self, args, work) => awaitEvent(work, ["complete", "abort"]));
  observeCalls(Element.prototype, "animate", () => (animated = true));

  // The crawler fetches whole recordings itself, so playback only has to begin.
  const pause = unbound(HTMLMediaElement.prototype.pause);
  const pauseSoon = (event) => event.target.currentTime > 0.2 && pause(event.target);
  listen(window, "timeupdate", pauseSoon, true);
  observeCalls(HTMLMediaElement.prototype, "play", (player) => {
    listen(player, "timeupdate", pauseSoon);
    markup.note(player);
  });

  // A service worker would answer the page from its own cache, so it is only let in once the page has been seen without it.
  const putOff = guarded((url, register) => {
    serviceWorkers.set(url, [...(serviceWorkers.get(url) ?? []), register]);
    activity.stir();
  });
  async function install(registering) {
    const registration = await registering;
    const worker = registration.installing ?? registration.waiting;
    while (worker && worker.state !== "activated" && worker.state !== "redundant") {
      await new Promise((resolve) => listen(worker, "statechange", resolve, { once: true }));
    }
  }
  intercept(window.ServiceWorkerContainer?.prototype, "register", (original, self, args) => {
    return new Promise((resolve, reject) => {
      putOff(absolute(args[0]), () => {
        const registering = apply(original, self, args);
        then(registering, resolve, reject);
        activity.await(install(registering));
      });
    });
  });

  // A module loads and then runs without any other sign, so the crawler is told of each script that has arrived.
  const arrived = [];
  const noteResources = guarded((list) => {
    const urls = list.getEntries().flatMap(({ initiatorType, name }) => (initiatorType === "img" ? [] : [name]));
    arrived.push(...urls);
    if (urls.length) activity.stir();
  });
  new PerformanceObserver(noteResources).observe({ type: "resource" });

  const endingAnimations = guarded(() => {
    if (!animated && !listeners.anyOf("animation")) return [];
    const running = markup.roots().flatMap((root) => root.getAnimations());
    const ends = (animation) =>
      animation.timeline === document.timeline && animation.effect?.getComputedTiming().endTime < 30000;
    return running.filter(
      (animation) => animation.playState === "running" && animation.playbackRate && ends(animation),
    );
  });
  let finishes = 0;

  return {
    awaitEvent,
    errands: () =>
      [...workers.values()].map(({ id, errand, before }) => ({
        id,
        errand,
        mattered: before !== null && pageState() > before,
      })),
    takeArrived: guarded(() => arrived.splice(0)),
    serviceWorkers: guarded(() => [...serviceWorkers.keys()]),
    admitServiceWorker: guarded((url) => {
      serviceWorkers.get(url)?.forEach((register) => register());
      serviceWorkers.delete(url);
    }),
    /** Jumps to the end of the animations that the page may be waiting for. Some pages start them anew forever. */
    finishAnimations: guarded(() => {
      const ending = finishes < 6 ? endingAnimations() : [];
      for (const animation of ending) animation.finish();
      if (ending.length) finishes++;
      return ending.length > 0;
    }),
    renew: () => (finishes = 0),
    stop: guarded(() => {
      for (const worker of workers.keys()) worker.terminate?.();
      for (const player of select(document, "video, audio")) pause(player);
      for (const animation of document.getAnimations()) animation.cancel();
    }),
  };
})();
