"""Scope rules as a profile states them, at one level."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Condition(NamedTuple):
    """One entry of `block` or `expand`."""

    kind: Literal["contains", "regex", "surt"]
    text: str


@dataclass(frozen=True, slots=True)
class Rules:
    """None means that this level does not say."""

    hosts: tuple[str, ...] = ()
    include_paths: tuple[str, ...] = ()
    exclude_paths: tuple[str, ...] = ()
    crawl_patterns: tuple[str, ...] = ()
    crawl_regex: str | None = None
    block_hosts: tuple[str, ...] = ()
    block: tuple[Condition, ...] = ()
    expand: tuple[Condition, ...] = ()
    max_depth: int | None = None  # -1 lifts the collection's
    ignore_robots: bool | tuple[str, ...] | None = None
    linked_documents: bool | None = None
    media: bool | None = None
    media_max_height: int | None = None
    sitemaps: bool | None = None
    traps: bool | None = None
    platform_rules: bool | tuple[str, ...] | None = None  # a tuple names the platforms that are excepted
    ignore_parameters: tuple[str, ...] = ()


NO_RULES = Rules()
DEFAULT_MEDIA_HEIGHT = 1080
