"""Finding captures in a folder that has `archive` and `indexes`. It may be growing, or hold links to several crawls."""

import json
import mmap
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice, takewhile
from pathlib import Path
from typing import Self

from ..archive.index import write_index
from ..crawl.store.indexes import index_of
from ..ledger import warcs
from ..ledger.database import LEDGER_NAME, open_ledger
from ..model.http import FRAGMENT_MARK
from ..scratch import Scratch

MOST_NEAR_IN_TIME = 250  # lines of one key that are read from each index, on either side of the time asked for
CrawlId = tuple[Path, int]  # a collection, and a crawl's number in it


@dataclass(frozen=True, slots=True)
class Capture:
    """A line of an index."""

    key: str
    time: float  # in seconds since 1970
    url: str
    method: str
    status: int
    media_type: str  # or warc/revisit
    digest: str
    filename: str
    offset: int
    length: int
    original: tuple[str, int] | None  # the file and offset of a revisit's original, if no index names that

    @classmethod
    def of(cls, line: bytes) -> Self:
        key, stamp, rest = line.decode().split(" ", 2)
        entry = json.loads(rest)
        status = int(entry["status"]) if str(entry.get("status")).isdigit() else 200
        described = entry["url"], entry.get("method", "GET"), status, entry.get("mime", ""), entry.get("digest", "")
        place = entry["filename"], int(entry["offset"]), int(entry["length"])
        original = (entry["orig.filename"], int(entry["orig.offset"])) if "orig.offset" in entry else None
        return cls(key.removesuffix(FRAGMENT_MARK), time_of(stamp), *described, *place, original)


def time_of(stamp: str) -> float:
    """Of a replay address's timestamp, which may be cut short. With none, the latest capture is meant."""
    with suppress(ValueError):
        if stamp:
            whole = stamp[:14] + "00000101000000"[len(stamp) :]
            return datetime.fromisoformat(f"{whole[:8]}T{whole[8:]}Z").timestamp()
    return datetime(9000, 1, 1, tzinfo=UTC).timestamp()


def stamp_of(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y%m%d%H%M%S}"


class Catalogue:
    """Safe in any thread."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._crawls: dict[Path, CrawlId] = {}
        self._crawls_by_name: dict[str, CrawlId] = {}

    def path_of(self, filename: str) -> Path:
        """By its sealed name."""
        return self.folder / "archive" / filename.removesuffix(".open")

    def crawl_of(self, capture: Capture) -> CrawlId:
        if capture.filename not in self._crawls_by_name:
            path = self.path_of(capture.filename).resolve()
            if path not in self._crawls:
                self._crawls |= _crawls_beside(path)
            self._crawls_by_name[capture.filename] = self._crawls.get(path, (path.parent, 0))
        return self._crawls_by_name[capture.filename]

    def under(self, key: str, time: float) -> list[Capture]:
        """The captures with this key, fragments included, as far as they are near `time`."""
        lines: list[bytes] = []
        for index in self._indexes():
            for start in f"{key} ".encode(), f"{key}{FRAGMENT_MARK} ".encode():
                middle = _first_from(index, start + stamp_of(time).encode())
                for side in _lines_after(index, middle), _lines_before(index, middle):
                    lines += islice(_starting_with(start, side), MOST_NEAR_IN_TIME)
        return [Capture.of(line) for line in lines]

    def lines_from(self, start: str, most: int) -> Iterator[bytes]:
        """Up to `most` lines of each index whose keys start so. `Capture.of` reads one."""
        for index in self._indexes():
            lines = _lines_after(index, _first_from(index, start.encode()))
            yield from islice(_starting_with(start.encode(), lines), most)

    def _indexes(self) -> Iterator[mmap.mmap]:
        for path in (self.folder / "indexes").glob("*.cdxj"):
            try:
                with path.open("rb") as file:
                    index = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            except (FileNotFoundError, ValueError):  # it is being replaced, or is empty
                continue
            with index:
                yield index


@contextmanager
def linked(files: Collection[Path]) -> Iterator[Path]:
    """A temporary folder that can be replayed, with these sealed files of several collections."""
    with Scratch() as name:
        for part in "archive", "indexes":
            Path(name, part).mkdir()
        for file in files:
            Path(name, "archive", file.name).symlink_to(file)
        write_index(Path(name, "indexes", "all.cdxj"), (line for file in files for line in _lines_of(index_of(file))))
        yield Path(name)


def _lines_of(index: Path) -> Iterator[str]:
    with index.open(encoding="utf-8") as file:
        yield from (line.removesuffix("\n") for line in file)


def _crawls_beside(warc: Path) -> dict[Path, CrawlId]:
    """A test crawl's files lie one folder deeper. Files without a ledger count as one crawl."""
    for collection in warc.parents[1:3]:
        if (collection / LEDGER_NAME).is_file():
            with closing(open_ledger(collection)) as ledger:
                own = (each for each in warcs.every(ledger) if not each.inherited)
                return {collection / each.path: (collection, each.crawl_id) for each in own}
    return {}


def _first_from(index: mmap.mmap, text: bytes) -> int:
    """Where the first line starts that does not sort before `text`."""
    low, high = 0, len(index)
    while low < high:
        start = index.rfind(b"\n", 0, (low + high) // 2) + 1
        end = index.find(b"\n", start) + 1 or len(index)
        if index[start:end] < text:
            low = end
        else:
            high = start
    return low


def _lines_after(index: mmap.mmap, position: int) -> Iterator[bytes]:
    while position < len(index):
        start, position = position, index.find(b"\n", position) + 1 or len(index)
        yield index[start:position]


def _lines_before(index: mmap.mmap, position: int) -> Iterator[bytes]:
    while position > 0:
        end, position = position, index.rfind(b"\n", 0, position - 1) + 1
        yield index[position:end]


def _starting_with(start: bytes, lines: Iterator[bytes]) -> Iterator[bytes]:
    return takewhile(lambda line: line.startswith(start), lines)
