"""Requests through libcurl, which brings HTTP/2, kept-alive connections and Chromium's TLS handshake."""

import asyncio
import re
from typing import Any

from curl_cffi import CurlECode, CurlError, CurlInfo, CurlOpt, ffi, lib
from curl_cffi.curl import CURL_WRITEFUNC_ERROR, CURL_WRITEFUNC_PAUSE, CURLPAUSE_CONT

from ..model.http import Request, Response, header
from ..model.text import printable
from ..model.urls import is_address
from .failures import Cause, FetchFailure, failure
from .pool import Pool
from .route import Route, bracketed
from .sockets import BadCertificate, connect_failure
from .upstream import UpstreamProxy
from .wire import MAX_HEAD_BYTES, head_too_large, parse_head, sent_headers

_READ_AHEAD = 512 * 1024
_CURLS_OWN_HEADERS = ("accept", "content-type", "expect")
_BAD_ANSWER = {
    CurlECode.UNSUPPORTED_PROTOCOL,
    CurlECode.WEIRD_SERVER_REPLY,
    CurlECode.BAD_CONTENT_ENCODING,
    CurlECode.BAD_FUNCTION_ARGUMENT,
    CurlECode.TOO_LARGE,
    CurlECode.OUT_OF_MEMORY,  # also what a header line over libcurl's limit gives
}


class TurnedDown(Exception):
    """libcurl will not talk to this server, though a more tolerant client might."""

    def __init__(self, reason: FetchFailure, *, sent: bool, lasting: bool = True) -> None:
        self.reason = reason
        self.sent = sent
        self.lasting = lasting  # whether the next request would fare no better


