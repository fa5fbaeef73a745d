"""URLs and hosts, each stored once and known by a number."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from ..model.urls import host_of
from .database import Ledger


class UrlKey(NamedTuple):
    id: int
    host_id: int


def intern(ledger: Ledger, urls: Iterable[str]) -> dict[str, UrlKey]:
    wanted = list(dict.fromkeys(urls))
    keys = _look_up(ledger, wanted)
    if new := [url for url in wanted if url not in keys]:
        pairs = [(url, host_of(url)) for url in new]
        hosts = dict.fromkeys(host for _, host in pairs)
        ledger.conn.executemany("insert or ignore into hosts (name) values (?)", [(host,) for host in hosts])
        ledger.conn.executemany("insert into urls (url, host_id) select ?, id from hosts where name = ?", pairs)
        keys |= _look_up(ledger, new)
    return keys


def host_name(ledger: Ledger, host_id: int) -> str:
    return str(ledger.execute("select name from hosts where id = ?", (host_id,)).fetchone()[0])


def _look_up(ledger: Ledger, urls: list[str]) -> dict[str, UrlKey]:
    sql = "select url, urls.id, host_id from json_each(?) cross join urls on url = value"
    return {url: UrlKey(url_id, host_id) for url, url_id, host_id in ledger.execute(sql, (json.dumps(urls),))}
