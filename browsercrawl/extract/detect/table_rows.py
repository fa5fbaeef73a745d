"""What the rows of a page's tables stand for, so that a figure is known again in another arrangement."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from selectolax.lexbor import LexborNode

from ...model.fingerprint import LABEL_SIZE


@dataclass(eq=False, slots=True)
class TableRow:
    table: int
    is_label: bool  # it is one wide cell with a short text
    names_columns: bool
    heading: str | None = None  # its first piece of text
    refines_page: bool = False  # it offers a filter, whose figure only says how much that would leave
    links: dict[str, str] = field(default_factory=dict)  # to the site's other pages, by their text
    subject: str = ""  # the text of the first of those that no other row has. Its URL may vary with the list's
    ids: Collection[str] = ()  # the numbers in that link's URL, which a column often repeats
    heads_group: bool = False  # of rows that have a subject


def row_of(element: LexborNode) -> TableRow:
    cells = list(element.iter())
    is_wide = len(cells) == 1 and "colspan" in cells[0].attributes
    is_label = is_wide and not element.css_first("table") and sum(map(str.isalpha, element.text())) < LABEL_SIZE
    names_columns = len(cells) > 1 and all(cell.tag == "th" for cell in cells)
    table = element.parent and element.parent.parent  # the parser puts every row in a section
    return TableRow(table.mem_id if table else 0, is_label, names_columns)


def relate(rows: Sequence[TableRow]) -> None:
    """Once all of the page's rows have their links."""
    counts = Counter(text for row in rows for text in row.links)
    for row in rows:
        row.subject = next((text for text in row.links if text and counts[text] == 1), "")
        row.ids = set(re.findall(r"\d+", row.links[row.subject].rpartition("/")[2])) if row.subject else ()
    subjects = Counter(row.table for row in rows if row.subject)
    for row, following in pairwise(row for row in rows if not row.names_columns):
        is_in_list = subjects[row.table] > 1
        row.heads_group = row.is_label and is_in_list and bool(following.subject) and not following.is_label
