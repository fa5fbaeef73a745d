"""Which proxy, if any, a request leaves through: the profile's, or else the environment's."""

import base64
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network
from typing import Self
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment

from ..model.errors import UsageError
from ..model.urls import host_and_parents
from .guard import Reach, reach_of

_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}


@dataclass(frozen=True, slots=True)
class UpstreamProxy:
    scheme: str
    host: str
    port: int
    user: str = field(repr=False)
    password: str = field(repr=False)

    @classmethod
    def parse(cls, url: str, source: str) -> Self:
        with suppress(ValueError):
            parts = urlsplit(url if "://" in url else f"http://{url}")
            if parts.hostname and parts.scheme in _PORTS:
                user, password = (unquote(part or "") for part in (parts.username, parts.password))
                if max(len(user.encode()), len(password.encode())) < 256 or not parts.scheme.startswith("socks"):
                    return cls(parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme], user, password)
        raise UsageError(
            f"{source} must look like http://HOST:PORT or socks5://USER:PASSWORD@HOST:PORT, "
            "with any / ? # or @ in the password percent-encoded."
        )

    @property
    def is_socks(self) -> bool:
        return self.scheme.startswith("socks")

    @property
    def authorization(self) -> str:
        """The line that signs in to an HTTP proxy, if one is needed."""
        token = base64.b64encode(f"{self.user}:{self.password}".encode()).decode()
        return f"Proxy-Authorization: Basic {token}\r\n" if self.user else ""


def _named_for(scheme: str, environment: Mapping[str, str]) -> UpstreamProxy | None:
    """As in curl, ALL_PROXY stands in for a scheme that has no variable of its own."""
    for name in scheme, "all":
        if url := environment.get(name, "").strip():
            return UpstreamProxy.parse(url, f"{name.upper()}_PROXY")
    return None


class Proxies:
    """The profile's proxy takes everything. The environment's leaves out loopback and what NO_PROXY lists."""

    def __init__(self, stated: str | None) -> None:
        self._stated = UpstreamProxy.parse(stated, "network.proxy") if stated else None
        environment = {} if stated else getproxies_environment()
        self._by_scheme = {scheme: _named_for(scheme, environment) for scheme in ("http", "https")}
        entries = environment.get("no", "").lower().replace(",", " ").split()
        self._exempt_names = {entry.removeprefix("*.").strip(".") for entry in entries}
        self._exempt_ranges = []
        for entry in entries:
            with suppress(ValueError):
                self._exempt_ranges.append(ip_network(entry.strip("[]"), strict=False))

    def choose(self, host: str, port: int, *, tls: bool, addresses: Sequence[str] = ()) -> UpstreamProxy | None:
        """`addresses` are the host's, as far as they are known."""
        proxy = self._by_scheme["https" if tls else "http"]
        if not proxy:
            return self._stated
        names = {"*", *(name + suffix for name in host_and_parents(host) for suffix in ("", f":{port}"))}
        return None if names & self._exempt_names or any(map(self._is_exempt, addresses)) else proxy

    def _is_exempt(self, address: str) -> bool:
        return reach_of(address) == Reach.LOOPBACK or any(ip_address(address) in each for each in self._exempt_ranges)
