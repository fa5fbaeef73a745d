"""libcurl's shared connections, and handles set up to send requests unchanged."""

import asyncio
from collections.abc import Callable

from cachetools import TTLCache
from curl_cffi import AsyncCurl, Curl, CurlHttpVersion, CurlInfo, CurlMOpt, CurlOpt, ffi
from curl_cffi.requests.impersonate import DEFAULT_CHROME

from .failures import Cause, failure
from .route import Origin

MAX_IDLE_CONNECTIONS = 256
MAX_HOST_CONNECTIONS = 64
_HANDSHAKE_POLLS = 100
_POLL_SECONDS = 0.01


class Pool:
    def __init__(self, authorities: str, stall_timeout: float, *, proxied: bool) -> None:
        self.stall_timeout = stall_timeout
        self.speaks_http2: TTLCache[Origin, bool] = TTLCache(4096, 600)
        self.authorities = authorities
        self._aborts: dict[Curl, Callable[[], None]] = {}
        self._first_contacts: dict[Origin, Curl] = {}
        self._multi = AsyncCurl()
        self._multi.setopt(CurlMOpt.MAXCONNECTS, MAX_IDLE_CONNECTIONS)  # type: ignore[no-untyped-call]
        if not proxied:  # libcurl would count the proxy as the one host
            self._multi.setopt(CurlMOpt.MAX_HOST_CONNECTIONS, MAX_HOST_CONNECTIONS)  # type: ignore[no-untyped-call]

    def new_handle(self) -> Curl:
        curl = Curl(cacert=self.authorities)
        curl.impersonate(DEFAULT_CHROME, default_headers=False)
        for option, value in (
            (CurlOpt.HTTPHEADER_ORDER, ffi.NULL),
            (CurlOpt.HTTP_VERSION, CurlHttpVersion.V2TLS),  # no "Upgrade: h2c" on plain http
            (CurlOpt.HTTP_CONTENT_DECODING, 0),
            (CurlOpt.ACCEPT_ENCODING, ffi.NULL),
            (CurlOpt.CAPATH, ffi.NULL),  # with a folder, the authorities are read again for each connection
            (CurlOpt.PROXY, ""),  # with NOPROXY, shuts out the environment's settings
            (CurlOpt.NOPROXY, ""),
            (CurlOpt.SUPPRESS_CONNECT_HEADERS, 1),
            (CurlOpt.NOSIGNAL, 1),
            # Else it asks DNS for HTTPS records, which delays each connection and may name unguarded addresses.
            (CurlOpt.DNS_SERVERS, ""),
            (CurlOpt.ECH, "grease"),
            # Pinned addresses must outlive any wait for a connection, or libcurl would look the name up itself.
            (CurlOpt.DNS_CACHE_TIMEOUT, int(self.stall_timeout) + 60),
        ):
            curl.setopt(option, value)
        return curl

    async def add(self, curl: Curl, origin: Origin, abort: Callable[[], None]) -> "asyncio.Future[None]":
        """Start a transfer, and return its outcome to come. `abort` is called if the pool closes first."""
        self._aborts[curl] = abort
        if origin.tls:
            if self.speaks_http2.get(origin):
                curl.setopt(CurlOpt.PIPEWAIT, 1)
            elif self.speaks_http2.get(origin) is None:
                await self._await_first_handshake(curl, origin)
        if curl not in self._aborts:
            raise failure(Cause.RESET, origin.host)  # the pool has closed meanwhile
        outcome: asyncio.Future[None] = self._multi.add_handle(curl)
        return outcome

    def remove(self, curl: Curl, origin: Origin) -> None:
        if self._first_contacts.get(origin) is curl:
            del self._first_contacts[origin]
        if self._aborts.pop(curl, None):
            self._multi.remove_handle(curl)
        curl.close()

    async def close(self) -> None:
        for abort in list(self._aborts.values()):
            abort()
        await self._multi.close()  # type: ignore[no-untyped-call]

    async def _await_first_handshake(self, curl: Curl, origin: Origin) -> None:
        """Let a burst of requests to a new origin share one HTTP/2 connection, if it turns out to be one.

        libcurl's PIPEWAIT would do so, but with an HTTP/1 server it waits for the first answer, however late.
        """
        first = self._first_contacts.setdefault(origin, curl)
        for _ in range(_HANDSHAKE_POLLS):
            if first is curl or first not in self._aborts or first.getinfo(CurlInfo.PRETRANSFER_TIME):
                return
            await asyncio.sleep(_POLL_SECONDS)
