"""What an ended crawl has to tell someone who is not watching: seeds that failed, and gaps that are new."""

from collections.abc import Iterator
from dataclasses import replace

from ..ledger import crawls
from ..ledger.queries import attempts
from ..ledger.selection import ALL_ROWS, EVERYTHING, Filter
from ..model.judgement import TROUBLED, SeedOutcome
from ..model.reasons import Code
from .catalogue import REPORTS
from .gaps import gap_rows
from .open_crawl import OpenCrawl
from .overview import seed_rows
from .wording import counted

MOST_SEEDS_NAMED = 20


def setbacks(opened: OpenCrawl) -> list[str]:
    """In sentences. Each seed is compared with its own last crawl, which under a schedule need not be the last."""
    before = {
        each.seed: each for each in attempts.latest(opened.ledger, opened.crawl.started_at, besides=opened.crawl.id)
    }
    uncaptured, earlier = [], set()
    for row in seed_rows(opened, EVERYTHING, ALL_ROWS):
        last, outcome = before.get(row["seed"]), row["outcome"]
        if last:
            earlier.add(last.crawl)
        if outcome == SeedOutcome.FAILED or (outcome in TROUBLED and not (last and last.outcome == outcome)):
            uncaptured.append(f"The seed {row['seed']} was not captured ({outcome}): {row['detail']}")
    if more := uncaptured[MOST_SEEDS_NAMED:]:
        uncaptured[MOST_SEEDS_NAMED:] = [f"{counted(len(more), 'more seed')} likewise."]
    return [
        *uncaptured,
        *_new_gaps(opened, [replace(opened, crawl=crawls.chosen(opened.ledger, each)) for each in earlier]),
    ]


def _new_gaps(opened: OpenCrawl, earlier: list[OpenCrawl]) -> Iterator[str]:
    for reason in dict.fromkeys(Code(gap["reason"]) for gap in gap_rows(opened) if gap["own_content"]):
        if reason == Code.LIMIT:  # a limit refuses other URLs each time, so only its first time is news
            is_known = any(any(_urls_with(each, reason)) for each in earlier)
            new = [] if is_known else list(_urls_with(opened, reason))
        else:
            known = {url for each in earlier for url in _urls_with(each, reason)}
            new = [url for url in _urls_with(opened, reason) if url not in known]
        if new:
            yield f"{counted(len(new), 'new gap')} ({reason}), such as <{new[0]}>. {reason.fix}"


def _urls_with(opened: OpenCrawl, reason: str) -> Iterator[str]:
    return (row["url"] for row in REPORTS["urls"].rows(opened, Filter(reason=reason, once=True)))
