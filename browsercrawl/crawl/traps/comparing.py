"""What a page adds to all that its site has shown."""

from collections import Counter
from collections.abc import Collection, Mapping

from ...ledger.appraisals import Novelty
from ...model.fingerprint import LABEL_SIZE, Figure, Fingerprint, Phrase, hash_of


def clock_mark(figure: Figure) -> int:
    """Known once figures with this caption have been seen to change by themselves."""
    return hash_of("clock", figure.caption)


def hashes_to_look_up(page: Fingerprint) -> set[int]:
    return {*_pieces(page), *map(clock_mark, page.figures)}


def _pieces(page: Fingerprint) -> set[int]:
    own_words = (each.own_words for each in page.phrases)
    summaries = page.links, page.text, page.unordered_text, page.data
    return {*page.contents(), *own_words, *page.labels, *page.title_words, *page.scripts, *summaries}


class Comparison:
    def __init__(self, page: Fingerprint, known: Mapping[int, int], unknown_links: Collection[str] = ()) -> None:
        """`known` has the URL that first showed each hash. No earlier page had the `unknown_links`."""
        self._page = page
        self._known = known
        self._unknown_links = unknown_links
        figures = [each for each in page.figures if clock_mark(each) not in known]
        self.new_figures = [each for each in figures if each.value not in known]
        self._new_phrases = [each for each in page.phrases if each.words not in known and each.own_words not in known]
        values = [each.value for each in figures]
        self.whole = hash_of("whole", page.text, page.data, *sorted(page.addresses), *values)  # equal for two copies

        # How many letters each earlier page was the first to show, and how many this one is. A figure counts as one.
        self.sources: Counter[int] = Counter()
        self.size = 0
        sizes = dict.fromkeys([*page.addresses, *values], 1) | page.labels
        for piece, size in (sizes | {each.words: each.size for each in page.phrases}).items():
            if piece in known:
                self.sources[known[piece]] += size
            else:
                self.size += size

    def unknown_pieces(self) -> set[int]:
        return _pieces(self._page) - self._known.keys()

    @property
    def is_new_list(self) -> bool:
        """Whether no page had these links in this order."""
        return self._page.links not in self._known

    @property
    def is_reordered(self) -> bool:
        return self._page.unordered_text in self._known and self._page.text not in self._known

    @property
    def is_retitled(self) -> bool:
        return not self._page.title_words <= self._known.keys()

    @property
    def has_new_data(self) -> bool:
        return self._page.data not in self._known

    @property
    def has_new_scripts(self) -> bool:
        return not self._page.scripts <= self._known.keys()

    def novelty(self, *, is_variant: bool, may_add_label: bool, is_filtered: bool = False) -> Novelty:
        """A variant asks for a known page in another way, as a filter does. `COPY` takes an original, too.

        A page that a form or combined filters make says in its heading what was asked, in words of its own.
        """
        page, known = self._page, self._known
        has_one_heading = sum(each.is_heading for each in self._new_phrases) <= 1  # more would be those of its rows

        def is_about_view(piece: Phrase | Figure) -> bool:
            return (is_variant and piece.describes_view) or (is_filtered and has_one_heading and piece.is_heading)

        phrases = [each for each in self._new_phrases if not is_about_view(each)]
        if sum(each.size for each in phrases) > (LABEL_SIZE if may_add_label else 0):
            return Novelty.NEW
        if not page.addresses <= known.keys():
            return Novelty.NEW
        labels = (page.link_labels.get(url) for url in self._unknown_links)
        if not is_variant and (self.is_retitled or any(label and label not in known for label in labels)):
            return Novelty.NEW
        # Beside the rows of a filtered list, or the words of its filter, a new figure is only the number of rows.
        counts_rows = is_variant and self.is_new_list
        if any(each.in_table or not (counts_rows or is_about_view(each)) for each in self.new_figures):
            return Novelty.FIGURES
        return Novelty.LIST if self.is_new_list or self.is_reordered else Novelty.ALIKE

    def was_drawn_by_script(self, served: Fingerprint) -> bool:
        """Whether anything new on the rendered page is missing from its source."""
        new = {*(each.words for each in self._new_phrases), *(each.value for each in self.new_figures)}
        new |= self._page.addresses - self._known.keys()
        drawn_links = self._page.link_labels.keys() - served.link_labels.keys()
        return not new <= served.contents() or not drawn_links.isdisjoint(self._unknown_links)
