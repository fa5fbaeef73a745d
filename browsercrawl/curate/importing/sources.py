"""What a person hands to `import`: WARC and ARC files, WACZ packages, and folders of them."""

import json
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from ...archive.walking import GZIP_MARK
from ...model.errors import UsageError
from ...model.urls import normalize, without_fragment

LONGEST_PAGE_LINE = 50_000_000
_ENDINGS = re.compile(r"(?:\.w?arc)?(?:\.gz)?(?:\.open)?$", re.IGNORECASE)
_ARCHIVE_NAME = re.compile(r"\.(?:w?arc(?:\.gz)?(?:\.open)?|wacz)$", re.IGNORECASE)
_FIRST_BYTES = 4096


@dataclass(frozen=True)
class Source:
    """One WARC or ARC file, perhaps inside a package."""

    name: str
    size: int
    ending: str  # by its content
    open: Callable[[], IO[bytes]]

    @property
    def stem(self) -> str:
        """Safe in a file's name, an index and a manifest."""
        return re.sub(r"[^A-Za-z0-9-]+", "-", _ENDINGS.sub("", self.name, 1)).strip("-")[:100] or "imported"


class ListedPage(NamedTuple):
    url: str
    is_seed: bool
    title: str
    text: str


def files_among(paths: Sequence[Path]) -> list[Path]:
    """Checks them all, so that a mistake is found before anything is imported."""
    files = []
    for path in paths:
        if path.is_dir():
            if not (found := sorted(each for each in path.rglob("*") if _ARCHIVE_NAME.search(each.name))):
                raise UsageError(f"{path} holds no WARC, ARC or WACZ file.")
            files += found
        elif path.is_file() and os.access(path, os.R_OK):
            files.append(path)
        else:
            raise UsageError(f"There is no file {path} that can be read.")
    for path in files:
        with sources_in(path):
            pass
    return list(dict.fromkeys(files))


@contextmanager
def sources_in(path: Path) -> Iterator[list[Source]]:
    if not _is_package(path):
        yield [_source(path.name, path.stat().st_size, lambda: path.open("rb"), str(path))]
        return
    try:
        with zipfile.ZipFile(path) as package:
            members = [each for each in package.infolist() if re.match(r"archive/.*[^/]$", each.filename)]
            if not any(member.file_size for member in members) and not _inner_members(package):
                raise UsageError(f"{path} is a ZIP file, but has no WARC file under archive/.")
            yield [
                _source(PurePosixPath(each.filename).name, each.file_size, partial(package.open, each), str(path))
                for each in members
                if each.file_size
            ]
    except (zipfile.BadZipFile, NotImplementedError, zlib.error, EOFError) as error:
        raise UsageError(f"{path} is not a whole WACZ file: {error}. Copy it again.") from None


def packages_in(path: Path, scratch: Path) -> Iterator[Path]:
    """Browsertrix hands out a crawl as one WACZ file of several. Each is unpacked in turn, to the same place."""
    if not _is_package(path):
        return
    with zipfile.ZipFile(path) as package:
        for member in _inner_members(package):
            unpacked = scratch / PurePosixPath(member.filename).name
            with package.open(member) as packed, unpacked.open("wb") as file:
                shutil.copyfileobj(packed, file)
            yield unpacked
            unpacked.unlink()


def _inner_members(package: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [member for member in package.infolist() if re.fullmatch(r"[^/]+\.wacz", member.filename)]


def pages_listed_in(path: Path) -> Iterator[ListedPage]:
    """A line that is not a page, such as the heading, is passed over."""
    if not _is_package(path):
        return
    with zipfile.ZipFile(path) as package:
        for name in package.namelist():
            if re.fullmatch(r"pages/[^/]+\.jsonl", name):
                with package.open(name) as lines:
                    yield from filter(None, map(_listed_page, iter(partial(lines.readline, LONGEST_PAGE_LINE), b"")))


def _listed_page(line: bytes) -> ListedPage | None:
    try:
        page = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not isinstance(page, dict) or not (url := normalize(str(page.get("url", "")))):
        return None
    title, text = (str(page.get(key) or "").encode(errors="replace").decode() for key in ("title", "text"))
    return ListedPage(without_fragment(url), page.get("seed") is True, title, text)


def _is_package(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def _source(name: str, size: int, opener: Callable[[], IO[bytes]], shown: str) -> Source:
    with opener() as file:
        start = file.read(_FIRST_BYTES)
    if is_compressed := start.startswith(GZIP_MARK):
        try:
            start = zlib.decompressobj(31).decompress(start, _FIRST_BYTES)
        except zlib.error:
            start = b""
    if not start.startswith((b"WARC/", b"filedesc:")) and not re.match(rb"https?://\S+ \S+ \d{14} ", start):
        raise UsageError(f"{shown} is not a WARC, ARC or WACZ file. Only gzip is read as compression.")
    return Source(name, size, (".warc" if start.startswith(b"WARC/") else ".arc") + ".gz" * is_compressed, opener)
