"""Which addresses a seed may lead to."""

from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from .failures import Cause, failure

_GLOBAL_IPV6 = ip_network("2000::/3")
# Mapped, translated, compatible and NAT64 addresses: each leads to the IPv4 address in its last 32 bits.
_ENDING_IN_IPV4 = tuple(map(ip_network, ("::ffff:0:0/96", "::ffff:0:0:0/96", "::/96", "64:ff9b::/96")))
# Not routed publicly, though some Python releases call them global.
_ALSO_PRIVATE = tuple(map(ip_network, ("192.0.0.0/24", "3fff::/20")))


class Reach(StrEnum):
    PUBLIC = "public"
    PRIVATE = "private"
    LOOPBACK = "loopback"
    LINK_LOCAL = "link-local"


@lru_cache(maxsize=4096)
def reach_of(address: str) -> Reach:
    """The kind of an IP address. Whatever is not routed on the internet counts as private."""
    parsed = _unwrapped(address)
    if parsed.is_loopback or parsed.is_unspecified:  # connecting to 0.0.0.0 reaches this machine
        return Reach.LOOPBACK
    if parsed.is_link_local:
        return Reach.LINK_LOCAL
    routed = parsed.is_global and not parsed.is_multicast and (parsed.version == 4 or parsed in _GLOBAL_IPV6)
    return Reach.PUBLIC if routed and not any(parsed in block for block in _ALSO_PRIVATE) else Reach.PRIVATE


class Guard:
    """A seed may reach public addresses, those of its own kind, and the ranges in `allow_private`."""

    def __init__(self, allow_private: Sequence[str] = ()) -> None:
        self._ranges = [ip_network(block, strict=False) for block in allow_private]

    def permits(self, address: str, reach: Reach) -> bool:
        return reach_of(address) in (Reach.PUBLIC, reach) or any(
            ip_address(address) in block or _unwrapped(address) in block for block in self._ranges
        )

    def check(self, host: str, addresses: Sequence[str], reach: Reach) -> None:
        """Raise FetchFailure unless every one of the addresses is permitted."""
        for address in addresses:
            if not self.permits(address, reach):
                detail = f"{address} is {reach_of(address)}, and network.allow_private does not list it"
                raise failure(Cause.FORBIDDEN_ADDRESS, host, detail)


def _unwrapped(address: str) -> IPv4Address | IPv6Address:
    parsed = ip_address(address)
    if isinstance(parsed, IPv4Address) or parsed.is_loopback:
        return parsed
    if any(parsed in block for block in _ENDING_IN_IPV4):
        return IPv4Address(parsed.packed[-4:])
    return parsed.sixtofour or parsed
