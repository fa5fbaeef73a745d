// Keeps the visit on its page. Where the page or a control wants to go is reported instead; dialogs are declined.

const navigations = (() => {
  const MOST_REPORTS = 10000;
  const MOST_DIALOGS = 200;
  const reported = new Set();
  const { navigation } = window;
  let home = null; // the history entry before the latest gesture
  let dialogs = 0;

  const report = guarded((how, url) => {
    const key = `${how} ${url} ${how === "reload" && requests.isHolding() ? activity.changes : ""}`;
    if (activity.over || reported.has(key) || reported.size > MOST_REPORTS) return;
    reported.add(key);
    tell("navigation", { how, url, after: clock.now() });
  });

  const withoutFragment = guarded((url) => url.split("#")[0]);
  const pathOf = guarded((url) => url.split(/[?#]/)[0]);
  let submitting = false;

  function onNavigate(event) {
    const { url, sameDocument } = event.destination;
    if (sameDocument) {
      const isNewPlace = event.navigationType === "push" || pathOf(url) !== pathOf(location.href);
      if (isNewPlace && (home || scrolling.hasBegun()) && event.navigationType !== "traverse") report("route", url);
      return;
    }
    // A frame may load what it likes, unless one of its own controls is sending it away.
    if (!isTop && !home) return;
    event.preventDefault();
    const isForm =
      submitting || event.formData || event.sourceElement?.form || event.sourceElement instanceof HTMLFormElement;
    if (event.formData || (isForm && requests.isHolding())) report("form", url);
    else if (event.navigationType === "reload" || withoutFragment(url) === withoutFragment(location.href))
      report("reload", url);
    else report(event.downloadRequest === null ? "leave" : "open", url);
  }
  if (navigation) listen(navigation, "navigate", onNavigate);

  // The entries before this document's belong to the tab's earlier visits.
  const stays = (steps) => navigation.entries()[navigation.currentEntry?.index + steps]?.sameDocument;
  for (const [name, steps] of [["back", -1], ["forward", 1], ["go"]]) {
    intercept(History.prototype, name, (original, self, args) => {
      if (stays(steps ?? args[0] | 0)) apply(original, self, args);
    });
  }

  function standInWindow() {
    const go = (url) => report("open", absolute(url));
    const nothing = () => {};
    const place = defineAddress({ assign: go, replace: go }, "href", go, () => "about:blank");
    const paper = { open: nothing, write: nothing, writeln: nothing, close: nothing };
    const standIn = {
      closed: false,
      document: paper,
      focus: nothing,
      blur: nothing,
      close: nothing,
      postMessage: nothing,
    };
    return defineAddress(standIn, "location", go, () => place);
  }
  const defineAddress = (holder, name, set, get) => (defineProperty(holder, name, { set, get }), holder);
  intercept(window, "open", (original, self, args) => {
    const staysHere = args[1] === "_self" || (isTop && (args[1] === "_top" || args[1] === "_parent"));
    if (staysHere) return apply(original, self, args);
    if (args[0]) report("open", absolute(args[0]));
    return standInWindow();
  });

  const opensElsewhere = guarded((link) => link.target && link.target !== "_self" && /^https?:/.test(link.href));
  function keepHere(event) {
    const link = event.currentTarget === window ? closest(event.composedPath()[0], "a[href]") : event.currentTarget;
    if (!link || !opensElsewhere(link)) return;
    event.preventDefault();
    report("open", link.href);
  }
  listen(window, "click", (event) => event.target instanceof Element && keepHere(event));
  intercept(HTMLElement.prototype, "click", (original, self, args) => {
    if (tagOf(self) === "a") listen(self, "click", keepHere, { once: true });
    return apply(original, self, args);
  });

  function refuseSubmission(event) {
    // Turbo follows some links through a hidden form of its own, which it takes over from the browser.
    const standsForLink = matches(event.target, "[hidden]:is(:not([method]), [method=get i])") && !event.submitter;
    if (!requests.isHolding() || standsForLink) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    requests.declineForm(event.target);
  }
  listen(window, "submit", refuseSubmission, true);
  intercept(HTMLFormElement.prototype, "submit", (original, form, args) => {
    if (requests.isHolding()) return requests.declineForm(form);
    submitting = true;
    try {
      apply(original, form, args);
    } finally {
      submitting = false;
    }
  });

  for (const [name, answer] of [["alert"], ["print"], ["close"], ["confirm", false], ["prompt", null]]) {
    intercept(window, name, () => {
      if (++dialogs > MOST_DIALOGS) throw new Error("Too many dialogs"); // ends a loop that waits for a yes
      return answer;
    });
  }

  const placeOf = guarded((url) =>
    url
      .replace(/\?[^#]*/, "")
      .replace(/#(?![/!]).*|#[/!\d]*$/, "")
      .replace(/\d+/g, ""),
  );

  return {
    report,
    count: () => reported.size,
    isOverflowing: () => reported.size > MOST_REPORTS,
    guardForms: (root) => listen(root, "submit", refuseSubmission, true),
    beforeGesture() {
      home = { key: navigation?.currentEntry?.key, url: location.href };
      dialogs = 0;
    },
    /** Whether the latest gesture led a script router to another view, rather than to another page of this one. */
    hasStrayed: () => home !== null && placeOf(home.url) !== placeOf(location.href),
    here: () => navigation?.currentEntry?.key,
    comeBack(key = home.key) {
      if (key && key !== navigation.currentEntry.key) activity.await(navigation.traverseTo(key).finished);
    },
  };
})();
