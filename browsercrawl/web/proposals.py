"""The rule that a button beside a URL or a branch takes to the scope editor."""

import re
from typing import NamedTuple

from ..model.judgement import Outcome
from ..model.urls import host_of
from ..report.tree import Node


class Proposal(NamedTuple):
    verb: str
    kind: str  # one of rules.KINDS
    value: str


def for_url(url: str, outcome: str, rule: str) -> Proposal | None:
    exactly = "^" + re.escape(url).replace("\\-", "-") + "$"
    return _proposal(outcome, rule, url, "regex", exactly)


def for_node(node: Node) -> Proposal | None:
    if not node.branch:
        return for_url(node.path, node.outcome, node.rule)
    # A branch that merely holds a trap, among other things, is not that trap.
    is_trap = node.outcome == Outcome.TRAP and "?" in node.path
    outcome = node.outcome if is_trap or node.state == "skipped" else Outcome.CAPTURED
    return _proposal(outcome, node.rule, node.path, "contains", node.path.partition(":")[2])


def _proposal(outcome: str, rule: str, url: str, form: str, value: str) -> Proposal | None:
    match outcome:
        case Outcome.BLOCKED:
            return None
        case Outcome.TRAP:
            return Proposal("Block trap", "block.regex", rule)
        case Outcome.OUT_OF_SCOPE:
            return Proposal("Include", f"expand.{form}", value)
        case Outcome.ROBOTS:
            return Proposal("Ignore robots.txt", "ignore_robots", host_of(url))
    return Proposal("Block", f"block.{form}", value)
