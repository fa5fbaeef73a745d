"""The `verify` command."""

from typing import Annotated

import typer

from ..model.errors import UsageError
from .console import load_and_warn, say
from .findings import (
    ProfileOption,
    SampleOption,
    can_replay,
    exit_code,
    only_crawl,
    page_counter,
    parse_sample,
    patch_command,
    print_findings,
    print_verified,
    say_replay_is_missing,
)
from .listing import FormatOption, ListingFormat, print_rows
from .reporting import CollectionArgument, CrawlOption
from .sections import snapshot_section


def verify(
    collection: CollectionArgument,
    format: FormatOption = ListingFormat.TABLE,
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
    """Check a crawl's files, read its pages in replay, and list what a reader does not get.

    Uses no network. Exits with 0 if nothing is missing, 3 if there are gaps, and 1 if a file is damaged.
    """
    import asyncio

    from ..harvest.checking import verify_files_of, verify_section
    from ..ledger.checks import Result
    from ..verify.verify import verify_crawl, verify_files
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
                if files_only or not can_replay():
                    faults = asyncio.run(verify_files_of(section) if section else verify_files(collection))
                    print_rows((fault._asdict() for fault in faults), format, ("result", "url", "detail"))
                    damaged = any(fault.result == Result.DAMAGE for fault in faults)
                    say("Restore the damaged files from a copy." if damaged else "All files are sound.")
                    if not files_only:
                        say_replay_is_missing()
                    raise typer.Exit(int(damaged))
                if section:
                    work = verify_section(
                        section, parse_sample(sample), render_all=render_all, on_checked=page_counter()
                    )
                else:
                    work = verify_crawl(
                        collection,
                        crawl=crawl,
                        sample=parse_sample(sample),
                        profile=load_and_warn(profile) if profile else None,
                        render_all=render_all,
                        on_checked=page_counter(),
                    )
                verified = asyncio.run(work)
        except KeyboardInterrupt:
            say("Interrupted.")
            raise typer.Exit(130) from None
        open_crawls = section.open_crawls() if section else only_crawl(collection, verified.crawl)
        print_findings(open_crawls, verified, format, pages=pages, everything=not gaps)
    print_verified(verified, section.snapshot.name if section else None)
    if verified.damaged:
        say("Restore the damaged files from a copy.")
    elif Result.GAP in verified.counts and not section:
        say(f"To fetch what is missing: {patch_command(collection, crawl)}")
    raise typer.Exit(exit_code(verified))
