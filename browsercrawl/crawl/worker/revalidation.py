"""Asking whether a large file or a recording is still what an earlier crawl stored."""

from dataclasses import dataclass, replace
from datetime import datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Self

from ...archive.reader import read_response
from ...ledger.captures import Whole
from ...model.errors import CannotContinue
from ...model.filetypes import HTML_TYPES, PLAYLIST_TYPES, is_media_type
from ...model.http import Body, Exchange, Request, Response, header, without
from ...model.judgement import Kind

LARGE_FILE = 1_000_000  # below it, trusting the server saves too little


def is_worth_revalidating(whole: Whole) -> bool:
    """Pages are always fetched, and so are playlists, whose records carry what was chosen from them."""
    if whole.status != 200 or whole.media_type in HTML_TYPES | PLAYLIST_TYPES:
        return False
    is_large = whole.kind in (Kind.FILE, Kind.EMBED) and whole.size >= LARGE_FILE
    return is_large or whole.kind == Kind.MEDIA or is_media_type(whole.media_type)


@dataclass(frozen=True)
class Revalidation:
    whole: Whole
    stored: Response
    condition: tuple[str, str]

    @classmethod
    def of(cls, collection: Path, whole: Whole) -> Self | None:
        """None if the capture has no validator, or its record cannot be read."""
        try:
            stored = read_response(collection / whole.head_path, whole.head_offset)
        except CannotContinue:
            return None
        if tag := header(stored.headers, "etag"):
            return cls(whole, stored, ("If-None-Match", tag))
        if _is_dated_strongly(stored):
            return cls(whole, stored, ("If-Modified-Since", header(stored.headers, "last-modified")))
        return None

    def added_to(self, request: Request) -> Request:
        return replace(request, headers=(*request.headers, self.condition))

    def is_confirmed_by(self, not_modified: Response) -> bool:
        """A 304 that names another version, as after an older file was put back, confirms nothing."""
        name = "etag" if self.condition[0] == "If-None-Match" else "last-modified"
        named = header(not_modified.headers, name)
        return not named or named.removeprefix("W/") == self.condition[1].removeprefix("W/")

    def exchange(self, request: Request, not_modified: Response, started: datetime) -> Exchange:
        headers = without(self.stored.headers, "set-cookie")
        return Exchange(
            request,
            replace(not_modified, status=200, reason=self.stored.reason, headers=headers),
            Body(self.whole.size, self.whole.digest, b""),
            started,
            not_modified=replace(not_modified, headers=without(not_modified.headers, "set-cookie")),
        )


def _is_dated_strongly(response: Response) -> bool:
    """A file that was served in the second of its last change may have changed again in that second."""
    try:
        changed, served = (parsedate_to_datetime(header(response.headers, name)) for name in ("last-modified", "date"))
        return changed < served
    except (TypeError, ValueError, OverflowError):
        return False
