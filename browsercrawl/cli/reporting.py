"""The `report` command."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from ..model.errors import UsageError
from ..model.text import printable
from .listing import FormatOption, LimitOption, ListingFormat, OffsetOption, print_rows, with_units
from .sections import snapshot_section

ProfileArgument = Annotated[str, typer.Argument(metavar="PROFILE", help="A profile's path, or a URL.")]
CollectionArgument = Annotated[Path, typer.Argument(metavar="DIR", help="A crawl's output folder, or a snapshot's.")]
CrawlOption = Annotated[int | None, typer.Option("--crawl", metavar="N", help="A crawl other than the latest.")]
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="DIR", help="The collection, in place of the profile's.")
]
_NAMES = (
    "summary, crawls, seeds, hosts, types, urls, links, changes, diff, gaps, writes, traps, parameters, controls, "
    "tree, withheld or review."
)


def _text(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def report(
    collection: CollectionArgument,
    name: Annotated[str, typer.Argument(metavar="[NAME]", help=_NAMES)] = "summary",
    format: FormatOption = ListingFormat.TABLE,
    crawl: CrawlOption = None,
    seed: Annotated[str | None, _text("URL", "Only this seed's rows.")] = None,
    host: Annotated[str | None, _text("NAME", "Only this host's rows.")] = None,
    outcome: Annotated[str | None, _text("NAME", "Only this outcome; for changes: new, changed or gone.")] = None,
    kind: Annotated[str | None, _text("NAME", "page, file, redirect, embed, media, robots or sitemap.")] = None,
    text: Annotated[str | None, _text("PART", "Only URLs that hold this, in any letter case.")] = None,
    rule: Annotated[str | None, _text("PART", "Only URLs whose deciding rule or cause holds this.")] = None,
    status: Annotated[int | None, typer.Option(min=100, max=999, metavar="N", help="Only this HTTP status.")] = None,
    incomplete: Annotated[bool, typer.Option("--incomplete", help="Only what was captured in part.")] = False,
    url: Annotated[str | None, _text("ADDRESS", "Only this URL, the links to it, or the tree below it.")] = None,
    page: Annotated[str | None, _text("URL", "Only what was found on this page.")] = None,
    type: Annotated[str | None, _text("NAME", "Only this media type, such as application/pdf.")] = None,
    reason: Annotated[str | None, _text("CODE", "Only URLs with this reason, as the gaps report names it.")] = None,
    levels: Annotated[int | None, typer.Option(min=1, max=100, metavar="N", help="Of the tree. Default: 3.")] = None,
    limit: LimitOption = None,
    offset: OffsetOption = 0,
) -> None:
    """Show what a crawl captured, what it did not, and why. Works while the crawl runs.

    A table shows the main columns; the other formats have them all.
    """
    from ..crawl.store.collection import in_use
    from ..ledger.selection import Filter, Window
    from ..report.catalogue import DEFAULT_LEVELS, report_named, tree_rows
    from ..report.open_crawl import opening_crawl
    from .tree import print_tree

    chosen, window = report_named(name), Window(offset, limit)
    where = Filter(seed, host, outcome, kind, text, rule, status, incomplete, url, page, type, reason)
    if levels and chosen.name != "tree":
        raise UsageError("Only the tree report takes --levels.")
    with ExitStack() as stack:
        if section := stack.enter_context(snapshot_section(collection, crawl)):
            from ..harvest.reports import report_rows

            rows = report_rows(section, chosen, where, window, levels or DEFAULT_LEVELS)
        else:
            running = chosen.name in ("summary", "crawls") and in_use(collection)
            opened = stack.enter_context(opening_crawl(collection, crawl, running=running))
            if chosen.name == "tree":
                rows = tree_rows(opened, chosen.checked(opened, where), window, levels or DEFAULT_LEVELS)
            else:
                rows = chosen.rows(opened, where, window)
        if format is not ListingFormat.TABLE:
            print_rows(rows, format, chosen.columns)
        elif chosen.name == "tree":
            print_tree(rows)
        elif chosen.name == "summary":
            _print_downwards(with_units(rows, width=0), chosen.brief)
        else:
            print_rows(with_units(_with_faults(rows)), format, chosen.brief)


def _with_faults(rows: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """What is amiss with a capture, beside its rule."""
    for row in map(dict, rows):
        if row.get("incomplete"):
            row["rule"] = f"INCOMPLETE: {row['incomplete']}"
        if row.get("certificate_error"):
            row["rule"] += f"; bad certificate: {row['certificate_error']}"
        yield row


def _print_downwards(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> None:
    from ..report.formats import as_text

    width = max(map(len, columns))
    for row in rows:
        for column in columns:
            value = row[column]
            if isinstance(value, Mapping):
                value = [f"{count:,} {name}" for name, count in value.items()]
            shown = f"{value:,}" if type(value) is int else as_text(value)
            print(f"{column.replace('_', ' '):<{width}}  {printable(shown)}".rstrip())
