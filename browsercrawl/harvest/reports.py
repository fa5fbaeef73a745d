"""The reports of a collection, across a snapshot's jobs."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from ..archive.index import sorted_lines
from ..ledger.selection import ALL_ROWS, Filter, Row, Window
from ..report import tree
from ..report.catalogue import Report
from ..report.open_crawl import OpenCrawl
from .names import domain_named, front_pages
from .sections import SnapshotSection

_LARGEST = 2**63


def report_rows(section: SnapshotSection, report: Report, where: Filter, window: Window, levels: int) -> Iterator[Row]:
    """Listings follow one another job by job, and figures are added up. `levels` is the depth of the tree."""
    if where.seed and "seed" in report.filters:
        domain = domain_named(where.seed)
        section, where = section.job_with(domain), replace(where, seed=front_pages(domain)[0])
    rows: Iterable[Row] = (row for opened in section.open_crawls() for row in report.rows(opened, where, ALL_ROWS))
    match report.name:
        case "summary":
            rows = [_summary(section, report, list(rows))]
        case "crawls":
            rows = (
                list(report.rows(opened, where))[-1] | {"crawl": number} for number, opened in section.numbered_crawls()
            )
        case "hosts" | "types":
            key = report.columns[0]
            sums = (_added(list(alike)) for _, alike in groupby(_sorted(rows, itemgetter(key)), itemgetter(key)))
            rows = _sorted(sums, lambda row: f"{_LARGEST - row['bytes']:020d}")
        case "gaps":
            rows = _gaps(rows)
        case "tree":
            rows = _tree(node for opened in section.open_crawls() for node in _nodes(opened, report, where, levels))
    return window.of(rows)


def _summary(section: SnapshotSection, report: Report, of_jobs: list[Row]) -> Row:
    if section.only and of_jobs:
        return of_jobs[0] | {"crawl": section.only}
    whole = section.registry.summary(section.snapshot.name)
    return (_added(of_jobs) if of_jobs else dict.fromkeys(report.columns, 0)) | {
        "crawl": None,
        "test": False,
        "state": whole["status"],
        "seeds": whole["domains"],
        "seed_outcomes": whole["outcomes"],
        **{column: whole[column] for column in ("name", "started_at", "ended_at")},
    }


def _added(rows: list[Row]) -> Row:
    return rows[0] | {key: sum(row[key] for row in rows) for key, value in rows[0].items() if type(value) is int}


def _gaps(of_jobs: Iterable[Row]) -> list[Row]:
    """A row for each reason. Its example is from a seed's own content, if any job has one."""
    by_reason: dict[str, Row] = {}
    for row in of_jobs:
        alike = [by_reason[row["reason"]], row] if row["reason"] in by_reason else [row]
        by_reason[row["reason"]] = _added(sorted(alike, key=lambda each: not each["own_content"]))
    return sorted(by_reason.values(), key=lambda row: (not row["own_content"], -row["count"], row["reason"]))


def _sorted(rows: Iterable[Row], key: Callable[[Row], str]) -> Iterator[Row]:
    """On disk if need be, since a national harvest meets millions of hosts."""
    lines = (f"{key(row).encode().hex()} {json.dumps(row)}" for row in rows)
    return (json.loads(line.partition(b" ")[2]) for line in sorted_lines(lines, Path(tempfile.gettempdir())))


def _nodes(opened: OpenCrawl, report: Report, where: Filter, levels: int) -> Iterator[Row]:
    """With what lies below skipped branches too, because another job may have captured some of it."""
    where = report.checked(opened, where)

    def below(path: str, level: int) -> Iterator[Row]:
        for node in tree.children(opened, path, seed=where.seed, level=level):
            yield asdict(node)
            if node.branch and level + 1 < levels:
                yield from below(node.path, level + 1)

    return below(tree.branch_at(where.url) if where.url else "", 0)


def _tree(nodes: Iterable[Row]) -> Iterator[Row]:
    closed = None  # a branch that one rule skipped whole
    for path, group in groupby(_sorted(nodes, itemgetter("path")), itemgetter("path")):
        if closed and path.startswith(closed):
            continue
        alike = list(group)
        node = _added(alike) | {"level": alike[0]["level"], "branch": any(each["branch"] for each in alike)}
        weighed = next((name for name in ("skipped", "captured") if node[name]), "queued")
        reasons: Counter[tuple[str, str]] = Counter()
        for each in alike:
            reasons[each["outcome"], each["rule"]] += each[weighed]
        node["outcome"], node["rule"] = reasons.most_common(1)[0][0]
        mixed = node["captured"] and node["skipped"]
        node["state"] = "mixed" if mixed else {"captured": "kept"}.get(weighed, weighed)
        if node["branch"] and node["state"] == "skipped" and len(reasons) == 1 and all(n["uniform"] for n in alike):
            closed = path
        yield node
