"""What every page is given: the dashboard's state, the request, and the collection that it names."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, RedirectResponse

from ..harvest.locating import is_registry
from ..ledger import crawls, gaps, patches, seeds
from ..ledger.crawls import Crawl, State
from ..ledger.database import cause_of
from ..ledger.gaps import Tally
from ..ledger.queries import dashboard
from ..ledger.selection import Window
from ..model.errors import CannotContinue, UsageError
from ..model.judgement import SeedOutcome
from ..profile.profile import Profile
from ..report.open_crawl import OpenCrawl, opening_crawl
from . import navigation
from .advising import Adviser
from .commands import Commands
from .endings import ending_of
from .previews import Previews
from .replays import Replays
from .seed_surveys import SeedSurveys, has_other_scope
from .templating import TEMPLATES
from .workspace import Collection, Workspace, profile_at

ROWS_PER_PAGE = 100
_LARGEST_NUMBER = 2**62


class Dashboard:
    def __init__(self, folder: Path, registry: Path | None, token: str) -> None:
        self.workspace = Workspace(folder)
        self.registry = registry or (folder if is_registry(folder) else folder / "harvests")
        self.token = token
        self.commands = Commands()
        self.adviser = Adviser()
        self.previews = Previews()
        self.replays = Replays()
        self.surveys = SeedSurveys()

    def link(self, path: str = "", /, **query: object) -> str:
        given = {name: value for name, value in query.items() if value not in (None, "")}
        return f"/{self.token}/{path}{'?' if given else ''}{urlencode(given)}"

    def close(self) -> None:
        self.replays.close()


@dataclass(frozen=True)
class PageRequest:
    """A request, with the values of its path, query and form."""

    dashboard: Dashboard
    values: Mapping[str, str]

    def text(self, name: str) -> str:
        return self.values.get(name, "").strip()

    def number(self, name: str) -> int | None:
        text = self.text(name)
        if text and not (text.isascii() and text.isdecimal() and len(text) < 20 and int(text) < _LARGEST_NUMBER):
            raise UsageError(f"The {name} must be a whole number, not `{text}`.")
        return int(text) if text else None

    def window(self, rows: int = ROWS_PER_PAGE) -> Window:
        """With one row more, which tells whether there is a next page."""
        return Window(self.number("offset") or 0, rows + 1)

    def go(self, collection: Collection, page: str = "", /, **query: object) -> RedirectResponse:
        return RedirectResponse(self.dashboard.link(f"collections/{collection.key}/{page}", **query), 303)

    def render(self, template: str, /, http_status: int = 200, **context: Any) -> HTMLResponse:
        shared = {
            "link": self.dashboard.link,
            "shown": self.dashboard.workspace.shown,
            "has_registry": is_registry(self.dashboard.registry),
            "asked": self.values,
        }
        return HTMLResponse(TEMPLATES.get_template(template).render(shared | context), http_status)


class NoCrawl(Exception):
    """The page shows a crawl, and the collection has none yet."""


@dataclass(frozen=True)
class OpenCollection:
    ask: PageRequest
    collection: Collection
    activity: str | None
    last: Crawl | None
    opened_if_any: OpenCrawl | None

    @property
    def opened(self) -> OpenCrawl:
        if not self.opened_if_any:
            raise NoCrawl
        return self.opened_if_any

    @cached_property
    def profile(self) -> Profile | None:
        """None if there is none, or it has a mistake."""
        with suppress(UsageError):
            return profile_at(self.collection.profile) if self.collection.profile else None
        return None

    @cached_property
    def crawl_at_work(self) -> int | None:
        """The one that the activity concerns."""
        if not (self.activity and self.last):
            return None
        command = self.ask.dashboard.commands.latest(self.collection.folder)
        return (command.crawl if command else crawls.at_work(self.opened.ledger)) or self.last.id

    @property
    def state(self) -> str:
        """Of the crawl that is shown."""
        if not self.opened_if_any:
            return self.activity or "new"
        crawl = self.opened.crawl
        if self.activity and crawl.id == self.crawl_at_work:
            if self.activity == "busy" and crawl.state == State.UNFINISHED:
                return "patching" if self.is_under_patch else "running"
            return self.activity
        return "interrupted" if crawl.state == State.UNFINISHED else crawl.state

    @property
    def is_under_patch(self) -> bool:
        return patches.is_under_way(self.opened.ledger, self.opened.crawl.id)

    @property
    def can_retry(self) -> bool:
        is_free = not (self.activity or self.collection.snapshot)
        return is_free and self.opened.crawl.state in (State.FINISHED, State.LIMITED)

    @property
    def can_continue(self) -> bool:
        """Whether the crawl that is shown has ended, and has more to do under the profile as it is now."""
        if not (self.last and self.collection.profile) or self.opened.crawl.id != self.last.id:
            return False
        if self.last.state == State.FINISHED and self.profile:
            question = "scope", self.collection, self.last
            return self.ask.dashboard.surveys.answer(
                question, self.profile, partial(has_other_scope, self.opened, self.profile)
            )
        return self.last.state == State.LIMITED

    @property
    def seed_outcomes(self) -> dict[str, int]:
        """How many seeds have come to each end."""
        counts = seeds.outcome_counts(self.opened.ledger, self.opened.crawl.id)
        return {outcome: count for outcome, count in counts.items() if outcome != SeedOutcome.UNFINISHED}

    @cached_property
    def setbacks(self) -> list[Tally]:
        return gaps.awaiting_retry(self.opened.ledger, self.opened.crawl.id)

    @cached_property
    def tab_groups(self) -> dict[str, list[navigation.Tab]]:
        return navigation.offered(has_crawl=bool(self.last), read_only=bool(self.collection.snapshot))

    def link(self, page: str = "", /, **query: object) -> str:
        """To a page of the same collection and, unless `crawl` is given, of the same crawl."""
        query = {"crawl": self.ask.text("crawl")} | query
        return self.ask.dashboard.link(f"collections/{self.collection.key}/{page}", **query)

    def go(self, page: str = "", /, **query: object) -> RedirectResponse:
        return RedirectResponse(self.link(page, **query), 303)

    def render(self, template: str, /, **context: Any) -> HTMLResponse:
        crawl = self.opened_if_any.crawl if self.opened_if_any else None
        command = self.ask.dashboard.commands.latest(self.collection.folder)
        ending = ending_of(command, self.opened_if_any, self.profile) if command and not self.activity else None
        return self.ask.render(template, here=self, to=self.link, crawl=crawl, ending=ending, **context)


@contextmanager
def opening(ask: PageRequest, collection: Collection | None = None) -> Iterator[OpenCollection]:
    collection = collection or ask.dashboard.workspace.find(ask.text("key"))
    if not collection:
        raise HTTPException(404, "There is no such collection here. It may have been moved or removed.")
    # Before the ledger is read: a run that ends in between would otherwise look interrupted.
    activity = ask.dashboard.commands.activity(collection.folder)
    try:
        last = dashboard.last_crawl(collection.folder)
    except sqlite3.Error as error:
        cause = cause_of(error, collection.folder)
        raise CannotContinue(f"Cannot read the ledger in {collection.folder}: {cause}.") from error
    with (
        opening_crawl(collection.folder, ask.number("crawl"), running=bool(activity))
        if last
        else nullcontext() as opened
    ):
        yield OpenCollection(ask, collection, activity, last, opened)
