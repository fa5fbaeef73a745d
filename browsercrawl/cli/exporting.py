"""The `export` command."""

import sys
from contextlib import ExitStack
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..model.errors import UsageError
from .console import data_output, say, warn
from .reporting import CollectionArgument, CrawlOption
from .sections import snapshot_section


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    MARKDOWN = "markdown"
    WACZ = "wacz"
    BAGIT = "bagit"


_BY_ENDING = {f".{format}": format for format in ExportFormat} | {".md": ExportFormat.MARKDOWN}


def export(
    collection: CollectionArgument,
    format: Annotated[
        ExportFormat | None,
        typer.Option("--format", case_sensitive=False, help="By default, as the ending of --to says, or else jsonl."),
    ] = None,
    to: Annotated[
        Path | None, typer.Option(metavar="PATH", help="In place of standard output: a file, or for bagit a folder.")
    ] = None,
    crawl: CrawlOption = None,
    changed: Annotated[bool, typer.Option("--changed", help="Only pages that are new or have changed.")] = False,
    every_crawl: Annotated[bool, typer.Option("--all", help="For wacz and bagit: all crawls but test crawls.")] = False,
) -> None:
    """Write out the content of a crawl's processed pages, or its archive as a WACZ file or a bag."""
    from ..curate.targets import note_export

    format = format or _BY_ENDING.get(to.suffix.lower() if to else "", ExportFormat.JSONL)
    to = None if str(to) == "-" else to
    if format in (ExportFormat.WACZ, ExportFormat.BAGIT):
        if changed or (every_crawl and crawl is not None):
            what = "A WACZ file" if format is ExportFormat.WACZ else "A bag"
            raise UsageError(f"{what} holds one whole crawl, or with --all every crawl. Drop --changed or --crawl.")
        if (_export_wacz if format is ExportFormat.WACZ else _export_bag)(collection, crawl, to, every_crawl):
            warn(
                "This archive holds private pages: they were captured signed in, and may show personal data and "
                "tokens. Share it only with those who may see that account."
            )
    elif every_crawl:
        raise UsageError("Only --format wacz and bagit take --all.")
    else:
        _export_pages(collection, crawl, to, format, changed)
    note_export(collection, format, to)


def _export_pages(collection: Path, crawl: int | None, to: Path | None, format: ExportFormat, changed: bool) -> None:
    from ..report.export import export_pages, replacing
    from ..report.open_crawl import opening_crawl
    from ..report.wording import counted
    from .summary import nothing_processed

    with snapshot_section(collection, crawl) as section, ExitStack() as stack:
        opened = None if section else stack.enter_context(opening_crawl(collection, crawl))
        open_crawls = section.open_crawls() if section else opened or ()
        if to is None:
            written = export_pages(open_crawls, format, data_output(), changed=changed)
        else:
            with replacing(to) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
                written = export_pages(open_crawls, format, file, changed=changed)
            say(f"Wrote {counted(written, 'page')} to {to}")
        if not written:
            reasons = [nothing_processed(each) for each in (section.open_crawls() if section else [opened]) if each]
            if reasons and all(reasons):
                warn(str(reasons[0]))


def _export_wacz(collection: Path, crawl: int | None, to: Path | None, every_crawl: bool) -> bool:
    """Tells whether it holds private pages."""
    from ..report.export import replacing
    from ..report.open_crawl import opening_crawl
    from ..report.package import export_wacz

    if to is None and sys.stdout.isatty():
        raise UsageError("A WACZ file is not for the terminal. Give --to archive.wacz, or redirect the output.")
    with snapshot_section(collection, crawl) as section, ExitStack() as stack:
        if section:
            what = section.snapshot.name
            write = partial(export_wacz, section.open_crawls(), every_crawl=every_crawl, title=what)
        else:
            opened = stack.enter_context(opening_crawl(collection, crawl))
            what = "all kept crawls" if every_crawl else f"crawl {opened.crawl.id}"
            write = partial(export_wacz, opened, every_crawl=every_crawl)
        if to is None:
            is_private = write(sys.stdout.buffer)
        else:
            with replacing(to) as draft, draft.open("wb") as file:
                is_private = write(file)
            say(f"Wrote {what} to {to}")
    return is_private


def _export_bag(collection: Path, crawl: int | None, to: Path | None, every_crawl: bool) -> bool:
    """Tells whether it holds private pages."""
    from ..curate.bags import export_bag
    from ..report.open_crawl import opening_crawl

    if to is None:
        raise UsageError("A bag is a folder. Name a new one with --to.")
    with snapshot_section(collection, crawl) as section, ExitStack() as stack:
        if section:
            what = section.snapshot.name
            jobs = ((f"reports/job-{number}", opened) for number, opened in section.numbered_crawls())
            is_private = export_bag(jobs, to, every_crawl=every_crawl)
        else:
            opened = stack.enter_context(opening_crawl(collection, crawl))
            what = "all kept crawls" if every_crawl else f"crawl {opened.crawl.id}"
            is_private = export_bag([("reports", opened)], to, every_crawl=every_crawl)
    say(f"Wrote {what} to {to}")
    return is_private
