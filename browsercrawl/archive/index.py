"""CDXJ indexes."""

import heapq
import json
import os
import random
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

from ..model.http import Request
from ..model.urls import without_fragment
from .keys import request_query, url_key, with_request
from .sealing import sync_file, sync_folder

SORT_RUN_BYTES = 16_000_000


def index_line(key: str, date: datetime, entry: Mapping[str, str]) -> str:
    return f"{key} {date.astimezone(UTC):%Y%m%d%H%M%S} {json.dumps(entry)}"


def line_of_answer(
    request: Request, date: datetime, *, mime: str, status: int, digest: str, filename: str, offset: int, length: int
) -> str:
    """A request other than a GET is looked up with its method and body."""
    url = without_fragment(request.url)
    entry = {"url": url, "mime": mime or "unk", "status": str(status), "digest": digest}
    if request.method != "GET":
        query = request_query(request)
        entry |= {"method": request.method, "requestBody": query}
        url = with_request(url, request.method, query)
    return index_line(url_key(url), date, entry | {"length": str(length), "offset": str(offset), "filename": filename})


def entry_of(line: str) -> dict[str, str]:
    entry: dict[str, str] = json.loads(line.split(" ", 2)[2])
    return entry


def relocated(line: str, **location: str) -> str:
    """The line of a record that now lies under another `filename` or `offset`."""
    key, date, _ = line.split(" ", 2)
    return f"{key} {date} {json.dumps(entry_of(line) | location)}"


def write_index(path: Path, lines: Iterable[str]) -> None:
    """Replace the index at `path` with `lines`, in the byte order that replay tools search by."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    try:
        with draft.open("wb") as file:
            file.writelines(sorted_lines(lines, path.parent))
            file.flush()
            sync_file(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    # pywb lists the folder anew only if its times, in whole seconds, have changed. This one is of no other use.
    with suppress(OSError):
        os.utime(path.parent, (random.randrange(1_000_000_000), time.time()))
    sync_folder(path.parent)


def sorted_lines(lines: Iterable[str], scratch: Path) -> Iterator[bytes]:
    """The lines with their newlines, sorted through nameless files in `scratch` if they are many."""
    with ExitStack() as stack:
        runs: list[Iterable[bytes]] = []
        run: list[bytes] = []
        size = 0
        for line in lines:
            run.append(f"{line}\n".encode())
            size += len(line)
            if size >= SORT_RUN_BYTES:
                spilled = stack.enter_context(tempfile.TemporaryFile(dir=scratch))
                spilled.writelines(sorted(run))
                spilled.seek(0)
                runs.append(spilled)
                run, size = [], 0
        yield from heapq.merge(*runs, sorted(run))
