// Gathers the evidence that waiting goes by: who listens for an answer, whether it changed the page, and what polls.

const effects = (() => {
  const MOST_REMEMBERED = 20000;
  const SLOW_PACE = 1000; // a chain of requests may pause for breath, but not for so long
  const AFTERMATH = 100; // a timer this short, set on an answer, is part of handling it
  const asked = new Set();
  const words = new Set();
  const requestsOf = new WeakMap(); // call -> its URL, and the kind of timer that made it
  let handling = []; // the requests whose answers the page is handling now
  let delivered = null; // the one of them that this very task began with
  let timer = null; // the timer that the page is handling now
  const noNews = () => ({ sent: [], heard: [], useful: [], polled: [] });
  let news = noNews();
  let signs = [];
  let questions = 0;

  const remember = (set, item) => !set.has(item) && set.size < MOST_REMEMBERED && Boolean(set.add(item));

  function noteRequest(call) {
    const request = { url: call.url.split("#")[0], kind: timer?.kind };
    const isFresh = remember(
      asked,
      hash(withoutVolatile(request.url) + (typeof call.body === "string" ? call.body : "")),
    );
    requestsOf.set(call, Object.assign(request, { isNewQuestion: isFresh && !call.body && !call.isThirdParty }));
    news.sent.push(request.url);
    if (!timer) return;
    const { kind, repeats, delay } = timer;
    kind.asked = request.url;
    kind.fruitless += repeats || delay >= SLOW_PACE ? 1 : 0;
    kind.polls ||= !isFresh || kind.fruitless > 8;
    if (kind.polls) news.polled.push(request.url);
  }

  /** What the page does in the next few tasks is put down to this answer. Frameworks render a task or two later. */
  function noteAnswer(call) {
    const request = requestsOf.get(call);
    handling = [...handling, request];
    delivered = request;
    then(activity.task(), () => delivered === request && (delivered = null));
    const forget = guarded(() => (handling = handling.filter((other) => other !== request)));
    const later = (tasks) => (tasks ? then(activity.task(), () => later(tasks - 1)) : forget());
    later(3);
  }

  requests.subscribe({
    sent: noteRequest,
    heard(call) {
      const request = requestsOf.get(call);
      news.heard.push(request.url);
      questions += request.isNewQuestion;
      request.isNewQuestion = false;
    },
    answered: noteAnswer,
  });

  const causes = () => (delivered ? [delivered] : timer ? timer.causes : handling);

  const credit = guarded(() => {
    for (const request of causes()) {
      if (!news.useful.includes(request.url)) news.useful.push(request.url);
      if (request.kind) Object.assign(request.kind, { polls: false, fruitless: 0 });
    }
  });

  return {
    credit,
    /** Rises with each GET for a new URL whose answer some code waits for. */
    questions: () => questions,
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
