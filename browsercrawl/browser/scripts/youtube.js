// Replay tools turn MediaSource off on YouTube, so its player asks for one whole file. That file's URL is tied to the
// player's session, and yt-dlp's is another, so the player has to ask for it here too.

if (/(^|\.)youtube(-nocookie)?\.com$/.test(location.hostname))
  intercept(window.MediaSource, "isTypeSupported", () => false);
