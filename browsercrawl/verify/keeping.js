// pywb's service worker lets a browser keep nothing, and so rewrites a site's scripts anew for every page. This runs
// that worker, and lets the browser keep the worker's own files and those that the server marks.

importScripts("wabacSW.js");

(() => {
  const KEPT_KINDS = ["script", "style", "font", "image"];
  const { sw } = self;
  const handleFetch = sw.handleFetch.bind(sw);
  sw.handleFetch = async (event) => {
    const response = await handleFetch(event);
    const { destination, url } = event.request;
    const mayBeKept = response.headers.has("X-May-Be-Kept") || url.startsWith(`${origin}/static/`);
    if (!mayBeKept || !KEPT_KINDS.includes(destination) || response.status !== 200) return response;
    const headers = new Headers(response.headers);
    headers.set("Cache-Control", "max-age=86400");
    headers.delete("Date");
    return new Response(response.body, { headers });
  };
})();
