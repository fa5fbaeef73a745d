"""Writing the site, or bringing it up to date.

Large files are named after what they hold. A second run therefore writes only what has changed, no reader's cache
can show a withheld page, and whatever has no such name any more is removed.
"""

import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path

from ... import __version__
from ...archive.screenshots import read_screenshot
from ...harvest.locating import is_in_registry
from ...ledger import crawls, descriptions, exports, takedowns, warcs
from ...ledger.queries import publication
from ...ledger.queries.hidden import Hidden
from ...ledger.queries.publication import Edition
from ...model.errors import CannotContinue, UsageError
from ...report.export import replacing
from ...report.open_crawl import OpenCrawl, opening_crawl
from ...report.package import export_wacz
from ..targets import note_export
from . import catalogue
from .search import write_search_index

PLAYER_RELEASE = "https://cdn.jsdelivr.net/npm/replaywebpage@2.5.3/"
_PLAYER_FILES = ("ui.js", "sw.js")
_MARK = ".browsercrawl-site"


@dataclass
class Published:
    seeds: int = 0
    crawls: list[int] = field(default_factory=list)
    rejected: list[int] = field(default_factory=list)  # crawls that a reviewer has kept out


def publish(
    collection: Path, target: Path, *, player: Path | None = None, on_progress: Callable[[str], None] = lambda _: None
) -> Published:
    """`player` is a folder with a release of ReplayWeb.page, to copy instead of referring to the pinned one."""
    if is_in_registry(collection):
        raise UsageError(f"{collection} belongs to a snapshot, and only a collection can be published.")
    _check_player(player)
    with opening_crawl(collection) as opened:
        _claim(target.resolve(), opened)
        note_export(collection, exports.SITE, target)
        return _Site(opened, target.resolve(), on_progress).write(player)


def _check_player(player: Path | None) -> None:
    if player and (missing := [name for name in _PLAYER_FILES if not (player / name).is_file()]):
        raise UsageError(f"{player} has no {missing[0]}. Give --player the folder of a ReplayWeb.page release.")


def _claim(target: Path, opened: OpenCrawl) -> None:
    """Files are removed from the folder, so it must be one that holds only this collection's site."""
    collection, mark = opened.collection.resolve(), target / _MARK
    if target.is_relative_to(collection) or collection.is_relative_to(target):
        raise UsageError(f"{target} overlaps the collection, which a web server must not serve. Choose another folder.")
    if target.exists() and not (target / _MARK).exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{target} holds other files. Give --to a new folder, or one that `publish` wrote.")
    # Either folder may have moved, so a collection is known by any of its WARC files, whose names are unique.
    names = {hashlib.sha256(warc.path.encode()).hexdigest() for warc in warcs.every(opened.ledger)}
    if mark.exists() and (earlier := mark.read_text("utf-8").split()) and names.isdisjoint(earlier):
        raise UsageError(f"{target} holds the site of another collection. Give --to a new folder.")
    target.mkdir(parents=True, exist_ok=True)
    mark.write_text("\n".join(sorted(names)), "utf-8")


class _Site:
    def __init__(self, opened: OpenCrawl, folder: Path, on_progress: Callable[[str], None]) -> None:
        self._opened = opened
        self._folder = folder
        self._on_progress = on_progress
        self._hidden = Hidden(opened.ledger, takedowns.ranges(opened.ledger), signed_in=True)
        self._current: set[Path] = set()

    def write(self, player: Path | None) -> Published:
        ledger = self._opened.ledger
        if takedowns.is_erasing(ledger):
            raise CannotContinue("`erase` has not finished with this collection. Wait for it, or run it again.")
        crawl_ids, rejected = publication.crawls_for_readers(self._hidden)
        archives = {crawl_id: self._name_of_archive(crawl_id) for crawl_id in crawl_ids}
        search = f"search/{_fingerprint(list(archives.values()))}"
        self._current.update(self._folder / name for name in (*archives.values(), search))
        self._remove_stale("archives/*", "search/*")  # first, so that a failure leaves nothing withheld on offer
        for crawl_id, name in archives.items():
            self._pack(crawl_id, name)
        editions = [each for crawl_id in crawl_ids for each in publication.editions(self._hidden, crawl_id)]
        seeds = catalogue.seeds_of(editions, descriptions.of_seeds(ledger), self._picture)
        about = {"title": [self._opened.crawl.name]} | descriptions.of_collection(ledger)
        self._index(crawl_ids, search)
        for asset in files(__package__).joinpath("static").iterdir():
            self._put(f"assets/{asset.name}", asset.read_bytes())
        for name, page in catalogue.pages(about, seeds, archives, search, self._player(player)):
            self._put(name, page.encode(errors="replace"))
        self._remove_stale("pictures/*", "replay/*", "seeds-*.html")
        return Published(len(seeds), crawl_ids, rejected)

    def _name_of_archive(self, crawl_id: int) -> str:
        ledger = self._opened.ledger
        contents = [(warc.length, warc.sha256) for warc in warcs.every(ledger) if warc.crawl_id == crawl_id]
        facts = contents, publication.left_out(self._hidden, crawl_id), descriptions.of_collection(ledger)
        return f"archives/crawl-{crawl_id}-{_fingerprint([*facts, descriptions.of_seeds(ledger)])}.wacz"

    def _pack(self, crawl_id: int, name: str) -> None:
        ledger = self._opened.ledger
        if not (self._folder / name).exists():
            self._on_progress(f"Packing crawl {crawl_id}")
            with replacing(self._folder / name) as draft, draft.open("wb") as file:
                export_wacz(replace(self._opened, crawl=crawls.chosen(ledger, crawl_id)), file, signed_in=False)

    def _picture(self, edition: Edition) -> str | None:
        if edition.picture_path is None:
            return None
        content = read_screenshot(self._opened.collection / edition.picture_path, edition.picture_offset)
        return self._put(f"pictures/{hashlib.sha256(content).hexdigest()[:16]}.jpg", content)

    def _index(self, crawl_ids: list[int], name: str) -> None:
        if not (folder := self._folder / name).exists():
            self._on_progress("Indexing the pages")
            draft = folder.with_name("draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            write_search_index(((each, page) for each in crawl_ids for page in self._hidden.shown_pages(each)), draft)
            draft.rename(folder)

    def _player(self, player: Path | None) -> str:
        """The address of its script. A copy that an earlier run made stays in use."""
        if player:
            for path in player.iterdir():
                if path.name in (*_PLAYER_FILES, "LICENSE"):
                    self._put(f"replay/{path.name}", path.read_bytes())
        if (self._folder / "replay/ui.js").exists():
            self._current.update((self._folder / "replay").iterdir())
            return "replay/ui.js"
        self._put("replay/sw.js", f'importScripts("{PLAYER_RELEASE}sw.js");\n'.encode())
        return f"{PLAYER_RELEASE}ui.js"

    def _keep(self, name: str) -> Path:
        self._current.add(self._folder / name)
        return self._folder / name

    def _put(self, name: str, content: bytes) -> str:
        """An unchanged file keeps its time, so that a tool that uploads the folder passes it over."""
        if not (path := self._keep(name)).is_file() or path.read_bytes() != content:
            with replacing(path) as draft:
                draft.write_bytes(content)
        return name

    def _remove_stale(self, *patterns: str) -> None:
        for path in [path for pattern in patterns for path in self._folder.glob(pattern)]:
            if path not in self._current:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _fingerprint(facts: list[object]) -> str:
    return hashlib.sha256(json.dumps([__version__, *facts]).encode()).hexdigest()[:12]
