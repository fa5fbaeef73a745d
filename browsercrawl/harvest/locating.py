"""Telling a registry's folders from ordinary collections."""

from pathlib import Path

from ..ledger.database import LEDGER_NAME
from ..ledger.registry.database import REGISTRY_NAME

TAKEDOWNS_FOLDER = ".takedowns"  # in a registry: a ledger with the orders that hold for all its snapshots


def is_registry(folder: Path) -> bool:
    return (folder / REGISTRY_NAME).is_file()


def is_in_registry(folder: Path) -> bool:
    """Whether the folder is a registry, a snapshot or a job, rather than a collection of its own."""
    return locate(folder) is not None


def locate(folder: Path) -> tuple[Path, str | None, int | None] | None:
    """The registry, the snapshot's name and the job's number, as far as the folder says them."""
    folder = folder.resolve()
    if is_registry(folder) and not (folder / LEDGER_NAME).exists():
        return folder, None, None
    if is_registry(folder.parent) and not (folder / LEDGER_NAME).exists():
        return folder.parent, folder.name, None
    if folder.parent.name == "jobs" and folder.name.isdecimal() and is_registry(root := folder.parent.parent.parent):
        return root, folder.parent.parent.name, int(folder.name)
    return None
