"""The `search` command."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import cache
from typing import TYPE_CHECKING, Annotated

import typer

from ..model.errors import UsageError
from .console import say
from .listing import MOST_ROWS, FormatOption, ListingFormat, OffsetOption, print_rows
from .reporting import CollectionArgument
from .sections import snapshot_section

if TYPE_CHECKING:
    from rich.progress import Progress

ROWS_OF_A_TABLE = 20


def search(
    collection: CollectionArgument,
    query: Annotated[
        list[str], typer.Argument(metavar="QUERY", help='Words, all of which must occur; "…" is a phrase.')
    ],
    format: FormatOption = ListingFormat.TABLE,
    limit: Annotated[
        int | None,
        typer.Option(min=0, max=MOST_ROWS, metavar="N", help=f"At most N rows. A table has {ROWS_OF_A_TABLE}."),
    ] = None,
    offset: OffsetOption = 0,
) -> None:
    """Find pages and documents of all kept crawls by their words, whatever their case or accents. Best first."""
    from ..harvest.search import search
    from ..report.search import COLUMNS

    if not (words := " ".join(query)).strip():
        raise UsageError("The query is empty. Give the words to look for.")
    only_the_best = limit is None and format is ListingFormat.TABLE
    with snapshot_section(collection, None), _indexing_bar() as show:
        most = ROWS_OF_A_TABLE + 1 if only_the_best else limit
        hits = search(collection, words, limit=most, offset=offset, on_indexing=show)
    shown = hits[:ROWS_OF_A_TABLE] if only_the_best else hits
    print_rows(map(asdict, shown), format, COLUMNS)
    sys.stdout.flush()
    if len(shown) < len(hits):
        say("There are more. See them with --limit N, or all with --format csv.")
    elif not hits and not offset and limit != 0:
        say("No page of a kept crawl has all these words.")


@contextmanager
def _indexing_bar() -> Iterator[Callable[[int, int], None]]:
    """It appears only if there is something to index."""
    with ExitStack() as stack:

        @cache
        def bar() -> "Progress":
            from rich.console import Console
            from rich.progress import Progress

            progress = stack.enter_context(Progress(console=Console(stderr=True)))
            progress.add_task("Indexing for search")
            return progress

        yield lambda done, total: bar().update(bar().task_ids[0], completed=done, total=total)
