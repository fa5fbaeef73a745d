"""Finding the collections and profiles in a folder."""

import hashlib
import os
import re
import sqlite3
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..ledger import dashboard_queries
from ..ledger.database import LEDGER_NAME
from ..ledger.registry.database import REGISTRY_NAME
from ..model.errors import UsageError
from ..profile.load import MAX_PROFILE_SIZE, load_profile
from ..profile.profile import Profile
from ..profile.textfiles import read_text

LEVELS = 3
MOST_FOLDERS = 2000
FRESH_SECONDS = 5
_PASSED_OVER = ("node_modules", "site-packages", "__pycache__")
_NAMES_SEEDS = re.compile(r"""(?:^|[{,])[ \t]*["']?seeds(?:_file)?["']?\s*:""", re.MULTILINE)


@dataclass(frozen=True)
class Collection:
    name: str
    folder: Path  # which need not exist yet
    profile: Path | None
    snapshot: str | None = None  # whose job it is; such a collection is only ever read

    @property
    def key(self) -> str:
        return hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:10]


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._known: dict[str, Collection] = {}
        self._jobs: dict[str, Collection] = {}
        self._scanned_at = 0.0

    def scan(self) -> list[Collection]:
        files = list(self._files())
        found = {path.parent: _crawled(path.parent) for path in files if path.name == LEDGER_NAME}
        crawled = {each.profile.resolve() for each in found.values() if each.profile}
        for path in files:
            if path.name != LEDGER_NAME and _is_profile(path):
                _place_profile(path, found, crawled=path.resolve() in crawled)
        self._known, self._scanned_at = {each.key: each for each in found.values()}, time.monotonic()
        return sorted(found.values(), key=lambda each: (each.name.casefold(), each.folder))

    def admit_job(self, job: Collection) -> None:
        """A snapshot has too many to list, so each becomes known when a link to it is followed."""
        self._jobs[job.key] = job

    def find(self, key: str) -> Collection | None:
        if key in self._jobs:
            return self._jobs[key]
        if key not in self._known or time.monotonic() > self._scanned_at + FRESH_SECONDS:
            self.scan()
        return self._known.get(key)

    def shown(self, path: Path) -> str:
        return str(path.relative_to(self.root) if self.root in path.parents else path)

    def _files(self) -> Iterator[Path]:
        """Ledgers and YAML files, the nearest first."""
        folders = deque([(self.root, 0)])
        for _ in range(MOST_FOLDERS):
            if not folders:
                return
            folder, level = folders.popleft()
            with suppress(OSError):
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
                names = [entry.name for entry in entries if entry.is_file() and entry.name[0] != "."]
                yield from (folder / name for name in names if name == LEDGER_NAME or name.endswith((".yml", ".yaml")))
                if level < LEVELS and LEDGER_NAME not in names and REGISTRY_NAME not in names:
                    inner = (each for each in entries if each.name[0] != "." and each.name not in _PASSED_OVER)
                    folders.extend((Path(each.path).resolve(), level + 1) for each in inner if each.is_dir())


def profile_at(path: Path) -> Profile:
    """Loaded once for each state of the file, as its seed list may be long."""
    try:
        status = path.stat()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    return _loaded(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4096)
def _loaded(path: Path, *_state: int) -> Profile:
    return load_profile(path)


def _is_profile(path: Path) -> bool:
    try:
        return path.is_file() and bool(_NAMES_SEEDS.search(read_text(path, MAX_PROFILE_SIZE)))
    except (UsageError, OSError):
        return False


def _crawled(folder: Path) -> Collection:
    crawl = None
    with suppress(sqlite3.Error):  # its page says what is wrong
        crawl = dashboard_queries.last_crawl(folder)
    profile = Path(crawl.profile_path) if crawl and crawl.profile_path else None
    return Collection(
        crawl.name if crawl else folder.name, folder, profile if profile and _is_profile(profile) else None
    )


def _place_profile(path: Path, found: dict[Path, Collection], *, crawled: bool) -> None:
    try:
        profile = profile_at(path)
        name, folder = profile.name, profile.output.resolve()
    except UsageError:  # listed all the same, so that it can be mended
        name, folder = path.stem, Path("crawls", path.stem).resolve()
    if crawled and folder == Path("crawls", name).resolve():  # the default, which was another where it was run
        return
    if folder not in found or not found[folder].profile:
        found[folder] = Collection(name, folder, path)
