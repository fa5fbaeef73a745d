"""Processing a linked document."""

from ...extract.file_content import FileStudy, may_be_document, study_file
from ...extract.pool import ExtractionFailed, Extractor
from ...ledger.pages import Page
from ...model.http import Body, Response
from ...model.reasons import Code, Omission, Reason
from ...scope.processing import ProcessRules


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
