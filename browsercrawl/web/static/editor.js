// Previews the profile as it is typed, one request at a time.

const PAUSE = 250;
const form = document.getElementById("editor");
const preview = document.getElementById("preview");
const { kind, value } = form.elements;
const typed = () => new URLSearchParams(new FormData(form)).toString();
let shown, timer, underWay, edited;

async function update() {
  if (underWay) return;
  underWay = true;
  preview.ariaBusy = "true";
  try {
    for (let body; (body = typed()) !== shown; shown = body) {
      const response = await fetch(form.dataset.preview, { method: "POST", body: new URLSearchParams(body) });
      if (!response.ok) throw new Error(response.statusText);
      preview.innerHTML = await response.text();
    }
  } catch (error) {
    shown = undefined;
    preview.textContent = `There is no preview: ${error.message}.`;
  }
  underWay = false;
  preview.ariaBusy = "false";
}

function showExample() {
  value.placeholder = kind.selectedOptions[0].dataset.example;
}

form.addEventListener("input", () => {
  edited = true;
  document.getElementById("saved")?.remove();
  showExample();
  clearTimeout(timer);
  timer = setTimeout(update, PAUSE);
});

// Leaving loses the edit, and a crawl started now would not follow it.
edited = "edited" in form.dataset;
form.addEventListener("submit", () => (edited = false));
document.getElementById("revert").addEventListener("click", () => (edited = false));
addEventListener("beforeunload", (event) => edited && event.preventDefault());

showExample();
update();
