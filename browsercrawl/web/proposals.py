"""The rule that a button beside a URL or a branch takes to the scope editor."""

from pathlib import Path
from typing import NamedTuple

from ..model.errors import UsageError
from ..model.judgement import HELD, Outcome
from ..model.text import as_regex
from ..model.urls import domain_of, host_of
from ..report.tree import Node
from ..scope.home import Home
from .workspace import profile_at


class Proposal(NamedTuple):
    verb: str
    kind: str  # one of rules.KINDS
    value: str


def for_url(profile: Path | None, url: str, outcome: str, rule: str) -> Proposal | None:
    """What lies below a URL that was not opened is unknown, and the rule has to cover it."""
    home = Home.of(url)
    if outcome in HELD or "?" in url or "#" in url or not (home.page or url.endswith("/")):
        return _for_url_alone(profile, url, outcome, rule)
    if home.page:  # as with a seed, /news stands for /news/ too, and not for /newsletter
        return _proposal(profile, outcome, rule, url, "regex", f"^{as_regex(url)}([/?]|$)")
    return _proposal(profile, outcome, rule, url, "contains", url.partition(":")[2])


def _for_url_alone(profile: Path | None, url: str, outcome: str, rule: str) -> Proposal | None:
    return _proposal(profile, outcome, rule, url, "regex", f"^{as_regex(url)}$")


def for_node(profile: Path | None, node: Node) -> Proposal | None:
    if not node.name:  # a folder's own page, whose folder has a button too
        return _for_url_alone(profile, node.path, node.outcome, node.rule)
    if not node.branch and ("?" in node.path or not node.path.endswith("/")):
        return for_url(profile, node.path, node.outcome, node.rule)
    # A branch that merely holds a trap, among other things, is not that trap.
    is_trap = node.outcome == Outcome.TRAP and "?" in node.path
    outcome = node.outcome if is_trap or node.state == "skipped" else Outcome.CAPTURED
    return _proposal(profile, outcome, node.rule, node.path, "contains", node.path.partition(":")[2])


def _proposal(profile: Path | None, outcome: str, rule: str, url: str, form: str, value: str) -> Proposal | None:
    match outcome:
        case Outcome.BLOCKED:
            return None
        case Outcome.TRAP:
            return Proposal("Block trap", "block.regex", rule)
        case Outcome.OUT_OF_SCOPE:
            return Proposal("Include", f"expand.{form}", value)
        case Outcome.ROBOTS:
            host = host_of(url)
            return None if _may_be_signed_in(profile, host) else Proposal("Ignore robots.txt", "ignore_robots", host)
    return Proposal("Block", f"block.{form}", value)


def _may_be_signed_in(profile: Path | None, host: str) -> bool:
    """robots.txt is often what keeps a signed-in crawl out of a site's administration."""
    try:
        return not profile or domain_of(host) in profile_at(profile).signed_in_domains
    except UsageError:
        return True
