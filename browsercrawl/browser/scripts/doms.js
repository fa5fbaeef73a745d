// Writes out the frame's markup: as it stands, and whatever came and went.

const doms = (() => {
  const LONGEST = 20_000_000;
  const getHTML = unbound(Element.prototype.getHTML);
  const innerText = getter(HTMLElement.prototype, "innerText");
  const written = new WeakSet();
  let original = null; // the page before its controls were tried
  let kept = null; // the page before its links were followed: what is shown after that belongs to other pages

  const escape = (text) => text.replaceAll("&", "&amp;").replaceAll('"', "&quot;");
  function openingTag(element, name, value) {
    const pairs = new Map([...attributesOf(element)].map((pair) => [pair.name, pair.value]));
    if (name) pairs.set(name, value);
    return `<${tagOf(element)}${[...pairs].map(([key, text]) => ` ${key}="${escape(text)}"`).join("")}>`;
  }

  const domOf = (html, base = page.base()) => ({
    url: location.href,
    base,
    html: html.slice(0, LONGEST),
    cut: html.length > LONGEST,
  });

  function present() {
    const root = page.root();
    if (!root) return domOf("");
    markup.elements();
    const inner = getHTML(root, { shadowRoots: markup.roots().slice(1) });
    return domOf(`<!doctype html>${openingTag(root)}${inner}</${tagOf(root)}>`);
  }

  /** With `all`, also the references that are still in the document. Each is written once. */
  function past(all) {
    const byBase = new Map();
    const add = (base, html) => (byBase.get(base) ?? byBase.set(base, []).get(base)).push(html);
    const current = page.base();
    for (const reference of markup.references.values()) {
      const { element, name, value, base, within } = reference;
      const remains = element.isConnected && base === current && attribute(element, name) === value;
      if (written.has(reference) || (remains && !all)) continue;
      written.add(reference);
      const tag = tagOf(element);
      const wrapper =
        element instanceof SVGElement ? "svg" : (tag === "source" || tag === "track") && within ? tagOf(within) : "div";
      add(base, `<${wrapper}>${openingTag(element, name, value)}</${tag}></${wrapper}>`);
    }
    for (const rules of markup.styles) add(current, `<style>${rules.replaceAll("</", "<\\/")}</style>`);
    markup.styles.clear();
    return [...byBase].map(([base, parts]) => domOf(parts.join(""), base));
  }

  const lines = () =>
    page.body() instanceof HTMLElement
      ? innerText(page.body())
          .split("\n")
          .filter((line) => line)
      : [];

  /** Whether exploring only added to the page. If it turned to another view, the content is what stood there at first. */
  function isStillThePage() {
    const now = new Set(lines());
    const size = (some) => some.reduce((sum, line) => sum + line.length, 0);
    const lost = original.lines.filter((line) => !now.has(line));
    const grew = size([...now]) > size(original.lines);
    const isSamePath = location.href.split(/[?#]/)[0] === original.dom.url.split(/[?#]/)[0];
    return isSamePath && size(lost) <= size(original.lines) / 10 + (grew && lost.length === 1 ? 30 : 0);
  }

  function views() {
    if (!original) return [present()];
    const explored = { ...present(), is_explored: true };
    return isStillThePage() ? [explored, original.dom] : [original.dom, explored];
  }

  /** The first of the list is the frame's content. */
  const final = guarded(() => {
    markup.catchUp();
    media.catchUp();
    if (kept) return kept;
    const [content, ...others] = views();
    const seen = seenText.result();
    const cut = content.cut || seen.length > LONGEST;
    return [{ ...content, seen: seen.slice(0, LONGEST), cut }, ...others, ...past(false)];
  });

  return {
    keepFinal: guarded(() => void (kept = final())),
    keepOriginal: guarded(() => {
      seenText.beforeExploring();
      original = { dom: present(), lines: lines() };
    }),
    soFar: guarded(() => (kept ? [] : past(true))),
    final,
  };
})();
