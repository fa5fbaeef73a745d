// Keeps the built-ins as they were before the page ran, for pages that replace or break them.

const {
  apply,
  construct,
  defineProperty,
  deleteProperty,
  getOwnPropertyDescriptor,
  ownKeys,
  getPrototypeOf,
  setPrototypeOf,
} = Reflect;
const realNow = performance.now.bind(performance);
const realTimeout = window.setTimeout.bind(window);
const clearRealTimeout = window.clearTimeout.bind(window);
const realFrame = window.requestAnimationFrame.bind(window);
const cancelRealFrame = window.cancelAnimationFrame.bind(window);
const isTop = window === window.top;

/**
 * Without a prototype, through which a page could slip in properties of its own.
 * @type {<Shape extends object>(object: Shape) => Shape}
 */
const bare = (object) => (setPrototypeOf(object, null), object);
const unbound = (method) => Function.prototype.call.bind(method);
const getter = (holder, name) => unbound(getOwnPropertyDescriptor(holder, name).get);
const listen = unbound(EventTarget.prototype.addEventListener);
const unlisten = unbound(EventTarget.prototype.removeEventListener);
const dispatch = unbound(EventTarget.prototype.dispatchEvent);
const sourceOf = unbound(Function.prototype.toString);
const then = unbound(Promise.prototype.then);
// A form's fields hide its properties of the same name, and a document's named elements hide the document's.
const attribute = unbound(Element.prototype.getAttribute);
const matches = unbound(Element.prototype.matches);
const closest = unbound(Element.prototype.closest);
const boxOf = unbound(Element.prototype.getBoundingClientRect);
const tagOf = getter(Element.prototype, "localName");
const textOf = getter(Node.prototype, "textContent");
const parentNodeOf = getter(Node.prototype, "parentNode");
const childNodesOf = getter(Node.prototype, "childNodes");
const shadowOf = getter(Element.prototype, "shadowRoot");
const htmlOf = getter(Element.prototype, "outerHTML");
const attributesOf = getter(Element.prototype, "attributes");
const isVisible = unbound(Element.prototype.checkVisibility);
const scrollIntoView = unbound(Element.prototype.scrollIntoView);
// A frame's first document gives way to another in the same window.
function ofDocument(holder, name) {
  const read = getter(holder, name);
  return () => read(document);
}
const page = {
  base: ofDocument(Node.prototype, "baseURI"),
  body: ofDocument(Document.prototype, "body"),
  root: ofDocument(Document.prototype, "documentElement"),
};
const selectors = {
  1: unbound(Element.prototype.querySelectorAll),
  9: unbound(Document.prototype.querySelectorAll),
  11: unbound(DocumentFragment.prototype.querySelectorAll),
};
const nodeTypeOf = getter(Node.prototype, "nodeType");
const select = (root, selector) => selectors[nodeTypeOf(root)](root, selector);

/** The element around `node`, also across the edge of a shadow tree. */
function parentOf(node) {
  const parent = parentNodeOf(node);
  if (!parent) return null;
  return nodeTypeOf(parent) === 1 ? parent : nodeTypeOf(parent) === 11 ? (parent.host ?? null) : null;
}

let isGuarded = false; // so the code that is running is ours

/**
 * Wraps `work` so that the language's own methods are in place while it runs. `work` must not call the page's code.
 * @type {<Work extends Function>(work: Work) => Work}
 */
const guarded = (() => {
  const originals = [];
  const keep = (holder, names) => {
    for (const name of names) originals.push({ holder, name, value: holder[name] });
  };
  const methodsOf = (holder) =>
    ownKeys(holder).filter(
      (name) => name !== "constructor" && typeof getOwnPropertyDescriptor(holder, name).value === "function",
    );
  for (const type of [Array, String, Map, Set, WeakMap, WeakSet]) keep(type.prototype, methodsOf(type.prototype));
  keep(RegExp.prototype, ["test", "exec"]);
  keep(NodeList.prototype, [Symbol.iterator]);
  keep(Object, ["keys", "values", "entries", "assign"]);
  keep(Math, ["min", "max", "abs", "round", "imul", "log2"]);
  keep(JSON, ["stringify"]);
  keep(Array.prototype, ["toJSON"]);
  keep(String.prototype, ["toJSON"]);
  keep(Object.prototype, ["toJSON"]);

  return (work) =>
    /** @type {any} */ (
      function () {
        if (isGuarded) return apply(work, this, arguments);
        let replaced = null;
        for (let n = 0; n < originals.length; n++) {
          const { holder, name, value } = originals[n];
          if (holder[name] === value) continue;
          replaced = { holder, name, theirs: getOwnPropertyDescriptor(holder, name), next: replaced };
          defineProperty(holder, name, bare({ value, configurable: true, writable: true }));
        }
        isGuarded = true;
        try {
          return apply(work, this, arguments);
        } finally {
          isGuarded = false;
          for (; replaced; replaced = replaced.next) {
            if (replaced.theirs) defineProperty(replaced.holder, replaced.name, replaced.theirs);
            else deleteProperty(replaced.holder, replaced.name);
          }
        }
      }
    );
})();

/** Routes calls of a built-in through `around(original, self, args)`. The proxy still looks native to the page. */
function intercept(holder, name, around) {
  if (holder?.[name]) holder[name] = new Proxy(holder[name], bare({ apply: around }));
}

/** Likewise for `new`, through `around(original, args, newTarget)`. */
function interceptNew(name, around) {
  const globals = /** @type {any} */ (window);
  if (!globals[name]) return;
  globals[name] = new Proxy(globals[name], bare({ construct: around }));
  globals[name].prototype.constructor = globals[name];
}

/** Calls `note(self, args, result)` after each call of a built-in. */
function observeCalls(holder, name, note) {
  const safely = guarded(note);
  intercept(holder, name, (original, self, args) => {
    const result = apply(original, self, args);
    safely(self, args, result);
    return result;
  });
}

/** Calls `note()` whenever the page reads a built-in property. */
function observeReading(holder, name, note) {
  const { get } = getOwnPropertyDescriptor(holder, name);
  defineProperty(holder, name, {
    get() {
      if (!isGuarded) note();
      return apply(get, this ?? window, []);
    },
  });
}

/** Calls `note(self, value)` after the page has set a built-in property. */
function observeSetting(holder, name, note) {
  const { set } = getOwnPropertyDescriptor(holder, name);
  const safely = guarded(note);
  defineProperty(holder, name, {
    set(value) {
      apply(set, this, [value]);
      safely(this, value);
    },
  });
}

function hash(text) {
  let value = 0;
  for (let n = 0; n < text.length; n++) value = (Math.imul(value, 31) + text.charCodeAt(n)) | 0;
  return value;
}

function absolute(url) {
  try {
    return new URL(url, page.base()).href;
  } catch {
    return "";
  }
}
