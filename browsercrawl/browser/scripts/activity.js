// The line to the crawler, and the record of what the frame is still waiting for.

const toJson = guarded((value) =>
  JSON.stringify(value, (_, part) => (typeof part === "string" ? part.toWellFormed() : part)),
);

const tell = (() => {
  const send = window[BINDING];
  delete window[BINDING];
  return (kind, details) => send(toJson({ kind, ...details }));
})();

// In a sandboxed frame no timer or listener ever fires, not even ours.
const scriptless = matchMedia("(scripting: none)").matches;

const activity = (() => {
  const waits = new Map(); // id -> the URL awaited, if any
  const channel = new MessageChannel();
  const post = channel.port2.postMessage.bind(channel.port2);
  const hops = [];
  const nextHop = guarded(() => hops.shift());
  channel.port1.onmessage = () => nextHop()();
  let lastId = 0;
  let announced = true;
  let wake = null;

  const self = {
    changes: 0, // rises with anything that the page does
    requests: 0, // rises with each request that a script makes
    over: false, // the visit has ended, and the page must fall silent

    /** Tells the crawler, once, that this frame is worth another look. */
    stir() {
      self.changes++;
      if (announced || self.over) return;
      announced = true;
      tell("stirred");
    },
    looking: () => (announced = true),
    looked: () => (announced = false),

    newId: () => ++lastId,
    begin: guarded((url = "", id = self.newId()) => {
      waits.set(id, url);
      self.stir();
      return id;
    }),
    end: guarded((id) => {
      if (!waits.delete(id)) return;
      self.stir();
      wake?.();
    }),
    await(promise, url) {
      const id = self.begin(url);
      const end = () => self.end(id);
      then(promise, end, end);
      return promise;
    },
    waits: guarded(() => [...waits].map(([id, url]) => ({ id, url }))),
    isWaiting: guarded((ignored) => [...waits.keys()].some((id) => !ignored.includes(id))),

    /** Resolves when a wait ends or after `limit` milliseconds. */
    progress: (limit) =>
      new Promise((resolve) => {
        wake = resolve;
        realTimeout(resolve, limit);
      }),
    /** Resolves after the tasks that are queued now. */
    task: guarded(
      () =>
        new Promise((resolve) => {
          hops.push(resolve);
          post(0);
        }),
    ),
    /** Resolves after the next rendering and its observers' callbacks. Frames that are out of sight are never rendered. */
    async frame() {
      await new Promise((resolve) => {
        realFrame(resolve);
        realTimeout(resolve, isTop ? 1000 : 100);
      });
      await self.task();
      await self.task();
    },
  };
  return self;
})();
