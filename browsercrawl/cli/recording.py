"""The `record` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..report.wording import counted
from .console import load_and_warn, say
from .reporting import OutputOption, ProfileArgument


def record(
    source: ProfileArgument,
    url: Annotated[
        str | None, typer.Argument(metavar="[URL]", help="Where to start. By default, the first seed.")
    ] = None,
    output: OutputOption = None,
    new: Annotated[bool, typer.Option("--new", help="Make a new crawl, instead of adding to the latest.")] = False,
) -> None:
    """Open a browser window, and archive whatever you load in it, until you close it.

    You act on the real site: forms are sent, and nothing is held back.
    """
    import asyncio

    from ..curate.recording.record import record as run_recording
    from ..curate.targets import targets_of

    profile = load_and_warn(source)
    start = targets_of([url], prefix=False)[0].url if url else None

    try:
        done = asyncio.run(run_recording(profile, start, output=output, new=new, tell=say))
    except KeyboardInterrupt:
        say("Interrupted. What was recorded is safe. `patch` fetches what is still queued.")
        raise typer.Exit(130) from None
    say(f"Added {counted(done.pages, 'page')} and {counted(done.objects, 'object')} to crawl {done.crawl}.")
    if done.not_archived:
        say(
            f"Left out {counted(done.not_archived, 'request')} with a password that you typed. "
            "What you loaded after typing it counts as signed in, and is not published."
        )
    if sys.stdin.isatty():
        _offer_to_close_gaps(output or profile.output, done.crawl, start or profile.seeds[0].url)


def _offer_to_close_gaps(collection: Path, crawl: int, url: str) -> None:
    from contextlib import closing

    from ..ledger import recordings
    from ..ledger.database import open_ledger

    with closing(open_ledger(collection)) as ledger:
        for gap in recordings.gaps_on(ledger, crawl, url):
            say(f"The crawl noted a gap on {url}: {gap}.")
            if typer.confirm("Has this recording filled it?", err=True):
                with ledger.atomic():
                    recordings.close_gap(ledger, crawl, url, gap.code)
