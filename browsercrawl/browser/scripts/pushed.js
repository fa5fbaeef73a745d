// Knows the frame's open WebSockets, and tells the crawler if the page shows text that came through one.

const pushed = (() => {
  const MOST_KEPT = 300000; // characters of each socket's first messages
  const SHORTEST_LINE = 12;
  const decode = TextDecoder.prototype.decode.bind(new TextDecoder());
  const textOfBlob = unbound(Blob.prototype.text);
  const renderedTextOf = getter(HTMLElement.prototype, "innerText");
  const received = new Map(); // socket -> the text of its messages
  let lookedAt = -1;
  let isTold = false;

  const keep = guarded((socket, text) => received.set(socket, (received.get(socket) + text).slice(0, MOST_KEPT)));
  const noteMessage = guarded(({ target, data }) => {
    if (isTold || received.get(target).length >= MOST_KEPT) return;
    if (typeof data === "string") keep(target, data);
    else if (data instanceof Blob) then(textOfBlob(data), (text) => keep(target, text));
    else keep(target, decode(data));
  });
  const adopt = guarded((socket) => {
    received.set(socket, "");
    listen(socket, "message", noteMessage);
    return socket;
  });
  interceptNew("WebSocket", (original, args, target) => adopt(construct(original, args, target)));

  /** JSON may spell other scripts in escapes. */
  const unescaped = (text) => text.replace(/\\u([0-9a-f]{4})/gi, (_, code) => String.fromCharCode(parseInt(code, 16)));

  return {
    open: () => [...received.keys()].filter((socket) => socket.readyState < 2).map((socket) => socket.url),

    look() {
      if (isTold || !isTop || lookedAt === markup.version || !page.body() || ![...received.values()].some(Boolean))
        return;
      lookedAt = markup.version;
      const lines = renderedTextOf(page.body())
        .split(/[\n\t]/, 500)
        .map((line) => line.trim().slice(0, 40));
      const telling = lines.filter((line) => line.length >= SHORTEST_LINE && /\p{L}/u.test(line));
      for (const [socket, raw] of received) {
        const text = unescaped(raw);
        if (isTold || !telling.some((line) => text.includes(line))) continue;
        isTold = true;
        tell("pushed", { url: socket.url });
      }
    },
  };
})();
