"""Searching a folder, be it a collection or a snapshot with a ledger for each job."""

from dataclasses import replace
from pathlib import Path

from ..ledger.search_index import Relevance
from ..model.errors import UsageError
from ..model.words import terms_of
from ..report.search import Hit, OnIndexing, best_hits
from .locating import is_in_registry

MAX_QUERY_LENGTH = 1000


def search(
    folder: Path, query: str, *, limit: int | None = None, offset: int = 0, on_indexing: OnIndexing | None = None
) -> list[Hit]:
    """The pages and documents of all kept crawls that hold the query's words, best first and each URL once.

    Pages that are not in the index yet are added first, and `on_indexing` is told how many of how many are done.
    """
    if len(query) > MAX_QUERY_LENGTH:
        raise UsageError(f"A query has at most {MAX_QUERY_LENGTH:,} characters.")
    if not (terms := terms_of(query)):
        return []
    on_indexing = on_indexing or (lambda done, total: None)
    end = None if limit is None else offset + limit
    if not is_in_registry(folder):
        return [hit for _, hit in best_hits(folder, terms, slice(offset, end), on_indexing)]
    from .sections import section_at  # slow to import

    best: dict[str, tuple[Relevance, Hit]] = {}
    with section_at(folder) as section:
        for job, collection in section.begun():
            # A job's earlier crawls belong to the snapshot that this one is based on.
            for rank, hit in best_hits(collection, terms, slice(end), on_indexing, last_crawl_only=True):
                best.setdefault(hit.url, (rank, replace(hit, crawl=job.number)))
    return [hit for _, hit in sorted(best.values(), key=lambda ranked: ranked[0])[offset:end]]
