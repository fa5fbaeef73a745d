"""Domains and snapshot names as people type them."""

import re

from ..model.errors import UsageError
from ..model.urls import domain_of, is_address
from ..profile.addresses import parse_host_name

LONGEST_DOMAIN = 253
_LABEL = r"[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?"
_NAME = re.compile(rf"(?:{_LABEL}\.)*{_LABEL}")
_PLAIN = re.compile(r"(?:[a-z0-9-]+\.)+[a-z]+")
_SNAPSHOT = re.compile(r"\w(?:[\w.+ -]{0,58}\w)?")


def parse_domain(text: str) -> str:
    """The domain of a name or a URL, in its ASCII form. Raises ValueError with the fix."""
    host = text.strip().lower()
    if not _PLAIN.fullmatch(host) or "xn--" in host:  # plain names, the bulk of any list, need no URL parser
        host = _host_in(text.strip())
    if is_address(host):
        return host
    domain = domain_of(host)
    if len(host) > LONGEST_DOMAIN or not _NAME.fullmatch(domain):
        raise _not_a_domain(text)
    return domain


def domain_named(text: str) -> str:
    try:
        return parse_domain(text)
    except ValueError as error:
        raise UsageError(f"{error}.") from None


def part_of_domain(text: str) -> str:
    """What to look for in a list of domains. A host or a pasted URL stands for its domain."""
    try:
        return parse_domain(text).removeprefix("www.") if "." in text.strip(". ") else text.strip().lower()
    except ValueError:
        return text.strip().lower()


def front_pages(domain: str) -> tuple[str, ...]:
    """Where a domain's harvest may start, in the order of trying."""
    hosts = [f"[{domain}]" if ":" in domain else domain]
    if not is_address(domain) and domain_of(f"www.{domain}") == domain:
        hosts.append(f"www.{domain}")
    return tuple(f"{scheme}://{host}/" for scheme in ("https", "http") for host in hosts)


def check_snapshot_name(name: str) -> None:
    if not _SNAPSHOT.fullmatch(name) or name.lower().startswith("registry.sqlite"):
        raise UsageError(
            f"`{name[:80]}` cannot name a snapshot's folder. Use up to 60 letters, digits, dots and dashes, "
            "as in 2027-1."
        )


def _host_in(text: str) -> str:
    if re.match(r"(?:\w+://)?[^/?#]*@", text):
        raise ValueError("this is a mail address, or a URL with a password. Write only the domain")
    if re.search(r"[\t\n]|[ ,;](?:https?://|www\.)", text):
        raise ValueError(f"`{text[:100]}` holds more than a domain. Give each its own line")
    try:
        host = parse_host_name(text.removeprefix("//"))
    except ValueError:
        raise _not_a_domain(text) from None
    if is_address(host) and ":" not in host and host not in text:  # a URL parser takes 42 for 0.0.0.42
        raise _not_a_domain(text)
    return host


def _not_a_domain(text: str) -> ValueError:
    return ValueError(f"`{text[:100]}` is not a domain. Write it like example.org")
