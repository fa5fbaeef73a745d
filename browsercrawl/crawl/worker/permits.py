"""A request's permit for its host, as the worker holds it: from before it is sent until its body has ended."""

import itertools
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from ...model.http import Request, header
from ...model.judgement import Kind
from ...model.policy import Trigger
from ...model.traffic import Transfer
from ...model.urls import extension_of
from ...network.client import Stream
from ..protocol import Admission, Miss, Missed, PermitWanted

_numbers = itertools.count()


async def with_permit(
    admission: Admission,
    lease_id: int,
    request: Request,
    kind: Kind,
    transfer: Transfer | None,
    send: Callable[[], Awaitable[Stream]],
) -> Stream:
    """Wait until the host may be asked, and then `send`. `transfer` is given if a tab made the request."""
    is_prompted = transfer is not None and transfer.trigger != Trigger.PAGE
    is_exploring = is_prompted and kind == Kind.EMBED and is_by_script(request)
    wanted = PermitWanted(next(_numbers), request.url, kind, is_exploring)
    end = partial(admission.end_permit, lease_id, wanted.number)
    try:
        answer: Miss | bool = False
        if transfer:
            with transfer.clock.holding(transfer):
                answer = await admission.take_permit(lease_id, replace(wanted, stops_clock=True))
        # Waiting behind requests that get no answer is not politeness, and counts against the page's time.
        if isinstance(answer := answer or await admission.take_permit(lease_id, wanted), Miss):
            raise Missed(answer)
        stream = await send()
    except BaseException:
        end()
        raise
    admission.note_answer(lease_id, wanted.number, stream.response.status, stream.response.protocol == "HTTP/2")
    return _PermittedStream(stream, end)


def is_by_script(request: Request) -> bool:
    """Over plain http a browser does not say what a request is for, so the URL has to."""
    if request.method != "GET":
        return True
    if destination := header(request.headers, "sec-fetch-dest"):
        return destination == "empty"
    return extension_of(request.url) in ("", "json", "php") and "image/" not in header(request.headers, "accept")


class _PermittedStream:
    def __init__(self, stream: Stream, end: Callable[[], None]) -> None:
        self.response = stream.response
        self._stream = stream
        self._end = end

    async def read(self) -> bytes:
        return await self._stream.read()

    def close(self) -> None:
        self._stream.close()
        self._end()
