"""Processed pages as JSON Lines, CSV or Markdown."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TextIO

from ..ledger import descriptions, texts
from ..ledger.database import LEDGER_NAME
from ..ledger.queries import listings
from ..ledger.selection import Row
from ..model.errors import UsageError
from ..model.judgement import Kind
from ..scratch import Scratch
from .changes import CrawlComparison
from .formats import write_csv, write_jsonl
from .open_crawl import OpenCrawl

COLUMNS = (
    *("url", "seed", "tags", "captured_at", "status", "title", "language"),
    *("text", "markdown", "metadata", "fields", "type", "comments", "all_text", "about"),
)
_NOT_IN_FRONT_MATTER = ("text", "markdown", "all_text")
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def processed_pages(opened: OpenCrawl, *, changed: bool = False) -> Iterator[Row]:
    """Pages and documents, once for each seed; with `changed`, only what earlier kept crawls lack."""
    comparisons = {kind: CrawlComparison(opened, kind) for kind in (Kind.PAGE, Kind.FILE)}
    about = cache(partial(descriptions.of_seed, opened.ledger))
    about_collection = about("")

    def is_news(row: Row) -> bool:
        if row["embedded"]:
            return not texts.is_as_before(opened.ledger, row["seed_id"], row["url_id"])
        return comparisons[row["kind"]].is_news(row)

    for row in listings.of_processed(opened.ledger, opened.crawl.id):
        if not changed or is_news(row):
            row |= {name: json.loads(row[name]) for name in ("tags", "metadata", "fields")}
            row["about"] = about_collection | about(row["seed"])
            yield {column: row[column] for column in COLUMNS}


def write_markdown(pages: Iterable[Row], sink: TextIO) -> None:
    """Each page under its own YAML front matter."""
    for page in pages:
        facts = (f"{name}: {_as_yaml(value)}\n" for name, value in page.items() if name not in _NOT_IN_FRONT_MATTER)
        sink.write(f"---\n{''.join(facts)}---\n\n{_CONTROLS.sub('', page['markdown']).strip()}\n\n")


WRITERS: dict[str, Callable[[Iterable[Row], TextIO], None]] = {
    "jsonl": write_jsonl,
    "csv": lambda pages, sink: write_csv(pages, COLUMNS, sink),
    "markdown": write_markdown,
}


def export_pages(
    open_crawls: OpenCrawl | Iterable[OpenCrawl], format: str, sink: TextIO, *, changed: bool = False
) -> int:
    """Of one crawl, or of several in turn. Returns how many pages were written."""
    written = 0

    def counted() -> Iterator[Row]:
        nonlocal written
        for opened in [open_crawls] if isinstance(open_crawls, OpenCrawl) else open_crawls:
            for page in processed_pages(opened, changed=changed):
                written += 1
                yield page

    WRITERS[format](counted(), sink)
    return written


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write to, which takes the target's place only once the block has ended well."""
    if target.is_dir():
        raise UsageError(f"{target} is a folder. Give --to the name of a file.")
    if target.exists() and not target.is_file():  # a pipe or a device
        yield target
        return
    target = target.resolve()
    if target.name.startswith(LEDGER_NAME) or target.name.endswith((".warc.gz", ".warc.gz.open", ".cdxj")):
        raise UsageError(f"{target} is named like a part of a collection. Give --to another name.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with Scratch(target.parent, is_folder=False) as draft:
        yield draft
        draft.replace(target)


def _as_yaml(value: object) -> str:
    return _NOT_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
