// Notes which scripts ask for the screen's pixel ratio, since they may load other pictures on a sharper one.

const pixelRatio = (() => {
  const MOST_TRACED = 50;
  const readers = new Set();
  let reads = 0;
  let isReadOnGesture = false;
  let isReadUnprompted = false;

  const note = guarded(() => {
    isReadOnGesture ||= requests.isHolding();
    isReadUnprompted ||= !requests.isHolding();
    if (reads++ >= MOST_TRACED) return;
    const script = String(new Error().stack).match(/https?:\/\/[^\s?#)]+?(?=[?#]|:\d+:\d+)/)?.[0];
    readers.add(script && script !== location.origin + location.pathname ? script : "inline");
  });

  const { get } = getOwnPropertyDescriptor(window, "devicePixelRatio");
  defineProperty(window, "devicePixelRatio", { get: () => (note(), apply(get, window, [])) });
  observeCalls(window, "matchMedia", (_, [query]) => /resolution|pixel-ratio/.test(query) && note());

  return {
    report: guarded(() =>
      readers.size ? { readers: [...readers], on_gesture: isReadOnGesture, unprompted: isReadUnprompted } : null,
    ),
    pictures: guarded(() =>
      [...select(document, "img")].filter((image) => image.naturalWidth > 1).map((image) => image.currentSrc),
    ),
  };
})();
