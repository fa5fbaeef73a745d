// Clicks the page's links to `wanted`, as a reader does, until a script takes one over. It shares nothing with the explorer.
(wanted) => {
  const links = new Map();
  const roots = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) roots.push(element.shadowRoot);
      const isLink = element instanceof HTMLAnchorElement && ["", "_self"].includes(element.target);
      if (isLink && !element.hasAttribute("download")) links.set(element.href.split("#")[0], element);
    }
  }
  const home = navigation.currentEntry;
  const outcome = { passed: [], taken: null };
  // The crawler's own script keeps the tab on its page, so a page load shows only as this event.
  const step = (window[Symbol.for("reader")] = { opensPage: false, home });
  navigation.addEventListener("navigate", (event) => (step.opensPage ||= !event.destination.sameDocument));

  for (const url of wanted.filter((url) => links.has(url))) {
    let isTaken = true; // unless the click comes all the way up untouched
    const last = (event) => ((isTaken = event.defaultPrevented), event.preventDefault());
    addEventListener("click", last);
    for (const type of ["pointerover", "mouseover", "mousemove", "pointerdown", "mousedown", "pointerup", "mouseup", "click"])
      links.get(url).dispatchEvent(new PointerEvent(type, { bubbles: true, cancelable: true, composed: true, view: window }));
    removeEventListener("click", last);
    if (isTaken) return { ...outcome, taken: url };
    outcome.passed.push(url);
  }
  return outcome;
};
