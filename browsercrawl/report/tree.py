"""A crawl's URLs as a tree, one level at a time."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ..ledger.queries import branches
from ..ledger.queries.branches import BEYOND, Share
from ..model.judgement import HELD, Outcome
from ..model.urls import origin_of
from .open_crawl import OpenCrawl

_STEP = re.compile(r"[^/?]*[/?]?")
_NAME_STEP = re.compile(r"[^=]*=?")
_VALUE_STEP = re.compile(r"[^&]*&?")


@dataclass(frozen=True, slots=True)
class Node:
    """A URL, or a branch with all that starts with `path`. Each seed's judgement of a URL counts as one."""

    path: str
    name: str  # what it adds to its parent's path
    level: int  # 0 for the first level that was asked for
    branch: bool  # whether there is more below it
    state: str  # kept, skipped, mixed, or queued if nothing is decided yet
    captured: int
    skipped: int
    queued: int
    bytes: int
    outcome: str  # the commonest among what was skipped, or else among the rest
    rule: str  # behind that outcome
    uniform: bool  # whether all of it has that outcome and rule


def children(
    opened: OpenCrawl, under: str = "", *, seed: str | None = None, after: str = "", level: int = 0
) -> Iterator[Node]:
    """One level in alphabetical order: the sites, or what lies directly under a branch's path.

    Nodes are counted as they are asked for. For the next page of them, give the last one's path as `after`.
    """
    ledger, number = opened.ledger, opened.crawl.id
    cursor = _past(after, under) if after else under
    while url := branches.first_url(ledger, number, seed, cursor, under):
        path = _child(url, under)
        cursor = _past(path, under)
        if "?" in under and cursor != path and not branches.first_url(ledger, number, seed, url, path):
            path = cursor = url  # a parameter with one URL is no group
        below = branches.below(ledger, number, seed, path) if cursor != path else []
        yield _node(path, path[len(under) :], level, branches.at(ledger, number, seed, path), below)


def own_url(opened: OpenCrawl, branch: str, *, seed: str | None = None) -> Node | None:
    """The URL that is the branch's path itself, such as a folder's index page."""
    shares = branches.at(opened.ledger, opened.crawl.id, seed, branch)
    return _node(branch, "", 0, shares, []) if shares else None


def walk(opened: OpenCrawl, under: str = "", *, seed: str | None = None, depth: int, level: int = 0) -> Iterator[Node]:
    """`depth` levels, each branch followed by what it holds, unless one rule skipped all of that."""
    for node in children(opened, under, seed=seed, level=level):
        yield node
        if node.branch and level + 1 < depth and not (node.uniform and node.state == "skipped"):
            yield from walk(opened, node.path, seed=seed, depth=depth, level=level + 1)


def branch_at(url: str) -> str:
    """The path of the branch that a URL names."""
    address, question, _ = url.partition("?")
    if question and url.endswith(("=", "&")):
        return url
    return address + question if question or address.endswith("/") else address + "/"


def _child(url: str, under: str) -> str:
    if not under:
        return origin_of(url) + "/"
    steps = _STEP if "?" not in under else _VALUE_STEP if under.endswith("=") else _NAME_STEP
    step = steps.match(url, len(under))
    return url[: step.end()] if step else url


def _past(path: str, under: str) -> str:
    endings = ("/", "?") if "?" not in under else "&" if under.endswith("=") else "="
    return path + BEYOND if path.endswith(endings) else path


def _node(path: str, name: str, level: int, own: list[Share], below: list[Share]) -> Node:
    held: Counter[tuple[str, str]] = Counter()
    waiting, missed = held.copy(), held.copy()
    for share in *own, *below:
        group = held if share.outcome in HELD else waiting if share.outcome == Outcome.QUEUED else missed
        group[share.outcome, share.rule] += share.urls
    state = "mixed" if held and missed else "skipped" if missed else "kept" if held else "queued"
    outcome, rule = (missed or held or waiting).most_common(1)[0][0]
    size = sum(share.bytes for share in (*own, *below) if share.outcome in HELD)
    uniform = len(held) + len(waiting) + len(missed) == 1
    counts = held.total(), missed.total(), waiting.total()
    return Node(path, name, level, bool(below), state, *counts, size, outcome, rule, uniform)
