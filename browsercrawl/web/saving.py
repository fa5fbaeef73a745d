"""Reading and replacing a profile's file."""

import codecs
import hashlib
import os
import shutil
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

from ..archive.sealing import sync_file, sync_folder
from ..model.errors import CannotContinue, UsageError
from ..profile.load import MAX_PROFILE_SIZE
from ..profile.textfiles import NOT_UTF8, UNREADABLE, read_text

_saving = threading.Lock()


class Saved(NamedTuple):
    text: str
    version: str


class EditedMeanwhile(Exception):
    pass


def read(path: Path) -> Saved:
    text = read_text(path, MAX_PROFILE_SIZE)
    return Saved(text, version_of(text))


def version_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def save(path: Path, text: str, version: str) -> None:
    """All or nothing, and only over the version that the edit began from. Line ends and permissions stay."""
    if UNREADABLE in text:
        raise UsageError(f"{path.name} {NOT_UTF8}, so that saving here loses nothing.")
    try:
        with _saving:
            _replace(path.resolve(), text, version)
    except OSError as error:
        raise CannotContinue(f"Cannot save {path}: {error.strerror}.") from error


def _replace(path: Path, text: str, version: str) -> None:
    with path.open("r+b") as file:  # fails for a read-only file, which a rename would not respect
        old = file.read()
    encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
    ending = "\r\n" if b"\r\n" in old else "\n"
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding=encoding, newline=ending) as file:
            file.write(text)
            file.flush()
            sync_file(descriptor)
        shutil.copymode(path, name)
        present = read(path)  # as late as it can be
        if present.version != version and present.text != text:
            raise EditedMeanwhile
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    sync_folder(path.parent)
