"""Copying a WARC or ARC file without some of its records. All the others keep their bytes."""

import hashlib
import tempfile
import zlib
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ..model.errors import CannotContinue
from ..model.http import Response
from .heads import KEPT_AS
from .index import entry_of, relocated
from .reader import open_warc
from .records import CHUNK, RecordWriter
from .walking import GZIP_MARK, Damage, HttpHead, Record, read_http_head, record_at, walk

# What a revisit says of its original, and what must be worked out anew.
_NOT_COPIED = ("warc-refers-to", "warc-profile", "warc-truncated", "warc-block-digest", "content-length")


class RecordLocation(NamedTuple):
    path: Path
    offset: int


@dataclass(frozen=True)
class Edits:
    drops_uri: Callable[[str], bool] = lambda uri: False
    offsets: frozenset[int] = frozenset()  # further records to drop, with the requests that belong to them
    bodies: Mapping[int, RecordLocation] = field(default_factory=dict)  # revisits to make whole, each with its original


class Moves:
    """Where the records of a copy lie."""

    def __init__(self) -> None:
        self._before, self._after, self._lengths = array("q"), array("q"), array("q")
        self.made_whole: dict[int, str] = {}  # by earlier offset: the media type

    def add(self, before: int, after: int, length: int) -> None:
        self._before.append(before)
        self._after.append(after)
        self._lengths.append(length)

    def location_of(self, before: int) -> tuple[int, int] | None:
        """The new offset and length, or None if the record was dropped."""
        at = bisect_left(self._before, before)
        is_kept = at < len(self._before) and self._before[at] == before
        return (self._after[at], self._lengths[at]) if is_kept else None

    def line(self, index_line: str, filename: str) -> str | None:
        before = int(entry_of(index_line)["offset"])
        if not (location := self.location_of(before)):
            return None
        mime = {"mime": self.made_whole[before] or "unk"} if before in self.made_whole else {}
        return relocated(index_line, filename=filename, offset=str(location[0]), length=str(location[1]), **mime)


def names_any(path: Path, length: int, drops_uri: Callable[[str], bool]) -> bool:
    steps = walk(path, lambda record: record.uri, length)
    return any(drops_uri(step.uri if isinstance(step, Damage) else step.value) for step in steps)


def copy_records(
    path: Path, length: int, sink: BinaryIO, edits: Edits, *, may_be_damaged: bool, arc_as_warc: bool = False
) -> Moves:
    """Stretches that are damaged are left out, since nobody can tell what they hold."""
    moves, dropped_id = Moves(), None
    with open_warc(path) as source:
        is_compressed = source.read(len(GZIP_MARK)) == GZIP_MARK or arc_as_warc
    for step in walk(path, lambda record: record, length):
        if isinstance(step, Damage):
            if not may_be_damaged:
                raise CannotContinue(f"{path} is damaged at offset {step.offset}. Restore it from a copy.")
            continue
        record, start = step.value, sink.tell()
        if step.offset in edits.offsets:
            dropped_id = record.field("warc-record-id") or None  # or all that name none would go with it
        elif edits.drops_uri(record.uri) or record.field("warc-concurrent-to") == dropped_id:
            pass
        elif step.offset in edits.bodies:
            original = edits.bodies[step.offset]
            moves.made_whole[step.offset] = _write_whole(
                RecordLocation(path, step.offset), original, sink, is_compressed
            )
            moves.add(step.offset, start, sink.tell() - start)
        elif record.is_arc and arc_as_warc:
            convert_record(RecordLocation(path, step.offset), sink)
            moves.add(step.offset, start, sink.tell() - start)
        else:
            sink.writelines(bytes_of(path, step.offset, step.end - step.offset))
            moves.add(step.offset, start, step.length)
    return moves


def convert_record(location: RecordLocation, sink: BinaryIO) -> None:
    """Write a record of any format as compressed WARC, with the same block."""
    with record_at(*location) as record:
        _write(_copied_fields(record), b"", record.block, sink, True)


def bytes_of(path: Path, offset: int, length: int) -> Iterator[bytes]:
    with open_warc(path) as file:
        file.seek(offset)
        while length:
            if not (chunk := file.read(min(CHUNK, length))):
                raise CannotContinue(f"{path} is shorter than what was written. Restore it from a copy.")
            length -= len(chunk)
            yield chunk


def _write_whole(revisit: RecordLocation, original: RecordLocation, sink: BinaryIO, is_compressed: bool) -> str:
    """Write a revisit as a response with its original's body. Returns the media type."""
    with record_at(*revisit) as own, record_at(*original) as source:
        head, source_head = read_http_head(own.block), read_http_head(source.block)
        if head.first_line.split()[1:2] in ([], ["304"]):  # other tools store no head, or the answer that confirmed it
            head = source_head
        fields = _copied_fields(own) | {"WARC-Type": "response", "Content-Type": "application/http; msgtype=response"}
        _write(fields, _without_chunking(head), source_head.payload(source.block), sink, is_compressed)
    return Response(0, head.headers).media_type


def _copied_fields(record: Record) -> dict[str, str]:
    return {name: value for name, value in record.fields if not name.lower().startswith(_NOT_COPIED)}


def _without_chunking(head: HttpHead) -> bytes:
    lines = head.raw.splitlines(keepends=True)
    return b"".join(KEPT_AS.encode() * line.lower().startswith(b"transfer-encoding:") + line for line in lines)


def _write(fields: dict[str, str], head: bytes, payload: Any, sink: BinaryIO, is_compressed: bool) -> None:
    inflater, digest = zlib.decompressobj(31), hashlib.sha256()

    def take(packed: bytes) -> None:
        sink.write(packed if is_compressed else inflater.decompress(packed))

    # Beside the copy, since the system's temporary folder may be too small for a film.
    beside = Path(sink.name).parent if isinstance(sink.name, str) else None
    with tempfile.TemporaryFile(dir=beside) as body:
        while chunk := payload.read(CHUNK):
            digest.update(chunk)
            body.write(chunk)
        if head:
            fields = fields | {"WARC-Payload-Digest": f"sha256:{digest.hexdigest()}"}
        size = body.tell()
        body.seek(0)
        RecordWriter(take).add(fields, head, body, size)
