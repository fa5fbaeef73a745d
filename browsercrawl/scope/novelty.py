"""What a page adds to all that its site has shown."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from .blocks import NOTHING, Block, Part, hash_of
from .platforms import Sighting

LABEL_SIZE = 80  # letters; a view's own wording, such as "Reply to Ann" or the filters in force, stays below this
LEAST_ROWS = 3
SEVERAL_FIGURES = 4  # a list states its length in up to three places


@dataclass(frozen=True, slots=True)
class Traits:
    """What a page tells the frontier about itself."""

    blocks: list[Block] = field(default_factory=list)
    platforms: list[Sighting] = field(default_factory=list)
    canonical: str | None = None  # if it names another URL
    noindex: bool = False
    nofollow: frozenset[str] = frozenset()  # links
    guesses: frozenset[str] = frozenset()  # links that are made from its forms, and that it does not offer


NO_TRAITS = Traits()


class Novelty(IntEnum):
    """The values are stored."""

    NONE = 0
    ECHO = 1  # it differs only in repeating its own URL
    SLIGHT = 2  # or in a date, a count or a view's label
    FIGURES = 3
    NEW = 4

    @property
    def is_barren(self) -> bool:
        return self < Novelty.FIGURES


@dataclass(frozen=True, slots=True)
class Appraisal:
    novelty: Novelty
    retitled: bool  # no page had its title
    new_size: int  # of the blocks that it is the first to show
    sources: Counter[int]  # the pages that first showed the others, each with their size
    lone_figures: list[Block]  # those with new figures that are no list's items. Any may be a clock
    rests_on_lone_figures: bool  # without them it would be barren


class Layout:
    """A page's blocks, told apart into the items of lists and those that stand alone."""

    def __init__(self, blocks: Sequence[Block], clocks: Collection[int]) -> None:
        """`clocks` are the skeletons whose figures change from one request to the next."""
        counts = Counter(block.skeleton for block in blocks)
        self._listed = {skeleton for skeleton, count in counts.items() if count > 1}
        # Pages with one template differ at most in the figures of their lone blocks.
        self.template = hash_of(
            *(each.undated if each.skeleton in self._listed else (each.skeleton, each.is_verbatim) for each in blocks)
        )
        self.lone = [each for each in blocks if each.has_figures and each.skeleton not in self._listed]
        lone = set(self.lone)
        # Equal for two copies of a page, whether or not its clock is known yet.
        self.digest = hash_of(*(each.wording if each in lone else each.text for each in blocks))
        ticking = {each for each in self.lone if each.skeleton in clocks or each.wording in clocks}
        self.blocks = [each for each in blocks if each not in ticking]
        self._rows = [each for each in self.blocks if each.part is Part.ROW or each.skeleton in self._listed]
        # Small figures soon have all been seen. Together they are still new.
        self._figures, self._row_figures = (
            hash_of(self.template, *(each.text for each in some if each.is_verbatim))
            for some in (self.blocks, self._rows)
        )

    def hashes(self) -> set[int]:
        of_blocks = (each for block in self.blocks for each in block.hashes)
        return {self.template, self._figures, self._row_figures, *of_blocks} - {NOTHING}

    def is_retitled(self, known: Collection[int]) -> bool:
        return any(block.part is Part.TITLE and block.text not in known for block in self.blocks[:1])

    def appraise(self, known: Mapping[int, int], *, variant: bool) -> Appraisal:
        """`known` has the page that first showed each hash. A `variant` is by its own account a form of another."""
        novelty, new_size, wording = Novelty.NONE, 0, 0
        sources: Counter[int] = Counter()
        lone_figures: list[Block] = []
        for block in self.blocks:
            if block.text in known:
                sources[known[block.text]] += block.size
                continue
            new_size += block.size
            is_listed = block.skeleton in self._listed
            if block.unechoed == NOTHING or block.unechoed in known:
                found = Novelty.ECHO
            elif (
                block.undated == NOTHING
                or block.undated in known
                or (variant and block.cells and all(cell in known for cell in block.cells))
            ):
                found = Novelty.SLIGHT
            elif block.has_figures and block.skeleton in known:
                found = Novelty.FIGURES if is_listed else Novelty.SLIGHT
                if not is_listed:
                    lone_figures.append(block)
            else:
                wording += block.size if block.part is not Part.TITLE else 0  # which repeats a heading
                is_label = variant and block.part in (Part.TITLE, Part.LINE) and not is_listed and wording < LABEL_SIZE
                found = Novelty.SLIGHT if is_label else Novelty.NEW
            novelty = max(novelty, found)
        if variant and len(self._rows) >= LEAST_ROWS:  # a new figure above a filtered list is its length
            only_figures_differ = self.template in known and self._row_figures not in known
        else:
            only_figures_differ = self.template in known and (bool(lone_figures) or self._figures not in known)
        are_data = len(lone_figures) >= SEVERAL_FIGURES or any(block.part is Part.ROW for block in lone_figures)
        rests_on_figures = novelty.is_barren and (only_figures_differ or are_data)
        return Appraisal(
            Novelty.FIGURES if rests_on_figures else novelty,
            self.is_retitled(known),
            new_size,
            sources,
            lone_figures,
            rests_on_figures and bool(lone_figures),
        )
