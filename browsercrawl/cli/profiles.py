"""The commands that write and check profiles."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..model.errors import UsageError
from ..model.text import printable
from ..report.wording import counted
from .console import load_and_warn, say
from .listing import FormatOption, ListingFormat, print_rows

if TYPE_CHECKING:
    from ..profile.profile import Profile

_TABLE_COLUMNS = ("seed", "type", "home", "limits", "tags", "settings")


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
) -> None:
    """Validate a profile, and show each seed's scope and limits. Makes no request."""
    from ..profile.describe import COLUMNS, describe_seeds
    from ..profile.logins import check_saved_logins

    loaded = load_and_warn(profile)
    check_saved_logins(loaded)
    if format is ListingFormat.TABLE:
        print_rows(_for_reading(describe_seeds(loaded)), format, _TABLE_COLUMNS)
        for line in _shared_settings(loaded):
            print(printable(line))
    else:
        print_rows(describe_seeds(loaded), format, COLUMNS)
    say(f"The profile is valid. {counted(len(loaded.seeds), 'seed')} will be archived in {loaded.output}")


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
            "home": ", ".join(row["home"]) or "-",
            "limits": describe_limits(Limits(row["pages"], row["objects"], row["bytes"], row["time"])),
            "settings": "; ".join([*(note for applies, note in notes if applies), *row["seed_rules"]]),
        }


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
