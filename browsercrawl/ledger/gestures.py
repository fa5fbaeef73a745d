"""What exploring did on each page, and what it passed over."""

import json
from collections.abc import Iterable, Iterator

from ..model.gestures import Action, Answer, Gesture, Locator, Result
from .database import Ledger
from .judgements import Retry
from .selection import ALL_ROWS, EVERYTHING, PAGED, Filter, Row, Window, like

COLUMNS = ("control", "label", "pages", "gestures", "finds", "seconds", "passed_over", "example")
_LEFT = "('passed-over', 'left-alone')"


def save(ledger: Ledger, seed_id: int, url_id: int, gestures: Iterable[Gesture]) -> None:
    """They replace those of an earlier visit to the page."""
    ledger.execute("delete from gestures where seed_id = ? and url_id = ?", (seed_id, url_id))
    rows = [(seed_id, url_id, position, *_columns(gesture)) for position, gesture in enumerate(gestures)]
    ledger.conn.executemany(f"insert into gestures values ({', '.join('?' * 18)})", rows)
    _reopen_where_wrongly_passed_over(ledger, seed_id, url_id)


def on_page(ledger: Ledger, seed_id: int, url_id: int) -> list[Gesture]:
    """In the order in which they were made."""
    sql = "select * from gestures where seed_id = ? and url_id = ? order by position"
    return [
        Gesture(
            kind=row["kind"],
            action=Action(row["action"]),
            locator=Locator(row["frame"], tuple(json.loads(row["path"])), row["label"]),
            result=Result(row["result"]),
            value=row["value"],
            opening=row["opening"],
            came_back=bool(row["came_back"]),
            answers=tuple(Answer(*answer) for answer in json.loads(row["answers"])),
            text=row["text"],
            finds=row["finds"],
            seconds=row["seconds"],
            count=row["count"],
            overturns=bool(row["overturns"]),
        )
        for row in ledger.query(sql, (seed_id, url_id))
    ]


def by_kind(ledger: Ledger, crawl_id: int, where: Filter = EVERYTHING, window: Window = ALL_ROWS) -> Iterator[Row]:
    """The kinds that took the most time come first. The example is the page on which most was found."""
    conditions = where.conditions(seed="seeds.url = :seed", page="urls.url = :page", text=like("kind", "text"))
    sql = f"""select kind as control, label,
                     count(distinct url_id) filter (where result not in {_LEFT}) as pages,
                     ifnull(sum(count) filter (where result not in {_LEFT}), 0) as gestures, sum(finds) as finds,
                     round(total(seconds), 1) as seconds,
                     count(distinct url_id) filter (where result in {_LEFT}) as passed_over,
                     urls.url as example, max(finds) as most_finds
              from seeds cross join gestures on seeds.id = seed_id cross join urls on urls.id = url_id
              where crawl_id = :crawl and {conditions}
              group by kind order by total(seconds) desc, kind {PAGED}"""
    return ledger.query(sql, where.parameters(crawl_id, window))


def _reopen_where_wrongly_passed_over(ledger: Ledger, seed_id: int, url_id: int) -> None:
    """Give a second visit to the pages that this one proves wrong, and to this one if another has proved it wrong."""
    ledger.execute(
        """update judgements set retry = :due where seed_id = :seed and role = 'link' and retry = :none and url_id in (
               select url_id from gestures where seed_id = :seed and result = 'passed-over' and kind in (
                   select kind from gestures where seed_id = :seed and url_id = :page and overturns)
               union all
               select url_id from gestures as own
               where seed_id = :seed and url_id = :page and result = 'passed-over' and exists (
                   select 1 from gestures where seed_id = :seed and kind = own.kind and overturns))""",
        {"seed": seed_id, "page": url_id, "due": Retry.DUE, "none": Retry.NONE},
    )


def _columns(gesture: Gesture) -> tuple[object, ...]:
    frame, path, label = gesture.locator
    control = gesture.kind, gesture.action, frame, json.dumps(path), label
    course = gesture.result, gesture.value, gesture.opening, gesture.came_back
    brought = json.dumps(gesture.answers), gesture.text, gesture.finds
    return *control, *course, *brought, gesture.seconds, gesture.count, gesture.overturns
