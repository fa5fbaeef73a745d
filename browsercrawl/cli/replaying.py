"""The `replay` command."""

from typing import Annotated

import typer

from ..model.errors import CannotContinue
from .console import say
from .reporting import CollectionArgument

MOST_SEEDS_SHOWN = 5


def replay(
    collection: CollectionArgument,
    crawl: Annotated[int | None, typer.Option("--crawl", metavar="N", help="Start at another crawl.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="By default, any that is free.")] = 0,
    open_browser: Annotated[bool, typer.Option("--open/--no-open", help="Open it in your browser.")] = True,
) -> None:
    """Browse the archive in pywb, on this machine only, until Ctrl-C. Works while a crawl runs.

    A test crawl is shown alone. Any other is shown with all the rest. DIR may also be a snapshot or a registry.
    """
    import sys
    import webbrowser
    from contextlib import nullcontext
    from datetime import datetime
    from itertools import islice, takewhile

    from ..crawl.store.warc_files import folder_of
    from ..harvest.locating import is_in_registry
    from ..harvest.sections import gathered
    from ..ledger import takedowns
    from ..ledger.queries.hidden import Hidden
    from ..replay.server import serving
    from ..report.open_crawl import opening_crawl

    folder, starts = collection, []
    if not (harvested := is_in_registry(collection)):
        with opening_crawl(collection, crawl) as opened:
            folder = collection / folder_of(opened.crawl)
            hidden = Hidden(opened.ledger, takedowns.ranges(opened.ledger))
            pages = islice(hidden.shown_pages(opened.crawl.id), MOST_SEEDS_SHOWN)
            seeds = takewhile(lambda page: page.is_seed, pages)
            starts = [f"{datetime.fromisoformat(page.captured_at):%Y%m%d%H%M%S}/{page.url}" for page in seeds]
    try:
        with (
            gathered(folder, crawl) if harvested else nullcontext(folder) as served,
            serving(served, port=port) as running,
        ):
            say(f"Replaying {folder} until Ctrl-C.")
            print("\n".join(running.url + start for start in ["", *starts]), flush=True)
            if open_browser and sys.stdout.isatty():
                webbrowser.open(running.url + (starts[0] if starts else ""))
            raise CannotContinue(f"pywb stopped by itself, with status {running.process.wait()}.")
    except KeyboardInterrupt:
        raise typer.Exit(130) from None
