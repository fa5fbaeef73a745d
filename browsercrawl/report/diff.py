"""What changed in a page's text since its earlier capture."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from ..ledger import texts
from ..ledger.queries import history
from ..ledger.selection import Filter, Row, Window
from ..ledger.texts import Version
from ..model.errors import UsageError
from .open_crawl import OpenCrawl

COLUMNS = ("change", "line", "text", "crawl", "captured_at")
MOST_PAIRS = 100_000  # of lines or words that difflib is given at once
# A word, or a single character of a script that is written without spaces.
_WORD = re.compile(r"[\u0e00-\u0eff\u2e80-\u9fff]|[^\W\u0e00-\u0eff\u2e80-\u9fff]+|\W")


class Stretch(NamedTuple):
    """Lines or words of the earlier text, and those that stand in their place."""

    is_same: bool
    before: range
    after: range


@dataclass(frozen=True)
class Comparison:
    earlier: Version
    later: Version
    before: list[str]  # the title, and then the lines of the text
    after: list[str]

    def stretches(self) -> list[Stretch]:
        return _align(self.before, self.after)


def versions_of(opened: OpenCrawl, url: str) -> list[Version]:
    """The URL's text in the crawl, and then in the kept crawls before it, backwards. Empty if the crawl has none."""
    versions = {version.crawl_id: version for version in texts.versions(opened.ledger, url)}
    numbers = [opened.crawl.id, *reversed(history.kept_before(opened.ledger, opened.crawl.id))]
    return [versions[number] for number in numbers if number in versions] if opened.crawl.id in versions else []


def compare(opened: OpenCrawl, url: str, since: int | None = None) -> Comparison:
    """With the latest earlier capture, or that of the crawl `since`."""
    if not (versions := versions_of(opened, url)):
        raise UsageError(f"Crawl {opened.crawl.id} has no text for {url}. The changes report lists what has changed.")
    later, *earlier = versions
    if not (chosen := next((each for each in earlier if since in (None, each.crawl_id)), None)):
        which = f"Crawl {since} has no earlier" if since else f"No kept crawl before crawl {opened.crawl.id} has a"
        raise UsageError(f"{which} text for {url}, so there is nothing to compare it with.")
    return Comparison(chosen, later, _lines(opened, chosen), _lines(opened, later))


def diff_rows(opened: OpenCrawl, where: Filter, window: Window) -> Iterator[Row]:
    """A row for each line that was removed or added. Line 0 is the title."""
    if not where.url:
        raise UsageError("Say which page to compare, with --url.")
    found = compare(opened, where.url)
    rows = (
        dict(zip(COLUMNS, (change, number, lines[number], version.crawl_id, version.captured_at), strict=True))
        for stretch in found.stretches()
        if not stretch.is_same
        for change, numbers, lines, version in (
            ("removed", stretch.before, found.before, found.earlier),
            ("added", stretch.after, found.after, found.later),
        )
        for number in numbers
    )
    return window.of(rows)


def marked_words(before: str, after: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """Both texts in pieces, each with whether the other text lacks it."""
    old, new = _WORD.findall(before), _WORD.findall(after)
    stretches = _align(old, new)
    return (
        [("".join(old[each.before.start : each.before.stop]), not each.is_same) for each in stretches if each.before],
        [("".join(new[each.after.start : each.after.stop]), not each.is_same) for each in stretches if each.after],
    )


def _lines(opened: OpenCrawl, version: Version) -> list[str]:
    text = texts.read(opened.ledger, version.text_id).all_text
    return [version.title, *filter(str.strip, text.splitlines())]


def _align(old: Sequence[str], new: Sequence[str]) -> list[Stretch]:
    start = _common_start(old, new)
    end = _common_start(old[start:][::-1], new[start:][::-1])
    before, after = range(start, len(old) - end), range(start, len(new) - end)
    head = Stretch(True, range(start), range(start))
    tail = Stretch(True, range(before.stop, len(old)), range(after.stop, len(new)))
    return [each for each in (head, *_align_parts(old, new, before, after), tail) if each.before or each.after]


def _align_parts(old: Sequence[str], new: Sequence[str], before: range, after: range) -> Iterator[Stretch]:
    """difflib takes quadratic time, so long texts are first divided where both have an item that occurs only once."""
    ones, others = old[before.start : before.stop], new[after.start : after.stop]
    if len(ones) * len(others) <= MOST_PAIRS:
        for tag, start, end, other_start, other_end in SequenceMatcher(None, ones, others).get_opcodes():
            yield Stretch(tag == "equal", before[start:end], after[other_start:other_end])
        return
    counts = Counter(others)
    if not (anchors := [item for item, count in Counter(ones).items() if count == counts[item] == 1]):
        yield Stretch(False, before, after)
        return
    middle = anchors[len(anchors) // 2]
    here, there = ones.index(middle), others.index(middle)
    yield from _align_parts(old, new, before[:here], after[:there])
    yield from _align_parts(old, new, before[here : here + 1], after[there : there + 1])
    yield from _align_parts(old, new, before[here + 1 :], after[there + 1 :])


def _common_start(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (position for position, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))
