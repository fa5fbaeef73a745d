"""Tells when two requests ask the same, when they only go to the same place, and who in the browser asks."""

import re

from ...model.http import Request, header
from ...model.values import shape_of, without_volatile

NAME = re.compile(r"(?:[A-Z]?[a-z]{2,}+|[_.-])++")  # of an action, unlike a token or a cursor
LONGEST_BODY = 20_000  # bytes that are looked at


def place_of(url: str) -> str:
    """The URL without its numbers, tokens and cursors."""
    path, _, query = url.partition("#")[0].partition("?")
    fields = (field.partition("=") for field in query.split("&"))
    kept = (f"{name}={value}" if NAME.fullmatch(value) else name for name, _, value in fields)
    return shape_of(f"{path}?{'&'.join(kept)}")


def address_of(request: Request) -> str:
    """Equal for requests that differ only in numbers, tokens and cursors. Evidence is kept by address."""
    return f"{request.method} {place_of(request.url)} {hash(shape_of(_body_of(request)))}"


def question_of(request: Request) -> int:
    """Equal for requests that differ only in a random number or the time of asking. An old date is a cursor."""
    return hash(without_volatile(f"{request.url} {_body_of(request)}"))


def is_for_script(request: Request) -> bool:
    """Over plain http a browser does not say what a request is for, but names the types of pictures and pages."""
    if destination := header(request.headers, "sec-fetch-dest"):
        return destination == "empty"
    return not header(request.headers, "accept").startswith(("image/", "text/html", "text/css"))


def is_for_player(request: Request) -> bool:
    is_unpacked = header(request.headers, "accept-encoding").startswith(
        "identity;q=1"
    )  # as only Chromium's player asks
    return is_unpacked or header(request.headers, "sec-fetch-dest") in ("audio", "video")


def _body_of(request: Request) -> str:
    return request.body[:LONGEST_BODY].decode("latin-1")
