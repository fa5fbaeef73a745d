"""A body as it arrives: in memory while small, then on disk, and readable before it is finished."""

import asyncio
import hashlib
import os
import tempfile
import weakref
from collections.abc import AsyncGenerator
from functools import partial
from pathlib import Path
from typing import BinaryIO, Self

from ...model.http import Body

MOST_IN_MEMORY = 1_000_000
READ_SIZE = 256 * 1024


class Spool:
    """Its file lasts as long as the object does."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._memory = bytearray()
        self._path: Path | None = None
        self._file: BinaryIO | None = None
        self._digest = hashlib.sha256()
        self._grown = asyncio.Event()
        self.size = 0
        self.body: Body | None = None  # once finished

    @classmethod
    def holding(cls, body: Body, folder: Path) -> Self:
        spool = cls(folder)
        spool.body, spool.size = body, body.size
        if isinstance(body.content, Path):
            spool._own(body.content)
        return spool

    @classmethod
    def in_file(cls, path: Path, file: BinaryIO) -> Self:
        """One that goes on from what the open file holds, and leaves the file where it is. This reads it all."""
        spool = cls(path.parent)
        spool._path, spool._file, spool.size = path, file, file.tell()
        with path.open("rb") as held:
            spool._digest = hashlib.file_digest(held, "sha256")
        return spool

    def own_file(self) -> None:
        if self._path:
            self._own(self._path)

    def write(self, chunk: bytes) -> None:
        self._digest.update(chunk)
        if self._file:
            self._file.write(chunk)
            self._file.flush()
        else:
            self._memory += chunk
            if len(self._memory) > MOST_IN_MEMORY:
                self._spill()
        self.size += len(chunk)
        self._grown.set()

    def finish(self) -> Body:
        if not self.body:
            self.body = Body(self.size, f"sha256:{self._digest.hexdigest()}", self._path or bytes(self._memory))
            self._memory = bytearray()
            self._grown.set()
            if self._file:
                self._file.close()
        return self.body

    async def read(self, start: int = 0, stop: int | None = None) -> AsyncGenerator[bytes, None]:
        """Yield a range, waiting for the parts that have not arrived."""
        while stop is None or start < stop:
            if start < self.size:
                chunk = self._slice(start, min(self.size, start + READ_SIZE, self.size if stop is None else stop))
                start += len(chunk)
                yield chunk
            elif self.body:
                return
            else:
                self._grown.clear()
                await self._grown.wait()

    def _slice(self, start: int, stop: int) -> bytes:
        if self._path:
            with self._path.open("rb") as file:
                file.seek(start)
                return file.read(stop - start)
        content = self.body.content if self.body else self._memory
        assert not isinstance(content, Path)
        return bytes(content[start:stop])

    def _spill(self) -> None:
        descriptor, name = tempfile.mkstemp(dir=self._folder)
        self._own(Path(name))
        self._file = os.fdopen(descriptor, "wb")
        self._file.write(self._memory)
        self._file.flush()
        self._memory = bytearray()

    def _own(self, path: Path) -> None:
        self._path = path
        weakref.finalize(self, partial(path.unlink, missing_ok=True))
