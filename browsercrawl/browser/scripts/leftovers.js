// Finds what a visitor could use and exploring does not: what has to be written into, and date pickers.

const leftovers = guarded(() => {
  const { TYPED, SEARCH_BOX } = descriptions;
  const all = (selector) => markup.roots().flatMap((root) => [...select(root, selector)]);
  const found = all(SEARCH_BOX).length ? [{ kind: "search box", name: "" }] : [];
  for (const form of all("form")) {
    const fields = [...select(form, `:is(${TYPED}):not([type=range], [type=reset])`)];
    const written = fields.filter((field) => !matches(field, SEARCH_BOX));
    const choices = matches(form, "[method=post i]") ? [...select(form, "select, [type=radio], [type=checkbox]")] : [];
    const names = [...written, ...choices].map((field) => attribute(field, "name") ?? attribute(field, "id") ?? "");
    if (names.length) found.push({ kind: "form", name: [...new Set(names)].slice(0, 5).join(", ").slice(0, 100) });
  }
  if (controls.hasDatePicker() || all("input:is([type=date], [type=month], [type=week])").length)
    found.push({ kind: "date picker", name: "" });
  return found;
});
