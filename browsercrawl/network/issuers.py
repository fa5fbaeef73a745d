"""Completing the chain of a server that omits an intermediate certificate, as Chromium does and libcurl does not."""

import asyncio
import hashlib
import warnings
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from pathlib import Path
from weakref import WeakValueDictionary

from cachetools import TTLCache
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from cryptography.x509.verification import Criticality, ExtensionPolicy, PolicyBuilder, Store, VerificationError

from ..model.urls import is_address, normalize
from ..scratch import Scratch
from .failures import FetchFailure
from .route import Origin, Route
from .sockets import open_socket

MOST_FETCHES = 5  # as in Chromium
Fetch = Callable[[str], Awaitable[bytes]]
# What a malformed certificate raises. Several of these derive from Exception alone.
_MALFORMED = (ValueError, x509.InvalidVersion, x509.DuplicateExtension, x509.UnsupportedGeneralNameType)


class Issuers:
    """What a certificate points to proves nothing. It is trusted only once it leads to an authority, for one origin."""

    def __init__(self, authorities: str, timeout: float) -> None:
        self._authorities = authorities
        self._timeout = timeout
        self._files: TTLCache[Origin, str] = TTLCache(4096, 3600)
        self._locks: WeakValueDictionary[Origin, asyncio.Lock] = WeakValueDictionary()
        self._folder: Scratch | None = None

    def known(self, origin: Origin) -> str:
        return self._files.get(origin, "")

    async def find(self, route: Route, fetch: Fetch) -> str:
        """The path of a file that lets the origin's certificate be verified, or an empty string."""
        async with self._locks.setdefault(route.origin, asyncio.Lock()):
            if not self.known(route.origin):
                with suppress(TimeoutError, FetchFailure, *_MALFORMED):
                    async with asyncio.timeout(self._timeout):
                        if chain := await self._complete(route, fetch):
                            self._files[route.origin] = self._save(chain)
        return self.known(route.origin)

    def close(self) -> None:
        if self._folder:
            self._folder.remove()

    async def _complete(self, route: Route, fetch: Fetch) -> list[x509.Certificate]:
        _, writer = await open_socket(route, self._authorities, verify=False)
        leaf = x509.load_der_x509_certificate(writer.get_extra_info("ssl_object").getpeercert(binary_form=True))
        writer.transport.abort()
        host = route.origin.host.removesuffix(".")
        subject = x509.IPAddress(ip_address(host)) if is_address(host) else x509.DNSName(host)
        verifier = _policy(self._authorities).build_server_verifier(subject)
        urls, candidates = _issuer_urls(leaf), []
        for _ in range(MOST_FETCHES):
            if not urls:
                break
            with suppress(FetchFailure, VerificationError, *_MALFORMED):
                found = _certificates(await fetch(urls.pop(0)))
                candidates += found
                urls += [url for certificate in found for url in _issuer_urls(certificate)]
                return verifier.verify(leaf, candidates)[1:]
        return []

    def _save(self, chain: list[x509.Certificate]) -> str:
        self._folder = self._folder or Scratch()
        content = b"".join(certificate.public_bytes(Encoding.PEM) for certificate in chain)
        path = Path(self._folder.path, hashlib.sha256(content).hexdigest())
        path.write_bytes(content)
        return str(path)


@lru_cache(maxsize=1)
def _policy(authorities: str) -> PolicyBuilder:
    """The library's default refuses flaws of form that browsers pass. The handshake checks the leaf again."""
    with warnings.catch_warnings(action="ignore"):  # some roots in wide use break today's rules
        store = Store(x509.load_pem_x509_certificates(Path(authorities).read_bytes()))
    lenient, either = ExtensionPolicy.permit_all(), Criticality.AGNOSTIC
    for_issuers = lenient.require_present(x509.BasicConstraints, either, _must_be_authority)
    for_leaves = lenient.require_present(x509.SubjectAlternativeName, either, None)
    return PolicyBuilder().store(store).extension_policies(ca_policy=for_issuers, ee_policy=for_leaves)


def _must_be_authority(_policy: object, _certificate: object, constraints: x509.BasicConstraints) -> None:
    if not constraints.ca:
        raise ValueError("the issuer may not sign certificates")


def _issuer_urls(certificate: x509.Certificate) -> list[str]:
    try:
        access = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
    except x509.ExtensionNotFound:
        return []
    stated = (each.access_location for each in access if each.access_method == x509.OID_CA_ISSUERS)
    urls = (normalize(name.value) for name in stated if isinstance(name, x509.UniformResourceIdentifier))
    return [url for url in urls if url and url.startswith("http:")]  # https could need a chain in turn


def _certificates(content: bytes) -> list[x509.Certificate]:
    """RFC 5280 allows one DER certificate or a PKCS #7 bundle. Chromium also takes PEM."""
    if b"-----BEGIN CERTIFICATE-----" in content:
        return x509.load_pem_x509_certificates(content)
    try:
        return [x509.load_der_x509_certificate(content)]
    except ValueError:
        return pkcs7.load_der_pkcs7_certificates(content)
