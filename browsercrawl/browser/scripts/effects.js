// Gathers the evidence that waiting goes by: who listens for an answer, whether it changed the page, and what polls.

const effects = (() => {
  const MOST_REMEMBERED = 20000;
  const SLOW_PACE = 1000; // a chain of requests may pause for breath, but not for so long
  const AFTERMATH = 100; // a timer this short, set on an answer, is part of handling it
  const asked = new Set();
  const words = new Set();
  const origins = new WeakMap(); // Response or XMLHttpRequest -> its request
  const targets = new WeakMap(); // XMLHttpRequest -> its URL
  let handling = []; // the requests whose answers the page is handling now
  let delivered = null; // the one of them that this very task began with
  let timer = null; // the timer that the page is handling now
  const noNews = () => ({ sent: [], heard: [], useful: [], polled: [] });
  let news = noNews();
  let signs = [];

  const withoutStamps = (url) => url.replace(/\d{10,}/g, "");
  const remember = (set, item) => !set.has(item) && set.size < MOST_REMEMBERED && Boolean(set.add(item));

  const noteRequest = guarded((address, body) => {
    const request = { url: absolute(address).split("#")[0], kind: timer?.kind };
    const isFresh = remember(asked, hash(withoutStamps(request.url) + (typeof body === "string" ? body : "")));
    news.sent.push(request.url);
    if (!timer) return request;
    const { kind, repeats, delay } = timer;
    kind.asked = request.url;
    kind.fruitless += repeats || delay >= SLOW_PACE ? 1 : 0;
    kind.polls ||= !isFresh || kind.fruitless > 8;
    if (kind.polls) news.polled.push(request.url);
    return request;
  });

  /** What the page does in the next few tasks is put down to this answer. Frameworks render a task or two later. */
  const noteAnswer = guarded((request) => {
    handling = [...handling, request];
    delivered = request;
    then(activity.task(), () => delivered === request && (delivered = null));
    const forget = guarded(() => (handling = handling.filter((other) => other !== request)));
    const later = (tasks) => (tasks ? then(activity.task(), () => later(tasks - 1)) : forget());
    later(3);
  });

  /** Both `await` and `then` read a promise's constructor. A `catch` alone only passes the answer on. */
  function watchForListeners(promise, onHeard) {
    let isChaining = false;
    function chain(onAnswer, onFailure) {
      isChaining = true;
      const next = then(this, onAnswer, onFailure);
      isChaining = false;
      if (typeof onAnswer === "function") onHeard();
      else watchForListeners(next, onHeard);
      return next;
    }
    const get = () => (isChaining || onHeard(), Promise);
    const set = (value) => defineProperty(promise, "constructor", { __proto__: null, value }) && onHeard();
    defineProperty(promise, "constructor", { __proto__: null, get, set, configurable: true });
    defineProperty(promise, "then", { __proto__: null, value: chain, configurable: true, writable: true });
  }

  observeCalls(window, "fetch", (_, [target, options], promise) => {
    const request = noteRequest(target instanceof Request ? target.url : target, options?.body);
    const hear = guarded(() => news.heard.push(request.url));
    const answered = guarded((response) => (origins.set(response, request), noteAnswer(request)));
    then(promise, answered, () => {});
    watchForListeners(promise, hear);
  });
  for (const name of ["json", "text", "blob", "arrayBuffer", "bytes", "formData"]) {
    observeCalls(Response.prototype, name, (response, _, promise) => {
      const request = origins.get(response);
      const handle = () => noteAnswer(request);
      if (request) then(promise, handle, handle);
    });
  }
  const noteProgress = guarded(({ target }) => target.readyState === 4 && noteAnswer(origins.get(target)));
  observeCalls(XMLHttpRequest.prototype, "open", (sender, args) => targets.set(sender, args[1]));
  observeCalls(XMLHttpRequest.prototype, "send", (sender, args) => {
    const request = noteRequest(targets.get(sender), args[0]);
    origins.set(sender, request);
    news.heard.push(request.url);
    listen(sender, "readystatechange", noteProgress, true); // capturing, to come before the page's own listeners
  });
  observeCalls(Navigator.prototype, "sendBeacon", (_, args) => noteRequest(args[0]));

  const causes = () => (delivered ? [delivered] : timer ? timer.causes : handling);

  const credit = guarded(() => {
    for (const request of causes()) {
      if (!news.useful.includes(request.url)) news.useful.push(request.url);
      if (request.kind) Object.assign(request.kind, { polls: false, fruitless: 0 });
    }
  });

  return {
    credit,
    /** For a timer that is being set. */
    causesFor: (delay) => (delay <= AFTERMATH && !timer ? handling : []),

    /** What the page does until the end of this task is put down to `fired`. */
    noteTimer(fired) {
      timer = fired;
      delivered = null;
      then(activity.task(), () => timer === fired && (timer = null));
    },

    /** Words that are new to the page are a change. Numbers alone are a counter's doing. */
    noteChange({ type, target, addedNodes }) {
      if (!causes().length) return;
      for (const node of type === "characterData" ? [target] : addedNodes) {
        const letters = (textOf(node) ?? "").slice(0, 2000).replace(/[^\p{L}]+/gu, "");
        if (letters && remember(words, hash(letters))) credit();
      }
    },

    /** `mayChange`: the frame waits for something, so that what it says of itself is of interest. */
    report(mayChange) {
      const taken = news;
      news = noNews();
      const upcoming = clock.upcomingRequests();
      pushed.look();
      const listening = pushed.open();
      const dormant = clock.hasDormant();
      const isOpen = mayChange || dormant || upcoming.length > 0 || listening.length > 0;
      if (isTop && (isOpen || signs.length)) signs = busy.signs();
      return { ...taken, parsing: isParsing(), upcoming, listening, dormant, signs };
    },
  };
})();
