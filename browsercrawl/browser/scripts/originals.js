// Hides the global names from our scripts behind what they stood for before the page ran, since pages replace them.
// The type checker skips this file, and knows the names as globals.

const { Promise, Proxy, Map, Set, WeakMap, WeakSet, Object, Array, String, Math, JSON, URL, Error, TypeError } = window;
const { Event, MouseEvent, PointerEvent, KeyboardEvent, WheelEvent, Request, URLSearchParams, FormData } = window;
const { Node, Element, HTMLElement, SVGElement, HTMLFormElement, Reflect, Symbol, performance } = window;
const getComputedStyle = window.getComputedStyle.bind(window);
const reportError = window.reportError.bind(window);
