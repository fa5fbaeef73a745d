// Searches the index that search.py wrote, and must split and hash words exactly as that does.

const HITS_AT_ONCE = 20;
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\u30fc`;
const WORD = new RegExp(String.raw`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])+`, "gu");
const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });

const form = document.querySelector("form");
const found = document.getElementById("found");
const files = new Map();

function plain(text) {
  const bare = text.normalize("NFKD").replace(/[\u0300-\u036f\u00ad]/g, "");
  return bare.toLowerCase().normalize("NFC");
}

function wordsOf(query) {
  const words = [...plain(query).matchAll(WORD)].flatMap(([word, run]) => {
    const characters = [...(run ?? "")];
    return characters.length > 1 ? characters.slice(1).map((second, at) => characters[at] + second) : [word];
  });
  return [...new Set(words)];
}

function crc32(word) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(word)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (0xedb88320 & -(crc & 1));
  }
  return ~crc >>> 0;
}

function read(name) {
  if (!files.has(name)) {
    const asked = fetch(`${form.dataset.index}/${name}.json`);
    files.set(
      name,
      asked.then((answer) => (answer.ok ? answer.json() : Promise.reject(new Error(`HTTP ${answer.status}`)))),
    );
  }
  return files.get(name);
}

/** The numbers of the pages that have all the words, best first. */
async function matches(index, words) {
  let scores;
  for (const word of words) {
    const file = await read(`words-${Math.floor((crc32(word) * index.wordFiles) / 2 ** 32)}`);
    const postings = Object.hasOwn(file, word) ? file[word] : [];
    const rarity = Math.log(1 + (2 * index.pages) / postings.length);
    const next = new Map();
    for (let at = 0; at < postings.length; at += 2) {
      const [page, weight] = [postings[at], postings[at + 1]];
      if (!scores || scores.has(page)) next.set(page, (scores?.get(page) ?? 0) + (rarity * weight) / (weight + 3));
    }
    scores = next;
  }
  return [...(scores ?? [])].sort((a, b) => b[1] - a[1] || a[0] - b[0]).map(([page]) => page);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** The stretch of a text around the first of the words, with each of them marked. */
function snippet(text, words) {
  const pieces = text.replace(/\s+/g, " ").match(new RegExp(`[${UNSPACED}]|[\\p{L}\\p{N}\\p{M}]+|.`, "gu")) ?? [];
  const isWord = (at) =>
    [[pieces[at]], pieces.slice(at, at + 2), pieces.slice(Math.max(at - 1, 0), at + 1)].some((run) =>
      words.includes(plain(run.join(""))),
    );
  const start = Math.max(pieces.findIndex((_, at) => isWord(at)) - 20, 0);
  const shown = pieces.slice(start, start + 80);
  const marked = shown.map((piece, at) => (isWord(start + at) ? element("mark", {}, piece) : piece));
  return element("p", { dir: "auto" }, start ? "… " : "", ...marked, start + 80 < pieces.length ? " …" : "");
}

async function hit(index, number, words) {
  const file = await read(`pages-${Math.floor(number / index.pagesAFile)}`);
  const [crawl, url, capturedAt, title, text] = file[number % index.pagesAFile];
  const place = new URLSearchParams({ url, ts: capturedAt.replace(/\D/g, "").slice(0, 14) });
  const link = element("a", { href: `view.html?crawl=${crawl}#${place}` }, title.slice(0, 200) || url);
  const where = element("p", { className: "url" }, `${DAY.format(new Date(capturedAt))} · ${url}`);
  return element("li", {}, element("h3", { dir: "auto" }, link), where, snippet(text, words));
}

async function search(query) {
  const [heading, list, more] = ["h2", "ol", "button"].map((tag) => found.querySelector(tag));
  [found.hidden, document.getElementById("sites").hidden] = [false, true];
  heading.textContent = "Searching…";
  try {
    const [index, words] = [await read("index"), wordsOf(query)];
    const pages = index.pages ? await matches(index, words) : [];
    const count = `${pages.length.toLocaleString("en") } ${pages.length === 1 ? "page" : "pages"}`;
    const showMore = async () => {
      const hits = await Promise.all(pages.splice(0, HITS_AT_ONCE).map((page) => hit(index, page, words)));
      list.append(...hits);
      more.hidden = !pages.length;
      return hits[0];
    };
    more.onclick = async () => (await showMore())?.querySelector("a").focus();
    await showMore();
    heading.textContent = `${count} with “${query}”`;
  } catch {
    heading.textContent = "The search did not work. Reload the page, and try again.";
  }
}

const query = new URLSearchParams(location.search).get("q")?.trim();
if (query) {
  form.elements.q.value = query;
  search(query);
}
