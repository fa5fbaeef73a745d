// Keeps the parts of a page that are marked data-live up to date.

const BUSY_WAIT = 1000;
const IDLE_WAIT = 2500;
const parts = [...document.querySelectorAll("[data-live]")];
const served = new Map(parts.map((part) => [part.id, part.outerHTML]));
// Where only the heading is live, the server is spared the rest of the page.
const source = document.querySelector("main .stack[data-live]")
  ? location.href
  : (document.getElementById("status")?.dataset.source ?? location.href);

function replace(part, fresh) {
  const focusable = (root) => [...root.querySelectorAll("a, button, [tabindex]")];
  const place = focusable(part).indexOf(document.activeElement);
  const label = document.activeElement.textContent;
  const scrolled = [...part.querySelectorAll(".scroller")].map((each) => each.scrollLeft);
  part.replaceWith(fresh);
  fresh.querySelectorAll(".scroller").forEach((each, index) => (each.scrollLeft = scrolled[index] ?? 0));
  const heir = focusable(fresh)[place];
  // A key meant for one button must not land on another.
  if (heir && (heir.tagName !== "BUTTON" || heir.textContent === label)) heir.focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(source);
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const [id, markup] of served) {
    const part = document.getElementById(id);
    const fresh = page.getElementById(id);
    const inUse = part.matches(":active") || (!getSelection().isCollapsed && getSelection().containsNode(part, true));
    if (fresh && fresh.outerHTML !== markup && !inUse) {
      served.set(id, fresh.outerHTML);
      replace(part, fresh);
    }
  }
}

for (let took = 0; parts.length; ) {
  const wait = document.getElementById("status")?.dataset.busy ? BUSY_WAIT : IDLE_WAIT;
  // A large crawl's figures take longer, and should not keep a core from the crawl itself.
  await new Promise((resolve) => setTimeout(resolve, Math.max(wait, 8 * took)));
  if (document.hidden) continue;
  const start = performance.now();
  document.getElementById("offline").hidden = await refresh().then(() => true, () => false);
  took = performance.now() - start;
}
