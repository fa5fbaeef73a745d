// Tells the crawler which stores the frame uses, so that only those have to be emptied for the next page.

const storage = (() => {
  const used = { __proto__: null };
  const stores = { __proto__: null };

  function note(store) {
    if (used[store]) return;
    used[store] = true;
    tell("storage", { store, origin: window.origin });
  }

  function watch(holder, name, store) {
    const { get } = getOwnPropertyDescriptor(holder, name) ?? {};
    if (!get) return;
    defineProperty(holder, name, {
      get() {
        stores[name] = apply(get, this, []); // throws where the frame may not store anything
        note(store);
        return stores[name];
      },
    });
  }
  watch(window, "localStorage", "local");
  watch(window, "sessionStorage", "session");
  watch(window, "indexedDB", "databases");
  watch(window, "caches", "databases");
  watch(Navigator.prototype, "storage", "databases");
  for (const name of ["Worker", "SharedWorker"])
    interceptNew(name, (original, args, target) => (note("databases"), construct(original, args, target)));
  // The tab's name outlasts its pages.
  if (isTop) window.name = "";

  return {
    /** `saved` is the local storage of a signed-in seed. Its values stay as they are now, since tokens get renewed. */
    clear: guarded(({ saved }) => {
      const { localStorage, sessionStorage } = stores;
      sessionStorage?.clear();
      if (!localStorage) return true;
      const kept = saved.map(({ name, value }) => [name, localStorage.getItem(name) ?? value]);
      localStorage.clear();
      for (const [name, value] of kept) localStorage.setItem(name, value);
      return true;
    }),
  };
})();
