"""Plain connections along a route, for what libcurl does not carry: WebSockets and the most wayward servers."""

import asyncio
import errno
import ssl
import warnings
from asyncio import StreamReader, StreamWriter
from functools import lru_cache

from python_socks import ProxyError, ProxyType
from python_socks.async_.asyncio.v2 import Proxy

from ..model.text import printable
from .failures import Cause, FetchFailure, failure
from .route import Route
from .upstream import UpstreamProxy
from .wire import MAX_HEAD_BYTES

_OP_LEGACY_SERVER_CONNECT = 4  # named in the ssl module only from Python 3.12
_SECONDS_AN_ADDRESS = 5
_NO_ISSUER = (2, 20, 21)  # the X509_V_ERR codes that OpenSSL and BoringSSL give for an unfinished chain


class BadCertificate(Exception):
    """The handshake was given up before anything was sent. The text says what is wrong."""

    def __init__(self, text: str, verify_code: object) -> None:
        super().__init__(text)
        self.lacks_issuer = verify_code in _NO_ISSUER


class HandshakeFailure(FetchFailure):
    """Old servers often just hang up on a handshake that they do not understand."""


async def open_socket(route: Route, authorities: str, *, verify: bool) -> tuple[StreamReader, StreamWriter]:
    origin, proxy = route.origin, route.proxy
    reader, writer = await (_reach_proxy(route, proxy, authorities) if proxy else _reach_server(route))
    try:
        if origin.tls:
            await _secure(writer, origin.host, _tls_context(route.issuers or authorities, verify))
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
    """The proxy itself if it is handed the request, and else a tunnel through it."""
    origin = route.origin
    tls = _tls_context(authorities, True) if proxy.scheme == "https" else None
    try:
        if route.forwarded:
            return await asyncio.open_connection(proxy.host, proxy.port, ssl=tls, limit=MAX_HEAD_BYTES)
        kind = ProxyType.SOCKS5 if proxy.is_socks else ProxyType.HTTP
        way = Proxy(kind, proxy.host, proxy.port, proxy.user, proxy.password, rdns=True, proxy_ssl=tls)
        tunnel = await way.connect(route.addresses[0] if route.addresses else origin.host, origin.port)
    except ProxyError as error:
        raise failure(Cause.PROXY, origin.host, printable(str(error))[:200]) from None
    except UnicodeError:
        raise failure(Cause.PROXY, origin.host, "its user name and password must be ASCII") from None
    except OSError:
        raise failure(Cause.PROXY, origin.host, "it cannot be reached") from None
    return tunnel.reader, tunnel.writer


async def _secure(writer: StreamWriter, host: str, context: ssl.SSLContext) -> None:
    try:
        await writer.start_tls(context, server_hostname=host.removesuffix("."))
    except ssl.SSLCertVerificationError as error:
        raise BadCertificate(error.verify_message.rstrip("."), error.verify_code) from None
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
