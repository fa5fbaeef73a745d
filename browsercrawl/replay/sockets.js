// Plays archived WebSocket messages back to a page in pywb. It runs after pywb's own script, and replaces its dummy.

(() => {
  const LOADING_MILLISECONDS = 10000;
  const IDENTIFIER = /[\w-]{8,}/g;
  const { fetch, setTimeout } = window;
  const transcripts = new Map();
  const bare = (url) => url.replace(/^\w+:\/\/(www\.)?/, "");
  const top = window.__WB_replay_top ?? window;
  const [page, fragment] = [top.wbinfo.url.split("#")[0], top.location.hash];
  let hasReaderActed = false;
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (hasReaderActed = true), true);

  /** The connections that this page made to an address. Each is a list of events. */
  async function load(address) {
    for (const name of new Set([page + fragment, page])) {
      const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(`${bare(name)} ${bare(address)}`));
      const hex = Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
      const response = await fetch(`${wbinfo.prefix}${wbinfo.request_ts}id_/urn:websocket:${hex}`);
      if (!response.ok) continue;
      const events = (await response.text())
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line));
      return [...Map.groupBy(events, (event) => event.connection).values()];
    }
    return [];
  }

  async function takeConnection(url) {
    const address = url.split("?")[0];
    if (!transcripts.has(address)) transcripts.set(address, load(address));
    const unused = await transcripts.get(address);
    const index = Math.max(
      0,
      unused.findIndex((events) => bare(events[0].url) === bare(url)),
    );
    return (unused.length > 1 ? unused.splice(index, 1)[0] : unused[0]) ?? [{}];
  }

  async function asRecorded(data) {
    if (!(data instanceof Blob || data instanceof ArrayBuffer || ArrayBuffer.isView(data)))
      return { text: String(data) };
    const bytes = new Uint8Array(await new Blob([data]).arrayBuffer());
    return { base64: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
  }

  class PlayedSocket extends EventTarget {
    #events = [];
    #next = 1; // the first event that has not been played
    #renamed = new Map(); // identifiers that the page made up when it was recorded, and those that it has made up now
    #opened = 0;
    #turn; // each step waits for the one before

    constructor(url) {
      super();
      const address = new URL(url, top === window ? page : wbinfo.url);
      Object.assign(this, { url: address.href.replace(/^http/, "ws"), readyState: 0, binaryType: "blob" });
      Object.assign(this, { protocol: "", extensions: "", bufferedAmount: 0 });
      for (const type of ["open", "message", "error", "close"]) {
        this[`on${type}`] = null;
        this.addEventListener(type, (event) => this[`on${type}`]?.(event));
      }
      this.#turn = this.#open();
    }

    send(data) {
      if (this.readyState === 0) throw new DOMException("Still in CONNECTING state.", "InvalidStateError");
      const message = asRecorded(data);
      this.#turn = this.#turn.then(async () => this.#answer(await message));
    }

    close(code = 1005, reason = "") {
      if (this.readyState === 3) return;
      this.readyState = 3;
      setTimeout(() => this.dispatchEvent(new CloseEvent("close", { code, reason, wasClean: true })));
    }

    async #open() {
      this.#events = await takeConnection(this.url);
      if (this.readyState !== 0) return;
      Object.assign(this, { readyState: 1, protocol: this.#events[0].protocol ?? "" });
      this.#opened = performance.now();
      this.dispatchEvent(new Event("open"));
      await this.#playFrom(1);
    }

    /** A message gets the answers that the same one got. Another's answers would show the reader something untrue. */
    async #answer({ text, base64 }) {
      const isSame = (event) => event.event === "sent" && event.text === text && event.base64 === base64;
      let index = this.#events.findIndex((event, at) => at >= this.#next && isSame(event));
      if (index < 0) index = this.#events.findLastIndex(isSame);
      // But what a page says as it loads means the same each time, though it holds a clock or a random number.
      const isLoading = !hasReaderActed && performance.now() - this.#opened < LOADING_MILLISECONDS;
      if (index < 0 && isLoading && this.#next < this.#events.length) {
        index = this.#next;
        const [before, now] = [this.#events[index].text, text].map((each) => each?.match(IDENTIFIER) ?? []);
        if (before.length === now.length) before.forEach((name, n) => this.#renamed.set(name, now[n]));
      }
      if (index >= 0) await this.#playFrom(index + 1);
    }

    async #playFrom(index) {
      for (; this.#events[index]?.event === "received" && this.readyState === 1; index++) {
        await new Promise((resolve) => setTimeout(resolve));
        const { text, base64 } = this.#events[index];
        let data = text?.replace(IDENTIFIER, (name) => this.#renamed.get(name) ?? name);
        if (data === undefined) {
          const { buffer } = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
          data = this.binaryType === "blob" ? new Blob([buffer]) : buffer;
        }
        this.dispatchEvent(new MessageEvent("message", { data, origin: new URL(this.url).origin }));
      }
      this.#next = Math.max(this.#next, index);
    }
  }

  for (const holder of [PlayedSocket, PlayedSocket.prototype])
    Object.assign(holder, { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 });
  window.WebSocket = PlayedSocket;
})();
