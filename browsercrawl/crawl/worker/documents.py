"""Processing documents, and captures that no crawl is visiting."""

from dataclasses import replace

from ...extract.pool import ExtractionFailed, Extractor
from ...extract.sniff import is_html
from ...extract.study import study_page
from ...extract.text.file_content import FileStudy, is_for_reading, may_be_document, study_file
from ...ledger.pages import Page
from ...model.http import Body, Response
from ...model.reasons import Code, Omission, Reason
from ...model.third_parties import third_party_of
from ...scope.processing import ProcessRules
from ..protocol import DocumentRead, Omitted
from .download import Download
from .fetch import Fetcher


async def process_document(
    extractor: Extractor, rules: ProcessRules, url: str, response: Response, body: Body
) -> tuple[Page | None, list[Omission]]:
    """It has no HTML, so `html_patterns` never admit it. Text that cannot be had is no gap: the file is archived."""
    if response.status != 200 or rules.html_patterns or rules.refusal_by_url(url):
        return None, []
    if not may_be_document(url, response, body):
        return None, []
    try:
        content, failure = await extractor.run(study_file, url, response, body)
    except ExtractionFailed as error:
        content, failure = FileStudy(None, str(error))
    page = Page(content.title, content.text, False, content, None) if content else None
    return page, [Omission(Reason(Code.TEXT_FAILED, failure), own=False)] if failure else []


async def process_embed(fetcher: Fetcher, extractor: Extractor, download: Download, body: Body) -> None:
    """Reports the text of a document that a page shows in a frame or a viewer, or hands over for saving."""
    request, response = download.request, download.response
    if request.method != "GET" or download.truncated or not is_for_reading(request, response, body):
        return
    if third_party_of(request.url, fetcher.lease.url):
        return
    page, omissions = await process_document(extractor, fetcher.context.profile.process, request.url, response, body)
    if page:
        await fetcher.report(DocumentRead(request.url, replace(page, embedded=True)))
    for omission in omissions:
        await fetcher.report(Omitted(omission))


async def read_capture(extractor: Extractor, url: str, response: Response, body: Body) -> Page | None:
    """The text of a page or document as it was served. Raises ExtractionFailed for a page that cannot be read."""
    if not is_html(response, body):
        return (await process_document(extractor, ProcessRules(), url, response, body))[0]
    study = await extractor.run(study_page, url, response, body, (), ProcessRules())
    return Page(study.title, study.text, False, study.content, study.unprocessed_by)
