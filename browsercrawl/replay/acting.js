// Tells the server when the reader first acts. Until then, a request can only be part of loading the page.

(() => {
  const { fetch } = window;
  const done = new AbortController();
  function tell() {
    done.abort();
    fetch(`${wbinfo.prefix}${wbinfo.request_ts}id_/urn:reader-acted`).catch(() => {});
  }
  for (const type of ["pointerdown", "keydown", "wheel"])
    addEventListener(type, tell, { capture: true, passive: true, signal: done.signal });
})();
