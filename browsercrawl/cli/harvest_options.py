"""Options that the `domains` and `snapshot` commands share."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from ..model.errors import UsageError
from .console import warn
from .listing import ListingFormat, print_rows, with_units

DEFAULT_REGISTRY = Path("harvests")

RegistryOption = Annotated[
    Path, typer.Option("--registry", metavar="DIR", help="The folder that holds the domains and all snapshots.")
]
MaxBytes = Annotated[str | None, typer.Option(metavar="SIZE", help="Per domain, such as 50MB. -1 is unlimited.")]
MaxObjects = Annotated[str | None, typer.Option(metavar="N", help="Per domain. -1 is unlimited.")]
ProfileOption = Annotated[
    Path | None, typer.Option("--profile", metavar="FILE", help="A profile without seeds. It is copied as it is now.")
]
NoProfile = Annotated[bool, typer.Option("--no-profile", help="Drop the profile.")]
TextOption = Annotated[str, typer.Option("--text", metavar="PART", help="Only domains that hold this.")]


def stated(
    max_bytes: str | None, max_objects: str | None, profile: Path | None, no_profile: bool, *, for_domain: bool
) -> dict[str, Any]:
    """The limits and the profile, as far as they were given."""
    from ..harvest.settings import freeze
    from ..profile.quantities import parse_count, parse_size

    values: dict[str, Any] = {}
    for key, typed, parse in ("max_bytes", max_bytes, parse_size), ("max_objects", max_objects, parse_count):
        try:
            values |= {} if typed is None else {key: parse(typed)}
        except ValueError as error:
            raise UsageError(f"--{key.replace('_', '-')}: {error}.") from None
    values |= set_or_cleared("profile", profile, "--no-profile", no_profile)
    if profile:
        values["profile"], warnings = freeze(profile, for_domain=for_domain)
        for warning in warnings:
            warn(warning)
    return values


def set_or_cleared(key: str, value: object, clearing_flag: str, cleared: bool) -> dict[str, Any]:
    if cleared and value is not None:
        raise UsageError(f"--{key.replace('_', '-')} and {clearing_flag} contradict each other. Give one of them.")
    return {key: value} if cleared or value is not None else {}


def show(
    rows: Iterable[Mapping[str, Any]], format: ListingFormat, brief: Sequence[str], rest: Sequence[str] = ()
) -> None:
    """A table has the `brief` columns, and sizes with units. The other formats have all, in plain numbers."""
    if format is ListingFormat.TABLE:
        print_rows(with_units(rows), format, brief)
    else:
        print_rows(rows, format, (*brief, *rest))
