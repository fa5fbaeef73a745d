// Opens branches in place. Arrow keys move among the rows.

async function rowsOf(link) {
  const response = await fetch(`${link.href}&part=1`);
  if (!response.ok) throw new Error(response.statusText);
  const holder = document.createElement("template");
  holder.innerHTML = await response.text();
  return holder.content;
}

async function open(link) {
  const item = link.closest("li");
  if (link.matches(".more")) {
    const rows = await rowsOf(link);
    const first = rows.querySelector(".twig");
    item.replaceWith(rows);
    first?.focus({ preventScroll: true });
  } else if (link.ariaExpanded === "true") {
    link.ariaExpanded = "false";
    item.querySelector("ul")?.remove();
  } else {
    link.ariaExpanded = "true";
    item.appendChild(document.createElement("ul")).append(await rowsOf(link));
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest(".twig.branch, .twig.more");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  open(link).catch(() => location.assign(link.href));
});

document.addEventListener("keydown", (event) => {
  const link = event.target.closest(".twig");
  if (!link || event.altKey || event.ctrlKey || event.metaKey || !event.key.startsWith("Arrow")) return;
  event.preventDefault();
  const all = [...document.querySelectorAll(".twig")];
  if (event.key === "ArrowDown") all[all.indexOf(link) + 1]?.focus();
  else if (event.key === "ArrowUp") all[all.indexOf(link) - 1]?.focus();
  else if (link.ariaExpanded === (event.key === "ArrowRight" ? "false" : "true")) link.click();
  else if (event.key === "ArrowLeft") link.closest("ul").closest("li")?.querySelector(".twig").focus();
});
