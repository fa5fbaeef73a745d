"""Crawls as one WACZ file, which replays without the collection."""

import json
import uuid
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from .. import __version__
from ..archive.audit import audit_record
from ..archive.index import relocated
from ..archive.reader import open_warc
from ..archive.records import CHUNK
from ..archive.wacz import Package
from ..archive.writer import warcinfo
from ..ledger import crawls, holdings, indexes, test_crawls, warcs
from ..ledger.holdings import ListedPage
from ..model.errors import CannotContinue, UsageError
from .view import View


def export_wacz(
    views: View | Iterable[View], sink: BinaryIO, *, every_crawl: bool = False, title: str | None = None
) -> bool:
    """Each view's crawl, or all that are not test crawls, as far as committed. Tells whether it has private pages."""
    is_private = False
    package, description, packed = Package(sink), dict[str, str](), set[str]()
    # The index and the list of pages come last, by when all views but one are closed.
    with TemporaryFile("w+", encoding="utf-8") as index, TemporaryFile("w+", encoding="utf-8") as pages:
        try:
            hint = ""
            for view in [views] if isinstance(views, View) else views:
                if not (crawl_ids := holdings.kept_crawls(view.ledger) if every_crawl else [view.crawl.id]):
                    hint = " Test crawls are exported one at a time, without --all."
                    continue
                is_private = is_private or any(holdings.was_signed_in(view.ledger, each) for each in crawl_ids)
                _add_files(package, view, crawl_ids, packed)
                lines = chain(indexes.lines_of_crawls(view.ledger, crawl_ids), _add_originals(package, view, crawl_ids))
                index.writelines(f"{json.dumps(line)}\n" for line in lines)
                listed = (_listed(page) for each in crawl_ids for page in holdings.pages_of(view.ledger, each))
                pages.writelines(f"{json.dumps(page)}\n" for page in listed)
                description = _description(view, crawl_ids[-1]) | description
            if not packed:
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


def _add_files(package: Package, view: View, crawl_ids: Sequence[int], packed: set[str]) -> None:
    """`packed` holds the names so far, since several jobs of a snapshot may have inherited one file."""
    for crawl_id, keep in test_crawls.pending(view.ledger).items():
        if crawl_id in crawl_ids:
            command = "keep" if keep else "discard"
            raise CannotContinue(f"`{command}` has not finished with crawl {crawl_id}. Wait for it, or run it again.")
    for warc in warcs.every(view.ledger):
        path = view.collection / warc.path
        if warc.crawl_id in crawl_ids and warc.length and path.name not in packed:
            packed.add(path.name)
            digest = package.add_warc(path.name, _bytes_of(path, 0, warc.length), warc.length)
            if warc.sha256 not in (None, digest):
                raise CannotContinue(f"{path} was altered. Restore it from a copy; `verify` names the damage.")


def _add_originals(package: Package, view: View, crawl_ids: Sequence[int]) -> Iterator[tuple[str, str]]:
    """Copy what the revisits borrow from other crawls into one more WARC file. Returns its index lines."""
    size = sum(record.length for record in holdings.borrowed(view.ledger, crawl_ids))
    if not size:
        return iter(())
    name = f"originals-{uuid.uuid4().hex[:8]}.warc.gz"
    about = "Earlier records, copied unchanged, to which the revisits of this package refer"
    info = warcinfo(name, {"software": f"browsercrawl/{__version__}", "description": about})

    def chunks() -> Iterator[bytes]:
        yield info
        for record in holdings.borrowed(view.ledger, crawl_ids):
            path = view.collection / record.path
            if not audit_record(path, record.offset, lambda: None):
                raise CannotContinue(f"{path} is damaged at offset {record.offset}. Restore it from a copy.")
            yield from _bytes_of(path, record.offset, record.length)

    def lines() -> Iterator[tuple[str, str]]:
        offset = len(info)
        for record in holdings.borrowed(view.ledger, crawl_ids):
            yield relocated(record.index_line, filename=name, offset=str(offset)), record.captured_at
            offset += record.length

    package.add_warc(name, chunks(), len(info) + size)
    return lines()


def _bytes_of(path: Path, offset: int, length: int) -> Iterator[bytes]:
    with open_warc(path) as file:
        file.seek(offset)
        while length:
            if not (chunk := file.read(min(CHUNK, length))):
                raise CannotContinue(f"{path} is shorter than what was written. Restore it from a copy.")
            length -= len(chunk)
            yield chunk


def _listed(page: ListedPage) -> dict[str, object]:
    moment = _moment(page.captured_at)
    return {
        "id": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{page.captured_at} {page.url}")),
        "url": page.url,
        "ts": moment,
        "title": page.title or page.url,
        "status": page.status,
        "seed": bool(page.is_seed),
        "text": page.text,
    }


def _description(view: View, crawl_id: int) -> dict[str, str]:
    description = {"title": crawls.chosen(view.ledger, crawl_id).name}
    if first := next(holdings.pages_of(view.ledger, crawl_id), None):
        description |= {"mainPageUrl": first.url, "mainPageDate": _moment(first.captured_at)}
    return description


def _moment(captured_at: str) -> str:
    return f"{datetime.fromisoformat(captured_at):%Y-%m-%dT%H:%M:%SZ}"
