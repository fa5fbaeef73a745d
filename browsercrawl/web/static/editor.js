// Previews the profile as it is typed.

const PAUSE = 250;
const form = document.getElementById("editor");
const preview = document.getElementById("preview");
const { kind, value } = form.elements;
let timer, request, edited;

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
