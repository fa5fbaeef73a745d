"""What exploring did on each page, and what it passed over."""

import json
from collections.abc import Iterable

from ..model.gestures import Action, Answer, Gesture, Locator, Result
from .database import Ledger


def save(ledger: Ledger, seed_id: int, url_id: int, gestures: Iterable[Gesture]) -> None:
    """They replace those of an earlier visit to the page."""
    ledger.execute("delete from gestures where seed_id = ? and url_id = ?", (seed_id, url_id))
    rows = [(seed_id, url_id, position, *_columns(gesture)) for position, gesture in enumerate(gestures)]
    ledger.conn.executemany(f"insert into gestures values ({', '.join('?' * 17)})", rows)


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
        )
        for row in ledger.query(sql, (seed_id, url_id))
    ]


def _columns(gesture: Gesture) -> tuple[object, ...]:
    frame, path, label = gesture.locator
    control = gesture.kind, gesture.action, frame, json.dumps(path), label
    course = gesture.result, gesture.value, gesture.opening, gesture.came_back
    brought = json.dumps(gesture.answers), gesture.text, gesture.finds
    return *control, *course, *brought, gesture.seconds, gesture.count
