"""Crawls as one WACZ file, which replays without the collection."""

import json
import uuid
from collections.abc import Iterable, Sequence
from datetime import datetime
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from ..archive.wacz import Package
from ..ledger import crawls, descriptions, takedowns
from ..ledger.queries import archived
from ..ledger.queries.hidden import Hidden, ShownPage
from ..model.errors import UsageError
from .open_crawl import OpenCrawl
from .packing import Packer


def export_wacz(
    open_crawls: OpenCrawl | Iterable[OpenCrawl],
    sink: BinaryIO,
    *,
    every_crawl: bool = False,
    title: str | None = None,
    signed_in: bool = True,
) -> bool:
    """Each open crawl, or all that are not test crawls, as far as committed, and without what is withheld.

    Tells whether it has private pages, which it has only with `signed_in`.
    """
    is_private = False
    package, description = Package(sink), dict[str, Any]()
    packer = Packer(package.add_warc, arc_as_warc=True)  # ReplayWeb.page reads no ARC
    # The index and the list of pages come last, by when all crawls but one are closed.
    with TemporaryFile("w+", encoding="utf-8") as index, TemporaryFile("w+", encoding="utf-8") as pages:
        try:
            hint = ""
            for opened in [open_crawls] if isinstance(open_crawls, OpenCrawl) else open_crawls:
                if not (crawl_ids := archived.kept_crawls(opened.ledger) if every_crawl else [opened.crawl.id]):
                    hint = " Test crawls are exported one at a time, without --all."
                    continue
                is_private |= signed_in and any(archived.was_signed_in(opened.ledger, each) for each in crawl_ids)
                hidden = Hidden(opened.ledger, takedowns.ranges(opened.ledger), signed_in=not signed_in)
                index.writelines(f"{json.dumps(line)}\n" for line in packer.pack(opened, crawl_ids, hidden))
                listed = (_listed(page) for each in crawl_ids for page in hidden.shown_pages(each))
                pages.writelines(f"{json.dumps(page)}\n" for page in listed)
                description = _description(hidden, crawl_ids) | description
            if not packer.names:
                raise UsageError(f"There is nothing archived to export.{hint}")
            index.seek(0)
            pages.seek(0)
            package.add_index(map(json.loads, index))
            package.add_pages(map(json.loads, pages))
            package.finish(description | ({"title": title} if title else {}))
        except BaseException:
            package.abandon()
            raise
    return is_private


def _listed(page: ShownPage) -> dict[str, object]:
    return {
        "id": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{page.captured_at} {page.url}")),
        "url": page.url,
        "ts": _moment(page.captured_at),
        "title": page.title or page.url,
        "status": page.status,
        "seed": bool(page.is_seed),
        "text": page.text,
    }


def _description(hidden: Hidden, crawl_ids: Sequence[int]) -> dict[str, Any]:
    """`title` and `description` are WACZ's own. The rest of the collection's description is under `about`."""
    ledger, about = hidden.ledger, descriptions.of_collection(hidden.ledger)
    description: dict[str, Any] = {
        "title": descriptions.text_of(about, "title") or crawls.chosen(ledger, crawl_ids[-1]).name,
        "description": descriptions.text_of(about, "description"),
        "about": about,
    }
    if described := descriptions.of_seeds(ledger):
        shown = {page.seed for each in crawl_ids for page in hidden.shown_pages(each) if page.is_seed}
        description["seeds"] = [{"url": url, "about": each} for url, each in described.items() if url in shown]
    if first := next(hidden.shown_pages(crawl_ids[-1]), None):
        description |= {"mainPageUrl": first.url, "mainPageDate": _moment(first.captured_at)}
    return {key: value for key, value in description.items() if value}


def _moment(captured_at: str) -> str:
    return f"{datetime.fromisoformat(captured_at):%Y-%m-%dT%H:%M:%SZ}"
