"""The commands that write and check profiles."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..model.errors import UsageError
from ..model.text import printable
from ..report.wording import counted
from .console import load_and_warn, say, warn
from .listing import FormatOption, ListingFormat, print_rows
from .reporting import OutputOption

if TYPE_CHECKING:
    from ..profile.profile import Profile

_TABLE_COLUMNS = ("seed", "type", "home", "limits", "tags", "settings")
_SCHEDULED_COLUMNS = ("seed", "type", "next_due", *_TABLE_COLUMNS[2:])


def init(
    url: Annotated[str, typer.Argument(help="The first seed.")] = "https://example.org/",
    to: Annotated[Path | None, typer.Option(help="The file to write. By default it is named after the host.")] = None,
) -> None:
    """Write a commented starter profile."""
    from ..profile.addresses import parse_seed_url
    from ..profile.load import name_for_url
    from ..profile.starter import starter_profile

    try:
        address, fallbacks = parse_seed_url(url)
    except ValueError as error:
        raise UsageError(f"Cannot start from that: {error}") from None
    path = to or Path(f"{name_for_url(address)}.yml")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(starter_profile(address.removeprefix("https://") if fallbacks else address))
    except FileExistsError:
        raise UsageError(f"{path} already exists. Name another file with --to.") from None
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    print(path)
    say(f"Edit it, and then crawl with: browsercrawl run {shlex.quote(str(path))}")


def check(
    profile: Annotated[str, typer.Argument(help="A profile's path, or a URL.")],
    format: FormatOption = ListingFormat.TABLE,
    output: OutputOption = None,
) -> None:
    """Validate a profile, and show each seed's scope and limits, and when it is next due. Makes no request."""
    from ..profile.describe import COLUMNS, describe_seeds
    from ..profile.logins import check_saved_logins
    from ..report.schedule import is_repeated

    loaded = load_and_warn(profile)
    check_saved_logins(loaded)
    collection, repeats = output or loaded.output, is_repeated(loaded)
    rows = describe_seeds(loaded)
    if repeats:
        rows = _with_due_dates(rows, loaded, collection)
    if format is ListingFormat.TABLE:
        columns = _SCHEDULED_COLUMNS if repeats else _TABLE_COLUMNS
        print_rows(_for_reading(rows), format, columns)
        for line in _shared_settings(loaded):
            print(printable(line))
    else:
        print_rows(rows, format, (*COLUMNS, "next_due", "overdue"))
    say(f"The profile is valid. {counted(len(loaded.seeds), 'seed')} will be archived in {collection}")
    _warn_of_idle_settings(loaded, collection, repeats=repeats)


def _with_due_dates(rows: Iterable[dict[str, Any]], profile: "Profile", collection: Path) -> Iterator[dict[str, Any]]:
    from ..report.schedule import Schedule

    plans = map(Schedule.of(collection, profile).plan, profile.seeds)
    return (row | {"next_due": plan.due_at, "overdue": plan.is_overdue} for row, plan in zip(rows, plans, strict=True))


def _warn_of_idle_settings(profile: "Profile", collection: Path, *, repeats: bool) -> None:
    """Those that do nothing without something outside the profile."""
    from ..crawl.alerts import Alerts
    from ..report.schedule import cron_line, last_call

    if repeats and profile.path and not last_call(collection):
        say("Nothing has called `run --due` yet. Add this line with `crontab -e`:")
        say(cron_line(profile.path, collection))
    if profile.notify_env:
        try:
            Alerts(profile.notify_env, profile.name)
        except UsageError as error:
            warn(str(error))


def _for_reading(rows: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """Folds the many columns into a few, leaving out what is as usual."""
    from ..profile.describe import describe_limits
    from ..profile.quantities import format_duration
    from ..scope.limits import Limits

    for row in rows:
        excepted = row["platform_rules"]["except"] if isinstance(row["platform_rules"], dict) else []
        notes = (
            (row["blocked_by"], f"NOT CRAWLED, because of {row['blocked_by']}"),
            (row["max_depth"] is not None, f"max_depth: {row['max_depth']}"),
            (row["robots"] == "ignored", "robots.txt ignored"),
            (row["every"] is not None, f"every {format_duration(row['every'])}"),
            (row["signed_in"], "signed in"),
            (row["home"] and not row["sitemaps"], "no sitemaps"),
            (row["home"] and not row["linked_documents"], "no documents outside the scope"),
            (not row["media"], "no audio or video"),
            (not row["traps"], "no trap detection"),
            (not row["platform_rules"], "no platform rules"),
            (excepted, f"no platform rules for {', '.join(excepted)}"),
            (row["ignore_parameters"], f"ignore_parameters: {', '.join(row['ignore_parameters'])}"),
        )
        yield {
            **row,
            "next_due": _due_in_words(row.get("next_due"), overdue=bool(row.get("overdue"))),
            "home": ", ".join(row["home"]) or "-",
            "limits": describe_limits(Limits(row["pages"], row["objects"], row["bytes"], row["time"])),
            "settings": "; ".join([*(note for applies, note in notes if applies), *row["seed_rules"]]),
        }


def _due_in_words(due_at: str | None, *, overdue: bool) -> str:
    if not due_at:
        return "never"
    moment = datetime.fromisoformat(due_at).astimezone()
    if overdue:
        return f"overdue since {moment:%Y-%m-%d %H:%M}"
    return "now" if moment <= datetime.now(UTC) else f"{moment:%Y-%m-%d %H:%M}"


def _shared_settings(profile: "Profile") -> Iterator[str]:
    from ..profile.describe import describe_limits, describe_seeds
    from ..profile.quantities import format_size
    from ..scope.limits import UNLIMITED

    limits = profile.limits
    groups = {"the whole crawl": limits.crawl, "each host": limits.per_host, **limits.hosts}
    ignored = profile.rules.ignore_robots
    lines = [
        *next(describe_seeds(profile))["rules"],
        *([f"ignore_robots: {', '.join(ignored)}"] if isinstance(ignored, tuple) else []),
        *(rule.name for rule in profile.process.url_rules[1]),
        *(f"process.html_patterns: {pattern}" for pattern in profile.process.html_patterns),
        *([] if profile.process.max_pages is None else [f"process.max_pages: {profile.process.max_pages}"]),
        *(f"limit for {name}: {describe_limits(group)}" for name, group in groups.items() if group != UNLIMITED),
        *([] if limits.file_size is None else [f"limit for one file: {format_size(limits.file_size)}"]),
    ]
    if lines:
        yield from ("", "For all seeds:", *(f"  {line}" for line in lines))
