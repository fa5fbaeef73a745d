"""Which rows a listing is asked for."""

from dataclasses import dataclass
from typing import Any, NamedTuple

Row = dict[str, Any]
HELD = "('captured', 'truncated')"  # the outcomes of what the archive holds, as SQL
NOT_GUIDE = "kind not in ('robots', 'sitemap')"


@dataclass(frozen=True)
class Filter:
    """Each value that is given narrows the listing. URLs and hosts must be normalised."""

    seed: str | None = None
    host: str | None = None
    outcome: str | None = None
    kind: str | None = None
    text: str | None = None  # a part of the URL, in any letter case
    rule: str | None = None  # a part of the deciding rule, likewise
    status: int | None = None
    incomplete: bool = False
    url: str | None = None
    page: str | None = None  # the page that a link or embed was found on

    def parameters(self, crawl_id: int, window: "Window") -> Row:
        patterns = {"text": _containing(self.text), "rule": _containing(self.rule)}
        limit = -1 if window.limit is None else window.limit
        return vars(self) | patterns | {"crawl": crawl_id, "offset": window.offset, "limit": limit}

    def conditions(self, **by_field: str) -> str:
        """The conditions whose field is given, as SQL."""
        given = (sql for name, sql in by_field.items() if getattr(self, name) not in (None, False))
        return " and ".join(given) or "true"


class Window(NamedTuple):
    """One page of a listing."""

    offset: int = 0
    limit: int | None = None


EVERYTHING = Filter()
ALL_ROWS = Window()
PAGED = "limit :limit offset :offset"
IS_HOST = "host_id = (select id from hosts where name = :host)"


def like(column: str, parameter: str) -> str:
    return f"{column} like :{parameter} escape '\\'"


def _containing(text: str | None) -> str | None:
    if text is None:
        return None
    return "%" + text.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_") + "%"
