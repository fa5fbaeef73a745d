"""Hiding URLs from readers, and showing them again. The records stay."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path

from ..crawl.store.collection import writing
from ..crawl.store.indexes import refresh_indexes, remove_index, rewrite_index
from ..ledger import exports, takedowns, warcs
from ..ledger.database import Ledger
from ..ledger.exports import Export
from ..ledger.queries.hidden import Hidden
from ..ledger.takedowns import Action, Order, Target
from ..ledger.warcs import Warc
from ..model.errors import UsageError
from .targets import collections_at, snapshots_at_rest, with_other_spellings


@dataclass
class Withheld:
    captures: dict[Target, int]
    exports: list[Export] = field(default_factory=list)  # made earlier, and so perhaps with the content


def day_of(typed: str | None) -> str | None:
    """For `until`."""
    if not typed or not typed.strip():
        return None
    try:
        day = date.fromisoformat(typed.strip())
    except ValueError:
        raise UsageError(f"`{typed}` is not a date. Write it as year-month-day, such as 2031-12-24.") from None
    if day <= datetime.now(UTC).date():
        raise UsageError(f"{day} is not in the future, so nothing would be withheld.")
    return day.isoformat()


def withhold(folder: Path, targets: Sequence[Target], reason: str, until: str | None = None) -> Withheld:
    targets = with_other_spellings(folder, targets)
    done = Withheld(dict.fromkeys(targets, 0))
    with snapshots_at_rest(folder):
        for collection in collections_at(folder):
            with writing(collection) as ledger:
                stale = _remove_indexes(collection, ledger, targets)
                with ledger.atomic():
                    takedowns.add(ledger, (Order(target, Action.WITHHELD, reason, until) for target in targets))
                _write_indexes(collection, ledger, stale)
                for target in targets:
                    done.captures[target] += len(Hidden(ledger, target.ranges()).captures())
                done.exports += exports.every(ledger)
    return done


def lift(folder: Path, targets: Sequence[Target]) -> dict[Target, str]:
    """Returns those that another order still covers, each with that order's URL."""
    named, targets = targets, with_other_spellings(folder, targets)
    lifted, still_covered = set[Target](), dict[Target, str]()
    with snapshots_at_rest(folder):
        for collection in collections_at(folder):
            with writing(collection) as ledger:
                stale = _remove_indexes(collection, ledger, targets)
                with ledger.atomic():
                    lifted |= {target for target in targets if takedowns.lift(ledger, target)}
                _write_indexes(collection, ledger, stale)
                still_covered |= {
                    each: order["url"] for each in targets if (order := takedowns.order_on(ledger, each.url))
                }
    if unknown := [target for target in named if target not in lifted]:
        raise UsageError(
            f"No order withholds {unknown[0].url} {'with' if unknown[0].prefix else 'without'} --prefix. "
            "`report DIR withheld` lists the orders."
        )
    return still_covered


def _remove_indexes(collection: Path, ledger: Ledger, targets: Sequence[Target]) -> list[Warc]:
    """Before the order changes, so that no interruption leaves a stale index. Recovery writes a missing one anew."""
    hidden = Hidden(ledger, [span for target in targets for span in target.ranges()])
    warc_ids = {each.warc_id for each in hidden.captures()} | {each.warc_id for each in hidden.orphans()}
    stale = [warc for warc in warcs.every(ledger) if warc.id in warc_ids and not warc.inherited]
    for warc in stale:
        remove_index(collection / warc.path)
    return stale


def _write_indexes(collection: Path, ledger: Ledger, stale: Sequence[Warc]) -> None:
    for warc in stale:
        rewrite_index(collection, ledger, warc)
    refresh_indexes(collection, ledger)
