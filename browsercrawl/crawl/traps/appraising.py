"""Appraising what a link has brought, and counting that for its family and for the pages that led to it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...extract.detect.hints import CrawlHints
from ...ledger import appraisals, families, fingerprints, judgements
from ...ledger.appraisals import Appraisal, Novelty
from ...ledger.database import Ledger
from ...ledger.families import Family, FamilyKind, Rank
from ...ledger.judgements import Judgement, QueueId, Role
from ...ledger.links import StoredLink
from ...model.dates import DATE_WORDS
from ...model.fingerprint import hash_of
from ...model.judgement import Kind, Outcome, Via
from ...model.urls import path_of
from ..protocol import Captured
from . import browser_use, static_lists, tallies
from .comparing import Comparison, clock_mark, hashes_to_look_up
from .filing import has_plain_address
from .marks import Mark
from .originals import Neighbours, is_plainer, original_of
from .sampling import lists_held_pages
from .shapes import shape_of

MOST_INDEX_LEVELS = 4  # such as decade, year, month and day
MOST_CELLS = 2000  # the rest of a longer export is one cell
SECOND_LOOKS = (5, 40, 320, 2560)  # after so many of a family's pages whose figures were all that was new


@dataclass
class Appraiser:
    """Works inside one transaction. Its fields say what the caller has left to do."""

    ledger: Ledger
    looks_twice: bool
    queues: set[QueueId] = field(default_factory=set)  # those that have grown
    credited: list[Judgement] = field(default_factory=list)  # earlier pages that now vouch for their links

    def appraise(self, row: Judgement, captured: Captured, found: Sequence[StoredLink]) -> None:
        """Before the links that were `found` are judged."""
        known = judgements.among(self.ledger, row.seed_id, Role.LINK, (link.url_id for link in found))
        unknown_links = {link.url for link in found if link.url_id not in known}
        family = families.get(self.ledger, row.family_id)
        earlier = appraisals.get(self.ledger, row.seed_id, row.url_id)
        if captured.hints:
            self._appraise_markup(row, family, captured, captured.hints, unknown_links, earlier)
        elif earlier:
            return
        elif captured.kind == Kind.FILE:
            novelty, is_export = self._novelty_of_file(row, family, captured)
            self._count(row, family, Appraisal(row.url_id, novelty), credits=not is_export)
        else:  # a redirect, which is worth what its target turns out to be, or a page that could not be read
            # One that stays at its address only tidies the query, and its target is counted in its place.
            is_tidying = any(path_of(url) == path_of(row.url) for url in unknown_links)
            is_known = captured.kind == Kind.REDIRECT and (is_tidying or not unknown_links)
            self._count(row, family, Appraisal(row.url_id, Novelty.COPY if is_known else Novelty.ALIKE))

    def note_failure(self, row: Judgement) -> None:
        """Made-up queries often get an error. Any other link may be content, so its failure tells nothing."""
        family = families.get(self.ledger, row.family_id)
        if family and family.kind in (FamilyKind.FILTERS, FamilyKind.EXPORTS) and row.suspect and not row.retry:
            tallies.count(self.ledger, family, row, Novelty.COPY, is_unwanted=False)

    def appraise_embed(self, embed: Judgement) -> None:
        """A picture that comes after its page was appraised may show that the page held something new after all."""
        page = judgements.link(self.ledger, embed.seed_id, embed.parent_id) if embed.novel else None
        earlier = appraisals.get(self.ledger, embed.seed_id, embed.parent_id) if page else None
        if page and earlier and earlier.novelty.is_barren:
            self._find_new_after_all(page, earlier, Novelty.NEW)
            self._complete_visit(page, earlier)
            self.credited.append(page)

    def _appraise_markup(
        self,
        row: Judgement,
        family: Family | None,
        captured: Captured,
        hints: CrawlHints,
        unknown_links: set[str],
        earlier: Appraisal | None,
    ) -> None:
        ledger = self.ledger
        shown = fingerprints.first_shown(ledger, row.seed_id, hashes_to_look_up(hints.fingerprint))
        comparison = Comparison(hints.fingerprint, shown, unknown_links)
        fingerprints.add(ledger, row.seed_id, row.url_id, pieces := comparison.unknown_pieces())
        was_static = static_lists.is_family_static(ledger, row)
        brought_data = browser_use.learn(ledger, row, captured, comparison)
        if earlier:
            self._appraise_again(row, family, captured, comparison, earlier)
        else:
            self._appraise_page(row, family, captured, hints, comparison, may_be_copy=not brought_data)
        page = appraisals.get(ledger, row.seed_id, row.url_id)
        static_lists.learn(ledger, row, captured, is_barren=page is not None and page.novelty.is_barren)
        if was_static and not static_lists.is_family_static(ledger, row):
            self._render_others_like(row)
        if hints.served:  # what pages that go without a browser will be compared with
            source = Comparison(hints.served, shown)
            fingerprints.add(ledger, row.seed_id, row.url_id, source.unknown_pieces() - pieces)
            fingerprints.add(ledger, row.seed_id, row.url_id, [] if brought_data else [source.whole], lasting=True)

    def _appraise_page(
        self,
        row: Judgement,
        family: Family | None,
        captured: Captured,
        hints: CrawlHints,
        comparison: Comparison,
        *,
        may_be_copy: bool,
    ) -> None:
        ledger, neighbours = self.ledger, Neighbours(self.ledger, row)
        # Sites that name one canonical URL for all of their pages still give each its own title.
        is_declared = hints.canonical and not comparison.is_retitled
        canonical = appraisals.of_url(ledger, row.seed_id, hints.canonical or "") if is_declared else None
        novelty = self._novelty_of_page(row, family, comparison, calls_itself_copy=canonical is not None)
        page = Appraisal(row.url_id, novelty, comparison.size, whole_visit=_is_whole_visit(captured))
        page.canonical = hash_of(hints.canonical) if hints.canonical else None

        link_urls = [link.url for link in captured.links if link.via != Via.FORM]
        may_be_copy = may_be_copy and novelty.is_barren
        original = original_of(ledger, row, comparison, neighbours, canonical, link_urls) if may_be_copy else None
        original_id = (original.view_of or original.url_id) if original else None
        if original and is_plainer(ledger, row, original):
            original.view_of = original.view_of or row.url_id
            appraisals.save(ledger, row.seed_id, original)
            page.novelty = original.novelty
        elif original:
            page.novelty, page.view_of = Novelty.COPY, original_id
        elif novelty.is_barren and (comparison.is_reordered or (family and family.kind == FamilyKind.FILTERS)):
            page.view_of = next(iter(neighbours.lacking.values()), None) if novelty is Novelty.LIST else None
        if not row.depth:
            page.novelty = Novelty.NEW
        neighbours.learn(Novelty.COPY if original else novelty, original_id)
        fingerprints.add(ledger, row.seed_id, row.url_id, [comparison.whole], lasting=True)

        self._note_repetition(row, family, comparison, page)
        self._count(row, family, page, is_unwanted=hints.noindex or canonical is not None)
        if not page.whole_visit and browser_use.needs_more(ledger, row, captured, page.novelty, comparison):
            self._open_again(row)
        elif page.novelty is Novelty.FIGURES and family and family.figures in SECOND_LOOKS:
            self._consider_second_look(row, page)

    def _novelty_of_page(
        self, row: Judgement, family: Family | None, comparison: Comparison, *, calls_itself_copy: bool
    ) -> Novelty:
        if row.novel:
            return Novelty.NEW
        parent = judgements.link(self.ledger, row.seed_id, row.parent_id)
        here, there = shape_of(row.url), shape_of(parent.url if parent else row.url)
        adds_parameter = here.path == there.path and not set(here.names) <= set(there.names)
        is_variant = bool(here.parameters) and (
            adds_parameter
            or bool(family and family.kind != FamilyKind.SHAPE)
            or has_plain_address(self.ledger, row.seed_id, here)
        )
        if is_variant and (row.status or 0) >= 400:  # it says in ever new words what is wrong with its query
            return Novelty.COPY
        may_add_label = calls_itself_copy or bool(is_variant and family and not family.pages)
        is_filtered = is_variant and family is not None and family.kind == FamilyKind.FILTERS
        return comparison.novelty(is_variant=is_variant, may_add_label=may_add_label, is_filtered=is_filtered)

    def _novelty_of_file(self, row: Judgement, family: Family | None, captured: Captured) -> tuple[Novelty, bool]:
        """Also whether it only exports its page. Such a file is made on request, so new bytes prove nothing."""
        if (row.status or 0) >= 400 or not appraisals.has_new_body(self.ledger, row.capture_id):
            return Novelty.COPY, False
        parent = judgements.link(self.ledger, row.seed_id, row.parent_id)
        if not parent or row.via == Via.REDIRECT:
            return Novelty.NEW, False
        file, page = shape_of(row.url), shape_of(parent.url)
        if family and family.kind == FamilyKind.EXPORTS:
            return Novelty.LIST, True
        if not (file.is_namesake_of(page) or file.repeats(page)):
            return Novelty.NEW, False
        is_list_in_format = file.is_namesake_of(page) or bool(family and family.kind == FamilyKind.FILTERS)
        if is_list_in_format and file.parameters and lists_held_pages(self.ledger, row.seed_id, parent.url):
            return Novelty.LIST, True
        has_new_words = captured.page is not None and self._says_more(row, captured.page.visible_text)
        if not row.suspect:
            return Novelty.NEW, True
        return (Novelty.NEW, False) if has_new_words else (Novelty.ALIKE, True)

    def _says_more(self, row: Judgement, text: str) -> bool:
        """Than the seed's earlier exports, whose cells another export only selects from and rearranges."""
        cells = re.split(r'[\n\t,;"]+', text.lower(), maxsplit=MOST_CELLS)
        wordings = ([word for word in re.findall(r"[^\W\d_]+", cell) if word not in DATE_WORDS] for cell in cells)
        pieces = {hash_of("cell", *words) for words in wordings if words}
        unknown = pieces - fingerprints.first_shown(self.ledger, row.seed_id, pieces).keys()
        fingerprints.add(self.ledger, row.seed_id, row.url_id, unknown)
        return bool(unknown) or not pieces  # a scan has no words

    def _appraise_again(
        self, row: Judgement, family: Family | None, captured: Captured, comparison: Comparison, page: Appraisal
    ) -> None:
        """All that the page showed before is known. What is new now was drawn by script, had failed, or is a clock."""
        if page.second_look:
            page.second_look = False
            if comparison.new_figures and family:
                fingerprints.add(self.ledger, row.seed_id, row.url_id, map(clock_mark, comparison.new_figures))
                tallies.discount_figures(self.ledger, family)
        else:
            page.whole_visit = _is_whole_visit(captured)
            novelty = self._novelty_of_page(row, family, comparison, calls_itself_copy=page.canonical is not None)
            if page.novelty.is_barren and not novelty.is_barren:
                self._find_new_after_all(row, page, novelty)
                self._complete_visit(row, page)
                if family and not family.finds:
                    self._render_others_like(row)
        appraisals.save(self.ledger, row.seed_id, page)

    def _render_others_like(self, row: Judgement) -> None:
        """Its scripts added to its source. So may those of the pages that went without a browser."""
        Mark.DRAWN.put_on_family(self.ledger, row)
        for url_id in appraisals.unrendered_in_family(self.ledger, row.seed_id, row.family_id):
            other = judgements.link(self.ledger, row.seed_id, url_id)
            if other and other.outcome == Outcome.CAPTURED and not other.reason and url_id != row.url_id:
                self._open_again(other)

    def _note_repetition(self, row: Judgement, family: Family | None, comparison: Comparison, page: Appraisal) -> None:
        if not family or not family.first_id or not page.novelty.is_barren:
            return
        first = appraisals.get(self.ledger, row.seed_id, family.first_id)
        if first and not first.repeated and comparison.sources[first.url_id] >= first.size:
            first.repeated = True
            appraisals.save(self.ledger, row.seed_id, first)

    def _count(
        self, row: Judgement, family: Family | None, page: Appraisal, *, is_unwanted: bool = False, credits: bool = True
    ) -> None:
        appraisals.save(self.ledger, row.seed_id, page)
        # The first sign-in form or print version is new to the site, and still no reason to trust the page before it.
        is_template = family and not family.pages and shape_of(row.url).parameters and row.kind == Kind.PAGE
        if family:
            self.queues |= tallies.count(self.ledger, family, row, page.novelty, is_unwanted=is_unwanted)
        if credits and not page.novelty.is_barren and not is_template:
            self._credit_pages_before(row)

    def _find_new_after_all(self, row: Judgement, page: Appraisal, novelty: Novelty) -> None:
        page.novelty, page.view_of = novelty, None
        appraisals.save(self.ledger, row.seed_id, page)
        if family := families.get(self.ledger, row.family_id):
            self.queues |= tallies.count_find(self.ledger, family)
        self._credit_pages_before(row)

    def _credit_pages_before(self, row: Judgement) -> None:
        """Lists that say little themselves have led to something new, so the others of their kind may too."""
        for level in range(MOST_INDEX_LEVELS):
            page = appraisals.get(self.ledger, row.seed_id, row.parent_id)
            parent = judgements.link(self.ledger, row.seed_id, row.parent_id) if page and not page.is_fruitful else None
            if not page or not parent:
                return
            page.led = True
            appraisals.save(self.ledger, row.seed_id, page)
            if (not level or parent.family_id != row.family_id) and (
                family := families.get(self.ledger, parent.family_id)
            ):
                self.queues |= tallies.count_find(self.ledger, family)
            if not level:
                self._complete_visit(parent, page)
            self.credited.append(row := parent)

    def _complete_visit(self, row: Judgement, page: Appraisal) -> None:
        if not page.whole_visit and not row.reason:
            self._open_again(row)

    def _consider_second_look(self, row: Judgement, page: Appraisal) -> None:
        """A counter makes every page new. That matters only where such pages can multiply."""
        parent = appraisals.get(self.ledger, row.seed_id, row.parent_id)
        can_multiply = "?" in row.url or (parent and parent.novelty is not Novelty.NEW)
        if self.looks_twice and can_multiply and not row.reason:
            page.second_look = True
            appraisals.save(self.ledger, row.seed_id, page)
            self._open_again(row, looped=True)

    def _open_again(self, row: Judgement, **changes: object) -> None:
        judgements.requeue(self.ledger, row, turn=Rank.URGENT.given_to(row.turn), **changes)
        self.queues.add(row.queue)


def _is_whole_visit(captured: Captured) -> bool:
    return not (captured.skipped_browser or captured.skipped_exploring)


def is_second_look(ledger: Ledger, row: Judgement) -> bool:
    """Whether the page is whole, and was asked for again only to tell its clocks from its content."""
    page = appraisals.get(ledger, row.seed_id, row.url_id)
    return page is not None and bool(page.second_look)
