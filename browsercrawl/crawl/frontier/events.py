"""What each event of a worker changes, in memory or in the ledger."""

from functools import partial

from ...ledger import gaps, writes
from ..protocol import (
    CookiesChanged,
    DocumentRead,
    EmbedsFound,
    Entered,
    Event,
    LinksFound,
    Omitted,
    RequestMissed,
    Throttled,
    WriteJudged,
)
from ..store import documents, embeds, outcomes
from .state import CrawlState
from .workload import Assignment


def apply_event(state: CrawlState, assignment: Assignment, event: Event) -> None:
    """The writer keeps their order, so a page is never committed without what was reported before its ending."""
    writer, requester, scope = state.writer, assignment.requester, assignment.seed.scope
    seed_id = requester.key.seed_id
    match event:
        case Entered(stage):
            state.workload.enter(assignment, stage)
        case Throttled(host, seconds):
            state.queues.slow_down(host, seconds)
        case CookiesChanged():
            assignment.take_cookies(event)
        case LinksFound():
            writer.post(partial(outcomes.add_links, key=requester.key, scope=scope, found=event), state.queues.offer)
        case EmbedsFound():
            writer.post(partial(embeds.queue_embeds, requester=requester, found=event), state.queues.offer)
        case DocumentRead():
            most = state.profile.process.max_pages
            writer.post(lambda ledger: documents.enter_document(ledger, requester.crawl_id, seed_id, event, most))
        case RequestMissed():
            writer.post(partial(embeds.enter_missed, requester=requester, missed=event))
        case WriteJudged(method, url, ruling):
            writer.post(lambda ledger: writes.add(ledger, seed_id, method, url, requester.url, ruling))
        case Omitted(omission):
            writer.post(lambda ledger: gaps.add_omissions(ledger, seed_id, requester.page_id, [omission]))
        case _:
            assignment.end(event)
