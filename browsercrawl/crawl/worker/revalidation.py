"""Asking whether a large file or a recording is still what an earlier crawl stored."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Self

from ...archive.reader import read_response
from ...ledger.captures import HeldCapture
from ...model.errors import CannotContinue
from ...model.filetypes import HTML_TYPES, PLAYLIST_TYPES, is_media_type
from ...model.http import Body, Exchange, Request, Response, header, without
from ...model.judgement import Kind
from .validators import is_same_version, strong_date

LARGE_FILE = 1_000_000  # below it, trusting the server saves too little


def is_worth_revalidating(whole: HeldCapture) -> bool:
    """Pages are always fetched, and so are playlists, whose records carry what was chosen from them."""
    if whole.status != 200 or whole.media_type in HTML_TYPES | PLAYLIST_TYPES:
        return False
    is_large = whole.kind in (Kind.FILE, Kind.EMBED) and whole.size >= LARGE_FILE
    return is_large or whole.kind == Kind.MEDIA or is_media_type(whole.media_type)


@dataclass(frozen=True)
class Revalidation:
    whole: HeldCapture
    stored: Response
    condition: tuple[str, str]

    @classmethod
    def of(cls, collection: Path, whole: HeldCapture) -> Self | None:
        """None if the capture has no validator, or its record cannot be read."""
        try:
            stored = read_response(collection / whole.head_path, whole.head_offset)
        except CannotContinue:
            return None
        if tag := header(stored.headers, "etag"):
            return cls(whole, stored, ("If-None-Match", tag))
        if date := strong_date(stored):
            return cls(whole, stored, ("If-Modified-Since", date))
        return None

    def added_to(self, request: Request) -> Request:
        return replace(request, headers=(*request.headers, self.condition))

    def is_confirmed_by(self, not_modified: Response) -> bool:
        """A 304 that names another version, as after an older file was put back, confirms nothing."""
        length = header(not_modified.headers, "content-length").strip()
        # Some servers state the length of the 304's own empty body.
        return length in ("", "0", str(self.whole.size)) and is_same_version(self.stored, not_modified)

    def exchange(self, request: Request, not_modified: Response, started: datetime) -> Exchange:
        headers = without(self.stored.headers, "set-cookie")
        return Exchange(
            request,
            replace(not_modified, status=200, reason=self.stored.reason, headers=headers),
            Body(self.whole.size, self.whole.digest, b""),
            started,
            not_modified=replace(not_modified, headers=without(not_modified.headers, "set-cookie")),
        )
