"""The `verify` and `patch` commands."""

import re
import shlex
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..model.errors import UsageError
from .console import say, warn
from .listing import Format, FormatOption, print_rows
from .reporting import CollectionArgument, CrawlOption
from .sections import snapshot_section

if TYPE_CHECKING:
    from ..crawl.verification.patch import Patched
    from ..crawl.verification.verify import Sample, Verified
    from ..profile.profile import Profile
    from ..report.view import View

SECONDS_BETWEEN_LINES = 10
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
    ("varies", "request differs on each load", "requests differ on each load", None),
    ("blocked", "request was left out on purpose", "requests were left out on purpose", None),
)


def verify(
    collection: CollectionArgument,
    format: FormatOption = Format.TABLE,
    crawl: CrawlOption = None,
    sample: SampleOption = None,
    pages: Annotated[bool, typer.Option("--pages", help="List a row for each page, with its counts.")] = False,
    gaps: Annotated[bool, typer.Option("--gaps", help="List nothing that is blocked or varies.")] = False,
    render_all: Annotated[
        bool, typer.Option("--render-all", help="Use Chromium even for pages with no script.")
    ] = False,
    files_only: Annotated[bool, typer.Option("--files-only", help="Check the files of all crawls; no pages.")] = False,
    profile: ProfileOption = None,
) -> None:
    """Check a crawl's files, reopen its pages against the archive alone, and list what replay lacks.

    Uses no network. Exits with 0 if nothing is missing, 3 if there are gaps, and 1 if a file is damaged.
    """
    import asyncio

    from ..crawl.verification.verify import verify_crawl, verify_files
    from ..harvest.checking import verify_files_of, verify_section
    from ..ledger.checks import Found
    from .progress import showing_notices

    if files_only and (crawl is not None or sample or pages or gaps or render_all or profile):
        raise UsageError("--files-only checks every crawl's files and no page. It takes only --format.")
    if pages and gaps:
        raise UsageError("--pages and --gaps ask for different listings. Give one of them.")
    with snapshot_section(collection, crawl) as section:
        if section and profile:
            raise UsageError("A snapshot is verified with the profile that it ran with. Drop --profile.")
        try:
            with showing_notices():
                if files_only:
                    faults = asyncio.run(verify_files_of(section) if section else verify_files(collection))
                    print_rows((fault._asdict() for fault in faults), format, ("result", "url", "detail"))
                    damaged = any(fault.result == Found.DAMAGE for fault in faults)
                    say("Restore the damaged files from a copy." if damaged else "All files are sound.")
                    raise typer.Exit(int(damaged))
                if section:
                    work = verify_section(section, _sample(sample), render_all=render_all, on_checked=_counter())
                else:
                    work = verify_crawl(
                        collection,
                        crawl=crawl,
                        sample=_sample(sample),
                        profile=_profile(profile),
                        render_all=render_all,
                        on_checked=_counter(),
                    )
                verified = asyncio.run(work)
        except KeyboardInterrupt:
            say("Interrupted.")
            raise typer.Exit(130) from None
        views = section.views() if section else _only_view(collection, verified.crawl)
        _print_listing(views, verified, format, pages=pages, everything=not gaps)
    _print_summary(verified, section.snapshot.name if section else None)
    if verified.damaged:
        say("Restore the damaged files from a copy.")
    elif Found.GAP in verified.counts and not section:
        say(f"To fetch what is missing: {_patch_command(collection, crawl)}")
    raise typer.Exit(exit_code(verified))


def patch(
    collection: CollectionArgument,
    urls: Annotated[list[str] | None, typer.Argument(metavar="[URL]...", help="Fetch these, and not the gaps.")] = None,
    format: FormatOption = Format.TABLE,
    crawl: CrawlOption = None,
    failed: Annotated[
        bool, typer.Option("--failed", help="Reopen no page first: fetch what is known to lack.")
    ] = False,
    seed: Annotated[str | None, typer.Option(metavar="URL", help="The seed that the named URLs belong to.")] = None,
    sample: SampleOption = None,
    profile: ProfileOption = None,
) -> None:
    """Fetch a crawl's gaps and failed URLs under its rules and limits, verify again, and list what still lacks.

    Exits with 0 if nothing is missing any more, and 3 if something is.
    """
    from ..ledger.checks import Found
    from ..model.judgement import Outcome

    if failed and (urls or sample):
        raise UsageError("--failed takes neither URLs nor --sample.")
    if seed and not urls:
        raise UsageError("--seed says which seed the named URLs belong to. Name some.")
    patched = run_patch(
        collection,
        crawl,
        _profile(profile),
        urls=[_address(url) for url in urls or ()],
        seed=seed and _address(seed),
        sample=_sample("0" if failed else sample),
    )
    views = _only_view(collection, patched.verified.crawl)
    _print_listing(views, patched.verified, format, pages=False, everything=False)
    for row in patched.named:
        held = row.outcome in (Outcome.CAPTURED, Outcome.TRUNCATED)
        say(f"{row.url}: {row.outcome} ({row.cause or (f'HTTP {row.status}' if held else row.rule)})")
    print_patched(patched)
    missed = any(row.outcome != Outcome.CAPTURED for row in patched.named)
    if patched.named and Found.GAP in patched.verified.counts:
        say(f"To fetch the gaps too: {_patch_command(collection, crawl)}")
    raise typer.Exit(exit_code(patched.verified) or (3 if missed else 0))


