"""Pagefind's search index, whose files a browser loads only for the words that are typed."""

import io
import re
from collections.abc import Iterator

from ...model.urls import path_of
from ..decoding import unpacked
from ..found import Found, Place
from ..limits import MAX_MANIFEST_SIZE

ENTRY_FILE = "pagefind-entry.json"
_SIGNATURE = b"pagefind_dcd"
# A string that names the index's folder, or the script in it.
_FOLDER = re.compile(r"""["'`}]((?:[\w.:/-]{0,200}?pagefind/(?=["'`]))|[\w.:/-]{0,200}/(?=pagefind\.js["'`?]))""")
_OWN_SCRIPT = re.compile(r"/pagefind(?:-(?:modular-|component-)?ui)?\.js$")
_MOST_FOLDERS = 10


def entry_files_of_script(script: str, url: str) -> Iterator[str]:
    """Sites put their base path before the folder at run time, so it is tried below each folder above the script."""
    if _OWN_SCRIPT.search(path_of(url)):
        yield ENTRY_FILE
        return
    parents = path_of(url).split("/")[:-1][:_MOST_FOLDERS]
    for entry in entry_files_named(script):
        yield entry
        if entry.startswith("/") and not entry.startswith("//"):
            yield from ("/".join(parents[:depth]) + entry for depth in range(2, len(parents) + 1))


def entry_files_named(script: str) -> Iterator[str]:
    if "pagefind" in script:
        for folder in list(dict.fromkeys(_FOLDER.findall(script)))[:_MOST_FOLDERS]:
            yield ("" if folder.startswith(("/", ".", "http")) else "/") + folder + ENTRY_FILE


def read_entry(url: str, entry: object, found: Found) -> None:
    match entry:
        case {"version": str(version), "languages": dict(languages)}:
            names = ["pagefind.js"]
            if [int(number) for number in re.findall(r"\d{1,9}", version)] >= [1, 5]:
                names.append("pagefind-worker.js")
            for index in languages.values():
                if isinstance(index, dict):
                    names += [
                        f"wasm.{index.get('wasm') or 'unknown'}.pagefind",
                        f"pagefind.{index.get('hash')}.pf_meta",
                    ]
            found.resources(names, Place(url))


def read_meta(url: str, data: bytes, found: Found) -> None:
    """A language's list of shards: a signature and CBOR, in gzip unless the server has taken that off."""
    import cbor2

    if not data.startswith(_SIGNATURE):
        data = unpacked(io.BytesIO(data), "gzip", MAX_MANIFEST_SIZE).data
    try:
        _version, pages, chunks, filters, *_ = cbor2.loads(data.removeprefix(_SIGNATURE))
        names = [f"index/{chunk[2]}.pf_index" for chunk in chunks]
        names += [f"filter/{each[1]}.pf_filter" for each in filters]
        # A page is its hash, its length and, in newer versions, a group of pages that share a file.
        names += [f"fragment/{page[2] if len(page) > 2 and page[2] else page[0]}.pf_fragment" for page in pages]
    except (cbor2.CBORError, ValueError, TypeError, LookupError):
        found.fell_short("its search index is in a form that is not known")
        return
    found.resources(names, Place(url))
