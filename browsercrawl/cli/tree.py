"""The URL tree on a terminal. A sign repeats each colour, for pipes and for readers who cannot tell them apart."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import typer

from ..model.text import printable
from ..profile.quantities import format_size
from ..report.wording import counted

ALIKE_SHOWN = 10  # single URLs in one branch with the same outcome
_LOOKS = {"kept": ("+", "green"), "skipped": ("-", "red"), "mixed": ("~", "yellow"), "queued": ("?", None)}
_NAME_WIDTH = 44


def print_tree(nodes: Iterable[Mapping[str, Any]]) -> None:
    open_branches: list[Counter[str]] = []  # for each level, its single URLs by outcome
    for node in nodes:
        level = node["level"]
        _close(open_branches, level + 1)
        open_branches += [Counter() for _ in range(level + 1 - len(open_branches))]
        if level and not node["branch"]:
            open_branches[level][node["outcome"]] += 1
            if open_branches[level][node["outcome"]] > ALIKE_SHOWN:
                continue
        sign, colour = _LOOKS[node["state"]]
        name = f"{'  ' * level}{sign} {printable(node['name'] if level else node['path'])}"
        size = format_size(node["bytes"]) if node["captured"] else ""
        typer.echo(f"{typer.style(name.ljust(_NAME_WIDTH), fg=colour)} {size:>8}  {printable(_about(node))}")
    _close(open_branches, 0)


def _about(node: Mapping[str, Any]) -> str:
    reason = f"{node['outcome']}, {node['rule']}" if node["skipped"] else node["rule"]
    if not node["branch"] and node["state"] != "mixed":
        return str(reason)
    counts = ", ".join(f"{node[name]:,} {name}" for name in ("captured", "skipped", "queued") if node[name])
    return f"{counts} ({reason})"


def _close(open_branches: list[Counter[str]], down_to: int) -> None:
    while len(open_branches) > down_to:
        for outcome, count in open_branches.pop().items():
            if count > ALIKE_SHOWN:
                more = counted(count - ALIKE_SHOWN, "more URL")
                typer.secho(f"{'  ' * len(open_branches)}  and {more}: {outcome}", dim=True)