class CurlStream:
    """One exchange. libcurl's callbacks only store and wake: they may not call back into it."""

    response: Response

    def __init__(self, pool: Pool, route: Route) -> None:
        self._pool = pool
        self._route = route
        self._host = route.origin.host
        self._curl = pool.new_handle()
        self._connect_to: Any = None
        self._lines: list[bytes] = []
        self._head_size = 0
        self._has_head = False
        self._pieces: list[bytes] = []
        self._buffered = 0
        self._paused = False
        self._ended = False
        self._address = ""
        self._error: Exception | None = None
        self._waiter: asyncio.Future[None] | None = None

    async def start(self, request: Request, target: str, certificate_error: str) -> None:
        """Returns at the head. A known `certificate_error` turns verification off."""
        self._set_route(target, verify=not certificate_error)
        self._set_request(request)
        self._curl.setopt(CurlOpt.HEADERFUNCTION, self._on_header)
        self._curl.setopt(CurlOpt.WRITEFUNCTION, self._on_body)
        outcome = await self._pool.add(self._curl, self._route.origin, self.close)
        outcome.add_done_callback(self._on_end)
        while not (self._has_head or self._ended):
            await self._change()
        if not self._has_head:
            raise self._error or failure(Cause.RESET, self._host)
        protocol, status, reason, headers = parse_head(self._lines, self._host)
        self._pool.speaks_http2[self._route.origin] = protocol == "HTTP/2"
        self._note_address()
        self.response = Response(status, headers, reason, protocol, self._address, certificate_error)

    async def read(self) -> bytes:
        if self._paused and not self._pieces and not self._ended:
            self._paused = False
            try:
                self._curl.pause(CURLPAUSE_CONT)
            except CurlError:
                self._end(failure(Cause.RESET, self._host))
        if not (self._pieces or self._ended):
            try:
                async with asyncio.timeout(self._pool.stall_timeout):
                    while not (self._pieces or self._ended):
                        await self._change()
            except TimeoutError:
                self._end(failure(Cause.TIMEOUT, self._host))
        if self._error and not self._pieces:
            raise self._error
        piece = b"".join(self._pieces)
        self._pieces.clear()
        self._buffered = 0
        return piece

    def close(self) -> None:
        if not self._ended:
            self._end(failure(Cause.RESET, self._host))

    def _set_route(self, target: str, *, verify: bool) -> None:
        route, origin, setopt = self._route, self._route.origin, self._curl.setopt
        setopt(CurlOpt.URL, origin.url)
        # Given apart from the URL, whose escapes and dot segments libcurl would rewrite.
        setopt(CurlOpt.REQUEST_TARGET, origin.url + target if route.forwarded else target)
        if not verify:
            setopt(CurlOpt.SSL_VERIFYPEER, 0)
            setopt(CurlOpt.SSL_VERIFYHOST, 0)
        elif route.issuers:
            setopt(CurlOpt.CAINFO, route.issuers)
            setopt(CurlOpt.CA_CACHE_TIMEOUT, 0)  # libcurl keeps one store, which should stay the large one
        if route.proxy:
            self._set_proxy(route.proxy)
        if route.addresses and (route.proxy or is_address(origin.host)):
            entry = f"::{bracketed(route.addresses[0])}:".encode()
            self._connect_to = ffi.gc(lib.curl_slist_append(ffi.NULL, entry), lib.curl_slist_free_all)
            setopt(CurlOpt.CONNECT_TO, self._connect_to)
        elif route.addresses:  # libcurl races them, IPv6 against IPv4
            setopt(CurlOpt.RESOLVE, [f"+{origin.host}:{origin.port}:{','.join(map(bracketed, route.addresses))}"])

    def _set_proxy(self, proxy: UpstreamProxy) -> None:
        setopt = self._curl.setopt
        setopt(CurlOpt.PROXY, f"{'socks5h' if proxy.is_socks else proxy.scheme}://{bracketed(proxy.host)}:{proxy.port}")
        setopt(CurlOpt.PROXY_CAINFO, self._pool.authorities)
        if proxy.user:
            setopt(CurlOpt.PROXYUSERNAME, proxy.user)
            setopt(CurlOpt.PROXYPASSWORD, proxy.password)
        setopt(CurlOpt.HTTPPROXYTUNNEL, int(not (proxy.is_socks or self._route.forwarded)))

    def _set_request(self, request: Request) -> None:
        setopt = self._curl.setopt
        headers = sent_headers(request)
        names = {name.lower() for name, _ in headers}
        # To libcurl, "Name;" is an empty header and "Name:" drops one of its own.
        lines = [f"{name}: {value}" if value.strip(" \t") else f"{name};" for name, value in headers]
        lines += [f"{name}:" for name in _CURLS_OWN_HEADERS if name not in names]
        setopt(CurlOpt.HTTPHEADER, [b"Connection: keep-alive", *(line.encode("latin-1") for line in lines)])
        if request.method == "HEAD":
            setopt(CurlOpt.NOBODY, 1)
        elif request.body or request.method == "POST":
            setopt(CurlOpt.POSTFIELDSIZE, len(request.body))
            setopt(CurlOpt.POSTFIELDS, request.body)
        setopt(CurlOpt.CUSTOMREQUEST, request.method)

    def _on_header(self, line: bytes) -> int:
        if self._has_head:  # a trailer
            return len(line)
        self._head_size += len(line)
        if self._head_size > MAX_HEAD_BYTES:
            self._error = head_too_large(self._host)
            return CURL_WRITEFUNC_ERROR
        if line not in (b"\r\n", b"\n"):
            self._lines.append(line)
        elif self._lines and self._lines[0].partition(b" ")[2].lstrip().startswith(b"1"):
            self._lines.clear()  # an interim answer, such as early hints
        elif self._lines:
            self._has_head = True
            self._wake()
        return len(line)

    def _on_body(self, piece: bytes) -> int:
        if self._buffered >= _READ_AHEAD:
            self._paused = True
            return CURL_WRITEFUNC_PAUSE
        if piece:
            self._pieces.append(piece)
            self._buffered += len(piece)
            self._wake()
        return len(piece)

    def _on_end(self, outcome: "asyncio.Future[None]") -> None:
        error = None if outcome.cancelled() else outcome.exception()
        if not self._ended:
            self._end(self._error or (self._explain(error) if error else None))

    def _end(self, error: Exception | None) -> None:
        self._note_address()
        self._ended = True
        self._error = error
        self._pool.remove(self._curl, self._route.origin)
        self._wake()

    def _note_address(self) -> None:
        if not (self._address or self._ended or self._route.proxy):
            address = self._curl.getinfo(CurlInfo.PRIMARY_IP)
            self._address = address.decode() if isinstance(address, bytes) else ""

    def _explain(self, error: BaseException) -> Exception | None:
        if not isinstance(error, CurlError):
            return RuntimeError(f"A transfer's callback failed: {error!r}")
        if self._has_head:
            return self._fault_in_body(error)
        return (self._route.proxy and self._fault_of_proxy(error)) or self._fault_before_head(error)

    def _fault_in_body(self, error: CurlError) -> Exception | None:
        was_closed = error.code == CurlECode.RECV_ERROR and not self._curl.getinfo(CurlInfo.OS_ERRNO)
        if was_closed and self._ends_with_connection():
            return None  # without TLS's closing message, which browsers do not insist on
        return failure(Cause.PROTOCOL if "chunk" in str(error) else Cause.RESET, self._host)

    def _fault_of_proxy(self, error: CurlError) -> Exception | None:
        if (status := self._curl.getinfo(CurlInfo.HTTP_CONNECTCODE)) not in (0, 200):
            return failure(Cause.PROXY, self._host, f"it answered {status!r}")
        if error.code in (CurlECode.COULDNT_RESOLVE_PROXY, CurlECode.COULDNT_CONNECT):
            return failure(Cause.PROXY, self._host, "it cannot be reached")
        return failure(Cause.PROXY, self._host, _detail(error)) if error.code == CurlECode.PROXY else None

    def _fault_before_head(self, error: CurlError) -> Exception:
        host, code, info = self._host, error.code, self._curl.getinfo
        if code == CurlECode.COULDNT_CONNECT:
            number = info(CurlInfo.OS_ERRNO)
            return connect_failure(host, number if isinstance(number, int) else None)
        if code == CurlECode.PEER_FAILED_VERIFICATION:
            return BadCertificate(_detail(error), info(CurlInfo.SSL_VERIFYRESULT))
        if code == CurlECode.SSL_CONNECT_ERROR:
            return TurnedDown(failure(Cause.TLS, host), sent=False)
        if code in (CurlECode.HTTP2, CurlECode.HTTP2_STREAM):
            return TurnedDown(failure(Cause.RESET, host), sent=True, lasting=False)
        if code in _BAD_ANSWER:
            return TurnedDown(failure(Cause.PROTOCOL, host), sent=True)
        causes = {CurlECode.OPERATION_TIMEDOUT: Cause.TIMEOUT, CurlECode.COULDNT_RESOLVE_HOST: Cause.DNS}
        return failure(causes.get(CurlECode(code), Cause.RESET), host)

    def _ends_with_connection(self) -> bool:
        protocol, _, _, headers = parse_head(self._lines, self._host)
        return protocol != "HTTP/2" and not (header(headers, "content-length") or header(headers, "transfer-encoding"))

    def _change(self) -> "asyncio.Future[None]":
        self._waiter = asyncio.get_running_loop().create_future()
        return self._waiter

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)


def _detail(error: CurlError) -> str:
    """libcurl's own words, without the wrapper's, and without control characters from a certificate."""
    words = re.sub(r"^.*?curl: \(\d+\) (SSL.*?: )?|\.* See https://curl\.se.*", "", str(error), flags=re.DOTALL)
    return printable(words)
