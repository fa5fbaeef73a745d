"""The URLs in CSS.

A full tokeniser takes a second for each megabyte, so this skips from one URL to the next and leaves only escapes to it.
"""

import re
from collections.abc import Iterator

_STRING = r"""(?:"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?)"""
_COMMENT = r"/\*.*?(?:\*/|\Z)"
_URL = rf"""url\(\s*+(?P<url>{_STRING}|(?:[^\s()"'\\]++|\\[0-9a-f]{{1,6}}\s?|\\.)*+(?=\s*+(?:\)|\Z)))"""
_FLAGS = re.IGNORECASE | re.DOTALL | re.ASCII
_HINT = re.compile(r"url\(|@import|image-set\(", _FLAGS)
_OUTSIDE = re.compile(
    rf"(?=[/\"'\\@ui])(?:{_COMMENT}|{_STRING}|\\.|(?<![\w-]){_URL}|(?P<set>image-set\()"
    rf"|@import(?:\s|/\*[^*]*+\*/)*+(?P<string>{_STRING})"
    r"|@(?:namespace|supports|(?:-moz-)?document)[^;{]*+)",  # their URLs are never loaded
    _FLAGS,
)
_IN_IMAGE_SET = re.compile(rf"{_COMMENT}|{_URL}\s*+\)?|(?P<string>{_STRING})|[();}}]", _FLAGS)


def css_urls(css: str) -> Iterator[str]:
    """Every url(), @import and image-set() candidate, unresolved."""
    if not _HINT.search(css):
        return
    position = 0
    while token := _OUTSIDE.search(css, position):
        position = token.end()
        if value := token["url"] or token["string"]:
            yield _unescaped(value)
        depth = 1 if token["set"] else 0
        while depth and (token := _IN_IMAGE_SET.search(css, position)):
            position = token.end()
            if value := token["url"] or (depth == 1 and token["string"]):  # deeper strings are type("image/avif")
                yield _unescaped(value)
            depth += {"(": 1, ")": -1, ";": -depth, "}": -depth}.get(token[0], 0)


def _unescaped(value: str) -> str:
    quote = value[0] if value[0] in "\"'" else ""
    if "\\" not in value:
        return value.removeprefix(quote).removesuffix(quote)
    if value.startswith("data:", len(quote)):
        return ""
    import tinycss2

    token = tinycss2.parse_component_value_list(value if quote else f"url({value})")[0]
    return str(token.value) if token.type in ("string", "url") else ""
