"""The starts of large downloads, kept on disk so that they go on by range after any interruption."""

import fcntl
import hashlib
import json
import os
import secrets
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Self

from ...archive.sealing import sync_file
from ...model.http import Response, without
from ..protocol import Lease
from ..store.collection import PARTIAL_FOLDER


class Partial:
    """A file of bytes, and a note that says what they are the start of and how many are safely on disk."""

    def __init__(self, note: Path, path: Path, file: BinaryIO, response: Response, started: datetime) -> None:
        self.path = path
        self.file = file  # locked for as long as it is open
        self.response = response
        self.started = started
        self._note = note

    @classmethod
    def start(cls, collection: Path, lease: Lease, url: str, response: Response, started: datetime) -> Self:
        note = _note_of(collection, lease, url)
        note.parent.mkdir(mode=0o700, exist_ok=True)
        path = note.with_name(f"{secrets.token_hex(8)}.part")
        file = path.open("xb")
        fcntl.flock(file, fcntl.LOCK_EX)
        return cls(note, path, file, replace(response, headers=without(response.headers, "set-cookie")), started)

    @classmethod
    def take_up(cls, collection: Path, lease: Lease, url: str) -> Self | None:
        """What an earlier try left, unless another is at work on it."""
        note = _note_of(collection, lease, url)
        try:
            facts = json.loads(note.read_bytes())
            path = note.with_name(facts["name"])
            file = path.open("r+b")
        except (FileNotFoundError, ValueError):  # a power cut may leave a note empty
            return None
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        file.truncate(min(facts["size"], path.stat().st_size))
        file.seek(0, os.SEEK_END)
        response = Response(**facts["response"] | {"headers": tuple(map(tuple, facts["response"]["headers"]))})
        return cls(note, path, file, response, datetime.fromisoformat(facts["started"]))

    def checkpoint(self, size: int) -> None:
        """Vouch for the first `size` bytes. Safe in any thread."""
        with self.path.open("rb") as file:
            sync_file(file.fileno())
        facts = {"name": self.path.name, "size": size, "started": self.started.isoformat()}
        draft = self.path.with_suffix(f".{size}")
        draft.touch(mode=0o600)  # the response's headers may hold a token
        draft.write_text(json.dumps(facts | {"response": asdict(self.response)}))
        draft.replace(self._note)

    def forget(self) -> None:
        """No later try goes on from it. Its bytes stay for whoever still reads them."""
        self._note.unlink(missing_ok=True)

    def remove(self) -> None:
        self.forget()
        self.file.close()
        self.path.unlink(missing_ok=True)


def _note_of(collection: Path, lease: Lease, url: str) -> Path:
    """A seed's id belongs to one crawl, so no later crawl takes up an old body."""
    return collection / PARTIAL_FOLDER / f"{hashlib.sha256(f'{lease.seed_id} {url}'.encode()).hexdigest()}.json"
