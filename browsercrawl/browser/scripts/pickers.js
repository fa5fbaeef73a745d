// Recognises date pickers. Each of their days and months would be another query, without end.

const pickers = (() => {
  const MONTH = /12345678910111213141516171819202122232425262728(?!29303132)/;
  const areaOf = (element) => boxOf(element).width * boxOf(element).height;

  /** The grid of bare day numbers, seven to a row, that `day28` is in. */
  function gridOf(day28, days21) {
    let grid = parentOf(day28);
    for (let n = 0; grid && n < 5; n++, grid = parentOf(grid)) {
      if (!MONTH.test(textOf(grid).slice(0, 5000).replace(/\s+/g, ""))) continue;
      const isAbove = (day) => grid.contains(day) && Math.abs(boxOf(day).left - boxOf(day28).left) < 4;
      return days21.some(isAbove) ? grid : null;
    }
    return null;
  }

  /** With its buttons and menus for the month. */
  function widgetAround(grid) {
    const isPart = (above) =>
      !matches(above, "body") && (isVisible(grid) ? areaOf(above) <= 2 * areaOf(grid) : !isVisible(above));
    let widget = grid;
    while (parentOf(widget) && isPart(parentOf(widget))) widget = parentOf(widget);
    return widget;
  }

  return {
    among(elements) {
      const cells = elements.filter((element) => element.childElementCount <= 2 && !matches(element, "select"));
      const days = (number) => cells.filter((cell) => textOf(cell).trim() === number);
      const days28 = days("28");
      const days21 = days28.length ? days("21") : [];
      return days28.flatMap((day) => gridOf(day, days21) ?? []).map(widgetAround);
    },
  };
})();
