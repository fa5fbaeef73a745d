"""The cookies of an unfinished crawl. They are secrets, so they lie beside the ledger, where only the user can read."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path
from typing import NamedTuple

from ..model.page import Cookie

COOKIE_FILE = "cookies.sqlite"
_SCHEMA = """
    create table if not exists cookies (
        seed_id integer not null, jar blob not null, key text not null, cookie text not null, unique (seed_id, jar, key)
    );
    create table if not exists logins (seed_id integer primary key, digest blob not null);
    create table if not exists detours (
        seed_id integer not null, url text not null, url_id integer not null, gate text not null,
        tries integer not null, primary key (seed_id, url)
    ) without rowid;
    create index if not exists detours_by_gate on detours (seed_id, gate);
"""


class Detour(NamedTuple):
    """A URL that sent the crawler elsewhere, and might not with other cookies."""

    url: str
    url_id: int
    gate: str  # where it led, without the query
    tries: int = 0  # after the first


class CookieFile:
    """For one thread. A write outlasts a kill at once; a power cut may cost the last few, as in a browser.

    A seed has any number of jars, each with a name.
    """

    def __init__(self, collection: Path) -> None:
        path = collection / COOKIE_FILE
        path.touch(0o600)
        path.chmod(0o600)  # a copy may have lost the mode. SQLite gives its journal the same
        self._database = sqlite3.connect(path)
        self._database.executescript(f"pragma journal_mode = wal; pragma synchronous = normal; {_SCHEMA}")

    def close(self) -> None:
        self._database.close()

    def read(self, seed_id: int, jar: str) -> list[Cookie]:
        sql = "select cookie from cookies where seed_id = ? and jar = ? order by rowid"
        return [Cookie(*json.loads(text)) for (text,) in self._database.execute(sql, (seed_id, _digest(jar)))]

    def write(self, seed_id: int, jar: str, cookies: Iterable[Cookie], removed: Iterable[Cookie] = ()) -> None:
        key = seed_id, _digest(jar)
        with self._database as database:
            for cookie in cookies:
                sql = "insert into cookies values (?, ?, ?, ?) on conflict do update set cookie = excluded.cookie"
                database.execute(sql, (*key, json.dumps(cookie.key), json.dumps(astuple(cookie))))
            for cookie in removed:
                sql = "delete from cookies where seed_id = ? and jar = ? and key = ?"
                database.execute(sql, (*key, json.dumps(cookie.key)))

    def begin_session(self, seed_id: int, jar: str, login: tuple[Cookie, ...]) -> None:
        """Unless the seed goes on with the same login, forget its cookies and put the login's in `jar`."""
        known = self._database.execute("select digest from logins where seed_id = ?", (seed_id,)).fetchone()
        if (digest := _digest(repr(login))) != (known[0] if known else _digest(repr(()))):
            self._database.execute("delete from cookies where seed_id = ?", (seed_id,))
            self._database.execute("replace into logins values (?, ?)", (seed_id, digest))
            self.write(seed_id, jar, login)

    def detour(self, seed_id: int, url: str) -> Detour | None:
        sql = "select url, url_id, gate, tries from detours where seed_id = ? and url = ?"
        return next((Detour(*row) for row in self._database.execute(sql, (seed_id, url))), None)

    def detours_to(self, seed_id: int, gate: str) -> list[Detour]:
        sql = "select url, url_id, gate, tries from detours where seed_id = ? and gate = ?"
        return [Detour(*row) for row in self._database.execute(sql, (seed_id, gate))]

    def save_detour(self, seed_id: int, detour: Detour) -> None:
        with self._database as database:
            database.execute("replace into detours values (?, ?, ?, ?, ?)", (seed_id, *detour))

    def remove_detour(self, seed_id: int, url: str) -> None:
        with self._database as database:
            database.execute("delete from detours where seed_id = ? and url = ?", (seed_id, url))


def remove_cookie_file(collection: Path) -> None:
    for suffix in "-wal", "-shm", "":
        (collection / f"{COOKIE_FILE}{suffix}").unlink(missing_ok=True)


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).digest()
