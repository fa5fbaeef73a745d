"""Entering a page's embeds in the ledger: those that it could have loaded, and those that it asked for in vain."""

import json

from ...ledger import gaps, judgements, urls
from ...ledger.database import Ledger
from ...ledger.judgements import SPARE_TURN, Judgement, Key, QueueId, Retry, Role, because
from ...model.filetypes import names_media
from ...model.judgement import Kind, Outcome, Verdict
from ...model.reasons import Code, Omission, Reason
from ...model.urls import domain_of, host_of
from ..links.judging import MOST_REDIRECTS
from ..protocol import EmbedsFound, Miss, RequestMissed
from .recorder import Requester, new_row, row_beside

MOST_EMBEDS = 100_000  # of one page; a long film has thousands of segments
_AT_REST = (Outcome.CAPTURED, Outcome.BLOCKED, Outcome.ROBOTS)


def queue_embeds(ledger: Ledger, requester: Requester, found: EmbedsFound) -> set[QueueId]:
    """Returns the queues that have grown."""
    seed_id, page_id = requester.key.seed_id, requester.page_id
    page = judgements.link(ledger, seed_id, page_id)
    room = 0 if found.nesting > MOST_REDIRECTS else max(0, MOST_EMBEDS - (page.embeds if page else 0))
    resources = {resource.url: resource for resource in found.resources[:room]}
    if len(found.resources) > room:
        bounds = f"more than {MOST_EMBEDS} embeds, or a chain of more than {MOST_REDIRECTS}"
        gaps.add_omissions(ledger, seed_id, page_id, [Omission(Reason(Code.TOO_MANY_EMBEDS, bounds))])
    keys = urls.intern(ledger, [*resources, *(each.referer for each in resources.values() if each.referer)])
    known = judgements.among(ledger, seed_id, Role.EMBED, (keys[url].id for url in resources))
    added: list[Judgement] = []
    needs: list[tuple[Key, bool]] = []
    for url, resource in resources.items():
        is_media = resource.media or names_media(url)
        is_spare = found.spare and not is_media
        if not (row := known.get(keys[url].id)):
            row = new_row(requester, url, keys[url], Kind.MEDIA if is_media else Kind.EMBED)
            row.hops, row.turn = found.nesting, SPARE_TURN if is_spare else 0
            row.referer_id = keys[resource.referer].id if resource.referer else None
            row.headers = json.dumps(resource.headers) if resource.headers else None
            if found.under_way and not is_media:  # or a silent server would be waited for three times
                row.retry = Retry.SPENT
            added.append(row)
        elif row.is_spare and not is_spare:
            judgements.change(ledger, row, turn=0)
        if row.outcome not in _AT_REST:
            # A host that has sent a stream's playlist is no dead third party.
            is_own = (is_media and found.nesting > 0) or (page is not None and _is_first_party(url, page))
            needs.append((row.key, is_own and not is_spare))
    judgements.add(ledger, added)
    gaps.add_needs(ledger, page_id, needs)
    if page and added:
        judgements.change(ledger, page, embeds=page.embeds + len(added))
    return {row.queue for row in added}


def enter_missed(ledger: Ledger, requester: Requester, missed: RequestMissed) -> None:
    miss, is_get = missed.miss, missed.request.method == "GET"
    is_limit = miss.outcome == Outcome.OVER_LIMIT
    # Only a GET can be sent again without its page, and only a script knows what it meant by a poll.
    is_poll = missed.by_script and not missed.awaited
    values = columns_of(miss) | {"redo": is_limit and is_get}
    due = Retry.DUE if miss.passing and is_get and not is_poll else Retry.NONE
    row, added = row_beside(ledger, requester, missed.request, missed.kind, retry=due, **values)
    if not added and row.outcome not in (Outcome.CAPTURED, Outcome.TRUNCATED, Outcome.QUEUED):
        judgements.change(ledger, row, retry=(row.retry or due) if due else Retry.NONE, **values)
    page = judgements.link(ledger, requester.key.seed_id, requester.page_id)
    if not page or not (is_limit or (missed.awaited and miss.outcome == Outcome.FAILED)):
        return
    is_own, shapes_page = _is_first_party(row.url, page), missed.shapes_page and miss.passing
    if row.outcome != Outcome.CAPTURED or shapes_page:
        gaps.add_needs(ledger, page.url_id, [(row.key, is_own)], shape_page=shapes_page)
    if shapes_page and not is_get and (is_own or miss.slow_down) and page.retry == Retry.NONE:
        judgements.change(ledger, page, retry=Retry.DUE)


def columns_of(miss: Miss) -> dict[str, object]:
    """For an embed, which the scope judges only when it is asked for."""
    if miss.reason.code == Code.RULE:
        decided = {"verdict": Verdict.BLOCKED, "rule": miss.reason.detail, "level": miss.level}
        return {"outcome": miss.outcome, **decided, **because(None)}
    return {"outcome": miss.outcome, **because(miss.reason)}


def _is_first_party(url: str, page: Judgement) -> bool:
    return domain_of(host_of(url)) == domain_of(host_of(page.url))
