"""A profile's seeds: gathered from the profile and its list, each URL once, in little memory."""

import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, overload

from ..model.about import ELEMENTS, About, about_of
from ..model.errors import UsageError
from ..model.judgement import Level, SeedType
from ..model.urls import host_of
from ..scope.limits import UNLIMITED, Limits
from ..scope.rulebook import RuleBook
from ..scope.rules import Rules
from . import values
from .addresses import http_form, parse_seed_url
from .problems import Problems
from .profile import Auth, Seed
from .rows import Row, read_rows
from .textfiles import NOT_UTF8, UNREADABLE

MAX_SEEDS = 2_000_000
_ABOUT_COLUMNS = tuple(element for element in ELEMENTS if element != "type")
COLUMNS = {
    "url": ("url", "seedurl", "urls", "seed", "seeds", "starturl", "uri", "website", "link", "address", "domain"),
    "type": ("type", "seedtype"),
    "tags": ("tags", "tag"),
    **{element: (element, f"dc{element}") for element in _ABOUT_COLUMNS},
}


class _Settings(NamedTuple):
    """All of a seed but its URL. A long list has few different ones, which its seeds share."""

    type: SeedType = SeedType.STANDARD
    tags: tuple[str, ...] = ()
    tries_http: bool = False
    limits: Limits = UNLIMITED
    auth: Auth | None = None
    rules: Rules | None = None
    headers_env: tuple[tuple[str, str], ...] = ()
    every: float | None = None
    about: About = ()

    def seed(self, url: str) -> Seed:
        fallbacks = (http_form(url),) if self.tries_http else ()
        return Seed(
            url,
            self.type,
            self.tags,
            fallbacks,
            self.limits,
            self.auth,
            False,
            self.rules,
            self.headers_env,
            self.every,
            self.about,
        )


class SeedList(Sequence[Seed]):
    """Makes each Seed when it is asked for."""

    def __init__(self, urls: list[str], settings: list[_Settings]) -> None:
        self._urls = urls
        self._settings = settings

    def __len__(self) -> int:
        return len(self._urls)

    def __iter__(self) -> Iterator[Seed]:
        return map(_Settings.seed, self._settings, self._urls)

    @overload
    def __getitem__(self, index: int) -> Seed: ...
    @overload
    def __getitem__(self, index: slice) -> "SeedList": ...
    def __getitem__(self, index: int | slice) -> "Seed | SeedList":
        if isinstance(index, slice):
            return SeedList(self._urls[index], self._settings[index])
        return self._settings[index].seed(self._urls[index])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(Seed.__eq__, self, other))

    def __repr__(self) -> str:
        return f"SeedList({list(self[:10])}{' …' if len(self) > 10 else ''})"


