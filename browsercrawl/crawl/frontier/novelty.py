"""Weighing each page against all that its seed has been shown, and passing the result on to its families."""

from collections.abc import Iterable

from ...ledger import families, judgements, links, novelty, twins
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement
from ...ledger.novelty import Appraised
from ...scope.blocks import Block, hash_of
from ...scope.novelty import SEVERAL_FIGURES, Appraisal, Layout, Novelty, Traits
from ...scope.traps import Rank, kinship_of
from ..links.judging import Judge
from .prospects import is_combined, ranked
from .views import Comparison

MOST_INDEX_LEVELS = 4  # such as decade, year, month and day
SECOND_LOOKS = (5, 40, 320, 2560)  # after this many pages with no new words, and new figures in one block


def weigh(judge: Judge, row: Judgement, traits: Traits) -> None:
    ledger, seed_id = judge.ledger, row.seed_id
    layout = Layout(traits.blocks, novelty.clocks(ledger, seed_id))
    known = novelty.first_shown(ledger, seed_id, hashes := layout.hashes())
    novelty.show(ledger, seed_id, row.url_id, hashes - known.keys(), {block.undated for block in layout.blocks})

    combined = is_combined(ledger, row)
    # Sites that name one canonical URL for all of their pages still give each its own title.
    is_declared = traits.canonical and not layout.is_retitled(known)
    canonical = novelty.appraisal_at(ledger, seed_id, traits.canonical or "") if is_declared else None
    kinship = kinship_of(row.url)
    is_filtered = bool(row.parent_id and kinship.reshapes(kinship_of(judgements.url_of(ledger, row.parent_id))))
    appraisal = layout.appraise(known, variant=combined or is_filtered or canonical is not None)
    if earlier := novelty.appraisal(ledger, seed_id, row.url_id):
        _weigh_again(judge, row, earlier, layout, appraisal)
        return

    found = Novelty.NEW if row.novel else appraisal.novelty
    comparison = Comparison(ledger, row, layout.digest, appraisal, found, canonical)
    view_of = comparison.original(combined=combined)
    comparison.record()
    figures = _hash_of_skeletons(appraisal.lone_figures) if appraisal.rests_on_lone_figures and not row.novel else None
    named = hash_of(traits.canonical) if traits.canonical else None
    novelty.save(ledger, seed_id, Appraised(row.url_id, found, appraisal.new_size, view_of, figures, named))

    yields = families.yields(ledger, seed_id, kinship.keys())
    keys = kinship.keys_to_count(yields, suspect=bool(row.suspect), combined=combined, barren=found.is_barren)
    # A post that a list has already shown in full is no news, but it is what a visitor comes for.
    is_own = not found.is_barren or (appraisal.retitled and "?" not in row.url)
    wanted = is_own and not traits.noindex and not canonical
    is_known_list = found.is_barren and layout.template not in known and kinship.is_paging(yields)
    is_neutral = is_known_list or (figures is not None and (combined or is_filtered))
    families.count(ledger, seed_id, dict.fromkeys(keys), wanted=wanted, barren=None if is_neutral else found.is_barren)
    if not found.is_barren:
        _acquit_lists_above(judge, row)
    if found is not Novelty.NEW and appraisal.lone_figures and judge.scope.traps:
        _consider_second_look(judge, row, appraisal.lone_figures)


def credit_page(judge: Judge, embed: Judgement) -> None:
    """An embed that comes after its page was weighed may show that the page held something new after all."""
    page = judgements.link(judge.ledger, embed.seed_id, embed.parent_id) if embed.novel else None
    earlier = novelty.appraisal(judge.ledger, embed.seed_id, embed.parent_id) if page else None
    if page and earlier and earlier.novelty is not Novelty.NEW:
        _find_new_after_all(judge, page, earlier)
        judge.spread(page, links.on_page(judge.ledger, page.seed_id, page.url_id))


def is_second_look(ledger: Ledger, row: Judgement) -> bool:
    """Whether the page is whole, and was asked for again only to tell its clocks from its content."""
    earlier = novelty.appraisal(ledger, row.seed_id, row.url_id)
    return earlier is not None and earlier.second_look


def _weigh_again(judge: Judge, row: Judgement, earlier: Appraised, layout: Layout, appraisal: Appraisal) -> None:
    """All that the page showed the first time is known, so what is new now has changed by itself, or had failed."""
    if earlier.second_look:
        novelty.save(judge.ledger, row.seed_id, earlier._replace(second_look=False))
        changed = (each for each in layout.lone if novelty.has_changed(judge.ledger, row.seed_id, row.url_id, each))
        if clocks := {*appraisal.lone_figures, *changed}:
            hashes = (each for clock in clocks for each in (clock.skeleton, clock.wording))
            novelty.add_clocks(judge.ledger, row.seed_id, row.url_id, hashes)
            novelty.discount_figures(judge.ledger, row.seed_id, _hash_of_skeletons(clocks))
            twins.forget_figures(judge.ledger, row.seed_id)
    elif earlier.novelty.is_barren and (row.novel or not appraisal.novelty.is_barren):
        _find_new_after_all(judge, row, earlier)


def _find_new_after_all(judge: Judge, page: Judgement, earlier: Appraised) -> None:
    novelty.save(judge.ledger, page.seed_id, earlier._replace(novelty=Novelty.NEW, view_of=None, figures=None))
    if earlier.novelty.is_barren:
        _acquit(judge, page)
        _acquit_lists_above(judge, page)


def _acquit_lists_above(judge: Judge, row: Judgement) -> None:
    """Lists that say little themselves have led to something new, so the others of their kind may too."""
    for _ in range(MOST_INDEX_LEVELS):
        if not row.suspect or not (parent := judgements.link(judge.ledger, row.seed_id, row.parent_id)):
            return
        _acquit(judge, row := parent)


def _acquit(judge: Judge, page: Judgement) -> None:
    keys, regexes = kinship_of(page.url).acquitted()
    families.acquit(judge.ledger, page.seed_id, keys)
    judge.queues |= families.release(judge.ledger, page.crawl_id, page.seed_id, regexes)


def _consider_second_look(judge: Judge, row: Judgement, figures: list[Block]) -> None:
    """A clock makes every page new. That matters only where such pages can multiply."""
    ledger, seed_id = judge.ledger, row.seed_id
    parent = novelty.appraisal(ledger, seed_id, row.parent_id)
    if "?" not in row.url and (not parent or parent.novelty is Novelty.NEW):
        return
    counts = [novelty.count_lone_figure(ledger, seed_id, each, row.url_id) for each in figures[-SEVERAL_FIGURES:]]
    first_id = min((first_id for pages, first_id in counts if pages in SECOND_LOOKS), default=None)
    first, earlier = judgements.link(ledger, seed_id, first_id), novelty.appraisal(ledger, seed_id, first_id)
    if first and earlier and not first.reason:
        novelty.save(ledger, seed_id, earlier._replace(second_look=True))
        judge.queue(first, looped=True, turn=ranked(first.turn, Rank.URGENT))


def _hash_of_skeletons(blocks: Iterable[Block]) -> int:
    return hash_of(*sorted(block.skeleton for block in blocks))