def run_patch(
    collection: Path,
    crawl: int | None,
    profile: "Profile | None",
    *,
    urls: list[str] | None = None,
    seed: str | None = None,
    sample: "Sample | None" = None,
    part_of_run: bool = False,
) -> "Patched":
    import asyncio

    from ..crawl.verification.patch import patch_crawl
    from ..harvest.locating import is_in_registry
    from .progress import showing_progress

    if is_in_registry(collection):
        raise UsageError("A snapshot runs once, so it is not patched. Harvest the domains again in another snapshot.")
    try:
        with showing_progress() as show:
            work = patch_crawl(
                collection,
                crawl=crawl,
                profile=profile,
                urls=urls or (),
                seed=seed,
                sample=sample,
                part_of_run=part_of_run,
                on_progress=show,
                on_checked=_counter(),
            )
            return asyncio.run(work)
    except KeyboardInterrupt:
        say(f"Interrupted. Everything captured is safe. To go on: {_patch_command(collection, crawl)}")
        raise typer.Exit(130) from None


def print_patched(patched: "Patched") -> None:
    from ..report.wording import counted

    if patched.gaps_before and not patched.named:
        say(f"The patch began with {counted(patched.gaps_before, 'gap')}.")
    _print_summary(patched.verified)


def exit_code(verified: "Verified") -> int:
    return 1 if verified.damaged else 3 if verified.lacking else 0


def _print_summary(verified: "Verified", name: str | None = None) -> None:
    from ..report.wording import counted

    scope = counted(verified.pages, "page")
    scope = scope if verified.checked >= verified.pages else f"{verified.checked:,} of {scope}"
    name = name or f"crawl {verified.crawl}"
    if exit_code(verified):
        say(f"Verified {scope} of {name}.")
    else:
        say(f"Verified {scope} of {name}: no gaps, and the files are sound.", "green")
    for result, one, several, colour in _SUMMARY:
        if count := verified.counts.get(result):
            say(f"  {count:>6,}  {one if count == 1 else several}", colour)


def _only_view(collection: Path, crawl: int) -> Iterator["View"]:
    from ..report.view import viewing

    with viewing(collection, crawl) as view:
        yield view


def _print_listing(
    views: Iterable["View"], verified: "Verified", format: Format, *, pages: bool, everything: bool
) -> None:
    from ..ledger import checks
    from ..ledger.checks import Found

    results = [result for result in Found if everything or result not in (Found.BLOCKED, Found.VARIES)]
    findings = (row for view in views for row in checks.findings(view.ledger, view.crawl.id, results=results))
    if pages:
        rows = (row for view in views for row in checks.checked_pages(view.ledger, view.crawl.id))
        print_rows(rows, format, checks.PAGE_COLUMNS[:6] if format is Format.TABLE else checks.PAGE_COLUMNS)
    elif format is not Format.TABLE:
        print_rows(findings, format, checks.FINDING_COLUMNS)
    elif verified.counts.keys() & results:
        print_rows(findings, format, checks.FINDING_COLUMNS[:-1])
    sys.stdout.flush()


def _counter() -> Callable[[int, int], None]:
    due = time.monotonic() + 2

    def show(done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + SECONDS_BETWEEN_LINES
            say(f"{done:,} of {total:,} pages verified")

    return show


def _patch_command(collection: Path, crawl: int | None) -> str:
    return f"browsercrawl patch {shlex.quote(str(collection))}{'' if crawl is None else f' --crawl {crawl}'}"


def _sample(text: str | None) -> "Sample | None":
    from ..crawl.verification.verify import Sample

    if text is None:
        return None
    if found := re.fullmatch(r"([0-9]{1,12})|([0-9]{1,2}(?:\.[0-9]{1,6})?|100) ?%", text.strip()):
        return Sample(float(found[1] or found[2]), percent=not found[1])
    raise UsageError(f"--sample takes a number of pages, such as 200, or a share, such as 5%, and not {text!r}.")


def _profile(path: Path | None) -> "Profile | None":
    from ..profile.load import load_profile

    if path is None:
        return None
    profile = load_profile(path)
    for warning in profile.warnings:
        warn(warning)
    return profile


def _address(text: str) -> str:
    from ..model.urls import normalize

    text = text.strip()
    if not (url := normalize(text if "://" in text else f"https://{text}")):
        raise UsageError(f"{text} is not an http or https URL.")
    return url
