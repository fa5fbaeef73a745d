"""Orders to withhold or erase URLs. The view `withheld_urls` says what they cover today."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from ..model.urls import host_of, is_address, path_of
from .database import Ledger, now
from .selection import Row

COLUMNS = ("url", "prefix", "action", "reason", "until", "ordered_at", "captures")
_LAST_CHARACTER = "\U0010ffff"
_IN_FORCE = "(until is null or until > date('now'))"
_RANGES = "takedowns cross join takedown_ranges on takedown_id = takedowns.id"


class Action(StrEnum):
    WITHHELD = "withheld"
    ERASED = "erased"


class Range(NamedTuple):
    """The URLs that sort from `first` to `last`."""

    first: str
    last: str


class Target(NamedTuple):
    """A normalised URL, or all that start like it."""

    url: str
    prefix: bool = False

    def ranges(self) -> list[Range]:
        """Replay does not tell apart http and https, `www.` or a final slash, so neither does a takedown."""
        rest = re.sub(r"^https?://(?:www\.)?", "", self.url)
        starts = [f"{scheme}://{www}" for scheme in ("http", "https") for www in self._host_starts()]
        if self.prefix:
            folder = [rest[:-1]] if rest.endswith("/") and path_of(self.url) != "/" else []
            below = [Range(start + rest, start + rest + _LAST_CHARACTER) for start in starts]
            return below + [Range(start + each, start + each) for start in starts for each in folder]
        if "#" in rest:  # a route, which shares its document with the other routes
            return [Range(start + rest, start + rest) for start in starts]
        path, mark, query = rest.partition("?")
        paths = [path] if path_of(self.url) == "/" else [path.removesuffix("/"), f"{path.removesuffix('/')}/"]
        urls = [start + each + mark + query for start in starts for each in paths]
        return [span for url in urls for span in (Range(url, url), Range(f"{url}#", f"{url}#{_LAST_CHARACTER}"))]

    def _host_starts(self) -> list[str]:
        return [""] if is_address(host_of(self.url)) else ["", "www."]


def covers(ranges: Iterable[Range], url: str) -> bool:
    return any(first <= url <= last for first, last in ranges)


class Order(NamedTuple):
    target: Target
    action: Action
    reason: str
    until: str | None = None


def add(ledger: Ledger, given: Iterable[Order]) -> None:
    """An order that is given again keeps its date, and takes the new reason and end."""
    sql = """insert into takedowns values (null, ?, ?, ?, ?, ?, ?, false) on conflict (url, prefix, action) do update
             set reason = excluded.reason, until = excluded.until returning id"""
    for target, *terms in given:
        [(takedown_id,)] = ledger.execute(sql, (*target, *terms, now())).fetchall()
        rows = [(takedown_id, *span) for span in target.ranges()]
        ledger.conn.executemany("insert or ignore into takedown_ranges values (?, ?, ?)", rows)


def lift(ledger: Ledger, target: Target) -> bool:
    """Withdraw the order to withhold, in whichever spelling it was given. Tells whether there was one."""
    sql = "select id, url from takedowns where action = 'withheld' and prefix = ?"
    given = ledger.execute(sql, (target.prefix,)).fetchall()
    lifted = [(each,) for each, url in given if Target(url, target.prefix).ranges() == target.ranges()]
    ledger.conn.executemany("delete from takedown_ranges where takedown_id = ?", lifted)
    ledger.conn.executemany("delete from takedowns where id = ?", lifted)
    return bool(lifted)


def ranges(ledger: Ledger, action: Action | None = None) -> list[Range]:
    """Of the orders that hold today."""
    sql = f"select first, last from {_RANGES} where {_IN_FORCE} and action = coalesce(?, action)"
    return [Range(*row) for row in ledger.execute(sql, (action,))]


def captured_in(ledger: Ledger, spans: Iterable[Range]) -> Iterator[str]:
    sql = "select url from urls where url between ? and ? and exists (select 1 from captures where url_id = urls.id)"
    return (url for span in spans for (url,) in ledger.execute(sql, span))


def order_on(ledger: Ledger, url: str) -> Row | None:
    """An order that covers the URL today, an erasure first."""
    sql = f"select takedowns.* from {_RANGES} where ? between first and last and {_IN_FORCE} order by action limit 1"
    return next(ledger.query(sql, (url,)), None)


def is_erased(ledger: Ledger, url: str) -> bool:
    sql = f"select 1 from {_RANGES} where action = 'erased' and ? between first and last"
    return ledger.execute(sql, (url,)).fetchone() is not None


def orders(ledger: Ledger) -> list[Order]:
    rows = ledger.execute("select url, prefix, action, reason, until from takedowns order by id")
    return [Order(Target(url, bool(prefix)), Action(action), *rest) for url, prefix, action, *rest in rows]


def is_erasing(ledger: Ledger) -> bool:
    return ledger.execute("select 1 from takedowns where pending").fetchone() is not None


def set_erasing(ledger: Ledger, pending: bool) -> None:
    ledger.execute("update takedowns set pending = ? where action = 'erased'", (pending,))


def listed(ledger: Ledger) -> Iterator[Row]:
    sql = f"""select url, prefix, iif(pending, 'erasing', iif({_IN_FORCE}, action, 'expired')) as action, reason, until,
                     ordered_at,
                     (select count(*) from takedown_ranges cross join urls on urls.url between first and last
                      cross join captures on url_id = urls.id where takedown_id = takedowns.id) as captures
              from takedowns order by id"""
    return (row | {"prefix": bool(row["prefix"])} for row in ledger.query(sql))
