// Shows one of this site's own archives in ReplayWeb.page. No address can make it load another.

const archives = new Map(Object.entries(JSON.parse(document.getElementById("archives").textContent)));
const source = archives.get(new URLSearchParams(location.search).get("crawl"));

function problem() {
  if (!source) return "This capture is no longer a part of the archive.";
  if (!navigator.serviceWorker) return "Archived pages can be shown only over HTTPS, and not in some private windows.";
  if (!customElements.get("replay-web-page")) return "The viewer for archived pages, ReplayWeb.page, did not load.";
}

// ReplayWeb.page registers the same worker, but waits only a moment for it, and stays blank on a slow machine.
async function startWorker() {
  const registration = await navigator.serviceWorker.register("replay/sw.js?serveIndex=1", { scope: "replay/" });
  const worker = registration.active ?? registration.waiting ?? registration.installing;
  while (worker.state !== "activated") {
    if (worker.state === "redundant") throw new Error("it could not be installed");
    await new Promise((changed) => worker.addEventListener("statechange", changed, { once: true }));
  }
}

function showPlayer() {
  const player = document.createElement("replay-web-page");
  player.setAttribute("source", source);
  player.setAttribute("deepLink", "");
  document.querySelector("main").append(player);
}

function say(text) {
  Object.assign(document.getElementById("problem"), { textContent: text, hidden: false });
}

if (problem()) say(problem());
else startWorker().then(showPlayer, (error) => say(`The viewer for archived pages did not start: ${error.message}`));
