"""Telling a page that only asks for a reply to another page, or for a review of it."""

import re
from typing import NamedTuple

from ..model.page import ReplyForm
from . import texts
from .database import Ledger

MOST_OWN_CHARACTERS = 200  # beside the form: room for a heading and a sentence of guidance
_TITLE_SEPARATOR = re.compile(r"\s+(?:[-|–—·•»/]|::)\s+")


class _Parent(NamedTuple):
    url_id: int
    title: str


def subject_of(ledger: Ledger, seed_id: int, url_id: int, title: str, all_text: str, form: ReplyForm) -> int | None:
    """The page that links to it, if it is headed by that page's name and has nothing of its own but the form."""
    parent = _parent_of(ledger, seed_id, url_id)
    if not parent or not (grandparent := _parent_of(ledger, seed_id, parent.url_id)):
        return None  # what the seed's own page links to, such as a contact form, is about the whole site
    names = [part for part in _TITLE_SEPARATOR.split(parent.title) if part not in grandparent.title]
    headings = _TITLE_SEPARATOR.split(title)[0], *form.headings
    if not any(name in heading for name in names for heading in headings):
        return None
    earlier = texts.of_page(ledger, seed_id, parent.url_id)
    known = {*form.text.splitlines(), *(earlier.all_text.splitlines() if earlier else ())}
    own = sum(len(line) for line in all_text.splitlines() if line not in known)
    return parent.url_id if own <= MOST_OWN_CHARACTERS else None


def _parent_of(ledger: Ledger, seed_id: int, url_id: int) -> _Parent | None:
    sql = """select parent_id, title from judgements
             cross join pages on pages.seed_id = judgements.seed_id and pages.url_id = parent_id
             where judgements.seed_id = ? and judgements.url_id = ? and role = 'link'"""
    row = ledger.execute(sql, (seed_id, url_id)).fetchone()
    return _Parent(*row) if row else None
