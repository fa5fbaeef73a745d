"""Going through a WARC or ARC file that any tool wrote, compressed or not, and past whatever is damaged in it."""

import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Generic, NamedTuple, TypeVar

from warcio.bufferedreaders import ChunkedDataReader
from warcio.recordloader import ArcWarcRecordLoader

from ..model.errors import CannotContinue
from ..model.http import Headers, header, joined_header
from .reader import DAMAGE, open_warc
from .records import CHUNK

T = TypeVar("T")
GZIP_MARK = b"\x1f\x8b\x08"
LONGEST_HEAD = 1 << 20
_PLAIN_START = re.compile(rb"WARC/[01]\.\d+\r?\n|(?<=\n)[a-z]+:\S{1,4096} \S{1,45} \d{14} ")
_GZIP_START = re.compile(re.escape(GZIP_MARK))
_READ_AHEAD = 1 << 14  # most records are small, and what is read past a member's end is read again


class OneStream(Exception):
    """The file was compressed as a whole, so that no record in it can be reached alone."""


@dataclass(frozen=True)
class Record:
    """ARC records are given the fields of WARC."""

    offset: int
    fields: Headers
    block: Any  # a stream, which is good until the walk goes on
    size: int
    is_arc: bool

    def field(self, name: str) -> str:
        return header(self.fields, name)

    @property
    def type(self) -> str:
        return self.field("warc-type")

    @property
    def uri(self) -> str:
        return self.field("warc-target-uri")


class WholeRecord(NamedTuple, Generic[T]):
    """A record that could be read to its end, and what was made of it."""

    offset: int
    length: int  # as an index gives it
    end: int  # past the blank lines that follow an uncompressed record
    value: T


class Damage(NamedTuple):
    """A stretch in which no whole record starts."""

    offset: int
    end: int
    uri: str  # of the record that it starts with, if that much can be read


class HttpHead(NamedTuple):
    raw: bytes
    first_line: str
    headers: Headers

    @property
    def is_chunked(self) -> bool:
        return "chunked" in joined_header(self.headers, "transfer-encoding").lower()

    def payload(self, block: Any) -> Any:
        """A stream of the body that follows in `block`, without chunk framing."""
        return ChunkedDataReader(block) if self.is_chunked else block


def walk(path: Path, read: Callable[[Record], T], length: int | None = None) -> Iterator[WholeRecord[T] | Damage]:
    """Give each record in the first `length` bytes to `read`. Its result counts only if the record proves whole."""
    with open_warc(path) as file:
        is_compressed = file.read(len(GZIP_MARK)) == GZIP_MARK
        size, offset = file.seek(0, io.SEEK_END) if length is None else length, 0
        while offset < size:
            step = _step(file, offset, size, is_compressed, read)
            yield step
            offset = step.end


@contextmanager
def record_at(path: Path, offset: int) -> Iterator[Record]:
    with open_warc(path) as file:
        is_compressed = file.read(len(GZIP_MARK)) == GZIP_MARK
        try:
            yield _parse(_source(file, offset, is_compressed), offset)
        except DAMAGE as error:
            raise CannotContinue(f"{path} is damaged at offset {offset}. Restore it from a copy.") from error


def read_http_head(block: Any) -> HttpHead:
    """As leniently as a browser would. It is empty if the block is."""
    raw, lines = b"", list[str]()
    while len(raw) < LONGEST_HEAD and (line := block.readline(LONGEST_HEAD)):
        raw += line
        text = line.decode("latin-1").rstrip("\r\n")
        if not text:
            break
        if text[0] in " \t" and lines:
            lines[-1] += f" {text.strip()}"
        else:
            lines.append(text)
    pairs = (line.partition(":") for line in lines[1:])
    return HttpHead(raw, lines[0] if lines else "", tuple((name.strip(), value.strip()) for name, _, value in pairs))


def _step(
    file: BinaryIO, offset: int, size: int, is_compressed: bool, read: Callable[[Record], T]
) -> WholeRecord[T] | Damage:
    uri = ""
    try:
        source = _source(file, offset, is_compressed)
        record = _parse(source, offset)
        uri, value = record.uri, read(record)
        while record.block.read(CHUNK):
            pass
        if record.block.limit:
            raise EOFError("the record is cut short")
        if is_compressed:
            end = _end_of_member(source, offset)
            return WholeRecord(offset, end - offset, end, value)
        return WholeRecord(offset, file.tell() - offset, _past_blank_lines(file), value)
    except DAMAGE:
        return Damage(offset, _next_start(file, offset, size, is_compressed), uri)


def _source(file: BinaryIO, offset: int, is_compressed: bool) -> Any:
    file.seek(offset)
    return io.BufferedReader(_GzipMember(file)) if is_compressed else file


def _parse(source: Any, offset: int) -> Record:
    first_line = source.readline(LONGEST_HEAD)
    if not first_line.strip() or not first_line.endswith(b"\n"):
        raise ValueError("no record starts here")
    loaded = ArcWarcRecordLoader(verify_http=False).parse_record_stream(source, first_line, no_record_parse=True)
    if loaded.length is None:
        raise ValueError("the record has no length")
    is_arc = not first_line.startswith(b"WARC/")
    return Record(offset, tuple(loaded.rec_headers.headers), loaded.raw_stream, loaded.length, is_arc)


def _end_of_member(source: Any, offset: int) -> int:
    rest = source.read(CHUNK)
    if re.match(rb"\s*(?:WARC/[01]\.|[a-z]+:\S+ \S+ \d{14} )", rest):
        raise ValueError("several records share a member") if offset else OneStream
    while rest:
        rest = source.read(CHUNK)
    return int(source.raw.end)


def _past_blank_lines(file: BinaryIO) -> int:
    end = file.tell()
    while file.read(1) in (b"\r", b"\n"):
        end += 1
    return end


def _next_start(file: BinaryIO, damaged: int, size: int, is_compressed: bool) -> int:
    """The first place after a damaged one where a record's head can be read."""
    mark, start = _GZIP_START if is_compressed else _PLAIN_START, damaged + 1
    while start < size:
        file.seek(start)
        for found in mark.finditer(file.read(CHUNK + _READ_AHEAD)):
            try:
                _parse(_source(file, start + found.start(), is_compressed), 0)
            except DAMAGE:
                continue
            return min(start + found.start(), size)
        start += CHUNK
    return size


class _GzipMember(io.RawIOBase):
    """warcio's reader would print a fault and read on, where this one raises."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._inflater = zlib.decompressobj(31)

    @property
    def end(self) -> int:
        return self._file.tell() - len(self._inflater.unused_data)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data and not self._inflater.eof:
            packed = self._inflater.unconsumed_tail or self._file.read(_READ_AHEAD)
            data = self._inflater.decompress(packed, len(buffer))
            if not packed and not data:
                raise EOFError("the member is cut short")
        buffer[: len(data)] = data
        return len(data)
