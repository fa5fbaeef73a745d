"""Writing a WACZ 1.1.1 package, front to back, so that it can go down a pipe."""

import gzip
import hashlib
import json
import struct
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import chain, islice, starmap
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from .. import __version__
from .index import sorted_lines

# A player loads a plain index whole, and finds everything. In blocks it loads only what it needs, but picks the
# block by a key of its own making, which now and then differs from the standard one.
MOST_PLAIN_LINES = 50_000
LINES_PER_BLOCK = 3000
_PAGES_HEAD = {"format": "json-pages-1.0", "id": "pages", "title": "All Pages", "hasText": True}


class Package:
    """Without `finish` it has no directory, so that a broken export cannot pass for a whole one."""

    def __init__(self, sink: BinaryIO) -> None:
        self._outlet = _Outlet(sink)
        self._zip = zipfile.ZipFile(self._outlet, "w")  # type: ignore[call-overload]
        self._created = datetime.now(UTC)
        self._resources: list[dict[str, object]] = []

    def add_warc(self, name: str, chunks: Iterable[bytes], size: int) -> str:
        """Returns its SHA-256 digest."""
        return self._add(f"archive/{name}", chunks, size=size)

    def add_index(self, lines: Iterable[tuple[str, str]]) -> None:
        """Each line comes with its record's time, in ISO 8601."""
        ordered = sorted_lines(starmap(_to_the_millisecond, lines), Path(tempfile.gettempdir()))
        first = list(islice(ordered, MOST_PLAIN_LINES + 1))
        if len(first) <= MOST_PLAIN_LINES:
            self._add("indexes/index.cdx", first, size=sum(map(len, first)), deflate=True)
            return
        summary = [b'!meta 0 {"format": "cdxj-gzip-1.0", "filename": "index.cdx.gz"}\n']
        self._add("indexes/index.cdx.gz", _blocks(chain(first, ordered), summary))
        self._add("indexes/index.idx", summary, size=sum(map(len, summary)), deflate=True)

    def add_pages(self, pages: Iterable[Mapping[str, object]]) -> None:
        self._add("pages/pages.jsonl", map(_json_line, chain([_PAGES_HEAD], pages)), deflate=True)

    def finish(self, description: Mapping[str, str]) -> None:
        package = {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "software": f"browsercrawl {__version__}",
            "created": f"{self._created:%Y-%m-%dT%H:%M:%SZ}",
            **description,
            "resources": self._resources,
        }
        content = json.dumps(package, indent=2).encode()
        digest = self._add("datapackage.json", [content], size=len(content))
        seal = _json_line({"path": "datapackage.json", "hash": f"sha256:{digest}"})
        self._add("datapackage-digest.json", [seal], size=len(seal))
        self._zip.close()

    def abandon(self) -> None:
        self._outlet.sink = None
        self._zip.close()

    def _add(self, path: str, chunks: Iterable[bytes], *, size: int | None = None, deflate: bool = False) -> str:
        entry = zipfile.ZipInfo(path, self._created.timetuple()[:6])
        entry.compress_type = zipfile.ZIP_DEFLATED if deflate else zipfile.ZIP_STORED
        entry.external_attr = 0o644 << 16
        entry.file_size = size or 0
        # The time in UTC. Without some extra field, ReplayWeb.page overlooks that a local header has ZIP64's.
        entry.extra = struct.pack("<HHBI", 0x5455, 5, 1, int(self._created.timestamp()))
        digest = hashlib.sha256()
        with self._zip.open(entry, "w", force_zip64=size is None) as member:
            for chunk in chunks:
                digest.update(chunk)
                member.write(chunk)
        name = PurePosixPath(path).name.lower()
        self._resources.append(
            {"name": name, "path": path, "hash": f"sha256:{digest.hexdigest()}", "bytes": entry.file_size}
        )
        return digest.hexdigest()


class _Outlet:
    """Hides that a sink can seek, which standard output claims even when it is opened for appending."""

    def __init__(self, sink: BinaryIO) -> None:
        self.sink: BinaryIO | None = sink

    def write(self, data: bytes) -> int:
        if self.sink:
            self.sink.write(data)
        return len(data)

    def flush(self) -> None:
        if self.sink:
            self.sink.flush()


def _to_the_millisecond(line: str, captured_at: str) -> str:
    """ReplayWeb.page takes for a revisit's original the first capture at or after the time that it names.

    Older revisits name an exact time. Rounded down to the second, the original would lie before that.
    """
    key, seconds, entry = line.split(" ", 2)
    return f"{key} {seconds}{datetime.fromisoformat(captured_at).microsecond // 1000:03} {entry}"


def _blocks(lines: Iterator[bytes], summary: list[bytes]) -> Iterator[bytes]:
    """Gzip members, each of which gets a line in `summary`."""
    offset = 0
    while block := list(islice(lines, LINES_PER_BLOCK)):
        packed = gzip.compress(b"".join(block), 6, mtime=0)
        location = {"offset": offset, "length": len(packed), "digest": f"sha256:{hashlib.sha256(packed).hexdigest()}"}
        summary.append(b" ".join([*block[0].split(b" ", 2)[:2], _json_line(location)]))
        offset += len(packed)
        yield packed


def _json_line(value: Mapping[str, object]) -> bytes:
    return json.dumps(value).encode() + b"\n"
