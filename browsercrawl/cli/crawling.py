"""The `run` command."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..model.errors import UsageError
from .console import load_and_warn, say, warn
from .findings import exit_code, require_replay
from .patching import print_patched, run_patch
from .process import outlast_terminal
from .reporting import OutputOption

if TYPE_CHECKING:
    from ..crawl.alerts import Alerts
    from ..crawl.run import Start
    from ..profile.profile import Profile


def run(
    profile: Annotated[
        str, typer.Argument(metavar="PROFILE", help="A profile file, or a URL to crawl with the defaults.")
    ],
    output: OutputOption = None,
    carry_on: Annotated[
        bool, typer.Option("--continue", help="Carry on the last crawl, under the present limits and rules.")
    ] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Abandon an interrupted crawl and start a new one.")] = False,
    test: Annotated[
        bool, typer.Option("--test", help="Hold the crawl apart until you `keep` or `discard` it.")
    ] = False,
    due: Annotated[
        bool, typer.Option("--due", help="Finish an interrupted crawl, then crawl the seeds that `every` makes due.")
    ] = False,
    verify: Annotated[bool, typer.Option("--verify", help="Then verify the crawl, and patch its gaps.")] = False,
) -> None:
    """Crawl a profile into WARC files, or resume its interrupted crawl.

    Exits with 0 when finished (at a limit too), 1 if it could not go on, 2 for a bad profile, 3 if a seed failed,
    was refused or has moved away, or --verify left a gap, and 130 when interrupted.
    """
    if carry_on and fresh:
        raise UsageError("--continue and --fresh contradict each other. Give one of them.")
    if due and (carry_on or fresh or test):
        raise UsageError("--due chooses the crawl by itself. Drop --continue, --fresh and --test.")
    from ..crawl.alerts import Alerts
    from ..crawl.run import Start
    from .alerting import alerting_on_failure

    with alerting_on_failure(profile, output):
        loaded = load_and_warn(profile)
        if verify:
            require_replay()
        alerts = Alerts(loaded.notify_env, loaded.name) if loaded.notify_env else None
        outlast_terminal()
        start = Start.CONTINUE if carry_on else Start.FRESH if fresh else Start.AUTO
        starts = _due_starts(loaded, output) if due else [start]
        codes = [_crawl(loaded, output, each, alerts, test=test, verify=verify) for each in starts]
    if not codes and sys.stderr.isatty():  # cron would mail it
        say("No seed is due.")
    raise typer.Exit(min(filter(None, codes), default=0))


def _due_starts(profile: "Profile", output: Path | None) -> "Iterator[Start]":
    from ..crawl.due import due_starts

    if profile.every is None and all(seed.every is None for seed in profile.seeds):
        warn("The profile has no `every`, so --due crawls each seed only once. Add a line such as `every: 7d`.")
    return due_starts(profile, output)


def _crawl(
    profile: "Profile", output: Path | None, start: "Start", alerts: "Alerts | None", *, test: bool, verify: bool
) -> int:
    """Returns the exit code."""
    import asyncio

    from ..crawl.run import run_crawl
    from .alerting import alert_to_setbacks
    from .progress import showing_progress
    from .summary import print_summary

    try:
        with showing_progress() as show:
            finished = asyncio.run(run_crawl(profile, output=output, start=start, test=test, on_progress=show))
    except KeyboardInterrupt:
        say("Interrupted. Everything captured is safe; run the same command to resume.")
        raise typer.Exit(130) from None
    patched = None
    if verify:
        say(f"Crawl {finished.crawl} has ended. Verifying it.")
        patched = run_patch(finished.collection, finished.crawl, profile, part_of_run=True)
        finished = patched.finished
    print_summary(finished.collection, finished.crawl, profile)
    if patched:
        say("")
        print_patched(patched)
    if alerts:
        alert_to_setbacks(alerts, finished)
    return (exit_code(patched.verified) if patched else 0) or (3 if finished.troubled else 0)
