"""One crawl's captures, looked up as a replay tool would."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from ..archive.index import entry_of
from ..archive.keys import target_of, url_key, with_request
from ..archive.reader import read_capture, read_resource
from ..archive.sockets import TRANSCRIPT_TYPE, transcript_uri
from ..crawl.store.collection import SPOOL_FOLDER
from ..crawl.worker.spool import Spool
from ..ledger import holdings
from ..ledger.checks import DuePage
from ..ledger.database import Ledger
from ..ledger.holdings import Answer
from ..model.http import Request, Response, is_trouble
from . import likeness, matching


def target_answered(answer: Answer) -> str:
    entry = entry_of(answer.index_line)
    return with_request(answer.url, entry["method"], entry["requestBody"]) if "method" in entry else answer.url


def _poverty(answer: Answer) -> tuple[bool, bool, bool]:
    """A refusal beside an error is a retry that went wrong, and must not hide the gap."""
    return _is_refusal(answer.status), is_trouble(answer.status), bool(answer.truncated)


@dataclass(frozen=True)
class Lookup:
    """For one page. Other crawls do not count, since this one may be exported alone."""

    collection: Path
    ledger: Ledger
    crawl_id: int
    page: DuePage

    def exact(self, request: Request) -> Answer | None:
        """The best capture under the request's key, which may be a poor one."""
        found = self.under_key(request)
        own = [answer for answer in found if answer.url == request.url]
        # Another spelling's redirect may lead to this very URL.
        respelt = [
            answer
            for answer in found
            if not 300 <= answer.status < 400 and not matching.differs_in_case(request.url, answer.url)
        ]
        return min(own or respelt, key=_poverty, default=None)

    def under_key(self, request: Request) -> list[Answer]:
        """All that replay cannot tell from an answer to this request."""
        key = url_key(target_of(request))
        return holdings.answers(self.ledger, self.page.seed_id, request.method, key, self.page.captured_at)

    def alike(self, request: Request) -> Answer | None:
        """A good capture of a request that differs only in values that look made up."""
        target = target_of(request)
        prefix = request.url
        if "?" in request.url:
            prefix = max(likeness.stem_of(prefix), likeness.shape_of(prefix).partition("*")[0], key=len)
        found = holdings.neighbours(self.ledger, self.crawl_id, self.page.seed_id, request.method, prefix)
        good = {target_answered(each): each for each in found if not is_trouble(each.status) and not each.truncated}
        return good.get(likeness.nearest(target, good) or "")

    async def transcript(self, socket: str) -> bytes:
        """The messages that this page exchanged with an address, if any."""
        key = url_key(transcript_uri(self.page.url, socket))
        if not (found := holdings.answers(self.ledger, self.page.seed_id, "WEBSOCKET", key, self.page.captured_at)):
            return b""
        path = self.collection / found[0].body_path
        return await asyncio.to_thread(read_resource, path, found[0].body_offset, TRANSCRIPT_TYPE)

    async def read(self, answer: Answer) -> tuple[Response, Spool]:
        folder = self.collection / SPOOL_FOLDER
        response, body = await asyncio.to_thread(read_capture, self.collection, answer, folder)
        return response, Spool.holding(body, folder)


def _is_refusal(status: int) -> bool:
    """Whether a status finds fault with the request, which may have lacked the headers that a script would add."""
    return 400 <= status < 500 and status not in (404, 410) and not is_trouble(status)
