"""What `verify` and `patch` share: their options, and showing what was found."""

import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..model.errors import CannotContinue, UsageError
from .console import ProgressLines, say
from .listing import ListingFormat, print_rows

if TYPE_CHECKING:
    from ..report.open_crawl import OpenCrawl
    from ..verify.verify import Sample, Verified

SampleOption = Annotated[
    str | None, typer.Option(metavar="N", help="Reopen only N pages, or N%: the seeds, then others at random.")
]
ProfileOption = Annotated[Path | None, typer.Option(metavar="FILE", help="The crawl's profile, if it has moved.")]
_SUMMARY = (
    ("damage", "damaged file or record", "damaged files or records", "red"),
    ("gap", "gap", "gaps", "red"),
    ("unchecked", "page would not open", "pages would not open", "red"),
    ("text", "page shows other text than in the crawl", "pages show other text than in the crawl", "yellow"),
    ("repaired", "index was written anew", "indexes were written anew", "yellow"),
    ("varies", "unanswered request changes nothing", "unanswered requests change nothing", None),
    ("blocked", "request was left out on purpose", "requests were left out on purpose", None),
)


def exit_code(verified: "Verified") -> int:
    return 1 if verified.damaged else 3 if verified.lacking else 0


def print_verified(verified: "Verified", name: str | None = None) -> None:
    from ..report.wording import counted

    scope = counted(verified.pages, "page")
    scope = scope if verified.checked >= verified.pages else f"{verified.checked:,} of {scope}"
    name = name or f"crawl {verified.crawl}"
    if not can_replay():
        say(f"Checked the files of {name}.")
        say_replay_is_missing()
    elif exit_code(verified):
        say(f"Verified {scope} of {name}.")
    elif not verified.checked:
        say(f"The files of {name} are sound. No page was checked.")
    else:
        say(f"Verified {scope} of {name}: no gaps, and the files are sound.", "green")
    for result, one, several, colour in _SUMMARY:
        if count := verified.counts.get(result):
            say(f"  {count:>6,}  {one if count == 1 else several}", colour)


def can_replay() -> bool:
    from ..replay.pywb import find_pywb

    return find_pywb() is not None


def say_replay_is_missing() -> None:
    from ..replay.pywb import HOW_TO_INSTALL

    say(f"No page was checked, because that needs the replay tool, pywb. {HOW_TO_INSTALL}", "yellow")


def require_replay() -> None:
    """For `run --verify`, so that nobody learns of it only after the crawl."""
    from ..replay.pywb import HOW_TO_INSTALL

    if not can_replay():
        raise CannotContinue(f"--verify needs the replay tool, pywb. {HOW_TO_INSTALL}\nOr run without --verify.")


def print_findings(
    open_crawls: Iterable["OpenCrawl"], verified: "Verified", format: ListingFormat, *, pages: bool, everything: bool
) -> None:
    from ..ledger import checks
    from ..ledger.checks import Result

    results = [result for result in Result if everything or result not in (Result.BLOCKED, Result.VARIES)]
    findings = (
        row for opened in open_crawls for row in checks.findings(opened.ledger, opened.crawl.id, results=results)
    )
    if pages:
        rows = (row for opened in open_crawls for row in checks.checked_pages(opened.ledger, opened.crawl.id))
        print_rows(rows, format, checks.PAGE_COLUMNS[:6] if format is ListingFormat.TABLE else checks.PAGE_COLUMNS)
    elif format is not ListingFormat.TABLE:
        print_rows(findings, format, checks.FINDING_COLUMNS)
    elif verified.counts.keys() & results:
        print_rows(findings, format, checks.FINDING_COLUMNS[:-1])
    sys.stdout.flush()


def only_crawl(collection: Path, crawl: int) -> Iterator["OpenCrawl"]:
    from ..report.open_crawl import opening_crawl

    with opening_crawl(collection, crawl) as opened:
        yield opened


def page_counter() -> Callable[[int, int], None]:
    lines = ProgressLines()
    return lambda done, total: lines.offer(f"{done:,} of {total:,} pages verified")


def patch_command(collection: Path, crawl: int | None) -> str:
    return f"browsercrawl patch {shlex.quote(str(collection))}{'' if crawl is None else f' --crawl {crawl}'}"


def parse_sample(text: str | None) -> "Sample | None":
    from ..verify.verify import Sample

    if text is None:
        return None
    if found := re.fullmatch(r"([0-9]{1,12})|([0-9]{1,2}(?:\.[0-9]{1,6})?|100) ?%", text.strip()):
        return Sample(float(found[1] or found[2]), percent=not found[1])
    raise UsageError(f"--sample takes a number of pages, such as 200, or a share, such as 5%, and not {text!r}.")
