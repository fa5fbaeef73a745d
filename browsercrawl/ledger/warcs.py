"""The collection's WARC files, and how much of each is committed."""

from typing import NamedTuple

from .database import Ledger


class Warc(NamedTuple):
    id: int
    crawl_id: int
    path: str
    length: int
    sha256: str | None
    modified_ns: int | None
    source: str | None = None
    source_sha256: str | None = None
    unreadable: int = 0

    @property
    def imported(self) -> bool:
        """Whether another tool wrote it. It may then be ARC or uncompressed, and have digests of any kind."""
        return self.source is not None

    @property
    def inherited(self) -> bool:
        """Whether it belongs to an earlier stage of a snapshot, whose own ledger alone knows all that is in it."""
        return self.path.startswith("../")


def every(ledger: Ledger) -> list[Warc]:
    return [Warc(**row) for row in ledger.query("select * from warcs order by id")]


def get(ledger: Ledger, warc_id: int) -> Warc:
    return Warc(**next(ledger.query("select * from warcs where id = ?", (warc_id,))))


def add(ledger: Ledger, crawl_id: int, path: str) -> int:
    return ledger.execute("insert into warcs (crawl_id, path) values (?, ?)", (crawl_id, path)).lastrowid or 0


def set_source(ledger: Ledger, warc_id: int, name: str, sha256: str, unreadable: int) -> None:
    sql = "update warcs set source = ?, source_sha256 = ?, unreadable = ? where id = ?"
    ledger.execute(sql, (name, sha256, unreadable, warc_id))


def remove(ledger: Ledger, warc_id: int) -> None:
    ledger.execute("delete from warcs where id = ?", (warc_id,))


def set_length(ledger: Ledger, warc_id: int, length: int) -> None:
    ledger.execute("update warcs set length = ? where id = ?", (length, warc_id))


def set_sealed(ledger: Ledger, warc_id: int, sha256: str, modified_ns: int) -> None:
    ledger.execute("update warcs set sha256 = ?, modified_ns = ? where id = ?", (sha256, modified_ns, warc_id))
