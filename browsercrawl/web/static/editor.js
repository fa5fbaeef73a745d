// Previews the profile as it is typed, and sees that no edit is lost unasked.

const PAUSE = 250;
const form = document.getElementById("editor");
const preview = document.getElementById("preview");
const gutter = document.getElementById("line-numbers");
const dialog = document.getElementById("save-first");
const { kind, value, profile } = form.elements;
let timer, request, leaving, held;

async function update() {
  request?.abort();
  const { signal } = (request = new AbortController());
  preview.ariaBusy = "true";
  try {
    const body = new URLSearchParams(new FormData(form));
    const response = await fetch(form.dataset.preview, { method: "POST", body, signal });
    if (!response.ok) throw new Error(response.statusText);
    preview.innerHTML = await response.text();
  } catch (error) {
    if (signal.aborted) return;
    preview.textContent = `There is no preview: ${error.message}.`;
  }
  preview.ariaBusy = "false";
}

function showAids() {
  value.placeholder = kind.selectedOptions[0].dataset.example;
  gutter.textContent = profile.value.split("\n").map((_, index) => index + 1).join("\n");
  gutter.scrollTop = profile.scrollTop;
}

function isUnsaved() {
  return "unsaved" in form.dataset || value.value.trim() !== "" || profile.value !== profile.defaultValue;
}

// A dashboard that has ended, or has a new token, would answer with a page that lacks the text.
async function send(button, address = form.action) {
  const answers = await fetch(form.dataset.probe).then((response) => response.ok, () => false);
  document.getElementById("unreachable").hidden = answers;
  if (!answers) return scrollTo(0, 0);
  leaving = true;
  if (button?.name) form.append(Object.assign(document.createElement("input"), { type: "hidden", name: button.name, value: button.value }));
  form.action = address;
  form.submit();
}

form.addEventListener("input", () => {
  document.getElementById("saved")?.remove();
  showAids();
  clearTimeout(timer);
  timer = setTimeout(update, PAUSE);
});
profile.addEventListener("scroll", () => (gutter.scrollTop = profile.scrollTop));

document.addEventListener("submit", (event) => {
  if (event.target === form) {
    event.preventDefault();
    send(event.submitter);
  } else if (new URL(event.target.action).pathname.endsWith("/start") && isUnsaved()) {
    event.preventDefault();
    held = event.target;
    dialog.showModal();
  }
});

dialog.addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  dialog.close();
  if (target.value === "save") {
    send({ name: "step", value: "start" }, new URL(new URL(held.action).search, form.action));
  } else if (target.value === "drop") {
    leaving = true;
    document.body.appendChild(held).submit(); // the heading may have been renewed meanwhile
  }
});

document.getElementById("revert").addEventListener("click", (event) => {
  leaving = !isUnsaved() || confirm("Throw away the changes that are not saved?");
  if (!leaving) event.preventDefault();
});
addEventListener("beforeunload", (event) => !leaving && isUnsaved() && event.preventDefault());
addEventListener("pageshow", () => (leaving = false));

showAids();
update();
