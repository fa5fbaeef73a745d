"""Telling a page's own content from what its site puts around it.

trafilatura says which passages are content. The long ones among them are the page's prose, and every other passage is
judged by how it stands to that. Each rule here has to help on labelled pages that it was not written for: see
tests/benchmarks/text.py.
"""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice, takewhile
from typing import Any, NamedTuple

from selectolax.lexbor import LexborNode

from .comments import is_forum, take_comments
from .metadata import declares_article
from .passages import Block, Passage, cut_down_to, passages_in
from .visible import length_of, without_marks

MIN_PROSE = 200  # characters; with fewer, nothing stands out unless the markup says so
MAX_MARKUP = 2_000_000  # characters that trafilatura is given; a larger page is judged by its landmarks alone
_SENTENCE = 60  # characters
_MOSTLY = 0.75
_FEWEST_CARDS = 4
_RUN = 12  # characters in a row by which a line is recognised in trafilatura's text

_FURNITURE = frozenset({"nav", "aside", "footer", "form", "select", "dialog"})
_FURNITURE_ROLES = frozenset({"navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar"})
# Authors write paragraphs, lists and tables. What a template adds comes in wrappers.
_WRAPPERS = frozenset({"div", "section", "article", "aside", "header", "footer", "nav", "form", "center", "figure"})
_STRUCTURES = frozenset({"ul", "ol", "dl", "table", "pre", "blockquote"})
_CELL_ROLES = ("cell", "gridcell", "columnheader", "rowheader")
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})


class MainContent(NamedTuple):
    root: LexborNode
    comments: str
    is_prose: bool  # and no list or data sheet


class _Excerpt:
    """A text that was taken from the page, and can say whether it has a passage."""

    def __init__(self, text: str) -> None:
        squeezed = unicodedata.normalize("NFC", "".join(text.split()))
        self._runs = {squeezed[start : start + _RUN] for start in range(len(squeezed))}

    def has(self, passage: Passage) -> bool:
        """A line shorter than a run could stand anywhere, and counts for nothing."""
        lines = [unicodedata.normalize("NFC", line) for line in passage.lines]
        runs = [line[start : start + _RUN] for line in lines for start in range(0, len(line) - _RUN + 1, _RUN)]
        return 2 * sum(run in self._runs for run in runs) > len(runs)


def main_content(body: LexborNode, title: str, metadata: Mapping[str, Any]) -> MainContent:
    """Cuts the tree down to the content. Where none stands out, that is the main landmark, or else the whole body."""
    forum = is_forum(body, metadata)
    marked_comments = "" if forum else take_comments(body)
    text, comments = _ask_trafilatura(body, metadata)
    if not (passages := passages_in(body)):
        return MainContent(body, marked_comments or comments, False)
    page = _Page(passages, _Excerpt(text))
    declared_prose = False if forum else declares_article(metadata) or None
    judge = _Judge(page, title, declared_prose) if page.body.chosen >= MIN_PROSE else None
    kept = judge.content() if judge else page.in_landmark()
    in_comments = _Excerpt(comments)
    kept = [passage for passage in kept if passage.chosen or not in_comments.has(passage)]
    root = cut_down_to(kept, passages) if kept else body
    return MainContent(root, marked_comments or comments, bool(judge and judge.is_prose))


def _ask_trafilatura(body: LexborNode, metadata: Mapping[str, Any]) -> tuple[str, str]:
    """The main text, and the readers' comments."""
    if length_of(body) < MIN_PROSE or len(html := without_marks(body.html or "")) > MAX_MARKUP:
        return "", ""
    from trafilatura import bare_extraction  # slow to import

    json_ld = json.dumps(metadata.get("json_ld", [])).replace("<", "\\u003c")  # by which it knows a forum
    head = f'<head><script type="application/ld+json">{json_ld}</script></head>'
    found: Any = bare_extraction(f"<html>{head}{html}</html>")
    return ("".join(found.body.itertext()), found.comments or "") if found else ("", "")


