"""The `patch` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..model.errors import UsageError
from .console import load_and_warn, say
from .findings import (
    ProfileOption,
    SampleOption,
    exit_code,
    only_crawl,
    page_counter,
    parse_sample,
    patch_command,
    print_findings,
    print_verified,
)
from .listing import FormatOption, ListingFormat
from .process import outlast_terminal
from .reporting import CollectionArgument, CrawlOption

if TYPE_CHECKING:
    from ..profile.profile import Profile
    from ..verify.patch import Patched
    from ..verify.verify import Sample


def patch(
    collection: CollectionArgument,
    urls: Annotated[list[str] | None, typer.Argument(metavar="[URL]...", help="Fetch these, and not the gaps.")] = None,
    format: FormatOption = ListingFormat.TABLE,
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
    from ..ledger.checks import Result
    from ..model.judgement import HELD, Outcome
    from ..model.urls import typed_url

    if failed and (urls or sample):
        raise UsageError("--failed takes neither URLs nor --sample.")
    if seed and not urls:
        raise UsageError("--seed says which seed the named URLs belong to. Name some.")
    seed = seed and typed_url(seed, keep_fragment=True)
    # Only a seed has a fragment that is no route.
    named = [typed_url(url, keep_fragment=typed_url(url, keep_fragment=True) == seed) for url in urls or ()]
    patched = run_patch(
        collection,
        crawl,
        load_and_warn(profile) if profile else None,
        urls=named,
        seed=seed,
        sample=parse_sample("0" if failed else sample),
    )
    open_crawls = only_crawl(collection, patched.verified.crawl)
    print_findings(open_crawls, patched.verified, format, pages=False, everything=False)
    for row in patched.named:
        held = row.outcome in HELD
        say(f"{row.url}: {row.outcome} ({row.why or (f'HTTP {row.status}' if held else row.rule)})")
    print_patched(patched)
    missed = any(row.outcome != Outcome.CAPTURED for row in patched.named)
    if patched.named and Result.GAP in patched.verified.counts:
        say(f"To fetch the gaps too: {patch_command(collection, crawl)}")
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

    from ..harvest.locating import is_in_registry
    from ..verify.patch import patch_crawl
    from .progress import showing_progress

    if is_in_registry(collection):
        raise UsageError("A snapshot runs once, so it is not patched. Harvest the domains again in another snapshot.")
    outlast_terminal()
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
                on_checked=page_counter(),
            )
            return asyncio.run(work)
    except KeyboardInterrupt:
        say(f"Interrupted. Everything captured is safe. To go on: {patch_command(collection, crawl)}")
        raise typer.Exit(130) from None


def print_patched(patched: "Patched") -> None:
    from ..report.wording import counted

    if patched.gaps_before and not patched.named:
        say(f"The patch began with {counted(patched.gaps_before, 'gap')}.")
    for limit, count in patched.refusals.items():
        say(f"{limit} refused {counted(count, 'gap')}. Raise it, and run with --continue.")
    print_verified(patched.verified)
