"""Finding the collections and profiles in a folder."""

import hashlib
import os
import sqlite3
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from ..ledger.database import LEDGER_NAME
from ..ledger.queries import dashboard
from ..ledger.registry.database import REGISTRY_NAME
from ..model.errors import CannotContinue
from ..profile.load import load_profile
from ..profile.locating import ENDINGS, locate_profile, outline_of, profiles_leading_to
from ..profile.profile import Profile

LEVELS = 3
MOST_FOLDERS = 2000
FRESH_SECONDS = 5
_PASSED_OVER = ("node_modules", "site-packages", "__pycache__")
_DIGEST_LENGTH = 8
_loaded: dict[Path, tuple[Profile, object]] = {}


@dataclass(frozen=True)
class Collection:
    """A folder with a profile. One that several profiles lead to is listed with each."""

    name: str
    folder: Path  # which need not exist yet
    profile: Path | None
    snapshot: str | None = None  # whose job it is; such a collection is only ever read

    @cached_property
    def key(self) -> str:
        return _digest(self.folder) + (_digest(self.profile.resolve()) if self.profile else "")

    def for_new_crawls(self) -> "Collection":
        """Where the profile sends them. A default output says nothing against this folder: `run` may be given any."""
        outline = outline_of(self.profile) if self.profile else None
        if not outline or outline.folder == self.folder or (not outline.output and outline.name == self.name):
            return self
        return Collection(outline.name, outline.folder, self.profile)


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._known: dict[str, Collection] = {}
        self._admitted: dict[str, Collection] = {}
        self._crawled: dict[Path, Collection] = {}  # outlasts a ledger's last crawl, which alone names its profile
        self._scanned_at = 0.0

    def scan(self) -> list[Collection]:
        files = list(self._files())
        crawled = [self._with_profile(path.parent) for path in files if path.name == LEDGER_NAME]
        found = {each.key: each for each in crawled}
        placed = {(each.profile.resolve(), each.name) for each in crawled if each.profile}
        for path in files:
            outline = outline_of(path) if path.name != LEDGER_NAME else None
            # The default output was another where the profile was run.
            if outline and (outline.output or (path.resolve(), outline.name) not in placed):
                collection = Collection(outline.name, outline.folder, path)
                found.pop(_digest(collection.folder), None)
                found[collection.key] = collection
        self._known, self._scanned_at = found, time.monotonic()
        return sorted(found.values(), key=lambda each: (each.name.casefold(), each.folder))

    def admit(self, collection: Collection) -> Collection:
        """Makes known one that a scan may not find, such as one of a snapshot's many jobs."""
        self._admitted[collection.key] = collection
        return collection

    def find(self, key: str) -> Collection | None:
        if key not in self._known | self._admitted or time.monotonic() > self._scanned_at + FRESH_SECONDS:
            self.scan()
        known = self._admitted | self._known
        # An open page outlasts its collection gaining or losing a profile, but is never given another's.
        gained = (each for name, each in known.items() if name[:_DIGEST_LENGTH] == key)
        return known.get(key) or known.get(key[:_DIGEST_LENGTH]) or next(gained, None)

    def rivals(self, collection: Collection) -> list[Path]:
        """The other profiles that lead to its folder."""
        alike = (each for each in self._known.values() if each.folder == collection.folder)
        return [each.profile for each in alike if each.profile and each.key != collection.key]

    def shown(self, path: Path) -> str:
        return str(path.relative_to(self.root) if self.root in path.parents else path)

    def _with_profile(self, folder: Path) -> Collection:
        crawl = None
        with suppress(sqlite3.Error, CannotContinue):  # its page says what is wrong
            crawl = dashboard.last_crawl(folder)
            if crawl and crawl.profile_path:
                seed_urls = partial(dashboard.last_seed_urls, folder)
                path = locate_profile(folder, Path(crawl.profile_path), seed_urls)
                self._crawled[folder] = Collection(crawl.name, folder, path)
        if (known := self._crawled.get(folder)) and known.profile and outline_of(known.profile):
            return known
        return Collection(crawl.name if crawl else folder.name, folder, next(profiles_leading_to(folder), None))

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
                yield from (folder / name for name in names if name == LEDGER_NAME or name.endswith(ENDINGS))
                if level < LEVELS and LEDGER_NAME not in names and REGISTRY_NAME not in names:
                    inner = (each for each in entries if each.name[0] != "." and each.name not in _PASSED_OVER)
                    folders.extend((Path(each.path).resolve(), level + 1) for each in inner if each.is_dir())


def profile_at(path: Path) -> Profile:
    """Loaded again only when the file or its seed list has changed, as that may be long."""
    profile, states = _loaded.get(path, (None, None))
    own = _state(path)
    if not profile or states != (own, _state(profile.seeds_file)):
        profile = load_profile(path)
        _loaded[path] = profile, (own, _state(profile.seeds_file))
    return profile


def _state(path: Path | None) -> tuple[int, int] | None:
    with suppress(OSError):
        if status := path and path.stat():
            return status.st_mtime_ns, status.st_size
    return None


def _digest(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:_DIGEST_LENGTH]