class SeedGatherer:
    def __init__(self, profile_path: Path, collection: Rules, problems: Problems) -> None:
        self._problems = problems
        self._collection = collection
        self._hosts = lru_cache(maxsize=256)(lambda hosts: RuleBook(Rules(hosts=hosts), Level.SEED).hosts)
        self._collection_hosts = self._hosts(collection.hosts)
        self._profile_path = self._path = profile_path
        self._from_profile = 0
        self._positions: dict[str, int] = {}
        self._settings: list[_Settings] = []
        self._lines = array("L")

    def add_written(self, seed: Seed, line: int) -> None:
        settings = _Settings(
            seed.type, seed.tags, bool(seed.fallbacks), seed.limits, seed.auth, seed.rules, seed.headers_env, seed.every
        )
        self._add(seed.url, settings._replace(about=seed.about), line, "seeds")
        self._from_profile = len(self._settings)

    def add_list(self, path: Path) -> None:
        """Call it after the profile's own seeds are added."""
        self._path, rows = path, 0
        for row in read_rows(path, COLUMNS, self._warn_of_passed_over):
            if (rows := rows + 1) > MAX_SEEDS:
                raise UsageError(f"{path} has more than the limit of {MAX_SEEDS:,} seeds. Split it.")
            if row.stray:
                fix = "Start a table with a header row, such as url,type,tags, and quote any cell that has a comma"
                self._problems.error(path, row.line, "", f"`{row.stray[0]}` is in a column without a heading. {fix}")
                continue
            address = self._cell(row, "url", _parse_url)
            seed_type, tags = self._cell(row, "type", _parse_type), self._cell(row, "tags", _parse_tags)
            if address and seed_type and tags is not None:
                settings = _shared_settings(seed_type, tags, bool(address[1]), about=self._about(row))
                self._add(address[0], settings, row.line, "url")
        if not rows:
            self._problems.warn(path, 1, "", "this list has no seeds")

    def finish(self) -> SeedList:
        return SeedList(list(self._positions), self._settings)

    def _about(self, row: Row) -> About:
        stated = {}
        for column, text in row.cells.items():
            if column in _ABOUT_COLUMNS and UNREADABLE in text:
                self._problems.warn(self._path, row.line, column, f"it is left out, because `{text}` {NOT_UTF8}")
            elif column in _ABOUT_COLUMNS:
                stated[column] = text.split("||")
        return about_of(stated) if stated else ()

    def _warn_of_passed_over(self, line: int, text: str, kind: str) -> None:
        self._problems.warn(self._path, line, "", f"`{text}` is taken for a {kind}, not a seed")

    def _cell(self, row: Row, column: str, parse: Callable[[str], Any]) -> Any:
        text = row.cells.get(column, "")
        try:
            if UNREADABLE in text:
                raise ValueError(f"`{text}` {NOT_UTF8}")
            return parse(text)
        except ValueError as error:
            self._problems.error(self._path, row.line, column, str(error))
            return None

    def _add(self, url: str, settings: _Settings, line: int, key: str) -> None:
        position = self._positions.setdefault(url, len(self._settings))
        if position < len(self._settings):
            self._merge(url, position, settings, line, key)
            return
        self._settings.append(settings)
        self._lines.append(line)
        if (self._collection.hosts or settings.rules) and not self._is_at_home(url, settings):
            self._problems.error(
                self._path,
                line,
                key,
                f"the seed's host {host_of(url)} is missing from `hosts`, which replaces its home. Add it there; or, "
                "to crawl other hosts besides the seed's home, use `expand` in place of `hosts`",
            )

    def _is_at_home(self, url: str, settings: _Settings) -> bool:
        own = settings.rules.hosts if settings.rules else ()
        if settings.type in (SeedType.ONE_PAGE, SeedType.ONE_PAGE_PLUS) or not (own or self._collection.hosts):
            return True
        return bool(self._collection_hosts.first(url) or self._hosts(own).first(url))

    def _merge(self, url: str, position: int, again: _Settings, line: int, key: str) -> None:
        first = self._settings[position]
        path = self._profile_path if position < self._from_profile else self._path
        repeats = f"{url} is also a seed at {path.name}:{self._lines[position]}"
        joined: dict[str, Any] = {}
        for name in "type", "limits", "auth", "rules", "headers_env", "every":
            label = "scope" if name == "rules" else name
            unstated = () if name == "type" else (_Settings._field_defaults[name],)
            stated = {getattr(first, name), getattr(again, name)}.difference(unstated)
            if len(stated) > 1:
                self._problems.error(self._path, line, key, f"{repeats}, and their `{label}` differs. Keep one")
                return
            if stated:
                joined[name] = stated.pop()
        tags = tuple(dict.fromkeys(first.tags + again.tags))
        joined["about"] = about_of(dict(again.about + first.about))
        self._settings[position] = _Settings(tags=tags, tries_http=first.tries_http or again.tries_http, **joined)
        self._problems.warn(self._path, line, key, f"{repeats}. It is crawled once, with the tags of both")


_shared_settings = lru_cache(maxsize=4096)(_Settings)


def _parse_url(text: str) -> tuple[str, tuple[str, ...]]:
    if not text:
        raise ValueError("this row has no URL. Fill it in, or remove the row")
    return parse_seed_url(text)


def _parse_type(text: str) -> SeedType:
    return values.seed_type(text) if text else SeedType.STANDARD


@lru_cache(maxsize=4096)
def _parse_tags(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(values.tag, re.split(values.TAG_SEPARATOR, text)))))
