"""What the archive lacks, a row for each reason or family of URLs, with what to do about it."""

from collections.abc import Iterator

from ..ledger import families, gaps, seeds
from ..ledger.families import Waiting
from ..ledger.gaps import Tally
from ..ledger.selection import EVERYTHING, Filter, Row
from ..model.reasons import Code, Reason
from ..model.urls import host_of
from .open_crawl import OpenCrawl
from .wording import counted

COLUMNS = ("reason", "count", "own_content", "example", "detail", "fix", "family", "fetched", "new", "block_regex")
MOST_FAMILIES = 8  # for one reason. The rest share a row
_WHEN_SIGNED_IN = "Ask the owner. robots.txt often marks what a signed-in crawl must not request."
_OTHERS = {Code.LIMIT: "{}; all else that it stopped", Code.TRAP: "smaller families that were set aside"}


def gap_rows(opened: OpenCrawl, where: Filter = EVERYTHING) -> Iterator[Row]:
    """Those in the seeds' own content first. `detail` is the reason in words, as it applies to the example."""
    for tally in gaps.by_reason(opened.ledger, opened.crawl.id, where):
        code = Code(tally.reason)
        waiting = _waiting(opened, where, code) if code in _OTHERS else []
        yield from (_family_row(code, each, is_own=tally.own) for each in waiting)
        if (rest := tally.urls - sum(each.urls for each in waiting)) > 0:
            row = _row(tally._replace(urls=rest))
            yield row | {"detail": _OTHERS[code].format(row["detail"])} if waiting else row
    closed = list(_robots_rows(opened, where))
    is_signed_in = closed and seeds.any_signed_in(opened.ledger, opened.crawl.id)
    yield from (row | {"fix": _WHEN_SIGNED_IN} if is_signed_in else row for row in closed)


def _row(tally: Tally) -> Row:
    code = Code(tally.reason)
    values = code.value, tally.urls, tally.own, tally.example, str(Reason(code, tally.detail)), code.fix
    return dict.fromkeys(COLUMNS) | dict(zip(COLUMNS, values, strict=False))


def _waiting(opened: OpenCrawl, where: Filter, code: Code) -> list[Waiting]:
    return list(families.waiting(opened.ledger, opened.crawl.id, where.seed, code, MOST_FAMILIES))


def _family_row(code: Code, waiting: Waiting, *, is_own: bool) -> Row:
    family = waiting.family
    row = _row(Tally(code, waiting.urls, is_own, waiting.example, waiting.detail))
    regex = waiting.detail if code is Code.TRAP else family.rule
    row |= {"family": family.key, "fetched": family.pages, "new": waiting.new}
    if code is Code.ROBOTS:
        return row | {"detail": f"{row['detail']}: {family.key}", "fix": _ignoring_robots(waiting.example)}
    sample = f"{waiting.new:,} of {counted(family.pages, 'fetched URL')} brought something new"
    finding = f"{family.key}, where {sample if family.pages else 'none was fetched yet'}"
    row |= {"detail": finding if code is Code.TRAP else f"{row['detail']}; {finding}", "block_regex": regex}
    quoted = regex.replace("'", "''")
    if code is Code.LIMIT and family.pages > 2 * waiting.new:
        row["fix"] += f" To spend it on others, add `{{regex: '{quoted}'}}` to scope.block."
    return row


def _robots_rows(opened: OpenCrawl, where: Filter) -> Iterator[Row]:
    sections = gaps.closed_sections(opened.ledger, opened.crawl.id, where.seed)[:MOST_FAMILIES]
    for section in sections:
        row = _row(section)
        detail = f"{row['detail']}, although the site's menu leads there"
        yield row | {"detail": detail, "fix": _ignoring_robots(section.example)}
    named = tuple(section.example for section in sections)
    waiting = families.waiting(opened.ledger, opened.crawl.id, where.seed, Code.ROBOTS, 10 * MOST_FAMILIES)
    others = [each for each in waiting if not each.example.startswith(named)][:MOST_FAMILIES]
    yield from (_family_row(Code.ROBOTS, each, is_own=False) for each in others)


def _ignoring_robots(url: str) -> str:
    return f"Only with the owner's permission or a legal mandate, add `{host_of(url)}` to scope.ignore_robots."
