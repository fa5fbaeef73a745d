// Shows one of this site's own archives in ReplayWeb.page. No address can make it load another.

const archives = new Map(Object.entries(JSON.parse(document.getElementById("archives").textContent)));
const source = archives.get(new URLSearchParams(location.search).get("crawl"));

function problem() {
  if (!source) return "This capture is no longer a part of the archive.";
  if (!navigator.serviceWorker) return "Archived pages can be shown only over HTTPS, and not in some private windows.";
  if (!customElements.get("replay-web-page")) return "The viewer for archived pages, ReplayWeb.page, did not load.";
}

if (problem()) {
  Object.assign(document.getElementById("problem"), { textContent: problem(), hidden: false });
} else {
  const player = document.createElement("replay-web-page");
  player.setAttribute("source", source);
  player.setAttribute("deepLink", "");
  document.querySelector("main").append(player);
}
