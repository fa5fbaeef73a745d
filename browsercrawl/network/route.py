"""Where a request goes, once its host is resolved and the guard has agreed."""

import re
from dataclasses import dataclass

from .failures import Cause, FetchFailure
from .upstream import UpstreamProxy

# Strict about the host, so that no parser further on can read another one out of it than the guard saw.
_URL = re.compile(r"(https?)://([\w.~-]+|\[[0-9a-f:.]+\])(?::(\d{1,5}))?(/[^#]*)(?:#.*)?", re.ASCII | re.DOTALL)
_UNSENDABLE = re.compile(r"[^\x21-\x7e]")


@dataclass(frozen=True, slots=True)
class Origin:
    host: str  # without brackets
    port: int
    tls: bool

    @property
    def authority(self) -> str:
        return bracketed(self.host) + ("" if self.port == (443 if self.tls else 80) else f":{self.port}")

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://{self.authority}"


@dataclass(frozen=True, slots=True)
class Route:
    origin: Origin
    addresses: tuple[str, ...]  # the only ones that may be connected to; empty if the proxy is given the name
    proxy: UpstreamProxy | None = None
    issuers: str = ""  # a file to verify the server by, where it sends too little for the usual authorities

    @property
    def forwarded(self) -> bool:
        """Whether the proxy is handed the request itself. Many refuse tunnels to port 80."""
        return self.proxy is not None and not (self.proxy.is_socks or self.origin.tls or self.addresses)


def split_url(url: str) -> tuple[Origin, str]:
    """The origin and the request target of a normalised URL."""
    match = _URL.fullmatch(url)
    if not match or len(match[2]) > 254 or not 0 < int(match[3] or 1) < 65536 or _UNSENDABLE.search(match[4]):
        raise FetchFailure(Cause.PROTOCOL, "The URL is not one that can be requested over http or https.")
    tls = match[1] == "https"
    return Origin(match[2].strip("[]").lower(), int(match[3] or (443 if tls else 80)), tls), match[4]


def bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
