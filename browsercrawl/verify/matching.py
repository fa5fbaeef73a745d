"""How pywb matches a request to a capture. Its rules for particular sites are left aside."""

import re
from posixpath import splitext
from urllib.parse import unquote

from ..archive.keys import url_key
from ..model.filetypes import PLAYLIST_TYPES

_PROGRAMS = ("", ".asp", ".aspx", ".jsp", ".php", ".pl", ".exe", ".dll")  # their query counts, and a file's does not
_CACHE_BUSTER = re.compile(
    r"(?:_|cb|uncache)=\d+|utm_[^=]+=.+|callback=jsonp.+|\w+=jquery\d+_\d+|\w*(?:bust|ts)\w*=1\d{12,15}|fbclid=.*"
)


def stands_in(url: str, method: str, held_url: str, held_type: str) -> bool:
    """Whether a capture with the same path is played for a request that has none of its own."""
    name = url.partition("?")[0].rpartition("/")[2]
    if method != "GET" or splitext(name)[1] not in _PROGRAMS or held_type in PLAYLIST_TYPES:
        return True
    return _fields(url) == _fields(held_url)


def differs_in_case(url: str, other: str) -> bool:
    """For two URLs with one key. All else that a key leaves out is spelling, and letter case often is not."""
    words, other_words = (sorted(re.split(r"[/?&]", unquote(each).split("/", 3)[-1])) for each in (url, other))
    unshared, other_unshared = set(words) - set(other_words), set(other_words) - set(words)
    return not {word.lower() for word in unshared}.isdisjoint(word.lower() for word in other_unshared)


def _fields(url: str) -> list[str]:
    fields = url_key(url).partition("?")[2].split("&")
    return [field for field in fields if field and not _CACHE_BUSTER.fullmatch(field)]
