"""The known domains."""

from collections.abc import Iterable, Iterator, Mapping

from ..database import Ledger, changing, now
from ..selection import PAGED, Row, Window

_LISTED = """select name as domain, max_bytes, max_objects, path as profile, alias_of, added_at
             from domains left join profiles on id = profile_id"""


def add(registry: Ledger, names: Iterable[str]) -> tuple[int, int]:
    """All or none. Returns how many were new, and how many different names there were."""
    # Gathered apart first, so that a running snapshot is kept from writing only for the last, quick step.
    registry.execute("create temp table arriving (name text)")
    try:
        with registry.atomic():
            registry.conn.executemany("insert into arriving values (?)", ((name,) for name in names))
        (different,) = registry.execute("select count(distinct name) from arriving").fetchone()
        with changing(registry):
            sql = "insert or ignore into domains (name, added_at) select name, ? from arriving order by name"
            return registry.execute(sql, (now(),)).rowcount, different
    finally:
        registry.execute("drop table arriving")


def get(registry: Ledger, name: str) -> Row | None:
    return next(registry.query(f"{_LISTED} where name = ?", (name,)), None)


def holds_text(column: str) -> str:
    """SQL for a name that holds `:text`, in its ASCII or its Unicode form."""
    return f"(instr({column}, :text) or instr({column}, 'xn--') and instr(readable({column}), readable(:text)))"


def listed(registry: Ledger, text: str, window: Window) -> Iterator[Row]:
    sql = f"{_LISTED} where {holds_text('name')} order by name {PAGED}"
    return registry.query(sql, {"text": text} | window.parameters())


def change(registry: Ledger, name: str, values: Mapping[str, object]) -> None:
    assignments = ", ".join(f"{column} = ?" for column in values)
    registry.execute(f"update domains set {assignments} where name = ?", (*values.values(), name))


def aliases_of(registry: Ledger, name: str) -> list[str]:
    return [alias for (alias,) in registry.execute("select name from domains where alias_of = ?", (name,))]


def remove(registry: Ledger, name: str) -> None:
    registry.execute("delete from domains where name = ?", (name,))
