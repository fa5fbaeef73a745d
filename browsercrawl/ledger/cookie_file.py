"""The cookies of an unfinished crawl. They are secrets, so they lie beside the ledger, where only the user can read."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path

from ..model.page import Cookie

COOKIE_FILE = "cookies.sqlite"
SHARED = 0  # in place of a page's id: what all of a seed's pages get
_SCHEMA = """
    create table if not exists cookies (
        seed_id integer not null, page_id integer not null, key text not null, cookie text not null,
        unique (seed_id, page_id, key)
    );
    create table if not exists logins (seed_id integer primary key, digest text not null);
    create table if not exists gates (
        seed_id integer not null, address text not null, page_id integer not null, primary key (seed_id, address)
    );
"""


class CookieFile:
    """For one thread. A write outlasts a kill at once; a power cut may cost the last few, as in a browser."""

    def __init__(self, collection: Path) -> None:
        path = collection / COOKIE_FILE
        path.touch(0o600)
        path.chmod(0o600)  # a copy may have lost the mode. SQLite gives its journal the same
        self._database = sqlite3.connect(path)
        self._database.executescript(f"pragma journal_mode = wal; pragma synchronous = normal; {_SCHEMA}")

    def close(self) -> None:
        self._database.close()

    def read(self, seed_id: int, page_id: int) -> list[Cookie]:
        sql = "select cookie from cookies where seed_id = ? and page_id = ? order by rowid"
        return [Cookie(*json.loads(text)) for (text,) in self._database.execute(sql, (seed_id, page_id))]

    def write(self, seed_id: int, page_id: int, cookies: Iterable[Cookie], removed: Iterable[Cookie] = ()) -> None:
        with self._database:
            self._database.executemany(
                "insert into cookies values (?, ?, ?, ?) on conflict do update set cookie = excluded.cookie",
                [(seed_id, page_id, json.dumps(cookie.key), json.dumps(astuple(cookie))) for cookie in cookies],
            )
            self._database.executemany(
                "delete from cookies where seed_id = ? and page_id = ? and key = ?",
                [(seed_id, page_id, json.dumps(cookie.key)) for cookie in removed],
            )

    def note_login(self, seed_id: int, digest: str) -> bool:
        """Returns whether the login is new, in which case what the seed's earlier session left is forgotten."""
        with self._database:
            if self._database.execute(
                "select 1 from logins where seed_id = ? and digest = ?", (seed_id, digest)
            ).fetchone():
                return False
            self._database.execute("delete from cookies where seed_id = ?", (seed_id,))
            self._database.execute("replace into logins values (?, ?)", (seed_id, digest))
        return True


def remove_cookie_file(collection: Path) -> None:
    for suffix in "", "-wal", "-shm":
        (collection / f"{COOKIE_FILE}{suffix}").unlink(missing_ok=True)
