"""The commands that try a profile without crawling: `explain` and `preview`."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..model.errors import UsageError
from ..model.text import printable
from .console import load_and_warn, say
from .listing import FormatOption, ListingFormat, print_rows, with_units
from .reporting import CrawlOption, OutputOption, ProfileArgument

if TYPE_CHECKING:
    from ..report.preview import Preview


MOST_NOTES = 20
_EFFECT = ("change", "pages", "files", "embeds", "uncaptured", "bytes", "embed_bytes", "rule")
_DIFFERENCE = ("change", "kind", "bytes", "url", "rule", "seed")


def explain(
    profile: ProfileArgument,
    url: Annotated[str, typer.Argument(metavar="URL", help="The URL in question.")],
    output: OutputOption = None,
    crawl: CrawlOption = None,
    format: FormatOption = ListingFormat.TABLE,
) -> None:
    """Say for each seed whether a URL is crawled and processed, and by which rule. Makes no request."""
    from ..report import explain as explaining
    from ..report.open_crawl import holds_crawl, opening_crawl

    loaded = load_and_warn(profile)
    collection = output or loaded.output
    with (
        opening_crawl(collection, crawl)
        if output or crawl is not None or holds_crawl(collection)
        else nullcontext() as opened
    ):
        rows = explaining.explain(loaded, url, opened)
        if format is not ListingFormat.TABLE:
            print_rows(rows, format, explaining.COLUMNS)
            return
        for number, row in enumerate(rows):
            if not number:
                typer.secho(printable(row["url"]), bold=True)
            typer.secho(f"\nSeed {printable(row['seed'])}", fg="green" if row["crawled"] else "red")
            for label, text in _explanation(row):
                print(f"  {label:<10} {printable(text)}")


def preview(
    profile: ProfileArgument,
    output: OutputOption = None,
    crawl: CrawlOption = None,
    format: FormatOption = ListingFormat.TABLE,
    urls: Annotated[bool, typer.Option("--urls", help="List each URL gained or lost, in place of the sums.")] = False,
) -> None:
    """Judge a crawl's stored links by the profile as it is now: what would be gained and lost. Makes no request."""
    from ..report import preview as previewing
    from ..report.open_crawl import holds_crawl, opening_crawl

    loaded = load_and_warn(profile)
    collection = output or loaded.output
    if not holds_crawl(collection):
        raise UsageError(
            f"{collection} holds no crawl to judge. Make one with `run --test`, or name one with --output."
        )
    with opening_crawl(collection, crawl) as opened:
        if urls:
            found = previewing.differences(opened, loaded)
            print_rows((each._asdict() | {"rule": each.decision.rule} for each in found), format, _DIFFERENCE)
            return
        result = previewing.preview(opened, loaded)
    if format is not ListingFormat.TABLE:
        print_rows(_as_rows(result), format, (*_EFFECT, "level", "example", "seed", "cancelled_by", "urls"))
        return
    if result.effects:
        print_rows(with_units(map(asdict, result.effects)), format, _EFFECT)
    else:
        print(f"Nothing is gained or lost against crawl {opened.crawl.id}.")
    _print_notes(result)
    if any(effect.change == previewing.GAINED and effect.pages for effect in result.effects):
        sys.stdout.flush()
        say("\nGains are a lower bound: a page that was never captured may link to more.")


def _explanation(row: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    level = "" if row["level"] == "built-in" else f" ({row['level']} level)"
    yield "Crawled", f"{'yes' if row['crawled'] else 'no'}, {row['basis']}: {row['verdict']}, {row['rule']}{level}"
    yield "Processed", f"{row['processed']}: {row['process_rule']}"
    if not row["crawled"]:
        yield "As embed", f"blocked, {row['embed_blocked_by']}" if row["embed_blocked_by"] else "allowed"
    if row["path"]:
        status = f" with HTTP {row['status']}" if row["status"] else ""
        yield f"Crawl {row['crawl']}", f"{row['kind']}, {row['outcome']}{status}: {row['cause']}"
        for number, step in enumerate(row["path"]):
            yield ("", f"→ {step}") if number else ("Path", step)


def _as_rows(result: "Preview") -> Iterator[dict[str, Any]]:
    yield from map(asdict, result.effects)
    for each in result.cancellations:
        cancelled = {"rule": each.inclusion.rule, "level": each.inclusion.level, "cancelled_by": each.exclusion.rule}
        yield {"change": "cancelled", **cancelled, "urls": each.urls, "example": each.example}
    for rule, seed in result.idle_rules:
        yield {"change": "matches-nothing", "rule": rule.name, "level": rule.level, "seed": seed}


def _print_notes(result: "Preview") -> None:
    from ..report.wording import counted

    cancelled = [
        f"`{each.exclusion.rule}` cancels `{each.inclusion.rule}` "
        f"for {counted(each.urls, 'URL')}, such as {each.example}"
        for each in result.cancellations
    ]
    idle = [f"{rule.name} (seed {seed})" if seed else rule.name for rule, seed in result.idle_rules]
    for heading, lines in ("Exclusions that cancel an inclusion", cancelled), ("Rules that match no stored URL", idle):
        if lines:
            typer.secho(f"\n{heading}", bold=True)
            for line in lines[:MOST_NOTES]:
                print(f"  {printable(line)}")
            if len(lines) > MOST_NOTES:
                print(f"  and {len(lines) - MOST_NOTES:,} more, which --format csv lists")
