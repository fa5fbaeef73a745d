// Finds what tells a visitor that the page is not done yet. Each sign has a name that is the same from page to page.

const busy = (() => {
  const MARKED = "[aria-busy=true], progress:not([value]), [role=progressbar]:not([aria-valuenow])";
  const TRAILING_OFF = "//body//text()[string-length() < 200][contains(., '…') or contains(., '...')]";
  const NO_STATUS = "a, button, label, option, script, style, textarea, pre, code, [role=button]";
  const PICTURES = "img, svg, canvas, video, audio, iframe, frame, object, embed, input";
  const MOST_LOOKED_AT = 50;
  const evaluate = unbound(Document.prototype.evaluate);
  const animationsOf = unbound(Document.prototype.getAnimations);
  const renderedTextOf = getter(HTMLElement.prototype, "innerText");
  let latest = { version: -1, signs: [] };
  let trailing = { edits: -1, found: null };

  function isInView(element) {
    if (!isVisible(element, { opacityProperty: true, visibilityProperty: true })) return false;
    const { top, bottom, left, right } = boxOf(element);
    return bottom > 0 && right > 0 && top < visualViewport.height && left < visualViewport.width;
  }

  const nameOf = (element) => `<${tagOf(element)} class="${(attribute(element, "class") ?? "").slice(0, 60)}">`;

  /** A few words that stand alone and trail off, as "Loading…" does in most languages. */
  function statusLines() {
    if (trailing.edits !== markup.edits)
      trailing = { edits: markup.edits, found: evaluate(document, TRAILING_OFF, document, null, 7 /* a snapshot */) };
    const { found } = trailing;
    const lines = [];
    for (let n = 0; n < Math.min(found.snapshotLength, MOST_LOOKED_AT); n++) {
      const element = parentOf(found.snapshotItem(n));
      const text = textOf(element).trim();
      const isStatus = text.length <= 40 && /\p{L}\s?(…|\.\.\.)$/u.test(text) && !closest(element, NO_STATUS);
      if (isStatus && isInView(element)) lines.push(`"${text.replace(/\d+/g, "")}"`);
    }
    return lines;
  }

  /** Something without words that turns briskly and for ever. */
  function isSpinner({ effect, playState }) {
    if (playState !== "running" || !effect?.target) return false;
    const { iterations, duration } = effect.getComputedTiming();
    if (iterations !== Infinity || duration > 3000 || textOf(effect.target).trim()) return false;
    return effect.getKeyframes().some((frame) => frame.rotate || frame.transform?.includes("rotate"));
  }

  function isBlank() {
    const body = page.body();
    if (!body || select(body, "*").length > 200) return false;
    const hasPicture = markup.roots().some((root) => [...select(root, PICTURES)].some(isInView));
    return !hasPicture && !renderedTextOf(body).trim() && !markup.roots().slice(1).some(textOf);
  }

  function find() {
    const marked = markup.roots().flatMap((root) => [...select(root, MARKED)].slice(0, MOST_LOOKED_AT));
    const spinners = animationsOf(document).slice(0, MOST_LOOKED_AT).filter(isSpinner);
    const shown = [...marked, ...spinners.map(({ effect }) => effect.target)].filter(isInView);
    return [...shown.map(nameOf), ...statusLines(), ...(isBlank() ? ["a blank page"] : [])];
  }

  return {
    signs() {
      if (latest.version !== markup.version) latest = { version: markup.version, signs: find() };
      return latest.signs;
    },
  };
})();
