"""The list behind a figure in a report: the filter under which the urls report holds just what was counted."""

from ..ledger.queries.figures import MISSED
from ..ledger.selection import Row
from ..model.reasons import Code

_IN_SEVERAL_ROWS = (Code.LIMIT, Code.TRAP, Code.ROBOTS)  # one for each large family, and one for the rest
_OF_COLUMN: dict[str, Row] = {
    "documents": {"held": 1},
    "pages": {"held": 1, "kind": "page"},
    "files": {"held": 1, "kind": "file"},
    **{name: {"outcome": name.replace("_", "-")} for name in MISSED},
}


def list_behind(report: str, row: Row, column: str) -> Row | None:
    """Without the seed, which the page may know and the row not. None where no filter gives the list."""
    if report == "traps" and column == "set_aside":
        return {"outcome": "trap", "decided_by": row["block_regex"]}
    if report == "gaps" and column == "count":
        is_part = row["reason"] in _IN_SEVERAL_ROWS and not row["family"]
        return None if is_part else {"reason": row["reason"], "family": row["family"], "once": 1}
    if not (counted := _OF_COLUMN.get(column)):
        return None
    match report:
        case "seeds" | "hosts":
            return counted | {"host": row.get("host"), "once": 1}
        case "types" if row["type"]:
            return counted | {"type": row["type"], "once": 1}
        case "parameters":
            return counted | {"parameter": row["parameter"], "site": row["host"]}
    return None
