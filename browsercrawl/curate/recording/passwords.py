"""The passwords that a person has typed, which are known by their value, whatever a site calls its fields."""

import json
import re
from urllib.parse import unquote, unquote_plus


class TypedPasswords:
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
