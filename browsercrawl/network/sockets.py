"""Plain connections along a route, for what libcurl does not carry: WebSockets and the most wayward servers."""

import asyncio
import errno
import ssl
import struct
import warnings
from asyncio import StreamReader, StreamWriter
from functools import lru_cache
from ipaddress import ip_address

from ..model.urls import is_address
from .failures import Cause, FetchFailure, failure
from .route import Route, UpstreamProxy, bracketed
from .wire import MAX_HEAD_BYTES, parse_head

_OP_LEGACY_SERVER_CONNECT = 4  # named in the ssl module only from Python 3.12
_SECONDS_AN_ADDRESS = 5


class BadCertificate(Exception):
    """The handshake was given up before anything was sent. The text says what is wrong."""


class HandshakeFailure(FetchFailure):
    """Old servers often just hang up on a handshake that they do not understand."""


async def open_socket(route: Route, authorities: str, *, verify: bool) -> tuple[StreamReader, StreamWriter]:
    origin, proxy = route.origin, route.proxy
    reader, writer = await (_reach_proxy(route, proxy, authorities) if proxy else _reach_server(route))
    try:
        if proxy and not route.forwarded:
            await _tunnel(route, proxy, reader, writer)
        if origin.tls:
            await _secure(writer, origin.host, _tls_context(authorities, verify))
    except BaseException:
        writer.transport.abort()
        raise
    return reader, writer


def connect_failure(host: str, number: int | None) -> FetchFailure:
    causes = {errno.ECONNREFUSED: Cause.REFUSED, errno.ETIMEDOUT: Cause.TIMEOUT, errno.ECONNRESET: Cause.RESET}
    return failure(causes.get(number or 0, Cause.UNREACHABLE), host)


async def _reach_server(route: Route) -> tuple[StreamReader, StreamWriter]:
    numbers = []
    for address in route.addresses:
        try:
            async with asyncio.timeout(None if address == route.addresses[-1] else _SECONDS_AN_ADDRESS):
                return await asyncio.open_connection(address, route.origin.port, limit=MAX_HEAD_BYTES)
        except OSError as error:
            numbers.append(error.errno or errno.ETIMEDOUT)
    raise connect_failure(route.origin.host, numbers[0])


async def _reach_proxy(route: Route, proxy: UpstreamProxy, authorities: str) -> tuple[StreamReader, StreamWriter]:
    tls = ssl.create_default_context(cafile=authorities) if proxy.scheme == "https" else None
    try:
        return await asyncio.open_connection(proxy.host, proxy.port, ssl=tls, limit=MAX_HEAD_BYTES)
    except OSError:
        raise failure(Cause.PROXY, route.origin.host, "it cannot be reached") from None


async def _tunnel(route: Route, proxy: UpstreamProxy, reader: StreamReader, writer: StreamWriter) -> None:
    host = route.addresses[0] if route.addresses else route.origin.host
    try:
        refusal = await (_ask_socks if proxy.is_socks else _ask_http)(proxy, host, route.origin.port, reader, writer)
    except (OSError, EOFError, asyncio.LimitOverrunError, FetchFailure):
        refusal = "its answer cannot be read"
    if refusal:
        raise failure(Cause.PROXY, route.origin.host, refusal)


async def _ask_http(proxy: UpstreamProxy, host: str, port: int, reader: StreamReader, writer: StreamWriter) -> str:
    target = f"{bracketed(host)}:{port}"
    writer.write(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{proxy.authorization}\r\n".encode())
    status = parse_head((await reader.readuntil(b"\r\n\r\n")).splitlines(), proxy.host)[1]
    return "" if status // 100 == 2 else f"it answered {status}"


async def _ask_socks(proxy: UpstreamProxy, host: str, port: int, reader: StreamReader, writer: StreamWriter) -> str:
    """RFC 1928, with the sign-in of RFC 1929."""
    writer.write(b"\5\2\0\2" if proxy.user else b"\5\1\0")
    method = await reader.readexactly(2)
    if method == b"\5\2":
        writer.write(bytes([1, len(proxy.user), *proxy.user, len(proxy.password), *proxy.password]))
        if (await reader.readexactly(2))[1]:
            return "it refused the user name and password"
    elif method != b"\5\0":
        return "it offers no way to sign in that is supported"
    if is_address(host):
        destination = (b"\4" if ":" in host else b"\1") + ip_address(host).packed
    else:
        destination = bytes([3, len(host)]) + host.encode()
    writer.write(b"\5\1\0" + destination + struct.pack(">H", port))
    _, code, _, kind, first = await reader.readexactly(5)
    if code:
        return f"it answered with SOCKS error {code}"
    await reader.readexactly({1: 3, 4: 15}.get(kind, first) + 2)
    return ""


async def _secure(writer: StreamWriter, host: str, context: ssl.SSLContext) -> None:
    try:
        await writer.start_tls(context, server_hostname=host.removesuffix("."))
    except ssl.SSLCertVerificationError as error:
        raise BadCertificate(error.verify_message.rstrip(".")) from None
    except (OSError, ValueError) as error:  # ValueError: a name that TLS cannot carry
        cause = Cause.RESET if isinstance(error, ConnectionError) else Cause.TLS
        raise HandshakeFailure(cause, str(failure(Cause.TLS, host))) from None


@lru_cache(maxsize=4)
def _tls_context(authorities: str, verify: bool) -> ssl.SSLContext:
    """A verifying context has today's standards. The other takes any version and cipher that OpenSSL still knows."""
    if verify:
        return ssl.create_default_context(cafile=authorities)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        context.minimum_version = ssl.TLSVersion.TLSv1
    context.set_ciphers("ALL:!aNULL:@SECLEVEL=0")
    context.options |= _OP_LEGACY_SERVER_CONNECT
    return context
