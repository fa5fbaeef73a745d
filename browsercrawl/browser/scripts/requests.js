// Follows what scripts send. Once exploring has begun, each message is held until the crawler has judged it.

const requests = (() => {
  const LONGEST_BODY = 4_000_000; // a Web Forms page posts all of its state
  const held = new Map();
  const opened = new WeakMap();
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
      const fields = [...body].filter(([, value]) => value.size !== 0);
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
    unreported.push({ id, method, url, body: isReadable ? text : null, unprompted: clock.isUnprompted(), declined });
    activity.stir();
  });
  const nothing = () => {};
  /** Puts on record a POST that is not sent, whatever it holds. */
  const decline = (url, body) => hold("POST", url, body, nothing, nothing, true);

  intercept(window, "fetch", (original, self, args) => {
    const request = args[0] instanceof Request ? args[0] : null;
    const url = absolute(request ? request.url : args[0]);
    activity.requests++;
    if (!holding) return activity.await(apply(original, self, args), url);
    return new Promise((resolve, reject) => {
      // The request is built now, because the page may reuse its options before the verdict comes.
      const fixed = construct(Request, args);
      const send = () => then(activity.await(apply(original, self, [fixed]), url), resolve, reject);
      const ask = (body) => hold(fixed.method, url, body, send, () => reject(new TypeError("Failed to fetch")));
      if (request?.body && !args[1]?.body) then(activity.await(requestText(cloneRequest(fixed))), ask, reject);
      else ask(args[1]?.body);
    });
  });
  for (const name of ["json", "text", "blob", "arrayBuffer", "bytes", "formData"]) {
    observeCalls(Response.prototype, name, (response, args, result) => activity.await(result, response.url));
  }

  observeCalls(XMLHttpRequest.prototype, "open", (request, args) => {
    opened.set(request, { method: args[0], url: absolute(args[1]), blocking: args.length > 2 && !args[2] });
  });
  const openingOf = guarded((request) => opened.get(request));
  intercept(XMLHttpRequest.prototype, "send", (original, request, args) => {
    const opening = openingOf(request);
    activity.requests++;
    // A blocking request cannot be held, which leaves it to the proxy.
    if (!opening || opening.blocking) return activity.over ? undefined : apply(original, request, args);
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
    if (!holding) return send();
    hold(opening.method, opening.url, args[0], () => isCurrent() && send(), refuse);
  });

  intercept(Navigator.prototype, "sendBeacon", (original, self, args) => {
    if (!holding) return apply(original, self, args);
    decline(absolute(args[0]), args[1]);
    return true;
  });

  const answers = new WeakMap();
  const expectAnswer = guarded((socket) => activity.begin("", answers.get(socket)));
  const adopt = guarded((socket) => {
    const id = activity.begin();
    answers.set(socket, id);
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
