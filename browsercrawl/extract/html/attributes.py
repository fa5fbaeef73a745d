"""The small grammars inside attributes and headers."""

import json
import re
from collections.abc import Iterator

from ...model.filetypes import AUDIO_VIDEO_EXTENSIONS
from .css import css_urls

_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|(?:[^,(]++|\([^)]*+\)?)*+)", re.ASCII)
_REFRESH = re.compile(r"\s*+(\d++|(?=\.))[\d.]*+(?:$|(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?(.*))", re.I | re.S | re.A)
_HEADER_LINK = re.compile(r'<([^<>]*+)>((?:[^",]++|"[^"]*+")*+)')
_PARAMETER = re.compile(r';\s*+([\w-]++)\s*+=\s*+(?:"([^"]*+)"|([^;\s]*+))')

_ASSETS = {"apng", "avif", "bmp", "gif", "ico", "jpeg", "jpg", "jxl", "png", "svg", "vtt", "webp"}
_ASSET = re.compile(rf"[^?#]*[^?#/]\.(?:{'|'.join(sorted(_ASSETS | AUDIO_VIDEO_EXTENSIONS))})(?:[?#]|$)", re.I)
_ROOTED = ("https://", "http://", "/", "./", "../")
_NOT_IN_URLS = re.compile(r"""[<>{}"\\\n|*]|^[#.][^./]|\[[a-z_]++\](?![=\[])""")
_DESCRIPTOR = re.compile(r"\S\s+[\d.]+[wx]\s*(?:,|$)")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_DESCRIBES = re.compile(r"(?:name|title|alt|caption|label|text|desc|description|tooltip|[-_]id|type|download)$")
_NAMES_SOURCE = re.compile(
    r"src|lazy|original|background|poster|thumb|image|img|photo|(?:^|[-_])(?:bg|echo|full|large|zoom|hi-?res|retina)"
)


def srcset_urls(srcset: str) -> Iterator[str]:
    """As the HTML standard splits it: a URL may hold commas."""
    position = 0
    while candidate := _CANDIDATE.match(srcset, position):
        position = candidate.end()
        yield candidate[1].rstrip(",")


def parse_refresh(value: str) -> tuple[int, str] | None:
    """The delay in seconds and the target, which is empty for a reload."""
    if not (refresh := _REFRESH.match(value)):
        return None
    target = refresh[2] or ""
    if target[:1] in ("'", '"'):
        target = target[1:].partition(target[0])[0]
    return int(refresh[1][:9] or 0), target.strip()


def header_links(value: str) -> Iterator[dict[str, str | None]]:
    """Each entry of a Link header, as the attributes of a <link>."""
    for target, parameters in _HEADER_LINK.findall(value):
        yield {name.lower(): quoted or bare for name, quoted, bare in _PARAMETER.findall(parameters)} | {"href": target}


def lazy_urls(name: str, value: str) -> Iterator[str]:
    """What a script would load from an attribute that means nothing to the browser, judged by name and value."""
    value = " ".join(value.split())
    if value.startswith("data:") or (_DESCRIBES.search(name) and not (value.startswith(_ROOTED) and _is_asset(value))):
        return
    if value.startswith(("{", "[")):
        yield from (text for text in _json_strings(value) if text.startswith(_ROOTED) and _is_asset(text))
    elif "url(" in value:
        yield from css_urls(value)
    elif "srcset" in name or _DESCRIPTOR.search(value):
        yield from (url for url in srcset_urls(value) if _is_source(name, url))
    elif len(parts := re.split(r"(?:,\s*|\s+|\|)(?=https?://|/)|,\s+", value)) > 1 and all(map(_is_asset, parts)):
        yield from parts
    elif _is_source(name, value):
        yield value


def _is_asset(value: str) -> bool:
    return bool(_ASSET.match(value)) and not _NOT_IN_URLS.search(value)


def _is_source(name: str, value: str) -> bool:
    if not _NAMES_SOURCE.search(name):
        return _is_asset(value) and (" " not in value or value.startswith(_ROOTED))
    if _is_asset(value):
        return True
    if " " in value or _NOT_IN_URLS.search(value) or re.search("link|href|base|path|prefix|template|pattern", name):
        return False
    return value.startswith(_ROOTED) or ("src" in name and bool(re.search(r"[a-z]/\w|\w\?\w|\.[a-z]{2,5}$", value)))


def _json_strings(value: str) -> Iterator[str]:
    for literal in _JSON_STRING.findall(value):
        if "/" in literal:
            try:
                yield json.loads(literal)
            except ValueError:
                continue