class _Page:
    def __init__(self, passages: list[Passage], chosen: _Excerpt) -> None:
        self.passages = passages
        for passage in passages:
            if not _is_link(passage) and chosen.has(passage):
                passage.chosen = passage.length
                for block in passage.block.upwards():
                    block.chosen += passage.length
        *_, self.body = passages[0].block.upwards()
        landmarks = (block for block in _blocks_in(self.body) if "main" in (block.tag, block.role) and block.length)
        self.landmark = max(landmarks, key=lambda block: block.length, default=None)
        self.furniture = {inner for block in self._furniture(self.body) for inner in _blocks_in(block)}
        self.main_area = set(_blocks_in(self.landmark or self.body)) - self.furniture

    def _furniture(self, block: Block) -> Iterator[Block]:
        """Markup misleads: what holds most of the content is none, whatever it is called."""
        is_named_so = block.tag in _FURNITURE or block.role in _FURNITURE_ROLES
        chosen = self.body.chosen
        holds_most = 2 * block.chosen > chosen or (not chosen and 2 * block.length > self.body.length)
        if is_named_so and not holds_most:
            yield block
        else:
            for child in block.children:
                yield from self._furniture(child)

    def in_landmark(self) -> list[Passage]:
        return [passage for passage in self.passages if not self.landmark or passage.block in self.main_area]

    def holder(self) -> Block:
        """The innermost element that holds most of the chosen text, and is more than one paragraph, list or table."""
        longest = max(self.passages, key=lambda passage: passage.chosen)
        return next(
            block
            for block in longest.block.upwards()
            if block.chosen >= _MOSTLY * self.body.chosen and block.tag in (*_WRAPPERS, "main", "td", "body")
        )

    def cards(self) -> set[Block]:
        """The blocks in a series of like elements that outweighs the rest of the chosen text: a catalogue, or posts."""
        series = defaultdict(list)
        for block in self.main_area:
            if block.passages > (0 if self.landmark else 1) and (block.classes or block.tag in ("li", "article", "tr")):
                series[block.parent, block.tag, *block.classes.split()[:1]].append(block)
        found: set[Block] = set()
        for cards in (cards for cards in series.values() if len(cards) >= _FEWEST_CARDS):
            length = sum(card.length for card in cards)
            is_menu = not self.landmark and sum(card.linked for card in cards) > _MOSTLY * length
            is_even = all(2 * card.length < length for card in cards)
            if is_even and not is_menu and length > self.body.chosen - sum(card.chosen for card in cards):
                found.update(block for card in cards for block in _blocks_in(card))
        return found


