"""The `keep` and `discard` commands."""

from pathlib import Path
from typing import Annotated

import typer

from .console import say
from .reporting import CollectionArgument

TestCrawlOption = Annotated[
    int | None, typer.Option("--crawl", metavar="N", help="A test crawl other than the latest.")
]


def keep(collection: CollectionArgument, crawl: TestCrawlOption = None) -> None:
    """Make a test crawl a part of the collection."""
    from ..crawl.store.keeping import keep_crawl

    say(f"Kept crawl {keep_crawl(collection, crawl)}.")
    _mention_other_tests(collection)


def discard(collection: CollectionArgument, crawl: TestCrawlOption = None) -> None:
    """Remove a test crawl and its files."""
    from ..crawl.store.keeping import discard_crawl

    say(f"Discarded crawl {discard_crawl(collection, crawl)}.")
    _mention_other_tests(collection)


def _mention_other_tests(collection: Path) -> None:
    from contextlib import closing

    from ..ledger import keeping
    from ..ledger.database import open_ledger

    with closing(open_ledger(collection)) as ledger:
        if tests := keeping.test_crawls(ledger):
            say(f"Test crawls still to be kept or discarded: {', '.join(map(str, tests))}.")
