"""What a visit to a page yields."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(frozen=True, slots=True)
class RenderedDom:
    """Markup taken from one frame of a rendered page."""

    url: str  # the frame's own URL, or its parent's if it has none
    base: str  # what relative URLs resolve against
    html: str
    is_main: bool = False  # the top document as it finally stood, whose content is the page's
    seen: str = ""  # what a reader saw in the frame over the whole visit; only one of a frame's DOMs has it
    is_explored: bool = False  # gestures may have changed it, and another DOM has the page as it was before


class ReplyForm(NamedTuple):
    """A form on a page for writing some lines in."""

    text: str  # its labels
    headings: tuple[str, ...]  # of the whole page


@dataclass(frozen=True, slots=True)
class Content:
    """What processing extracts from a page."""

    title: str
    language: str
    text: str
    markdown: str
    metadata: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)
    comments: str = ""  # readers'
    reply_form: ReplyForm | None = None


class CookieKey(NamedTuple):
    """A cookie replaces the one with the same key."""

    domain: str
    path: str
    name: str
    partition: str


@dataclass(frozen=True, slots=True)
class Cookie:
    name: str
    value: str
    domain: str  # with a leading dot if subdomains get it too
    path: str = "/"
    expires: float = -1  # seconds since 1970, or -1 for the session
    secure: bool = False
    http_only: bool = False
    same_site: str = ""  # Strict, Lax, None, or empty if unstated
    partition: str = ""  # of a Partitioned cookie: the site of the top document that it was set under

    @property
    def key(self) -> CookieKey:
        return CookieKey(self.domain, self.path, self.name, self.partition)
