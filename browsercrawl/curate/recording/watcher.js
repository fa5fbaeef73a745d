// Runs in every frame of a recording. It reports passwords as they are typed, so that they can be kept out of the
// archive, and the page as it stands before the person first acts, which is what a reader of the replay will see.
(() => {
  const SETTLED_AFTER = 2000;
  const report = window.__browsercrawlReport;
  const passwordFields = new WeakMap(); // a field stays one when a button shows its text
  let untouched = window === top;

  function watchField(event) {
    const field = event.composedPath()[0];
    if (!(field instanceof HTMLInputElement)) return;
    if (!passwordFields.has(field) && (field.type === "password" || field.autocomplete.includes("password"))) {
      passwordFields.set(field, String(Math.random()));
    }
    if (passwordFields.has(field) && field.value) report({ field: passwordFields.get(field), password: field.value });
  }

  function reportPage(isSettled) {
    if (!untouched || !document.documentElement) return;
    report({ base: document.baseURI, html: document.documentElement.outerHTML, isSettled });
  }

  function reportFirstAct() {
    reportPage(false);
    untouched = false;
  }

  for (const type of ["focusin", "input"]) addEventListener(type, watchField, true);
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, reportFirstAct, true);
  addEventListener("load", () => {
    reportPage(false);
    setTimeout(() => reportPage(true), SETTLED_AFTER);
  });
})();
