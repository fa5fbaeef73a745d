// Notes the pictures that a script may have chosen by the screen: by how sharp it is, or how wide.

const screens = (() => {
  const MOST_TRACED = 200;
  const NARROWEST = 390; // a picture that fits a phone is as wide on every screen
  const NAMES_RATIO = /[@_.-]2x\b|(dpr|ratio|scale|density)[=_-]?2|retina|hidpi/i;
  const ratioReaders = new Set();
  const chosen = []; // before exploring began
  const justRead = { ratio: false, width: false }; // in this task
  let traces = 0;
  let goesByRatio = false;

  function noteReading(what) {
    if (justRead[what]) return;
    justRead[what] = true;
    then(activity.task(), () => (justRead[what] = false));
  }

  const noteRatio = guarded(() => {
    if (justRead.ratio || thirdParties.ownFrame || traces++ >= MOST_TRACED) return;
    const scripts = thirdParties.callers();
    if (thirdParties.made(scripts)) return;
    ratioReaders.add(scripts[0] && scripts[0] !== location.origin + location.pathname ? scripts[0] : "inline");
    noteReading("ratio");
  });

  observeReading(window, "devicePixelRatio", noteRatio);
  observeReading(window, "innerWidth", () => noteReading("width"));
  observeReading(Screen.prototype, "width", () => noteReading("width"));
  observeCalls(window, "matchMedia", (_, [query]) => {
    if (/resolution|pixel-ratio/.test(query)) noteRatio();
    if (/width/.test(query)) noteReading("width");
  });

  const withoutHost = (url) => url.replace(/\w+:\/\/[^/]*/, "");

  /** Whether the picture's URL holds a number that is its width on this screen, rounded up. */
  function namesItsWidth(url, width) {
    const numbers = withoutHost(url).match(/(?<![\d/])\d{3,4}(?!\d)|(?<=\/)\d{3,4}(?=[x/]\D)/g) ?? [];
    const pixels = goesByRatio ? width * devicePixelRatio : width;
    return width > NARROWEST && numbers.some((number) => +number >= 0.95 * pixels && +number <= 1.5 * pixels);
  }

  function isSized({ element, url, afterWidth }) {
    const width = element.isConnected ? boxOf(element).width : 0;
    return width > 100 && (afterWidth || namesItsWidth(url, width));
  }

  // A map that draws on a canvas fetches its pictures.
  requests.subscribe({
    sent({ url, isThirdParty }) {
      goesByRatio ||= !isThirdParty && ratioReaders.size > 0 && NAMES_RATIO.test(withoutHost(url));
    },
  });

  return {
    /** A script has made up a picture's URL, unlike a lazy loader, which takes it from the markup. */
    noteChosen(element, url) {
      goesByRatio ||= justRead.ratio || (ratioReaders.size > 0 && NAMES_RATIO.test(withoutHost(url)));
      if (isTop && chosen.length < MOST_TRACED && !requests.isHolding())
        chosen.push({ element, url, afterWidth: justRead.width });
    },
    mayMatter: () => goesByRatio || chosen.length > 0,
    report: guarded(() => ({
      ratio_readers: goesByRatio ? [...ratioReaders] : [],
      sized: chosen.filter(isSized).map(({ url }) => absolute(url)),
    })),
  };
})();
