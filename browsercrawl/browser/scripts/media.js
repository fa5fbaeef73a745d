// Notes the recordings of players that a script sets up without adding them to the document.

const media = (() => {
  const MOST_PLAYERS = 1000;
  const players = [];

  const keep = guarded((player) => (players.length < MOST_PLAYERS && players.push(player), player));
  const note = guarded((player) => {
    for (const element of [player, ...select(player, "source, track")]) markup.note(element);
  });

  interceptNew("Audio", (original, args, target) => keep(construct(original, args, target)));
  intercept(Document.prototype, "createElement", (original, self, args) => {
    const element = apply(original, self, args);
    return element instanceof HTMLMediaElement ? keep(element) : element;
  });
  // One player often serves a whole list, so each source is noted as it is given.
  const { set } = getOwnPropertyDescriptor(HTMLMediaElement.prototype, "src");
  defineProperty(HTMLMediaElement.prototype, "src", {
    set(url) {
      note(this);
      apply(set, this, [url]);
      note(this);
    },
  });
  observeCalls(HTMLMediaElement.prototype, "load", note);

  // A deck may mute or rewind a slide's recording, which is no winding or turning down.
  let steerings = 0;
  observeSetting(HTMLMediaElement.prototype, "volume", () => steerings++);
  observeSetting(HTMLMediaElement.prototype, "currentTime", (_, time) => time > 0 && steerings++);

  return {
    /** Rises when a script winds a recording or sets its volume. */
    steerings: () => steerings,
    catchUp: guarded(() => players.forEach((player) => player.isConnected || note(player))),
  };
})();
