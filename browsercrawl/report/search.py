"""Searching one collection."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..ledger import search_index, texts
from ..ledger.database import LEDGER_NAME, Ledger, open_ledger
from ..ledger.queries import archived
from ..ledger.search_index import Relevance
from ..model.errors import CannotContinue
from .snippets import Snippets, Span

COLUMNS = ("url", "title", "snippet", "crawl", "captured_at")

OnIndexing = Callable[[int, int], None]  # pages done, and in all


@dataclass(frozen=True)
class Hit:
    url: str
    title: str
    snippet: str
    highlights: tuple[Span, ...]  # where the query's words start and end in the snippet
    crawl: int  # in a snapshot, the job
    captured_at: str


def best_hits(
    collection: Path, terms: Sequence[str], window: slice, on_indexing: OnIndexing, *, last_crawl_only: bool = False
) -> list[tuple[Relevance, Hit]]:
    with _indexed(collection, on_indexing) as ledger:
        crawl_ids = archived.kept_crawls(ledger)
        matches = search_index.matches(ledger, terms, crawl_ids[-1:] if last_crawl_only else crawl_ids)
        snippets = Snippets(terms)
        hits = []
        for match in islice(matches, window.start, window.stop):
            text = texts.read(ledger, match.text_id)
            snippet = snippets.of(text.text or "", text.all_text)
            hits.append((match.rank, Hit(match.url, match.title, *snippet, match.crawl, match.captured_at)))
        return hits


@contextmanager
def _indexed(collection: Path, on_indexing: OnIndexing) -> Iterator[Ledger]:
    """The ledger at one instant, with a whole index. If that cannot be written to it, a temporary copy."""
    with ExitStack() as stack:
        ledger = stack.enter_context(closing(open_ledger(collection)))
        try:
            try:
                search_index.catch_up(ledger, on_indexing)
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_READONLY"):
                    raise
                copy = stack.enter_context(closing(sqlite3.connect("")))
                ledger.conn.backup(copy)
                ledger = Ledger(copy, execute_plugins=False)
                search_index.catch_up(ledger, on_indexing)
            ledger.begin()
            yield ledger
        except sqlite3.DatabaseError as error:
            raise CannotContinue(f"Cannot search {collection / LEDGER_NAME}: {error}.") from error
