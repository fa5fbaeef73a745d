"""Giving imported captures what a crawl has: seeds, a row for each URL, and the text of its pages."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ...archive.records import CHUNK
from ...archive.walking import record_at
from ...crawl.store.collection import SPOOL_FOLDER
from ...crawl.store.recorder import meters_of, reason_of
from ...crawl.worker.documents import read_capture
from ...crawl.worker.reading import ForgivingExtractor
from ...extract.limits import MAX_DOCUMENT_SIZE
from ...extract.pool import ExtractionFailed, Extractor
from ...ledger import gaps, imports, judgements, pages, seeds, usage
from ...ledger.database import Ledger
from ...ledger.imports import Entered, Unread
from ...ledger.judgements import Judgement, Role, because
from ...ledger.pages import Page
from ...ledger.usage import CRAWL, Usage
from ...model.http import Body, Response, Truncation, is_trouble
from ...model.judgement import Kind, Level, Outcome, Verdict, Via
from ...model.reasons import Code, Omission, Reason
from .answers import head_of

SEED_TYPE = "imported"
PAGES_A_COMMIT = 50


def enter_crawl(ledger: Ledger, crawl_id: int, named_seeds: Sequence[str]) -> list[str]:
    """Returns the seeds. It starts afresh, since an interrupted import may have gained files."""
    imports.forget_seeds(ledger, crawl_id)
    starts = imports.starts(ledger, crawl_id, named_seeds)
    seed_ids = {start.url: seeds.add(ledger, crawl_id, start.url, 0, SEED_TYPE, "[]", "") for start in starts}
    by_host = {start.host_id: seed_ids[start.url] for start in reversed(starts)}
    seed_id = next(iter(seed_ids.values()), 0)
    for capture in imports.best_captures(ledger, crawl_id):
        # What lies on no seed's host was most likely fetched for the seed that was at work just before.
        seed_id = seed_ids.get(capture.url) or by_host.get(capture.host_id) or seed_id
        row = _row_of(capture, crawl_id, seed_id, is_seed=capture.url in seed_ids)
        judgements.add(ledger, [row])
        if row.role != Role.GUIDE:
            used = Usage(pages=int(row.kind == Kind.PAGE), objects=1, bytes=capture.bytes)
            usage.add(ledger, crawl_id, meters_of(seed_id, capture.url), used)
    imports.date_crawl(ledger, crawl_id)
    return list(seed_ids)


def _row_of(capture: Entered, crawl_id: int, seed_id: int, *, is_seed: bool) -> Judgement:
    role = Role.of(capture.kind)
    outcome, reason = Outcome.CAPTURED, None
    if capture.is_waiting:
        outcome, reason = Outcome.FAILED, Reason(Code.ORIGINAL_MISSING)
    elif is_trouble(capture.status):
        outcome, reason = Outcome.FAILED, Reason(Code.HTTP_ERROR, str(capture.status))
    elif capture.truncated:
        outcome, reason = Outcome.TRUNCATED, reason_of(Truncation(capture.truncated))
    return Judgement(
        url=capture.url,
        seed_id=seed_id,
        url_id=capture.url_id,
        role=role,
        crawl_id=crawl_id,
        host_id=capture.host_id,
        kind=capture.kind,
        verdict=Verdict.FOLLOWED,
        rule=SEED_TYPE,
        level=Level.BUILT_IN,
        outcome=outcome,
        depth=0 if is_seed else 1,
        parent_id=None,
        via=Via.IMPORT,
        counted=capture.kind == Kind.PAGE,
        method=capture.method,
        body_digest=capture.body_digest,
        capture_id=capture.id,
        status=capture.status or None,
        bytes=capture.bytes,
        new=capture.is_original,
        **because(reason, own=reason is not None and role == Role.LINK),
    )


async def read_pages(collection: Path, ledger: Ledger, crawl_id: int, on_progress: Callable[[str], None]) -> None:
    """Also those of earlier imports whose original has only now come."""
    count, after = 0, 0
    async with ForgivingExtractor() as extractor:
        while batch := imports.unread(ledger, after, MAX_DOCUMENT_SIZE, PAGES_A_COMMIT):
            with ledger.atomic():
                for each in batch:
                    if page := await _text_of(collection, ledger, extractor, each):
                        pages.save(ledger, each.seed_id, each.url_id, _as_listed(page, each), None)
                        usage.add(ledger, each.crawl_id, [CRAWL], Usage(processed=int(page.content is not None)))
            count, after = count + len(batch), batch[-1].capture_id
            on_progress(f"Reading the text of crawl {crawl_id}: {count:,} pages and files")


async def _text_of(collection: Path, ledger: Ledger, extractor: Extractor, page: Unread) -> Page | None:
    try:
        return await read_capture(extractor, page.url, *_stored(collection, page))
    except ExtractionFailed as failure:
        gaps.add_omissions(ledger, page.seed_id, page.url_id, [Omission(Reason(Code.TEXT_FAILED, str(failure)), False)])
        return None


def _stored(collection: Path, page: Unread) -> tuple[Response, Body]:
    spooled, digest = collection / SPOOL_FOLDER / "body", hashlib.sha256()
    with record_at(collection / page.path, page.offset) as record, spooled.open("wb") as file:
        head = head_of(record)
        payload = head.payload(record.block)
        while chunk := payload.read(CHUNK):
            digest.update(chunk)
            file.write(chunk)
        return Response(page.status, head.headers), Body(file.tell(), f"sha256:{digest.hexdigest()}", spooled)


def _as_listed(page: Page, listed: Unread) -> Page:
    """For a page that scripts draw, the text that the other tool's browser saw says more than the source."""
    if len(listed.text) <= len(page.visible_text):
        return replace(page, title=page.title or listed.title)
    title = listed.title or page.title
    content = page.content and replace(page.content, title=title, text=listed.text, markdown=listed.text)
    return replace(page, title=title, visible_text=listed.text, content=content)
