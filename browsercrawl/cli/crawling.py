"""The `run` command."""

from pathlib import Path
from typing import Annotated

import typer

from ..model.errors import UsageError
from .console import load_and_warn, say
from .findings import exit_code
from .patching import print_patched, run_patch
from .process import outlast_terminal


def run(
    profile: Annotated[
        str, typer.Argument(metavar="PROFILE", help="A profile file, or a URL to crawl with the defaults.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="The collection, in place of the profile's.")
    ] = None,
    carry_on: Annotated[
        bool, typer.Option("--continue", help="Carry on a crawl that a limit ended, under the present limits.")
    ] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Abandon an interrupted crawl and start a new one.")] = False,
    test: Annotated[
        bool, typer.Option("--test", help="Hold the crawl apart until you `keep` or `discard` it.")
    ] = False,
    verify: Annotated[bool, typer.Option("--verify", help="Then verify the crawl, and patch its gaps.")] = False,
) -> None:
    """Crawl a profile into WARC files, or resume its interrupted crawl.

    Exits with 0 when finished (at a limit too), 1 if it could not go on, 2 for a bad profile, 3 if a seed failed,
    was refused or has moved away, or --verify left a gap, and 130 when interrupted.
    """
    import asyncio

    if carry_on and fresh:
        raise UsageError("--continue and --fresh contradict each other. Give one of them.")
    loaded = load_and_warn(profile)
    outlast_terminal()

    from ..crawl.run import Start, run_crawl
    from .progress import showing_progress
    from .summary import print_summary

    start = Start.CONTINUE if carry_on else Start.FRESH if fresh else Start.AUTO
    try:
        with showing_progress() as show:
            finished = asyncio.run(run_crawl(loaded, output=output, start=start, test=test, on_progress=show))
    except KeyboardInterrupt:
        say("Interrupted. Everything captured is safe; run the same command to resume.")
        raise typer.Exit(130) from None
    if verify:
        say(f"Crawl {finished.crawl} has ended. Verifying it.")
        patched = run_patch(finished.collection, finished.crawl, loaded, part_of_run=True)
        print_summary(finished.collection, finished.crawl, loaded)
        say("")
        print_patched(patched)
        raise typer.Exit(exit_code(patched.verified) or (3 if patched.finished.troubled else 0))
    print_summary(finished.collection, finished.crawl, loaded)
    raise typer.Exit(3 if finished.troubled else 0)
