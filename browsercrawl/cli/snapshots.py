"""The `snapshot` commands."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..model.errors import UsageError
from ..report.wording import counted
from .console import ProgressLines, say, warn
from .harvest_options import (
    DEFAULT_REGISTRY,
    MaxBytes,
    MaxObjects,
    NoProfile,
    ProfileOption,
    RegistryOption,
    TextOption,
    set_or_cleared,
    show,
    stated,
)
from .listing import FormatOption, LimitOption, ListingFormat, OffsetOption
from .process import outlast_terminal

if TYPE_CHECKING:
    from ..harvest.registry import Registry
    from ..harvest.running import Placement

_CONTINUE = "Pick each domain up where it stopped. Limits then count both stages."
_UNFINISHED = "Also take the domains that were aborted there."
_FAILED = "Also take the domains that failed there."

app = typer.Typer(help="Harvest all known domains, in stages.", no_args_is_help=True, rich_markup_mode=None)
Name = Annotated[str, typer.Argument(metavar="NAME", help="The snapshot.")]
BasedOn = Annotated[str | None, typer.Option(metavar="NAME", help="Take only what a limit stopped in that snapshot.")]
Comment = Annotated[str | None, typer.Option(metavar="TEXT", help="A note for the list of snapshots.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster: HOST:PORT or auto.")]
Store = Annotated[
    str | None,
    typer.Option(metavar="URL", help="A folder or s3://BUCKET/PREFIX that all of the cluster's nodes reach."),
]
Jobs = Annotated[int | None, typer.Option(min=1, max=100_000, metavar="N", help="At most N jobs at once.")]
Every = Annotated[
    str | None, typer.Option(metavar="TIME", help="How often a cluster's jobs ship their state. Default: 5m.")
]


@app.command()
def create(
    name: Name,
    max_bytes: MaxBytes = None,
    max_objects: MaxObjects = None,
    profile: ProfileOption = None,
    comment: Comment = None,
    based_on: BasedOn = None,
    carry_on: Annotated[bool, typer.Option("--continue", help=_CONTINUE)] = False,
    include_unfinished: Annotated[bool, typer.Option("--include-unfinished", help=_UNFINISHED)] = False,
    include_failed: Annotated[bool, typer.Option("--include-failed", help=_FAILED)] = False,
    registry: RegistryOption = DEFAULT_REGISTRY,
) -> None:
    """Define a snapshot. Nothing is requested until you activate it."""
    from ..harvest.definitions import create_snapshot
    from ..harvest.registry import opening_registry

    values = stated(max_bytes, max_objects, profile, False, for_domain=False) | _given(
        comment=comment,
        based_on=based_on,
        carry_on=carry_on,
        include_unfinished=include_unfinished,
        include_failed=include_failed,
    )
    with opening_registry(registry, create=True) as known:
        create_snapshot(known, name, **values)
        if based_on and not profile and known.snapshot(based_on).profile_id:
            warn(f"{based_on} has a profile, and {name} has none. To give it one: snapshot edit --profile FILE")
    say(f"Created {name}. Run it with: {_command('activate', name, registry)}")


@app.command()
def edit(
    name: Name,
    max_bytes: MaxBytes = None,
    max_objects: MaxObjects = None,
    profile: ProfileOption = None,
    no_profile: NoProfile = False,
    comment: Comment = None,
    based_on: BasedOn = None,
    no_base: Annotated[bool, typer.Option("--no-base", help="Take all domains again.")] = False,
    carry_on: Annotated[bool | None, typer.Option("--continue/--no-continue", help=_CONTINUE)] = None,
    include_unfinished: Annotated[bool | None, typer.Option(help=_UNFINISHED)] = None,
    include_failed: Annotated[bool | None, typer.Option(help=_FAILED)] = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
) -> None:
    """Change a snapshot that has not been activated. What is not given stays."""
    from ..harvest.definitions import edit_snapshot
    from ..harvest.registry import opening_registry

    changes = stated(max_bytes, max_objects, profile, no_profile, for_domain=False)
    changes |= set_or_cleared("based_on", based_on, "--no-base", no_base)
    changes |= _given(
        comment=comment, carry_on=carry_on, include_unfinished=include_unfinished, include_failed=include_failed
    )
    if not changes:
        raise UsageError("Say what to change. `snapshot edit --help` lists the options.")
    with opening_registry(registry) as known:
        edit_snapshot(known, name, **changes)
    say(f"Saved {name}.")


@app.command()
def activate(
    name: Name,
    cluster: Cluster = None,
    store: Store = None,
    jobs: Jobs = None,
    domains_per_job: Annotated[
        int | None, typer.Option(min=1, max=10_000, metavar="N", help="By default up to 250.")
    ] = None,
    checkpoint_every: Every = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
) -> None:
    """Fix a snapshot's list of domains and harvest them. A snapshot runs once.

    Exits with 0 when finished, even if domains failed; 1 if it could not go on; 130 when interrupted.
    """
    from ..harvest import running

    placement = _placement(cluster, store, jobs, checkpoint_every)
    with _running(name, registry) as (known, progress):
        running.activate(known, name, placement, size=domains_per_job, on_progress=progress)


@app.command()
def resume(
    name: Name,
    cluster: Cluster = None,
    local: Annotated[bool, typer.Option("--local", help="On this machine, though it ran on a cluster.")] = False,
    store: Store = None,
    jobs: Jobs = None,
    checkpoint_every: Every = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
) -> None:
    """Finish an interrupted snapshot, by default where it last ran."""
    from ..harvest import running

    placement = _placement(cluster, store, jobs, checkpoint_every)
    with _running(name, registry) as (known, progress):
        running.resume(known, name, placement, local=local, on_progress=progress)


@app.command()
def abort(name: Name, registry: RegistryOption = DEFAULT_REGISTRY) -> None:
    """Give up an interrupted snapshot. What it captured stays."""
    from ..harvest import running
    from ..harvest.registry import opening_registry

    with opening_registry(registry) as known:
        say(f"Aborted {name}, with {counted(running.abort(known, name), 'domain')} unfinished.")


@app.command("list")
def list_snapshots(format: FormatOption = ListingFormat.TABLE, registry: RegistryOption = DEFAULT_REGISTRY) -> None:
    """List the snapshots with their status and totals."""
    from ..harvest.registry import opening_registry

    brief = "name", "status", "domains", "ended", "pages", "objects", "bytes", "max_bytes", "max_objects", "based_on"
    rest = "continue", "include_unfinished", "include_failed", "profile", "jobs", "jobs_done", "cluster", "store"
    with opening_registry(registry) as known:
        show(known.snapshots(), format, (*brief, "comment"), (*rest, "created_at", "started_at", "ended_at", "folder"))


@app.command()
def history(
    name: Name,
    format: FormatOption = ListingFormat.TABLE,
    outcome: Annotated[str | None, typer.Option(metavar="NAME", help="Only this outcome.")] = None,
    text: TextOption = "",
    limit: LimitOption = None,
    offset: OffsetOption = 0,
    registry: RegistryOption = DEFAULT_REGISTRY,
) -> None:
    """Show how each domain fared, and whose limit stopped it. Works while the snapshot runs."""
    from ..harvest.registry import opening_registry
    from ..ledger.selection import Window

    columns = "domain", "outcome", "stopped_by", "pages", "objects", "bytes", "started_at", "ended_at", "detail"
    with opening_registry(registry) as known:
        show(known.history(name, Window(offset, limit), outcome=outcome, text=text), format, columns, ["job"])


def _given(**values: object) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _command(verb: str, name: str, registry: Path) -> str:
    where = [] if registry == DEFAULT_REGISTRY else ["--registry", str(registry)]
    return shlex.join(["browsercrawl", "snapshot", verb, name, *where])


def _placement(cluster: str | None, store: str | None, jobs: int | None, every: str | None) -> "Placement":
    from ..harvest.running import Placement
    from ..profile.quantities import parse_duration

    try:
        seconds = None if every is None else parse_duration(every)
    except ValueError as error:
        raise UsageError(f"--checkpoint-every: {error}.") from None
    if every is not None and (seconds or 0) < 1:
        raise UsageError("--checkpoint-every: give a second or more, such as 5m.")
    return Placement(cluster, store, jobs, seconds)


@contextmanager
def _running(name: str, registry: Path) -> Iterator[tuple["Registry", Callable[[Mapping[str, Any]], None]]]:
    from ..harvest.registry import opening_registry
    from .progress import showing_notices

    outlast_terminal()
    lines = ProgressLines()

    def progress(row: Mapping[str, Any]) -> None:
        lines.offer(f"{row['ended']:,} of {_figures(row)}, {row['jobs_done']:,} of {counted(row['jobs'], 'job')} done")

    with showing_notices(warn), opening_registry(registry) as known:
        try:
            yield known, progress
        except KeyboardInterrupt:
            verb = "activate" if known.snapshot(name).state == "inactive" else "resume"
            say(f"Interrupted. To go on: {_command(verb, name, registry)}")
            raise typer.Exit(130) from None
        summary = known.summary(name)
    say(f"Finished {name}: {_figures(summary)}, in {summary['folder']}", "green")
    for outcome, count in summary["outcomes"].items():
        say(f"  {count:>9,} {outcome}")
    if summary["domains"] and not summary["objects"]:
        warn(f"Nothing was captured. For the causes: {_command('history', name, registry)}")


def _figures(row: Mapping[str, Any]) -> str:
    from ..profile.quantities import format_size

    return f"{counted(row['domains'], 'domain')}, {counted(row['pages'], 'page')}, {format_size(row['bytes'])}"
