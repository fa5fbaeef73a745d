"""Keeping out of the archive what would let someone sign in as the person who records."""

import json
import re
from urllib.parse import unquote, unquote_plus

from ...archive.secrets import redacted
from ...crawl.frontier.admission import CrawlAdmission
from ...model.http import Exchange
from ...model.judgement import Kind


class RedactingAdmission(CrawlAdmission):
    """Redacts as for a login from the start. A cookie that was set before signing in may be the session afterwards."""

    async def store(self, ticket_id: int, exchange: Exchange, kind: Kind, variant: str | None) -> None:
        await super().store(ticket_id, redacted(exchange, signed_in=True), kind, variant)


class TypedPasswords:
    """They are known by their value, whatever a site calls its fields."""

    def __init__(self) -> None:
        self._by_field: dict[str, str] = {}

    def note(self, field: str, value: str) -> None:
        self._by_field[field] = value

    def in_url(self, url: str) -> bool:
        """Only its query counts. A password such as `admin` may well be a part of a path."""
        return self.in_text(url.partition("?")[2])

    def in_text(self, text: str) -> bool:
        if not self._by_field:
            return False
        values = self._by_field.values()
        spellings = {
            *values,
            *(json.dumps(value, ensure_ascii=plain)[1:-1] for value in values for plain in (True, False)),
        }
        pattern = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, spellings))})(?![^\W_])")
        return any(map(pattern.search, (text, unquote(text), unquote_plus(text), unquote_plus(unquote(text)))))
