"""The `export` command."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from .console import say, warn
from .reporting import CollectionArgument, CrawlOption


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    MARKDOWN = "markdown"


_BY_ENDING = {f".{format}": format for format in ExportFormat} | {".md": ExportFormat.MARKDOWN}


def export(
    collection: CollectionArgument,
    format: Annotated[
        ExportFormat | None,
        typer.Option("--format", case_sensitive=False, help="By default, as the ending of --to says, or else jsonl."),
    ] = None,
    to: Annotated[Path | None, typer.Option(metavar="PATH", help="A file, in place of standard output.")] = None,
    crawl: CrawlOption = None,
    changed: Annotated[bool, typer.Option("--changed", help="Only pages that are new or have changed.")] = False,
) -> None:
    """Write out the content of a crawl's processed pages."""
    from ..report.export import export_pages, replacing
    from ..report.view import viewing
    from ..report.wording import counted
    from .summary import nothing_processed

    format = format or _BY_ENDING.get(to.suffix.lower() if to else "", ExportFormat.JSONL)
    with viewing(collection, crawl) as view:
        if to is None or str(to) == "-":
            written = export_pages(view, format, sys.stdout, changed=changed)
        else:
            with replacing(to) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
                written = export_pages(view, format, file, changed=changed)
            say(f"Wrote {counted(written, 'page')} to {to}")
        if not written and (why := nothing_processed(view)):
            warn(why)
