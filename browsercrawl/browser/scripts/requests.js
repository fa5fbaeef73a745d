// The one hook on what scripts send. Once exploring has begun, each message is held until the crawler has judged it.
//
// Subscribers hear of each fetch, XMLHttpRequest and beacon: `sent(call)` as the page makes it, `heard(call)` when some
// code waits for its answer, `answered(call)` just before the page is given its head or body, and `read(call, content)`
// with a body that is text or JSON.

const requests = (() => {
  const LONGEST_BODY = 4_000_000; // a Web Forms page posts all of its state
  const held = new Map();
  const opened = new WeakMap(); // XMLHttpRequest -> how it was opened
  const calls = new WeakMap(); // Response or XMLHttpRequest -> its call
  const subscribers = [];
  const sockets = new Set();
  const requestText = unbound(Request.prototype.text);
  const cloneRequest = unbound(Request.prototype.clone);
  const stopLoading = window.stop.bind(window);
  const decode = TextDecoder.prototype.decode.bind(new TextDecoder());
  let unreported = [];
  let holding = false;

  /** Null for a body that cannot be read here and now. */
  function bodyText(body) {
    if (body instanceof FormData) {
      const fields = /** @type {[string, any][]} */ ([...body]).filter(([, value]) => value.size !== 0);
      return fields.some(([, value]) => typeof value !== "string") ? null : String(new URLSearchParams(fields));
    }
    if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) return decode(body);
    if (typeof body === "string" || body instanceof URLSearchParams) return String(body);
    return body === undefined || body === null ? "" : null;
  }

  const hold = guarded((method, url, body, send, refuse, declined = false) => {
    if (activity.over) return;
    const id = activity.newId();
    held.set(id, { send, refuse });
    const text = bodyText(body);
    const isReadable = text !== null && text.length <= LONGEST_BODY && !text.includes("\ufffd");
    method = String(method).toUpperCase();
    const unprompted = clock.isUnprompted();
    unreported.push({ id, method, url, body: isReadable ? text : null, unprompted, declined, origin: window.origin });
    activity.stir();
  });
  const nothing = () => {};
  /** Puts on record a POST that is not sent, whatever it holds. */
  const decline = (url, body) => hold("POST", url, body, nothing, nothing, true);

  const measuring = new Set();
  /** Once for each address, since a tracker may report every gesture. */
  const noteMeasurement = guarded((url) => {
    const [address] = url.split("?");
    if (!measuring.has(address) && measuring.add(address)) decline(url, "");
  });

  const publish = guarded((event, call, content = undefined) => {
    for (const subscriber of subscribers) subscriber[event]?.(call, content);
  });

  /** The crawler keeps third parties from what exploring sets off, so their calls need no verdict and are no news. */
  function begin(address, body) {
    const url = absolute(address);
    const isThirdParty = thirdParties.ownFrame || thirdParties.owns(url);
    const isHeld = holding && !isThirdParty;
    // A tracker that the site serves itself is known only by its script.
    const isMeasurement = isHeld && Boolean(body) && thirdParties.made(thirdParties.callers());
    if (isMeasurement) noteMeasurement(url);
    const call = { url, body, isThirdParty, isHeld, isMeasurement };
    if (!isThirdParty && !isMeasurement) activity.requests++;
    publish("sent", call);
    return call;
  }

  /**
   * Both `await` and `then` read a promise's constructor. A `catch` alone only passes the answer on.
   * The work is left to the prototype's `then` of the moment, which zone.js replaces.
   */
  function watchForListeners(promise, onHeard) {
    let isChaining = false;
    function chain(onAnswer) {
      isChaining = true;
      const next = apply(/** @type {any} */ (getPrototypeOf(promise)).then, this, arguments);
      isChaining = false;
      if (typeof onAnswer === "function") onHeard();
      else if (next instanceof Object) watchForListeners(next, onHeard);
      return next;
    }
    const get = () => (isChaining || onHeard(), getPrototypeOf(promise).constructor);
    const set = (value) => defineProperty(promise, "constructor", bare({ value })) && onHeard();
    defineProperty(promise, "constructor", bare({ get, set, configurable: true }));
    defineProperty(promise, "then", bare({ value: chain, configurable: true, writable: true }));
    return promise;
  }

  function fetchWhenPermitted(original, self, args, url) {
    return new Promise((resolve, reject) => {
      // The request is built now, because the page may reuse its options before the verdict comes.
      const fixed = construct(Request, args);
      const send = () => then(activity.await(apply(original, self, [fixed]), url), resolve, reject);
      const ask = (body) => hold(fixed.method, url, body, send, () => reject(new TypeError("Failed to fetch")));
      const hasOwnBody = args[0] instanceof Request && args[0].body && !args[1]?.body;
      if (hasOwnBody) then(activity.await(requestText(cloneRequest(fixed))), ask, reject);
      else ask(args[1]?.body);
    });
  }

  // The page gets a promise that none of our handlers is on, so that a failure which it ignores is still unhandled.
  intercept(window, "fetch", (original, self, args) => {
    const call = begin(args[0] instanceof Request ? args[0].url : args[0], args[1]?.body);
    if (call.isMeasurement) return new Promise(nothing);
    const answer =
      call.isHeld || activity.over
        ? fetchWhenPermitted(original, self, args, call.url)
        : activity.await(apply(original, self, args), call.url);
    const deliver = guarded((response) => (calls.set(response, call), publish("answered", call), response));
    return watchForListeners(then(answer, deliver), () => publish("heard", call));
  });
  const callOf = guarded((carrier) => calls.get(carrier));
  for (const name of ["json", "text", "blob", "arrayBuffer", "bytes", "formData"]) {
    intercept(Response.prototype, name, (original, response, args) =>
      then(activity.await(apply(original, response, args), response.url), (content) => {
        const call = callOf(response);
        if (call) publish("answered", call);
        if (call && (name === "json" || name === "text")) publish("read", call, content);
        return content;
      }),
    );
  }
  observeCalls(Response.prototype, "clone", (response, _, copy) => calls.set(copy, calls.get(response)));

  observeCalls(XMLHttpRequest.prototype, "open", (request, args) => {
    opened.set(request, { method: args[0], url: absolute(args[1]), blocking: args.length > 2 && !args[2] });
  });
  const openingOf = guarded((request) => opened.get(request));
  const noteProgress = guarded(({ target }) => {
    if (target.readyState !== 4) return;
    publish("answered", calls.get(target));
    if (/^(|text|json)$/.test(target.responseType)) publish("read", calls.get(target), target.response);
  });
  const follow = guarded((request, call) => {
    calls.set(request, call);
    publish("heard", call);
    listen(request, "readystatechange", noteProgress, true); // capturing, to come before the page's own listeners
  });
  intercept(XMLHttpRequest.prototype, "send", (original, request, args) => {
    const opening = openingOf(request);
    if (!opening) return apply(original, request, args);
    const call = begin(opening.url, args[0]);
    if (call.isMeasurement) return;
    follow(request, call);
    // A blocking request cannot be held, which leaves it to the proxy.
    if (opening.blocking) return activity.over ? undefined : apply(original, request, args);
    const isCurrent = () => openingOf(request) === opening && request.readyState === 1;
    const send = () => {
      apply(original, request, args);
      const id = activity.begin(opening.url);
      listen(request, "loadend", () => activity.end(id), { once: true });
    };
    const refuse = () => {
      dispatch(request, new Event("error"));
      dispatch(request, new Event("loadend"));
    };
    if (call.isHeld) hold(opening.method, opening.url, args[0], () => isCurrent() && send(), refuse);
    else if (!activity.over) send();
  });

  intercept(Navigator.prototype, "sendBeacon", (original, self, args) => {
    const call = begin(args[0], args[1]);
    if (call.isHeld && !call.isMeasurement) decline(call.url, args[1]);
    return call.isHeld || activity.over || apply(original, self, args);
  });

  const socketWaits = new WeakMap();
  const expectAnswer = guarded((socket) => activity.begin("", socketWaits.get(socket)));
  const adopt = guarded((socket) => {
    const id = activity.begin();
    socketWaits.set(socket, id);
    sockets.add(socket);
    for (const type of ["message", "close", "error"]) listen(socket, type, () => (activity.end(id), activity.stir()));
    return socket;
  });
  for (const name of ["WebSocket", "EventSource"])
    interceptNew(name, (original, args, target) => adopt(construct(original, args, target)));
  intercept(WebSocket.prototype, "send", (original, socket, args) => {
    const send = () => {
      apply(original, socket, args);
      expectAnswer(socket);
    };
    if (holding) hold("SEND", socket.url, args[0], send, nothing);
    else send();
  });

  const takeHeld = guarded((id) => {
    const message = held.get(id);
    held.delete(id);
    return message;
  });

  return {
    subscribe: (subscriber) => subscribers.push(subscriber),
    hold: () => (holding = true),
    declineForm(form) {
      if (attribute(form, "method")?.toLowerCase() === "post") decline(absolute(attribute(form, "action") ?? ""));
    },
    isHolding: () => holding,
    hasUnreported: () => unreported.length > 0,
    report() {
      const messages = unreported;
      unreported = [];
      return messages;
    },
    release(verdicts) {
      for (let n = 0; n < verdicts.length; n++) {
        try {
          takeHeld(verdicts[n].id)[verdicts[n].allowed ? "send" : "refuse"]();
        } catch {
          // The page has given the request up in the meantime.
        }
      }
    },
    stop: guarded(() => {
      holding = true;
      for (const socket of sockets) socket.close();
      stopLoading(); // or a poller's backlog would be put down to the tab's next page
    }),
  };
})();
