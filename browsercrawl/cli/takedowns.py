"""The `withhold` and `erase` commands."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from ..model.errors import UsageError
from ..report.wording import counted
from .console import say, warn
from .reporting import CollectionArgument

if TYPE_CHECKING:
    from ..curate.erasing import Plan
    from ..ledger.exports import Export

UrlsArgument = Annotated[list[str], typer.Argument(metavar="URL…", show_default=False)]
PrefixOption = Annotated[bool, typer.Option("--prefix", help="Every URL that starts like one of these.")]
ReasonOption = Annotated[str | None, typer.Option(metavar="TEXT", help="Why. It stays on record.")]
MOST_SHOWN = 30


def withhold(
    collection: CollectionArgument,
    urls: UrlsArgument,
    prefix: PrefixOption = False,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="The day on which they are shown again.")] = None,
    reason: ReasonOption = None,
    lift: Annotated[bool, typer.Option("--lift", help="Show them again now.")] = False,
) -> None:
    """Hide URLs from replay, search, text and WACZ exports and `publish`, in later crawls too. The records stay."""
    from ..curate import withholding
    from ..curate.targets import reason_of, targets_of

    targets = targets_of(urls, prefix=prefix)
    if lift:
        if until:
            raise UsageError("--lift shows them again now. For a later day, withhold them again with --until.")
        for target, other in withholding.lift(collection, targets).items():
            warn(f"{target.url} stays hidden by the order on {other}")
        say(f"Lifted {counted(len(targets), 'order')}.")
        return
    done = withholding.withhold(collection, targets, reason_of(reason), withholding.day_of(until))
    for target, captures in done.captures.items():
        if captures:
            say(f"Withheld {counted(captures, 'capture')} of {target.url}{'…' * prefix}")
        else:
            warn(f"The collection holds nothing of {target.url}. It will be withheld if it is captured later.")
    _name_exports(done.exports)


def erase(
    collection: CollectionArgument,
    urls: UrlsArgument,
    prefix: PrefixOption = False,
    reason: ReasonOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Remove URLs from every file of the collection for good, and capture them no more.

    It first shows what goes, and asks. If it is interrupted, run it again.
    """
    from ..curate import erasing
    from ..curate.targets import reason_of, targets_of

    targets, reason = targets_of(urls, prefix=prefix), reason_of(reason)
    plan = erasing.plan_erasure(collection, targets)
    _show(plan)
    if not yes:
        if not sys.stdin.isatty():
            raise UsageError("Nothing was erased, since there is no terminal to ask at. Add --yes.")
        typer.confirm("Erase for good? This cannot be undone", abort=True, err=True)
    try:
        erasing.erase(collection, targets, reason, lambda path: say(f"Rewriting {path}"))
    except KeyboardInterrupt:
        say("Interrupted. The URLs are hidden, but not yet erased. Run the same command to finish.")
        raise typer.Exit(130) from None
    say(f"Erased {counted(len(plan.goes), 'URL')}.")
    _name_exports(plan.exports)


def _show(plan: "Plan") -> None:
    if not plan.goes:
        say("The collection holds no capture of these URLs. They will not be captured later.")
    _list("These go:", [f"{each.url}  ({counted(each.captures, 'record')})  {each.title}" for each in plan.goes])
    _list("These stay unless you name them too. Those pages loaded them, or they have the same body:", plan.stays)
    _list(
        "These imported files have damaged stretches, which cannot be searched. "
        "A file that is written anew loses them, and any other keeps them:",
        [str(path) for path in plan.damaged],
    )


def _name_exports(exports: Sequence["Export"]) -> None:
    lines = [f"{each.destination or 'standard output'}  ({each.format}, {each.made_at[:10]})" for each in exports]
    _list("Earlier exports are out of reach. Publish again, and replace or delete the others and any backup:", lines)


def _list(heading: str, lines: Sequence[str]) -> None:
    if lines:
        more = [f"and {len(lines) - MOST_SHOWN:,} more"] if len(lines) > MOST_SHOWN else []
        say("\n  ".join([heading, *(line.rstrip() for line in lines[:MOST_SHOWN]), *more]))
