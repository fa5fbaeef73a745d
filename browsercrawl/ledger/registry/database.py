"""Opening a registry."""

from pathlib import Path

from ...model.errors import UsageError
from ..database import Ledger, open_database

REGISTRY_NAME = "registry.sqlite"


def open_registry(folder: Path, *, create: bool = False) -> Ledger:
    if create:
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"{folder} is a file. Give --registry a folder.")
        folder.mkdir(parents=True, exist_ok=True)
    elif not (folder / REGISTRY_NAME).is_file():
        raise UsageError(
            f"There is no registry in {folder}. Give its folder as --registry, or start one with `domains add`."
        )
    return open_database(folder / REGISTRY_NAME, Path(__file__).parent / "migrations")
