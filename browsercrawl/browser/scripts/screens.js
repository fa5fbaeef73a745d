// Notes the scripts that may load other pictures on another screen: a sharper one, or one of another width.

const screens = (() => {
  const MOST_TRACED = 50;
  const NARROWEST = 390; // a picture that fits a phone is as wide on every screen
  const ratioReaders = new Set();
  const chosen = new Map(); // URL -> the element that a script gave it to, and whether it had just read a width
  let traces = 0;
  let isRatioReadOnGesture = false;
  let hasReadWidth = false; // in this task

  const noteRatio = guarded(() => {
    if (traces++ >= MOST_TRACED) return void (isRatioReadOnGesture ||= ratioReaders.size > 0 && requests.isHolding());
    const scripts = thirdParties.callers();
    if (thirdParties.ownFrame || thirdParties.made(scripts)) return void (traces -= 0.9);
    isRatioReadOnGesture ||= requests.isHolding();
    ratioReaders.add(scripts[0] && scripts[0] !== location.origin + location.pathname ? scripts[0] : "inline");
  });

  function noteWidth() {
    if (hasReadWidth) return;
    hasReadWidth = true;
    then(activity.task(), () => (hasReadWidth = false));
  }

  observeReading(window, "devicePixelRatio", noteRatio);
  observeReading(window, "innerWidth", noteWidth);
  observeReading(Screen.prototype, "width", noteWidth);
  observeCalls(window, "matchMedia", (_, [query]) => {
    if (/resolution|pixel-ratio/.test(query)) noteRatio();
    if (/width/.test(query)) noteWidth();
  });

  /** Whether the picture's URL holds a number that is its width on this screen, rounded up. */
  function namesItsWidth(url, element) {
    const { width } = boxOf(element);
    const numbers = url.replace(/^\w+:\/\/[^/]*/, "").match(/(?<![\d/])\d{3,4}(?!\d)|(?<=\/)\d{3,4}(?=[x/]\D)/g) ?? [];
    return width > NARROWEST && numbers.some((number) => +number >= 0.95 * width && +number <= 1.5 * width);
  }

  const isSized = ([url, { element, afterWidth }]) =>
    element.isConnected && boxOf(element).width > 100 && (afterWidth || namesItsWidth(url, element));

  return {
    /** A script has made up a picture's URL, unlike a lazy loader, which takes it from the markup. */
    noteChosen(element, url) {
      if (chosen.size < MOST_TRACED && !requests.isHolding()) chosen.set(url, { element, afterWidth: hasReadWidth });
    },
    hasReadRatio: () => ratioReaders.size > 0,
    hasChosen: () => isTop && chosen.size > 0,
    report: guarded(() => ({
      ratio_readers: [...ratioReaders],
      ratio_on_gesture: isRatioReadOnGesture,
      sized: isTop ? [...chosen].filter(isSized).map(([url]) => absolute(url)) : [],
    })),
  };
})();
