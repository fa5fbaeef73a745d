"""Services that hold none of a site's content. They load as for a visitor, are never operated, and are never gaps."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum
from functools import cache
from importlib.resources import files

from .urls import domain_of, host_and_parents, host_of, path_of


class ThirdParty(StrEnum):
    """The keys of `third_parties.toml`."""

    ADVERTISER = "advertiser"
    TRACKER = "tracker"
    CAPTCHA = "captcha"
    SHARE = "share"
    CHAT = "chat"
    TRANSLATION = "translation"

    @property
    def measures(self) -> bool:
        """Whether each request to it may be counted as a visitor's."""
        return self in (ThirdParty.ADVERTISER, ThirdParty.TRACKER)


def third_party_of(url: str, page: str | None = None) -> ThirdParty | None:
    """The service behind `url`, if it is one. On a `page` of the service's own site, its hosts are the site's."""
    if not url.startswith(("https://", "http://")) or url.count("/") < 3:
        return None
    host = host_of(url)
    for name in (*host_and_parents(host), "*"):
        for path, party in _entries().get(name, ()):
            is_own_site = not path and page is not None and domain_of(host_of(page)) == domain_of(host)
            if f"{path_of(url)}/".startswith(path) and not is_own_site:
                return party
    return None


def url_pattern(parties: Iterable[ThirdParty]) -> str:
    """A regular expression for their URLs, for the page scripts."""
    wanted = set(parties)
    starts = (
        _pattern_of(host, path) for host, entries in _entries().items() for path, party in entries if party in wanted
    )
    return rf"^(?:https?:)?//(?:[^/?#]*\.)?(?:{'|'.join(starts)})"


def _pattern_of(host: str, path: str) -> str:
    # `/tr/` also stands for `/tr` and `/tr?id=1`.
    start = re.sub("/$", "(?![^/?#])", re.escape(path or "/"))
    return rf"{'[^/?#]*' if host == '*' else re.escape(host)}(?::\d+)?{start}"


@cache
def _entries() -> dict[str, list[tuple[str, ThirdParty]]]:
    """For each host, the starts of its paths that are a service."""
    entries = defaultdict(list)
    for key, listed in tomllib.loads((files(__package__) / "third_parties.toml").read_text("utf-8")).items():
        for entry in listed.split():
            host, slash, path = entry.partition("/")
            entries[host].append((slash + path, ThirdParty(key)))
    return dict(entries)
