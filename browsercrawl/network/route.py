"""Where a request goes, once its host is resolved and the guard has agreed."""

import base64
import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote_to_bytes, urlsplit

from ..model.errors import UsageError
from .failures import Cause, FetchFailure

# Strict about the host, so that no parser further on can read another one out of it than the guard saw.
_URL = re.compile(r"(https?)://([\w.~-]+|\[[0-9a-f:.]+\])(?::(\d{1,5}))?(/[^#]*)(?:#.*)?", re.ASCII | re.DOTALL)
_UNSENDABLE = re.compile(r"[^\x21-\x7e]")
_PROXY_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}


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
class UpstreamProxy:
    scheme: str
    host: str
    port: int
    user: bytes = field(repr=False)
    password: bytes = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> Self:
        try:
            parts = urlsplit(url if "://" in url else f"http://{url}")
            if parts.hostname and parts.scheme in _PROXY_PORTS:
                user, password = (unquote_to_bytes(part or "") for part in (parts.username, parts.password))
                if max(len(user), len(password)) < 256 or not parts.scheme.startswith("socks"):
                    return cls(parts.scheme, parts.hostname, parts.port or _PROXY_PORTS[parts.scheme], user, password)
        except ValueError:
            pass
        raise UsageError(
            "network.proxy must look like http://HOST:PORT or socks5://USER:PASSWORD@HOST:PORT, "
            "with any / ? # or @ in the password percent-encoded."
        )

    @property
    def is_socks(self) -> bool:
        return self.scheme.startswith("socks")

    @property
    def authorization(self) -> str:
        """The line that signs in to an HTTP proxy, if one is needed."""
        token = base64.b64encode(self.user + b":" + self.password).decode()
        return f"Proxy-Authorization: Basic {token}\r\n" if self.user else ""


@dataclass(frozen=True, slots=True)
class Route:
    origin: Origin
    addresses: tuple[str, ...]  # the only ones that may be connected to; empty if the proxy is given the name
    proxy: UpstreamProxy | None = None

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
