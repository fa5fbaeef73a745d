"""New, changed and gone pages.

A page is compared with its latest capture in a kept crawl, however long ago, so a crawl that did not reach it
makes it neither gone nor, the next time, new.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

from ..ledger import texts
from ..ledger.judgements import Role
from ..ledger.queries import history
from ..ledger.queries.history import Encounter
from ..ledger.selection import EVERYTHING, Filter, Row
from ..model.judgement import HELD, Kind, Outcome, SeedOutcome, Verdict
from .open_crawl import OpenCrawl

CHANGES = ("new", "changed", "gone")
_NO_LONGER_THERE = (404, 410)


class CrawlComparison:
    """A crawl against the kept crawls before it, for pages or for files."""

    def __init__(self, opened: OpenCrawl, kind: str = Kind.PAGE) -> None:
        self._ledger = opened.ledger
        self._crawl = opened.crawl.id
        self._kind = kind
        self.earlier = history.kept_before(opened.ledger, opened.crawl.id)
        self._standing = lru_cache(4096)(partial(history.standing, opened.ledger))
        self._sightings = lru_cache(4096)(partial(history.sightings, opened.ledger))

    def rows(self, where: Filter = EVERYTHING) -> Iterator[Row]:
        """The filter's outcome is one of CHANGES. A URL that several seeds share appears once."""
        where, seen = replace(where, kind=self._kind), set()
        if where.outcome != "gone":
            previous = self.earlier[-1] if self.earlier else 0
            for url_id, url, seed in history.unlike_before(self._ledger, self._crawl, previous, where):
                if url_id not in seen and (row := self._arrival(url_id)) and where.outcome in (None, row["change"]):
                    seen.add(url_id)
                    yield row | {"url": url, "seed": seed}
        if where.outcome in (None, "gone"):
            for position, number in enumerate(self.earlier):
                later = [*self.earlier[position + 1 :], self._crawl]
                for url_id, url, seed in history.not_seen_since(self._ledger, number, later, where):
                    if url_id not in seen and (row := self._departure(url_id)):
                        seen.add(url_id)
                        yield row | {"url": url, "seed": seed}

    def is_news(self, page: Row) -> bool:
        """Whether a processed page differs from what earlier exports held, if only in a field or its metadata."""
        url_id, extract = page["url_id"], (page["metadata"], page["fields"])
        digests = {now.digest for now in self._alive(self._crawl, url_id) if now.seed_id == page["seed_id"]}
        return not any(
            then.digest in digests and self._extracted(then.seed_id, url_id) == extract
            for then in self._last_known(url_id)
        )

    def _extracted(self, seed_id: int, url_id: int) -> tuple[str | None, str | None] | None:
        text = texts.of_page(self._ledger, seed_id, url_id)
        return (text.metadata, text.fields) if text else None

    def _arrival(self, url_id: int) -> Row | None:
        now, before = self._alive(self._crawl, url_id), self._last_known(url_id)
        if not before:
            return {"change": "new", "title": now[0].title, "since": None, "detail": None}
        if {each.digest for each in now} <= {each.digest for each in before}:
            return None
        partial_capture = any(each.incomplete or each.outcome == Outcome.TRUNCATED for each in (*now, *before))
        detail = "one of the two captures is incomplete" if partial_capture else None
        return {"change": "changed", "title": now[0].title, "since": before[0].crawl_id, "detail": detail}

    def _departure(self, url_id: int) -> Row | None:
        before = self._last_known(url_id)
        if before and (why := self._why_gone(url_id, before, self._crawl)):
            return {"change": "gone", "title": before[0].title, "since": before[0].crawl_id, "detail": why}
        return None

    def _alive(self, crawl: int, url_id: int) -> list[Encounter]:
        return [
            each
            for each in self._sightings(crawl, url_id)
            if each.kind == self._kind and each.outcome in HELD and 200 <= (each.status or 0) < 300
        ]

    def _last_known(self, url_id: int) -> list[Encounter]:
        """The latest earlier captures; none if the page was found gone after them."""
        for position in reversed(range(len(self.earlier))):
            if before := self._alive(self.earlier[position], url_id):
                went = any(self._why_gone(url_id, before, later) for later in self.earlier[position + 1 :])
                return [] if went else before
        return []

    def _why_gone(self, url_id: int, before: list[Encounter], crawl: int) -> str | None:
        met = self._sightings(crawl, url_id)
        for each in met:
            if each.outcome in HELD and each.status in _NO_LONGER_THERE:
                return f"HTTP {each.status}"
            if each.outcome in HELD and each.kind == Kind.REDIRECT:
                return "redirects now"
        return "no longer linked" if not met and all(self._unlinked(each, crawl) for each in before) else None

    def _unlinked(self, step: Encounter, crawl: int) -> bool:
        """Whether the seed ran to its end, and the site itself has broken the path that once led to the page."""
        then, now = self._standing(step.seed_id, step.crawl_id), self._standing(step.seed_id, crawl)
        if not then or not now or now.outcome not in (SeedOutcome.COMPLETE, SeedOutcome.GAPS):
            return False
        passed = set()
        while (parent_id := step.parent_id) and parent_id not in passed:
            passed.add(parent_id)
            if met := [each for each in self._sightings(crawl, parent_id) if each.seed_id == now.id]:
                return all(map(_gave_all_links, met))
            parents = [each for each in self._sightings(step.crawl_id, parent_id) if each.seed_id == then.id]
            if not parents or (parents[0].role == Role.GUIDE and then.rules != now.rules):
                break
            step = parents[0]
        return False


def _gave_all_links(page: Encounter) -> bool:
    answered = (page.status or 0) < 400 or page.status in _NO_LONGER_THERE
    return answered and page.outcome == Outcome.CAPTURED and page.verdict == Verdict.FOLLOWED and not page.incomplete
