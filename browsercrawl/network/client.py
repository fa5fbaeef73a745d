"""The one way out to the web: every request is resolved, guarded, and sent as it was given."""

import asyncio
import os
from asyncio import StreamReader, StreamWriter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from cachetools import TTLCache
from curl_cffi.curl import DEFAULT_CACERT_NO_ENV

from ..model.errors import UsageError
from ..model.http import Request, header
from ..model.urls import normalize
from .failures import Cause, FetchFailure, failure
from .guard import Guard, Reach
from .issuers import Issuers
from .pool import Pool
from .resolver import Resolver
from .route import Origin, Route, bracketed, split_url
from .sockets import BadCertificate, HandshakeFailure, open_socket
from .tolerant import TolerantStream
from .transfer import CurlStream, TurnedDown
from .upstream import Proxies
from .websocket import handshake
from .wire import TOKEN, Stream

__all__ = ["Client", "Stream"]

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_MAX_ISSUER_BYTES = 65_536
_MAX_ISSUER_REDIRECTS = 3
_KNOCK_SECONDS = 5


class Client:
    """Use as an async context manager. It follows no redirect and keeps no cookie."""

    def __init__(
        self,
        *,
        proxy: str | None = None,
        resolve: Mapping[str, str] = {},
        allow_private: Sequence[str] = (),
        stall_timeout: float = 60,
    ) -> None:
        self._proxies = Proxies(proxy)
        self._guard = Guard(allow_private)
        self._stall_timeout = stall_timeout
        self._resolver = Resolver(resolve, timeout=stall_timeout)
        self._authorities = os.environ.get("SSL_CERT_FILE") or DEFAULT_CACERT_NO_ENV
        if not Path(self._authorities).is_file():
            raise UsageError(f"SSL_CERT_FILE names {self._authorities}, which is not a file. Correct or unset it.")
        # A pool for each kind of seed, so that none inherits a connection to where it may not go.
        self._pools: dict[tuple[Reach, bool], Pool] = {}
        self._issuers = Issuers(self._authorities, stall_timeout / 2)
        self._certificate_errors: TTLCache[Origin, str] = TTLCache(4096, 600)
        self._wayward: TTLCache[Origin, bool] = TTLCache(4096, 600)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._pools:
            await self._pools.popitem()[1].close()
        self._issuers.close()

    async def resolve(self, host: str) -> list[str]:
        """The host's addresses. Empty if only the upstream proxy can tell."""
        proxied = self._proxies.choose(host, 443, tls=True) or self._proxies.choose(host, 80, tls=False)
        return list(await self._resolver.addresses(host, optional=bool(proxied)))

    async def open(self, request: Request, reach: Reach, *, verified_only: bool = False) -> Stream:
        """Send the request and return at the response's head. `reach` is the seed's kind.

        A bad certificate is only reported, unless `verified_only` is set or the request has an Authorization header.
        """
        origin, target = split_url(request.url)
        if not TOKEN.fullmatch(request.method):
            raise FetchFailure(Cause.PROTOCOL, "The request's method is not one that HTTP can carry.")
        route = await self._route(origin, reach)
        verified_only = verified_only or bool(header(request.headers, "authorization"))
        try:
            async with asyncio.timeout(self._stall_timeout):
                stream = await self._open_by_any_means(request, target, route, reach, verified_only)
        except TimeoutError:
            raise failure(Cause.TIMEOUT, origin.host) from None
        if route.forwarded and stream.response.status == 407:
            stream.close()
            raise failure(Cause.PROXY, origin.host, "it answered 407")
        return stream

    async def open_socket(
        self, request: Request, reach: Reach, *, verified_only: bool = False
    ) -> tuple[StreamReader, StreamWriter]:
        """A WebSocket's connection, with the handshake sent."""
        origin, head = split_url(request.url)[0], handshake(request)
        reader, writer = await self.connect(
            origin.host, origin.port, reach, tls=origin.tls, verified_only=verified_only
        )
        writer.write(head)
        return reader, writer

    async def connect(
        self, host: str, port: int, reach: Reach, *, tls: bool, verified_only: bool = False
    ) -> tuple[StreamReader, StreamWriter]:
        """A guarded connection, on which nothing is sent yet."""
        origin, _ = split_url(f"{'https' if tls else 'http'}://{bracketed(host)}:{port}/")
        route = await self._route(origin, reach)
        if route.forwarded:
            route = replace(route, addresses=(origin.host,))  # asks for a tunnel
        try:
            async with asyncio.timeout(self._stall_timeout):
                return await open_socket(route, self._authorities, verify=verified_only)
        except BadCertificate as error:
            raise failure(Cause.UNVERIFIED, host, str(error)) from None
        except TimeoutError:
            raise failure(Cause.TIMEOUT, host) from None

    async def knock(self, url: str, reach: Reach) -> bool:
        """Whether the URL's origin takes connections just now."""
        try:
            async with asyncio.timeout(_KNOCK_SECONDS):
                origin, _ = split_url(url)
                route = await self._route(origin, reach)
                if route.forwarded:  # many proxies refuse a tunnel to port 80, and tell of a dead server by 502 to 504
                    stream = await self.open(Request("HEAD", f"{origin.url}/robots.txt"), reach)
                    stream.close()
                    return stream.response.status not in (502, 503, 504)
                _, writer = await self.connect(origin.host, origin.port, reach, tls=False)
        except (FetchFailure, TimeoutError):
            return False
        writer.close()
        return True

    async def forbids(self, url: str, reach: Reach) -> bool:
        """Whether the guard would refuse the URL."""
        try:
            await self._route(split_url(url)[0], reach)
        except FetchFailure as refusal:
            return refusal.cause == Cause.FORBIDDEN_ADDRESS
        return False

    async def _route(self, origin: Origin, reach: Reach) -> Route:
        choose = partial(self._proxies.choose, origin.host, origin.port, tls=origin.tls)
        addresses = await self._resolver.addresses(origin.host, optional=bool(choose()))
        proxy, issuers = choose(addresses=addresses), self._issuers.known(origin)
        if proxy and proxy.scheme != "socks5" and not self._resolver.is_fixed(origin.host):
            # The proxy will resolve the name itself, and may pick any of these.
            self._guard.check(origin.host, addresses, reach)
            return Route(origin, (), proxy, issuers)
        permitted = [address for address in addresses if self._guard.permits(address, reach)]
        if not permitted:
            self._guard.check(origin.host, addresses, reach)
        if proxy:  # only the first is tried, and the proxy may lack IPv6
            permitted.sort(key=lambda address: ":" in address)
        return Route(origin, tuple(permitted), proxy, issuers)

    async def _open_by_any_means(
        self, request: Request, target: str, route: Route, reach: Reach, verified_only: bool
    ) -> Stream:
        """Step down from a verified exchange through libcurl, remembering what each origin needs."""
        origin = route.origin
        certificate_error = "" if verified_only else self._certificate_errors.get(origin) or ""
        tolerant, remember = bool(self._wayward.get(origin)), False
        while True:
            try:
                if tolerant:
                    stream = await self._open_tolerantly(request, target, route, certificate_error)
                    break
                return await _started(CurlStream(self._pool(reach, route), route), request, target, certificate_error)
            except BadCertificate as error:
                if not certificate_error and (issuers := await self._missing_issuers(error, request, route, reach)):
                    route = replace(route, issuers=issuers)
                    continue
                certificate_error = _excused(error, origin, certificate_error, verified_only)
                self._certificate_errors[origin] = certificate_error
            except TurnedDown as error:
                if error.sent and request.method not in _SAFE_METHODS:
                    raise error.reason from None
                tolerant, remember = True, error.lasting
            except HandshakeFailure:
                if certificate_error or verified_only:
                    raise
                certificate_error = "the server's TLS is too old to be trusted"
        if remember:  # never renewed, so that libcurl gets another try
            self._wayward[origin] = True
            self._certificate_errors[origin] = certificate_error
        return stream

    async def _open_tolerantly(self, request: Request, target: str, route: Route, certificate_error: str) -> Stream:
        connection = await open_socket(route, self._authorities, verify=not certificate_error)
        stream = TolerantStream(route, *connection, self._stall_timeout)
        return await _started(stream, request, target, certificate_error)

    async def _missing_issuers(self, error: BadCertificate, request: Request, route: Route, reach: Reach) -> str | None:
        """The certificates that complete the server's chain, as a browser would fetch them. They are sought once."""
        if not error.lacks_issuer or route.issuers:
            return None
        return await self._issuers.find(
            route, partial(self._fetch_issuer, header(request.headers, "user-agent"), reach)
        )

    async def _fetch_issuer(self, user_agent: str, reach: Reach, url: str) -> bytes:
        """The start of what is at a URL that a certificate names. Only plain http is followed."""
        for _ in range(1 + _MAX_ISSUER_REDIRECTS):
            with closing(await self.open(Request("GET", url, (("User-Agent", user_agent),)), reach)) as stream:
                if stream.response.status == 200:
                    content = b""
                    while len(content) < _MAX_ISSUER_BYTES and (piece := await stream.read()):
                        content += piece
                    return content
            location = header(stream.response.headers, "location")
            if not location or not (url := normalize(location, url) or "").startswith("http:"):
                break
        return b""

    def _pool(self, reach: Reach, route: Route) -> Pool:
        key = reach, bool(route.proxy)
        if key not in self._pools:
            self._pools[key] = Pool(self._authorities, self._stall_timeout, proxied=bool(route.proxy))
        return self._pools[key]


def _excused(error: BadCertificate, origin: Origin, earlier_error: str, verified_only: bool) -> str:
    """What to report of a bad certificate while going on. Raises where the request cannot."""
    if verified_only:
        raise failure(Cause.UNVERIFIED, origin.host, str(error)) from None
    if earlier_error:  # the server's is no longer checked, so this one is the proxy's
        raise failure(Cause.PROXY, origin.host, str(error)) from None
    return str(error) or "it could not be verified"


async def _started(
    stream: CurlStream | TolerantStream, request: Request, target: str, certificate_error: str
) -> Stream:
    try:
        await stream.start(request, target, certificate_error)
    except BaseException:
        stream.close()
        raise
    return stream
