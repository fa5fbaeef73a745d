// Runs the page's timers and animation frames early, in order, and moves its clocks to match.
//
// Each kind of timer has a budget, which firing uses up and finding something new refills. One that has used it up is a
// ticker (a clock, an endless animation), and keeps its real pace. So does a poll: the server's time cannot be hurried, and
// the page may give up after so many tries.

const clock = (() => {
  const BUDGET = 60;
  const MOST_REFILLS = 60;
  const FRAME = 16;
  const timers = new Map();
  const kinds = new Map();
  const realDate = Date.now;
  let skew = 0;
  let lastFired = null;
  let gestures = 0;
  let isUnprompted = false;

  const now = () => realNow() + skew;
  const isTicker = (timer) => timer.kind.spent > BUDGET || timer.kind.polls;

  function arm(timer) {
    const run = (time) => fire(timer, time);
    timer.handle = timer.isFrame ? realFrame(run) : realTimeout(run, Math.max(0, Math.round(timer.due - now())));
  }
  const disarm = (timer) => (timer.isFrame ? cancelRealFrame : clearRealTimeout)(timer.handle);

  const add = guarded((callback, delay, options) => {
    if (activity.over) return 0;
    const name = `${Math.round(Math.log2(delay + 1))} ${sourceOf(callback).slice(0, 200)}`;
    if (!kinds.has(name)) kinds.set(name, { spent: 0, refills: 0, asked: "", fruitless: 0, polls: false });
    const timer = {
      callback,
      delay,
      due: now() + delay,
      kind: kinds.get(name),
      args: [],
      causes: options.repeats ? [] : effects.causesFor(delay),
      gesture: isUnprompted ? -1 : gestures,
      ...options,
    };
    arm(timer);
    // Frames and timeouts number their handles separately.
    timer.id = timer.isFrame ? -timer.handle : timer.handle;
    timers.set(timer.id, timer);
    if (!isTicker(timer)) activity.stir();
    return timer.handle;
  });

  const remove = guarded((id) => {
    const timer = timers.get(id);
    if (timer) disarm(timer);
    timers.delete(id);
  });

  const take = guarded((timer) => {
    if (timers.get(timer.id) !== timer) return false;
    disarm(timer);
    if (timer.repeats) {
      timer.due = now() + Math.max(timer.delay, 4);
      arm(timer);
    } else timers.delete(timer.id);
    return true;
  });

  function fire(timer, frameTime = realNow()) {
    if (!take(timer)) return;
    const { kind } = timer;
    const started = realNow();
    kind.asked = "";
    effects.noteTimer(timer);
    if (!isTicker(timer)) lastFired = kind;
    const isOld = requests.isHolding() && timer.gesture < gestures;
    if (isOld) markup.catchUp();
    isUnprompted = isOld;
    try {
      apply(timer.callback, window, timer.isFrame ? [frameTime + skew] : timer.args);
    } finally {
      if (isOld) markup.catchUp();
      isUnprompted = false;
      kind.spent += (timer.isFrame ? 0.2 : 0.5 + timer.delay / 250) + (realNow() - started) / 4;
    }
  }

  async function fireEarly(timer) {
    try {
      fire(timer);
    } catch (error) {
      reportError(error); // the page's own, which it may be listening for
    }
    await activity.task();
  }

  const earliest = guarded((horizon) => {
    let first = null;
    for (const timer of timers.values()) {
      if (timer.delay <= horizon && !isTicker(timer) && (!first || timer.due < first.due)) first = timer;
    }
    return first;
  });

  // Only timers within the horizon come nearer: a session must not time out because we scrolled for long.
  const advance = guarded((span, horizon) => {
    if (span <= 0) return;
    skew += span;
    for (const timer of timers.values()) if (isTicker(timer) || timer.delay > horizon) timer.due += span;
  });

  const rearm = guarded(() => {
    for (const timer of timers.values()) {
      if (timer.isFrame || isTicker(timer)) continue;
      disarm(timer);
      arm(timer);
    }
  });

  const watchers = guarded(() => [...timers.values()].filter((t) => isTicker(t) && t.delay <= 2000 && !t.kind.polls));

  const schedule = (repeats) =>
    guarded((original, self, args) => {
      if (typeof args[0] !== "function") return fromText(original, args);
      return add(args[0], Math.max(0, args[1] | 0), { repeats, args: args.slice(2) });
    });
  // Only the browser can run text under the page's security policy, so it is handed back when its time has come.
  const fromText = (original, [text, delay]) =>
    add(() => realTimeout(text), Math.max(0, delay | 0), { repeats: original.name === "setInterval" });

  intercept(window, "setTimeout", schedule(false));
  intercept(window, "setInterval", schedule(true));
  intercept(window, "requestAnimationFrame", (original, self, args) =>
    typeof args[0] === "function" ? add(args[0], FRAME, { isFrame: true }) : apply(original, self, args),
  );
  intercept(window, "requestIdleCallback", (original, self, args) => {
    const idle = () => {
      const until = realNow() + 50;
      return { didTimeout: false, timeRemaining: () => (until > realNow() ? until - realNow() : 0) };
    };
    return add(() => args[0](idle()), 1, {});
  });
  for (const name of ["clearTimeout", "clearInterval", "cancelIdleCallback"])
    intercept(window, name, (_, __, args) => remove(+args[0]));
  intercept(window, "cancelAnimationFrame", (_, __, args) => remove(-args[0]));
  intercept(Performance.prototype, "now", now);
  // Some frameworks drop events that seem older than their listeners.
  const stampOf = getter(Event.prototype, "timeStamp");
  defineProperty(Event.prototype, "timeStamp", {
    get() {
      return stampOf(this) + skew;
    },
  });
  const date = () => realDate() + (skew | 0);
  intercept(Date, "now", date);
  interceptNew("Date", (original, args, target) => construct(original, args.length ? args : [date()], target));

  return {
    now,
    /** Whether the running timer stems from before the latest gesture, and so is no reaction to it. */
    isUnprompted: () => isUnprompted,
    noteGesture: () => gestures++,
    hasDue: (horizon) => earliest(horizon) !== null,
    /** Whether timers are left that could be run early, given more budget or a longer horizon. */
    hasDormant: guarded(() => [...timers.values()].some(({ kind }) => !kind.polls)),
    /** What the tickers asked for when they last fired, and so are likely to ask for again. */
    upcomingRequests: guarded(() =>
      [...timers.values()].filter((timer) => isTicker(timer) && timer.kind.asked).map(({ kind }) => kind.asked),
    ),
    refill: guarded(() => kinds.forEach((kind) => (kind.spent = 0))),
    hasWatchers: () => watchers().length > 0,

    /** Fires the timers set for at most `horizon` ms, until none is left or `stop()` holds. */
    async hurry(horizon, stop) {
      const until = realNow() + 500;
      for (let timer; !stop() && realNow() < until && (timer = earliest(horizon));) {
        advance(timer.due - now(), horizon);
        await fireEarly(timer);
      }
      rearm();
    },

    /** Lets `span` ms go by for throttles, and for tickers that watch the page or drive its animations. */
    async pass(span) {
      advance(span, 0);
      const due = watchers();
      for (let n = 0; n < due.length; n++) await fireEarly(due[n]);
    },

    /** Something new appeared, presumably through the timer that fired last. */
    reward() {
      if (lastFired && lastFired.refills++ < MOST_REFILLS) lastFired.spent = 0;
      lastFired = null;
    },

    /** The visitor acts: timers that are not running now get a fresh budget. */
    renew: guarded(() => {
      const running = new Set([...timers.values()].map((timer) => timer.kind));
      for (const [name, kind] of kinds) if (!running.has(kind)) kinds.delete(name);
      lastFired = null;
    }),

    stop: guarded(() => [...timers.keys()].forEach(remove)),
  };
})();
