// The review's keys, and its replay at the size of the screenshot beside it.

const DEFAULT_WIDTH = 1280;
const frame = document.querySelector(".screen iframe");
const picture = document.querySelector(".screen img");

if (frame) {
  const fit = () => {
    const width = picture?.naturalWidth || DEFAULT_WIDTH;
    frame.style.setProperty("--scale", String(Math.min(1, frame.parentElement.clientWidth / width)));
  };
  new ResizeObserver(fit).observe(frame.parentElement);
  picture?.addEventListener("load", fit);

  // A replayed page may take the focus as it loads, and the keys with it.
  let isTabbing = false;
  addEventListener("keydown", (event) => (isTabbing = event.key === "Tab"));
  addEventListener("blur", () => {
    const before = document.activeElement;
    setTimeout(() => {
      if (document.activeElement !== frame || isTabbing || frame.matches(":hover")) return;
      frame.blur();
      if (before !== frame) before.focus();
    });
  });
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, input, select");
  if (isTyping && event.key === "Escape") event.target.blur();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const key = event.key.toLowerCase();
  if (key === "n") {
    event.preventDefault();
    document.querySelector("#verdict textarea")?.focus();
  } else if (/^[a-z]$/.test(key)) {
    document.querySelector(`[aria-keyshortcuts="${key}"]`)?.click();
  }
});
