"""The two halves of trap detection: which URLs are alike, and which texts are.

Neither condemns a URL alone. The crawl sets a family aside only when its pages keep yielding nothing new.
"""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

from ..model.filetypes import names_file
from ..model.judgement import Resource
from ..model.urls import authority_of, path_of
from .datewords import DATE_WORDS

BARREN_LIMIT = 40  # with the pages that are open by then, a trap costs about 50
TRIAL = 4  # pages that a family gets once its section as a whole has reached the limit
_MOST_INCIDENTAL_IDS = 10  # a page with more, such as a list of checksums, has them as its content

_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_URL_TOKEN = re.compile(rf"{_UUID}|(?:%[0-9A-Fa-f]{{2}}|[A-Za-z0-9])+|.")
_URL_PIECE = re.compile(r"(?:%[0-9A-Fa-f]{2}|[A-Za-z])+|\d+|.")
_SESSION_KEY = re.compile(r"(?i).*sess(?:ion)?[-_]?(?:id|key|token)?|sid|oscsid|zenid|cfid|cftoken")
_PARAMETER = re.compile(r"[?&;]([^=&;#?/]+)=([^&;#?/]*)")
_COOKIELESS_SESSION = re.compile(r"/\((?:[A-Z]\([\w-]+\))+\)(?=/)")  # ASP.NET's
_TEXT_TOKEN = re.compile(rf"{_UUID}|[^\W_]+")
_NUMBER = re.compile(r"\d+(?:(?:st|nd|rd|th|er|am|pm)$)?")
_TRAIL_MARKS = frozenset({">", "/", "»", "›", "→"})
_NUMBER_SHAPE, _ID_SHAPE, _DATE_SHAPE = r"\d+", r"[\w-]+", r"[A-Za-z%\d]+"


class Family(NamedTuple):
    key: str
    block_regex: str  # matches the URL and, as far as is safe, the rest of its family


def families(url: str) -> list[Family]:
    """The families of a URL, from the one that explains a trap best. A URL with nothing variable has none."""
    authority = authority_of(url)
    start = f"^https?://{_escape(authority)}"
    found = (
        *_by_session(url),
        *_by_nesting(path_of(url)),
        *_by_shape(url[url.index("/", 8) :]),
        *_by_depth(path_of(url)),
    )
    return [Family(authority + key, start + regex) for key, regex in found]


def section(url: str) -> str:
    """A key for the URL's first path segment. The views of one calendar are several families, but one section."""
    return f"{authority_of(url)}/{_shape(path_of(url).split('/')[1])[0]} and below"


def session_twins(url: str) -> Family | None:
    """The URLs that differ from this one only in a session id, if it surely has one. The regex blocks all with one."""
    start = f"^https?://{_escape(authority_of(url))}"
    if _COOKIELESS_SESSION.search(url):
        return Family(_COOKIELESS_SESSION.sub("/(*)", url), rf"{start}(?:/.*)?/\([A-Z]\(")
    for match in _PARAMETER.finditer(url):
        if _SESSION_KEY.fullmatch(match[1]) and (_is_id(match[2]) or len(match[2]) >= 16):
            return Family(f"{url[: match.start(2)]}*{url[match.end(2) :]}", f"{start}/.*[?&;]{_escape(match[1])}=")
    return None


def content_fingerprint(text: str) -> int:
    """A signed 64-bit number, equal for texts that differ only in numbers, dates, ids or a trail of path words."""
    tokens = dict.fromkeys(_TEXT_TOKEN.findall(_without_trails(text)))
    ids = {token for token in tokens if _is_id(token)}
    words = (word for token in tokens if token not in ids for word in _NUMBER.split(token.lower()))
    kept = [word for word in dict.fromkeys(words) if word and word not in DATE_WORDS]
    if len(ids) > _MOST_INCIDENTAL_IDS:
        kept += sorted(ids)
    return _digest(kept)


def with_files(fingerprint: int, resources: Iterable[Resource]) -> int:
    """For a page whose embeds are not fetched: their addresses must tell whether it shows a new picture."""
    files = sorted({path_of(resource.url) for resource in resources if names_file(resource.url)})
    return _digest([str(fingerprint), *files])


def _digest(words: list[str]) -> int:
    return int.from_bytes(
        hashlib.blake2b(" ".join(words).encode(errors="replace"), digest_size=8).digest(), signed=True
    )


