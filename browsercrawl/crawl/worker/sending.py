"""Sending a request that has been admitted: with its secrets, in its turn, and again after a passing fault."""

import asyncio
import itertools
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial

from cachetools import TTLCache

from ...model.http import Request, Response, header, is_trouble, without
from ...model.judgement import Kind, Verdict
from ...model.policy import Ruling, Trigger
from ...model.traffic import Transfer
from ...model.urls import authority_of, domain_of, host_of, origin_of
from ...network.client import Client, Stream
from ...network.failures import Cause, FetchFailure
from ...profile.auth import Credentials, load_owner_headers
from ...scope.judge import SeedScope
from ..protocol import Admission, Lease, Miss, Missed, Throttled, WriteJudged
from ..retry import quick_pause
from .chunks import send_in_chunks
from .permits import with_permit
from .signing_in import Password

_EMBEDS = (Kind.EMBED, Kind.MEDIA)


@dataclass
class OriginFaults:
    """What the senders of one process have found out."""

    failing: "TTLCache[str, bool]" = field(default_factory=lambda: TTLCache(1000, 60))
    # They take no connection and say nothing, so that each page which embeds from them would wait for a timeout.
    silent: "TTLCache[str, Miss]" = field(default_factory=lambda: TTLCache(1000, 600))


class Sender:
    """For one lease. Secrets are added as a request leaves, and so are never archived."""

    def __init__(
        self,
        admission: Admission,
        client: Client,
        faults: OriginFaults,
        lease: Lease,
        scope: SeedScope,
        credentials: Credentials | None,
    ) -> None:
        self._admission = admission
        self._client = client
        self._faults = faults
        self._lease = lease
        self._scope = scope
        authorization = credentials and credentials.authorization
        self._password = Password(lease, authorization) if authorization else None
        self._owner_headers = load_owner_headers(lease.seed.headers_env)

    async def send(self, request: Request, kind: Kind = Kind.EMBED, transfer: Transfer | None = None) -> Stream:
        """Once. Secrets go only over a verified certificate. `transfer` is given if a tab made the request."""
        return await send_in_chunks(partial(self._send, kind=kind, transfer=transfer), request, self._lease)

    async def _send(self, request: Request, kind: Kind, transfer: Transfer | None) -> Stream:
        request, is_secret = self._with_secrets(request)

        async def go() -> Stream:
            self._refuse_if_silent(request.url, kind)  # as those ahead of it may have found
            if request.method not in ("GET", "HEAD"):
                ruling = Ruling(transfer.trigger, transfer.rule) if transfer else Ruling(Trigger.PAGE, "unprompted")
                await self._admission.report(self._lease.id, WriteJudged(request.method, request.url, ruling))
            return await self._client.open(request, self._lease.reach, verified_only=is_secret)

        self._refuse_if_silent(request.url, kind)
        return await with_permit(self._admission, self._lease.id, request, kind, transfer, go)

    async def open_socket(self, request: Request) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        request, is_secret = self._with_secrets(request)
        return await self._client.open_socket(request, self._lease.reach, verified_only=is_secret)

    async def insist(self, request: Request, *, kind: Kind, transfer: Transfer | None, persistent: bool) -> Stream:
        """Raises Missed. With `persistent`, a GET is sent again after a passing fault."""
        origin, failing = origin_of(request.url), self._faults.failing
        may_repeat = persistent and request.method == "GET" and origin not in failing
        for failures in itertools.count():
            try:
                stream = await self.send(request, kind, transfer)
            except FetchFailure as failure:
                miss = Miss.of_failure(failure)
                if not may_repeat or (pause := quick_pause(miss, failures)) is None:
                    if failure.cause in (Cause.DNS, Cause.REFUSED, Cause.UNREACHABLE, Cause.TIMEOUT):
                        failing[origin] = True
                    if persistent and failure.cause == Cause.TIMEOUT:
                        await self._note_silence(request.url, miss)
                    raise Missed(miss) from None
            else:
                self._faults.silent.pop(origin, None)
                if not is_trouble(status := stream.response.status):
                    break
                miss = Miss.of_status(status)
                asked = _retry_after(stream.response) if miss.slow_down else None
                pause = quick_pause(miss, failures, asked) if may_repeat else None
                if persistent and (asked or (status == 429 and pause is None)):
                    await self.back_off(request.url, stream.response)
                if pause is None:
                    break
                stream.close()
            with transfer.clock.holding(transfer) if transfer and miss.slow_down else nullcontext():
                await asyncio.sleep(pause)
        return stream

    async def back_off(self, url: str, response: Response) -> None:
        await self._admission.report(self._lease.id, Throttled(host_of(url), _retry_after(response)))

    def _with_secrets(self, request: Request) -> tuple[Request, bool]:
        """The request as it leaves, and whether it holds a secret, be that the browser's or ours."""
        if self._password:
            request = self._password.added_to(request)
        if self._owner_headers and self._may_get_owner_headers(request.url):
            others = without(request.headers, *(name.lower() for name, _ in self._owner_headers))
            return replace(request, headers=(*others, *self._owner_headers)), True
        signed_in = self._lease.seed.auth is not None and (header(request.headers, "cookie") or request.body)
        return request, bool(signed_in or header(request.headers, "authorization"))

    def _may_get_owner_headers(self, url: str) -> bool:
        """The seed's host may, and those that it crawls on its domain. Never over plain http if the seed is https."""
        seed_url = self._lease.seed.url
        if url.startswith("http:") and seed_url.startswith("https:"):
            return False
        if authority_of(url).removeprefix("www.") == authority_of(seed_url).removeprefix("www."):
            return True
        on_domain = domain_of(host_of(url)) == domain_of(host_of(seed_url))
        return on_domain and self._scope.judge_link(f"{origin_of(url)}/", depth=1).verdict == Verdict.FOLLOWED

    def _refuse_if_silent(self, url: str, kind: Kind) -> None:
        is_for_a_page = kind in _EMBEDS and self._lease.kind not in _EMBEDS
        if is_for_a_page and (miss := self._faults.silent.get(origin_of(url))):
            raise Missed(miss)

    async def _note_silence(self, url: str, miss: Miss) -> None:
        if not await self._client.knock(url, self._lease.reach):
            self._faults.silent[origin_of(url)] = miss


def _retry_after(response: Response) -> float | None:
    value = header(response.headers, "retry-after").strip()
    if value.isascii() and value.isdigit():
        return float(value)
    try:
        return max(0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (TypeError, ValueError, OverflowError):
        return None
