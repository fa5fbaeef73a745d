"""The `domains` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..model.errors import UsageError
from ..report.wording import counted
from .console import say, warn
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

if TYPE_CHECKING:
    from ..harvest.domains import Added

app = typer.Typer(help="Keep the list of domains that snapshots harvest.", no_args_is_help=True, rich_markup_mode=None)
Names = Annotated[list[str], typer.Argument(metavar="NAME...", help="Domains. A host or a URL stands for its domain.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="A domain.")]


@app.command()
def add(names: Names, registry: RegistryOption = DEFAULT_REGISTRY) -> None:
    """Add domains, and start the registry if there is none."""
    from ..harvest.domains import add_domains
    from ..harvest.registry import opening_registry

    with opening_registry(registry, create=True) as known:
        _tell(add_domains(known, names))


@app.command("import")
def import_list(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A domain a line, or a table with a domain column.")],
    registry: RegistryOption = DEFAULT_REGISTRY,
) -> None:
    """Add the domains in a file. Bad lines are listed, and the rest is kept."""
    from ..harvest.domains import import_domains
    from ..harvest.registry import opening_registry

    with opening_registry(registry, create=True) as known:
        _tell(import_domains(known, file, lambda line, problem: warn(f"{file}:{line}: {problem}.")))


@app.command("list")
def list_domains(
    format: FormatOption = ListingFormat.TABLE,
    text: TextOption = "",
    limit: LimitOption = None,
    offset: OffsetOption = 0,
    registry: RegistryOption = DEFAULT_REGISTRY,
) -> None:
    """List the domains with their own configuration."""
    from ..harvest.registry import opening_registry
    from ..ledger.selection import Window

    with opening_registry(registry) as known:
        columns = "domain", "max_bytes", "max_objects", "alias_of", "profile"
        show(known.domains(Window(offset, limit), text=text), format, columns, ["added_at"])


@app.command()
def remove(names: Names, registry: RegistryOption = DEFAULT_REGISTRY) -> None:
    """Leave domains out of later snapshots. Their history and archives stay."""
    from ..harvest.domains import remove_domains
    from ..harvest.registry import opening_registry

    with opening_registry(registry) as known:
        for alias in remove_domains(known, names):
            warn(f"{alias} was an alias of a removed domain, and will be harvested itself from now on.")
    say("Removed.")


@app.command("set")
def configure(
    name: Name,
    max_bytes: MaxBytes = None,
    max_objects: MaxObjects = None,
    profile: ProfileOption = None,
    no_profile: NoProfile = False,
    alias_of: Annotated[str | None, typer.Option(metavar="NAME", help="Skip it: it mirrors that domain.")] = None,
    no_alias: Annotated[bool, typer.Option("--no-alias", help="Harvest it again.")] = False,
    registry: RegistryOption = DEFAULT_REGISTRY,
) -> None:
    """Give a domain its own limits or profile, or mark it as an alias. What is not given stays."""
    from ..harvest.domains import configure_domain
    from ..harvest.registry import opening_registry

    changes = stated(max_bytes, max_objects, profile, no_profile, for_domain=True)
    changes |= set_or_cleared("alias_of", alias_of, "--no-alias", no_alias)
    if not changes:
        raise UsageError("Say what to set: --max-bytes, --max-objects, --profile or --alias-of.")
    with opening_registry(registry) as known:
        configure_domain(known, name, **changes)
    say("Saved. It holds for snapshots that are activated from now on.")


@app.command()
def history(
    name: Name, format: FormatOption = ListingFormat.TABLE, registry: RegistryOption = DEFAULT_REGISTRY
) -> None:
    """Show how a domain fared in each snapshot."""
    from ..harvest.registry import opening_registry

    with opening_registry(registry) as known:
        columns = "snapshot", "outcome", "stopped_by", "pages", "objects", "bytes", "started_at", "ended_at", "detail"
        show(known.domain_history(name), format, columns, ["domain", "job"])


def _tell(added: "Added") -> None:
    parts = [f"Added {counted(added.new, 'domain')}"]
    parts += [f"{added.known:,} known already"] if added.known else []
    parts += [f"{counted(added.bad, 'bad line')} left out"] if added.bad else []
    say(f"{'; '.join(parts)}.")
