"""Which rows a listing is asked for."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import unquote

from ..scope.home import site_of
from ..scope.parameters import parameters_of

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
    text: str | None = None  # a part of the URL, in any letter case, escaped or not
    rule: str | None = None  # a part of the deciding rule, likewise
    status: int | None = None
    incomplete: bool = False
    url: str | None = None
    page: str | None = None  # the page that a link or embed was found on
    type: str | None = None  # a media type
    reason: str | None = None  # the code of a gap
    # These make a listing hold just what a figure counts.
    once: bool = False  # one row for what several seeds, or a link and an embed, share
    held: bool = False  # only what is in the archive
    decided_by: str | None = None  # the whole of the deciding rule
    parameter: str | None = None  # links in scope that have a parameter of this name, each URL once
    site: str | None = None  # with `parameter`: a host and port, with or without `www.`
    family: str | None = None  # the key of a family of URLs
    named: bool = False  # only what the site names, and not what the crawler guessed

    def parameters(self, crawl_id: int, window: "Window") -> Row:
        patterns = _containing("text", self.text) | _containing("rule", self.rule)
        return vars(self) | patterns | {"crawl": crawl_id} | window.parameters()

    def conditions(self, **by_field: str) -> str:
        """The conditions whose field is given, as SQL."""
        given = (sql for name, sql in by_field.items() if getattr(self, name) not in (None, False))
        return " and ".join(given) or "true"


class Window(NamedTuple):
    """One page of a listing."""

    offset: int = 0
    limit: int | None = None

    def parameters(self) -> Row:
        """For `PAGED`."""
        return {"offset": self.offset, "limit": -1 if self.limit is None else self.limit}

    def of(self, rows: Iterable[Row]) -> Iterator[Row]:
        return islice(islice(rows, self.offset, None), self.limit)


EVERYTHING = Filter()
ALL_ROWS = Window()
PAGED = "limit :limit offset :offset"
IS_HOST = "host_id = (select id from hosts where name = :host)"
_URL = "(select url from urls where id = judgements.url_id)"
_OTHERS = """select 1 from judgements as other indexed by judgements_by_url
             where (other.url_id, other.crawl_id) = (judgements.url_id, judgements.crawl_id)"""
# For a row of `judgements`. `once` has to agree with the schema's triggers on what is the same.
AS_COUNTED = {
    "once": f"""not exists ({_OTHERS} and other.capture_id is judgements.capture_id
        and (other.seed_id, other.role) < (judgements.seed_id, judgements.role)
        and (:seed is null or other.seed_id = judgements.seed_id)
        and (other.method, other.body_digest, other.outcome)
            = (judgements.method, judgements.body_digest, judgements.outcome)
        and iif(other.outcome in {HELD} and :kind is null, other.role != 'guide',
                (other.role, other.kind) = (judgements.role, judgements.kind) and (
                    other.capture_id is not null or other.reason is judgements.reason
                    and coalesce(other.detail, other.rule) = coalesce(judgements.detail, judgements.rule))))""",
    "held": f"outcome in {HELD}",
    "decided_by": "coalesce(sentence(reason, detail), rule) = :decided_by",
    "family": "family_id in (select id from families where key = :family)",
    "named": f"via != 'probe' and (role = 'link' or {_URL} not like '%/favicon.ico')",
    "site": "true",  # `parameter` applies it
    "parameter": f"""role = 'link' and outcome != 'out-of-scope'
        and (select has_parameter(url, :parameter, :site) from urls where id = judgements.url_id and url glob '*[?;(]*')
        and not exists ({_OTHERS} and other.role = 'link' and other.outcome != 'out-of-scope'
                        and (-other.bytes, other.seed_id) < (-judgements.bytes, judgements.seed_id)
                        and (:seed is null or other.seed_id = judgements.seed_id))""",
}


def has_parameter(url: str, name: str, site: str | None) -> bool:
    """SQL has this function too."""
    is_there = site is None or site_of(url) == site_of(f"http://{site}/")
    return is_there and any(parameter.name == name for parameter in parameters_of(url))


def like(column: str, parameter: str) -> str:
    return f"""({column} like :{parameter} escape '\\'
                or :readable_{parameter} is not null and instr(readable({column}), :readable_{parameter}))"""


def readable(text: str | None) -> str:
    """A URL or host as an address bar shows it, with its case folded. SQL has this function too."""
    text = unquote(text or "")
    if "xn--" in text:
        text = re.sub(r"\bxn--([a-z0-9-]+)", _unicode_label, text)
    return unicodedata.normalize("NFC", text.casefold())


def _unicode_label(label: re.Match[str]) -> str:
    with suppress(UnicodeError):
        return label[1].encode().decode("punycode").encode().decode()  # which refuses half a surrogate pair
    return label[0]


def _containing(name: str, text: str | None) -> Row:
    """Decoding every URL is slow, and of no use for a text that is never escaped."""
    pattern = None if text is None else "%" + re.sub(r"([\\%_])", r"\\\1", text) + "%"
    may_be_escaped = text and not re.fullmatch(r"[\w./-]+", text, re.ASCII)
    return {name: pattern, f"readable_{name}": readable(text) if may_be_escaped else None}