def _without_trails(text: str) -> str:
    """Drops echoes of the page's own address: `/shop/a/b`, and the steps of `Shop > A > B` that come again."""
    words = [word for word in text.split() if not (word.startswith(("/", "http://", "https://")) and len(word) > 1)]
    steps = {index + 1 for index, word in enumerate(words) if word in _TRAIL_MARKS}
    if not steps:
        return " ".join(words)
    others = [word for index, word in enumerate(words) if index not in steps]
    known = {word.lower() for word in others}
    novel = {words[index].lower() for index in steps if index < len(words)} - known
    return " ".join(others + sorted(novel))


def _is_id(token: str) -> bool:
    """Long, and a jumble of letters and digits; unlike `page1234`, which is a word and a number."""
    if len(token) < 8 or token.isalpha() or token.isdigit() or not token.isascii() or "%" in token:
        return False
    return bool(re.fullmatch(r"[0-9a-fA-F-]+", token)) or len(re.findall(r"\d+|\D+", token)) > 3 or len(token) >= 20


def _by_session(url: str) -> list[tuple[str, str]]:
    """A session id makes every page of a site new again, so its family spans all paths."""
    keys = {
        key
        for key, value in _PARAMETER.findall(url)
        if _SESSION_KEY.fullmatch(key) or (len(value) >= 16 and _is_id(value))
    }
    found = [(f"/*{key}=*", f"/.*[?&;]{_escape(key)}=") for key in sorted(keys)[:3]]
    segments = path_of(url).split("/")[1:-1]
    for depth, segment in enumerate(segments[:3]):
        if any(len(token) >= 16 and _is_id(token) for token in _URL_TOKEN.findall(segment)):
            key, regex = _shape("".join(f"/{each}" for each in segments[: depth + 1]))
            return [*found, (f"{key}/*", f"{regex}/")]
    return found


def _by_nesting(path: str) -> list[tuple[str, str]]:
    """A relative link that nests repeats a folder's name. Until it does, its URLs at least end alike."""
    segments = path.split("/")[1:]
    names = [segment for segment in segments if segment and not segment.isdigit()]
    found = []
    if len(set(names)) < len(names):
        found.append(("/*/{name}/*/{name}", r"(?:/[^/?#]*)*?/(?!\d+/)([^/?#]+)/(?:[^/?#]*/)*?\1(?:[/?#]|$)"))
    if len(segments) > 3:
        key, regex = _shape("/".join(segments[-2:]))
        if not segments[-2].isdigit():
            found.append((f"/*/*/{key}", f"(?:/[^/?#]*){{2,}}/{regex}(?:[?#]|$)"))
    return found


def _by_depth(path: str) -> list[tuple[str, str]]:
    """Many relative links that nest side by side fill a folder with ever deeper ones, all named with plain words."""
    folders = path.split("/")[1:-1]
    if len(folders) < 2 or not all(re.fullmatch(r"[A-Za-z_-]+", name) for name in folders[1:]):
        return []
    if not DATE_WORDS.isdisjoint(map(str.lower, folders[1:])):
        return []
    top = f"/{_escape(folders[0])}(?:/[A-Za-z_-]+)"
    deep = [(f"/{folders[0]}/*/*/", f"{top}{{2,}}/")] if len(folders) > 2 else []
    # At a site's root they fill many folders at once, so one family spans them all.
    return [*deep, ("/*/*/", f"{top}+/")] if path.endswith("/") else deep


def _by_shape(rest: str) -> list[tuple[str, str]]:
    """The path with its numbers, dates and ids left open, and the names in the query."""
    address, question, query = rest.partition("?")
    key, regex = _shape(address)
    if not question:
        return [(key, f"{regex}$")] if key != address else []
    names = sorted({_shape(name) for part in re.split(r"[&;#]", query) if (name := part.partition("=")[0])})
    present = "".join(f"(?=(?:.*[&;#])?{name}(?:[=&;#]|$))" for _, name in names)
    return [(f"{key}?{'&'.join(name for name, _ in names)}", rf"{regex}\?{present}")]


def _shape(text: str) -> tuple[str, str]:
    """A readable key and a regex for all texts that differ from this one in numbers, dates and ids."""
    parts = []
    for token in _URL_TOKEN.findall(text):
        if _is_id(token):
            parts.append(("{id}", _ID_SHAPE))
            continue
        for piece in _URL_PIECE.findall(token):
            if piece.isdigit():
                parts.append(("{n}", _NUMBER_SHAPE))
            elif unquote(piece).lower() in DATE_WORDS:
                parts.append(("{date}", _DATE_SHAPE))
            else:
                parts.append((piece, _escape(piece)))
    return "".join(key for key, _ in parts), "".join(regex for _, regex in parts)


def _escape(text: str) -> str:
    return re.escape(text).replace(r"\-", "-")
