// Tells which controls belong to a video player: those within the largest box that holds little but the video.

const players = (() => {
  const SLACK = 1.4; // for a bar of controls
  let found = { version: -1, boxes: new Map() };

  const areaOf = (element) => boxOf(element).width * boxOf(element).height;
  const isBackdrop = (video) => isTop && !video.controls && matches(video, "[autoplay][muted], [autoplay][loop]");

  /** As a carousel's slide is, whose buttons are not the player's. */
  function isOneOfMany(element) {
    const kindOf = (one) => `${tagOf(one)} ${one.classList[0] ?? ""}`;
    const isAlike = (other) => other && kindOf(other) === kindOf(element) && select(other, "img, video").length > 0;
    return isAlike(element.previousElementSibling) || isAlike(element.nextElementSibling);
  }

  /** An embedded player may shrink or hide its video until that plays, but says what it is. */
  function stageOf(video) {
    const named = isTop ? null : closest(video, "div:is([id*=player i], [class*=player i])");
    return named && areaOf(named) > areaOf(video) ? named : video;
  }

  function boxAround(video) {
    let box = stageOf(video);
    const most = areaOf(box) * SLACK;
    for (let above; (above = parentOf(box)) && areaOf(above) <= most && !isOneOfMany(box);) box = above;
    return box;
  }

  function boxes() {
    if (found.version !== markup.version) {
      const videos = markup.roots().flatMap((root) => [...select(root, "video")]);
      const shown = videos.filter((video) => areaOf(stageOf(video)) > 0 && !isBackdrop(video));
      found = { version: markup.version, boxes: new Map(shown.map((video) => [boxAround(video), video])) };
    }
    return found.boxes;
  }

  return {
    /** The video whose player `element` is part of, if any. */
    videoOf(element) {
      const all = boxes();
      for (let above = all.size ? element : null; above; above = parentOf(above))
        if (all.has(above)) return all.get(above);
      return null;
    },
  };
})();
