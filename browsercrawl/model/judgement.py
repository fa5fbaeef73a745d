"""The vocabulary of scope: what was found, what was decided, and how it ended."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from .reasons import Reason


class SeedType(StrEnum):
    STANDARD = "standard"
    STANDARD_PLUS = "standard+"
    ONE_PAGE = "one-page"
    ONE_PAGE_PLUS = "one-page+"


class Via(StrEnum):
    """How a URL was found."""

    SEED = "seed"
    LINK = "link"
    FOREIGN_FRAME = "frame"  # a link inside another domain's frame
    SITEMAP = "sitemap"
    REDIRECT = "redirect"  # by HTTP, refresh or script
    EMBED = "embed"
    FORM = "form"  # what one choice in a form asks for
    PROBE = "probe"  # made up, far beyond a long series of empty pages, to see whether that has an end
    HAND = "hand"  # a person opened it while recording
    IMPORT = "import"  # it came in another tool's file
    ACTION = "action"  # a link that its page shows to be a change, as by a token
    PLANTED = "planted"  # a link that no visitor can follow, put there to catch crawlers


class Kind(StrEnum):
    PAGE = "page"
    FILE = "file"
    REDIRECT = "redirect"
    EMBED = "embed"
    MEDIA = "media"  # an embed that is audio or video
    ROBOTS = "robots"
    SITEMAP = "sitemap"


class Link(NamedTuple):
    url: str
    via: Via = Via.LINK


class Resource(NamedTuple):
    """Something that a page could load."""

    url: str
    media: bool = False
    referer: str = ""  # the frame, style sheet or playlist that names it, if that is not the page itself
    headers: tuple[tuple[str, str], ...] = ()  # that its platform asks for, beyond a browser's own


class Verdict(StrEnum):
    FOLLOWED = "followed"
    LEAF = "leaf"
    BLOCKED = "blocked"
    OUT_OF_SCOPE = "out-of-scope"


class Level(StrEnum):
    """Where the deciding rule comes from."""

    COLLECTION = "collection"
    SEED = "seed"
    BUILT_IN = "built-in"


@dataclass(frozen=True, slots=True)
class Decision:
    verdict: Verdict
    rule: str  # as a user reads it, such as "block_hosts: ads.example.net"
    level: Level = Level.BUILT_IN
    held_back: Reason | None = None  # it is blocked only because it might change the site

    @property
    def outcome(self) -> "Outcome":
        """Of the URL, until it is fetched."""
        return Outcome.QUEUED if self.admits else Outcome.REFUSED if self.held_back else Outcome(self.verdict)

    @property
    def admits(self) -> bool:
        return self.verdict in (Verdict.FOLLOWED, Verdict.LEAF)


class Outcome(StrEnum):
    CAPTURED = "captured"
    TRUNCATED = "truncated"
    FAILED = "failed"
    REFUSED = "refused"  # held back as a possible write
    BLOCKED = "blocked"
    OUT_OF_SCOPE = "out-of-scope"
    ROBOTS = "robots"
    OVER_LIMIT = "over-limit"
    TRAP = "trap"
    QUEUED = "queued"


HELD = (Outcome.CAPTURED, Outcome.TRUNCATED)  # what the archive has


class SeedOutcome(StrEnum):
    COMPLETE = "complete"
    GAPS = "gaps"  # it ran to its end, but a page or file failed or a page is incomplete
    PAGE_LIMIT = "page-limit"
    OBJECT_LIMIT = "object-limit"
    BYTE_LIMIT = "byte-limit"
    TIME_LIMIT = "time-limit"
    REDIRECTED = "redirected"
    ROBOTS = "robots"
    BLOCKED = "blocked"
    FAILED = "failed"
    UNFINISHED = "unfinished"


# The seed's own URL was not captured as the profile asked.
TROUBLED = (SeedOutcome.FAILED, SeedOutcome.ROBOTS, SeedOutcome.BLOCKED, SeedOutcome.REDIRECTED)
