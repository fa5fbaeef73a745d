"""The closing summary of a crawl."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from ..crawl.store.warc_files import folder_of
from ..ledger import usage
from ..ledger.crawls import State
from ..ledger.queries import dashboard, listings, troubles
from ..ledger.queries.branches import Share
from ..ledger.selection import Filter, Row
from ..model.judgement import TROUBLED, Kind, Outcome, SeedOutcome
from ..model.text import printable
from ..model.urls import authority_of
from ..profile.profile import Profile
from ..profile.quantities import format_duration, format_size
from ..report import overview
from ..report.advice import advise
from ..report.gaps import gap_rows
from ..report.open_crawl import OpenCrawl, opening_crawl
from ..report.time_spent import main_cause
from ..report.wording import counted
from ..scope.platforms import left_out_by_rule
from .console import say

MOST_LINES = 5  # under one heading


def print_summary(collection: Path, crawl: int, profile: Profile) -> None:
    with opening_crawl(collection, crawl) as opened:
        totals = overview.summary(opened)
        _print_headline(totals)
        if is_unchecked := bool(totals["pages"]) and not _was_verified(opened):
            say("  It has not been checked in replay.")
        _print_troubled_seeds(opened, totals)
        _print_misses(opened)
        if totals["pages"] and (why := nothing_processed(opened)):
            say(f"\n{printable(why)}", "yellow")
        if cause := main_cause(opened, totals, profile):
            say(f"\n{printable(cause)}")
        for advice in advise(opened, profile):
            say(f"\n{printable(advice.finding)}", "cyan")
            say(f"{printable(advice.remedy)}\n\n{advice.lines.rstrip()}")
        archive = _near(collection / folder_of(opened.crawl) / "archive")
        say(f"\nThe WARC files are in {archive} ({format_size(totals['warc_bytes'])}). Next:")
        commands = dict(_next_commands(opened, totals, profile, is_unchecked=is_unchecked))
        for command, purpose in commands.items():
            say(f"  browsercrawl {command.ljust(max(map(len, commands)))}  # {purpose}")


def nothing_processed(opened: OpenCrawl) -> str | None:
    """A sentence that names the rule, if the crawl has processed no page."""
    if usage.get(opened.ledger, opened.crawl.id, usage.CRAWL).processed:
        return None
    rules = [
        f"{each.text} ({counted(each.urls, 'page')})" for each in troubles.unprocessed(opened.ledger, opened.crawl.id)
    ]
    return f"No page was processed: {'; '.join(rules[:MOST_LINES]) or 'none was captured'}."


def _was_verified(opened: OpenCrawl) -> bool:
    """Since it last captured anything."""
    verification = dashboard.verification(opened.ledger, opened.crawl.id)
    return bool(verification and verification["ended_at"] and not verification["is_outdated"])


def _print_headline(totals: Row) -> None:
    troubled = any(outcome in totals["seed_outcomes"] for outcome in TROUBLED)
    ending = {State.LIMITED: "reached a limit after", State.FINISHED: "finished in"}.get(totals["state"], "ran for")
    took = format_duration(max(totals["seconds"], 1))
    say(
        f"{'Test crawl' if totals['test'] else 'Crawl'} {totals['crawl']} {ending} {took}.",
        "yellow" if troubled or SeedOutcome.GAPS in totals["seed_outcomes"] else "green",
    )
    held = ", ".join(counted(totals[f"{noun}s"], noun) for noun in ("page", "file", "embed"))
    say(f"  Captured   {held}: {format_size(totals['bytes'])}, of which {format_size(totals['new_bytes'])} new")
    say(f"  Processed  {counted(totals['processed'], 'page')}")
    say(f"  Seeds      {', '.join(f'{count:,} {name}' for name, count in totals['seed_outcomes'].items())}")


def _print_troubled_seeds(opened: OpenCrawl, totals: Row) -> None:
    counts = {outcome: totals["seed_outcomes"].get(outcome, 0) for outcome in TROUBLED}
    lines = [
        f"{url} {'redirected to' if outcome == SeedOutcome.REDIRECTED else f'{outcome}:'} {detail}"
        for outcome in TROUBLED
        if counts[outcome]
        for url, detail in troubles.seeds_with(opened.ledger, opened.crawl.id, outcome, MOST_LINES)
    ]
    _print_section("Seeds in trouble", lines, "red", total=sum(counts.values()))


def _print_misses(opened: OpenCrawl) -> None:
    ledger, number = opened.ledger, opened.crawl.id
    gaps = list(gap_rows(opened))
    _print_gaps("Gaps in the seeds' own content", [gap for gap in gaps if gap["own_content"]], "yellow")
    _print_gaps("Other gaps", [gap for gap in gaps if not gap["own_content"]], None)
    _print_left_out(overview.left_out(opened))
    errors = troubles.error_statuses(ledger, number)
    lines = [f"{each.urls:>7,}  {each.text}, such as {each.example}" for each in errors]
    _print_section("Archived with an error status", lines, "yellow")
    sitemaps = listings.of_urls(ledger, number, Filter(kind=Kind.SITEMAP, outcome=Outcome.FAILED))
    _print_section("Sitemaps that could not be read", [f"{row['url']}: {row['rule']}" for row in sitemaps], "yellow")
    hosts = [f"{authority_of(each.example)}: {each.text}" for each in troubles.bad_certificates(ledger, number)]
    _print_section("Captured despite a bad certificate", hosts, "yellow")


def _print_left_out(left_out: Sequence[Share]) -> None:
    others: list[str] = []
    by_platform: dict[str, list[str]] = {}
    for share in left_out:
        if share.rule in left_out_by_rule():
            platform, what = left_out_by_rule()[share.rule]
            by_platform.setdefault(platform, []).append(f"{share.urls:>7,}  {what}")
        else:
            others.append(f"{share.urls:>7,}  {share.outcome:<12}  {share.rule}")
    _print_section("Left out by a rule", others, None)
    for platform, lines in by_platform.items():
        undo = f"scope: {{platform_rules: {{except: [{platform}]}}}}"
        _print_section(f"Left out by the rules for {platform}; `{undo}` turns them off", lines, None)


def _print_gaps(heading: str, gaps: Sequence[Row], colour: str | None) -> None:
    if gaps:
        say(f"\n{heading}", colour)
    for gap, following in zip_longest(gaps, gaps[1:]):
        say(printable(f"  {gap['count']:>7,}  {gap['reason']}: {gap['detail']}"))
        say(printable(f"           such as {gap['example']}"))
        if not following or (following["reason"], following["fix"]) != (gap["reason"], gap["fix"]):
            say(printable(f"           {gap['fix']}"))


def _print_section(heading: str, lines: Sequence[str], colour: str | None, total: int | None = None) -> None:
    if lines:
        say(f"\n{heading}", colour)
        for line in lines[:MOST_LINES]:
            say(f"  {printable(line)}")
        if (more := (total or len(lines)) - MOST_LINES) > 0:
            say(f"  and {more:,} more")


def _next_commands(
    opened: OpenCrawl, totals: Row, profile: Profile, *, is_unchecked: bool
) -> Iterator[tuple[str, str]]:
    folder = shlex.quote(_near(opened.collection))
    if totals["state"] == State.LIMITED and profile.path:
        output = "" if profile.output.resolve() == opened.collection.resolve() else f" --output {folder}"
        yield f"run {shlex.quote(_near(profile.path))}{output} --continue", "go on, once you have raised the limit"
    if is_unchecked:
        yield f"verify {folder}", "what a reader of the archive would not get"
    if totals["failed"]:
        yield f"report {folder} urls --outcome failed", "what failed, and why"
    if totals["incomplete"] or totals["truncated"]:
        yield f"report {folder} urls --incomplete", "what was captured only in part"
    yield f"report {folder} tree", "what was kept and skipped"
    yield f"serve {folder}", "the same in a dashboard"
    if totals["test"]:
        yield f"keep {folder}", "or `discard` this test crawl"
    elif totals["processed"]:
        yield f"export {folder} --to pages.jsonl", "the pages' text"


def _near(path: Path) -> str:
    """The path as short as it can be typed from here."""
    path, here = path.resolve(), Path.cwd()
    return printable(str(path.relative_to(here) if path.is_relative_to(here) else path))
