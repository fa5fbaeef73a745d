"""Entering the text of a document that a page loaded, as a viewer or a download button does."""

from ...ledger import pages, urls, usage
from ...ledger.database import Ledger
from ...ledger.usage import CRAWL, Usage
from ..protocol import DocumentRead


def enter_document(ledger: Ledger, crawl_id: int, seed_id: int, read: DocumentRead, most_processed: int | None) -> None:
    url_id = urls.intern(ledger, [read.url])[read.url].id
    if pages.was_processed(ledger, seed_id, url_id):
        return
    if most_processed is None or usage.get(ledger, crawl_id, CRAWL).processed < most_processed:
        usage.add(ledger, crawl_id, [CRAWL], Usage(processed=1))
        pages.save(ledger, seed_id, url_id, read.page, None)
