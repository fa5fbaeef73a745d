// Looks at what a canvas shows, since it has no markup: where its shapes are, and whether it has changed.

const canvases = (() => {
  const [COLUMNS, ROWS] = [400, 250];
  const SMALLEST_SHAPE = 6; // cells
  const { OffscreenCanvas } = window;

  /** A colour for each cell, or null where the picture is another origin's or is not kept. */
  function cellsOf(canvas) {
    try {
      const context = new OffscreenCanvas(COLUMNS, ROWS).getContext("2d", { willReadFrequently: true });
      context.imageSmoothingEnabled = false;
      context.drawImage(canvas, 0, 0, COLUMNS, ROWS);
      const cells = new Uint32Array(context.getImageData(0, 0, COLUMNS, ROWS).data.buffer);
      return cells.some((cell) => cell !== cells[0]) ? cells : null;
    } catch {
      return null;
    }
  }

  const around = (cell) => [cell - COLUMNS, cell + COLUMNS, cell - 1, cell + 1];

  /** The areas of one colour, without their edges, so that lines and letters are none. */
  function shapesIn(cells) {
    const isInner = (cell) => around(cell).every((other) => cells[other] === cells[cell]);
    const left = new Set([...cells.keys()].filter(isInner));
    const shapes = [];
    for (const start of left) {
      const shape = [start];
      left.delete(start);
      for (const cell of shape) shape.push(...around(cell).filter((other) => left.delete(other)));
      shapes.push(shape);
    }
    return shapes;
  }

  function backgroundOf(cells) {
    const counts = new Map();
    for (const colour of cells) counts.set(colour, (counts.get(colour) ?? 0) + 1);
    return [...counts].reduce((most, entry) => (entry[1] > most[1] ? entry : most))[0];
  }

  const shareOf = (cell) => [((cell % COLUMNS) + 0.5) / COLUMNS, (Math.floor(cell / COLUMNS) + 0.5) / ROWS];

  return {
    /** A point in each shape, the largest first, in shares of the width and height. Null if it cannot be read. */
    spots: guarded((canvas) => {
      const cells = cellsOf(canvas);
      if (!cells) return null;
      const background = backgroundOf(cells);
      const shapes = shapesIn(cells).filter((shape) => cells[shape[0]] !== background);
      const large = shapes.filter((shape) => shape.length >= SMALLEST_SHAPE);
      return (large.length ? large : shapes)
        .sort((one, other) => other.length - one.length)
        .map((shape) => shareOf(shape[shape.length >> 1]));
    }),

    /** Differs when one of the first few canvases shows something else. */
    look: guarded(() =>
      [...select(document, "canvas")]
        .filter((canvas) => isVisible(canvas))
        .slice(0, 3)
        .map((canvas) => cellsOf(canvas)?.reduce((sum, cell) => (Math.imul(sum, 31) + (cell % 65521)) | 0, 0))
        .join(),
    ),
  };
})();
