// YouTube's player streams by requests that are never the same twice, which no archive can answer. Without MediaSource
// it asks for one whole file. Replay turns MediaSource off as well: see extract/media/youtube.py and archive/youtube.js.

if (/(^|\.)youtube(-nocookie)?\.com$/.test(location.hostname))
  intercept(window.MediaSource, "isTypeSupported", () => false);