class _Judge:
    """An article, or a page that is mostly prose, is cut closely. Any other may be a list or a data sheet."""

    def __init__(self, page: _Page, title: str, declared_prose: bool | None) -> None:
        """`declared_prose` is None where the markup calls the page neither an article nor a forum."""
        self._page = page
        self._title = "".join(title.split())
        self._in_holder = set(_blocks_in(page.holder()))
        self._prose = self._find_prose()
        self._around_prose = {block for passage in self._prose for block in passage.block.upwards()}
        cards = set() if declared_prose else page.cards()
        prose = sum(passage.length for passage in self._prose if passage.block not in cards)
        area = sum(passage.length for passage in page.passages if passage.block in page.main_area)
        self.is_prose = 2 * prose > area if declared_prose is None else declared_prose
        self._cards = set() if self.is_prose else cards

    def _find_prose(self) -> set[Passage]:
        """A template may deal an article out among like containers, of which trafilatura takes only some."""
        page = self._page
        chosen = [passage for passage in page.passages if passage.chosen and passage.block in self._in_holder]
        long = [each for each in page.passages if each.length >= _SENTENCE and each.block not in page.furniture]
        prose = set(chosen).intersection(long)
        if 2 * sum(each.length for each in prose) < sum(each.length for each in chosen):
            prose = set(chosen)  # it is written in short lines
        settings = {setting for passage in prose if (setting := _setting(passage))}
        sequels = (each for each in long if not each.chosen and each.linked < (1 - _MOSTLY) * each.length)
        return prose | {passage for passage in sequels if _setting(passage) in settings}

    def content(self) -> list[Passage]:
        passages = self._page.passages
        places = [place for place, passage in enumerate(passages) if passage in self._prose]
        first, last = places[0], places[-1]
        headline = next((place for place in range(first) if self._is_headline(passages[place])), None)
        kept: list[Passage] = []
        is_followed = False  # by a passage that is kept
        for place, passage in reversed(list(enumerate(passages))):
            is_amid = first <= place <= last
            if place == headline:
                is_kept = True
            elif headline is not None and place < headline:
                is_kept = passage.chosen >= _SENTENCE
            elif passage.block.tag in _HEADINGS and passage.length and passage.block not in self._cards:
                is_kept = (is_followed and self._may_head(passage)) or (is_amid and self._belongs(passage, True))
            else:
                is_kept = self._belongs(passage, is_amid, is_after=place > last)
            if not is_kept and not self.is_prose:
                is_kept = self._is_detail(passage, is_amid=(first if headline is None else headline) <= place <= last)
            if is_kept:
                kept.append(passage)
            is_followed = is_kept if passage.length else is_followed
        return kept[::-1]

    def _is_headline(self, passage: Passage) -> bool:
        """One that is a link is the site's name, or a teaser."""
        if passage.block.tag != "h1" or not passage.length or _is_link(passage):
            return False
        return "".join(passage.lines) in self._title or bool(passage.chosen) or passage.block in self._in_holder

    def _may_head(self, passage: Passage) -> bool:
        is_inside = passage.block in self._in_holder and passage.block not in self._page.furniture
        return is_inside and not _is_link(passage)

    def _belongs(self, passage: Passage, is_amid: bool, *, is_after: bool = False) -> bool:
        """The first rule that applies decides."""
        if passage in self._prose:
            return True
        if passage.block in self._page.furniture or _is_button(passage):
            return False
        if passage.block in self._cards:
            return True
        if passage.block not in self._in_holder:
            return passage.chosen >= _SENTENCE and not is_after  # an introduction
        apart = list(takewhile(lambda block: block not in self._around_prose, passage.block.upwards()))
        tags = {block.tag for block in apart}
        is_authored = tags.isdisjoint(_WRAPPERS)
        structure = next((block for block in reversed(apart) if block.tag in _STRUCTURES), None)
        if not tags.isdisjoint(("pre", "table")) or any(block.role in _CELL_ROLES for block in apart):
            return True
        if not passage.length or "figure" in tags:
            return is_amid or is_authored or tags <= {"figure", "figcaption"}
        if _is_link(structure or passage):  # amid prose, a line of links leads to other stories
            is_outline = structure is not None or passage.block.tag in _HEADINGS
            return is_authored and (not self.is_prose or (is_amid and is_outline))
        if is_authored or (structure and (structure.chosen or _is_plain(structure))):
            return True
        if is_amid:
            return bool(passage.chosen) or passage.length >= 2 * _SENTENCE
        return passage.chosen >= _SENTENCE

    def _is_detail(self, passage: Passage, *, is_amid: bool) -> bool:
        """Such as a price or opening hours, on a page that says where its main area is."""
        if not self._page.landmark or passage.block not in self._page.main_area:
            return False
        return (is_amid or passage.length >= _SENTENCE) and not _is_link(passage) and not _is_button(passage)


def _is_link(part: Passage | Block) -> bool:
    return part.linked > _MOSTLY * part.length


def _is_plain(structure: Block) -> bool:
    """Such as a recipe's ingredients, and unlike a gallery or a menu."""
    return not structure.linked and not structure.node.css_first("img,div")


def _is_button(passage: Passage) -> bool:
    """An accordion's headings are buttons too."""
    return 2 * passage.on_buttons > passage.length and not passage.chosen and passage.block.tag not in _HEADINGS


def _setting(passage: Passage) -> tuple[tuple[str, str], ...]:
    """The elements around it, if their classes tell them from others."""
    around = tuple((block.tag, block.classes) for block in islice(passage.block.upwards(), 3))
    return around if any(classes for _, classes in around[:2]) else ()


def _blocks_in(block: Block) -> Iterator[Block]:
    """Itself, and all within it."""
    pending = [block]
    while pending:
        yield (block := pending.pop())
        pending += block.children
