// What model/values.py and model/third_parties.py know, for the decisions that cannot wait for the crawler.

const withoutVolatile = (() => {
  const pattern = new RegExp(VOLATILE, "g");
  const secondsOf = (value) =>
    value[4] === "-" ? Date.parse(value.replaceAll("%3A", ":")) / 1000 : Number(value.slice(0, 10));
  const isVolatile = (value) => value.startsWith("0.") || Math.abs(secondsOf(value) - Date.now() / 1000) < PRESENT;
  return (text) => text.replace(pattern, (value) => (isVolatile(value) ? "" : value));
})();

const thirdParties = (() => {
  const SCRIPT_URL = /https?:\/\/[^\s?#)]+?(?=[?#]|:\d+:\d+)/g;
  let patterns = null;

  /** On a service's own site, it is no third party. */
  function compile() {
    const any = new RegExp(THIRD_PARTIES.any);
    const isOwnSite = isTop && any.test(location.href);
    return isOwnSite ? { any: /^$/, widget: /^$/ } : { any, widget: new RegExp(THIRD_PARTIES.widget) };
  }
  const owns = guarded((url) => (patterns ??= compile()).any.test(url));

  /** Names are enough. For a stack's lines and columns, V8 would have to parse the page's functions again. */
  const namesIn = (_, calls) => calls.map((call) => call.getFileName() ?? call.getEvalOrigin()).join("# ") + "#";

  function scriptsOnStack(depth) {
    const { stackTraceLimit, prepareStackTrace } = Error; // the page's own
    Reflect.set(Error, "stackTraceLimit", depth); // which fails quietly where a page has frozen it
    Reflect.set(Error, "prepareStackTrace", namesIn);
    const { stack } = new Error();
    Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
    Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
    return [...(String(stack).match(SCRIPT_URL) ?? [])];
  }

  /** The scripts on the call stack, the innermost first. Trackers' wrappers may lie many deep above the page's own. */
  const callers = guarded(() => {
    const nearest = scriptsOnStack(10);
    return nearest.length && nearest.every(owns) ? scriptsOnStack(100) : nearest;
  });

  function isFrameOfOne() {
    if (isTop) return false;
    if (/captcha/i.test(location.host + location.pathname)) return true;
    const around = [...(location.ancestorOrigins ?? [])].slice(0, -1);
    if ([location.href, ...around.map((origin) => `${origin}/`)].some(owns)) return true;
    // An empty frame belongs to the script that made it.
    return location.protocol === "about:" && callers().length > 0 && callers().every(owns);
  }

  const self = {
    owns,
    callers,
    /** Error trackers wrap the page's own calls, so one of them on the stack is not enough. */
    made: (scripts) => scripts.length > 0 && scripts.every(owns),
    isWidget: guarded((url) => (patterns ??= compile()).widget.test(url)),
    /** Such a frame loads as it would for a visitor, at its own pace, and is neither scrolled nor operated. */
    ownFrame: false,
    lookAtFrame: () => void (self.ownFrame = isFrameOfOne()),
  };
  return self;
})();
