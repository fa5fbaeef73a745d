"""Finding the held page that another is a copy of, and learning from such pairs what each parameter does."""

from collections.abc import Collection
from urllib.parse import unquote, unquote_plus

from ...ledger import appraisals, fingerprints, judgements, links, parameters
from ...ledger.appraisals import Appraisal, Novelty
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement
from ...model.fingerprint import LABEL_SIZE, hash_of
from ...model.urls import path_of
from ...model.values import is_random
from ...scope.home import site_of
from ...scope.parameters import Parameter, identity, parameters_of, without_each
from .comparing import Comparison

SHARE_OF_A_COPY = 0.8  # of the text that its original was the first to show
COPIES_TO_SUSPECT = 3  # by one parameter, before its URLs become a family of their own


class Neighbours:
    """The held URLs that differ from this one in a single parameter, or only in spelling."""

    def __init__(self, ledger: Ledger, row: Judgement) -> None:
        self._ledger = ledger
        self._row = row
        self._site = site_of(row.url)
        self._own_key = self._key(identity(row.url, parameters_of(row.url)))
        rests = without_each(row.url)
        lacking = {parameter: self._key(rest) for parameter, rest in rests.items()}
        self._with_any_value = {parameter: self._key(rest, parameter.name) for parameter, rest in rests.items()}
        keys = self._own_key, *lacking.values(), *self._with_any_value.values()
        held = {
            key: url_id
            for key, url_id in fingerprints.first_shown(ledger, row.seed_id, keys).items()
            if url_id != row.url_id
        }
        self.lacking = {parameter: held[key] for parameter, key in lacking.items() if key in held}
        others = {parameter: held[key] for parameter, key in self._with_any_value.items() if key in held}
        self._by_difference: dict[Parameter | None, int] = {None: held[self._own_key]} if self._own_key in held else {}
        self._by_difference.update((others | self.lacking).items())

    def _key(self, *parts: str) -> int:
        return hash_of("url", self._site, *map(unquote, parts))

    def idle_differences(self) -> list[Parameter | None]:
        """Those that have so far only made copies. None stands for the spelling."""
        counts = {each: self._comparisons(each) for each in self._by_difference}
        return [
            each for each, seen in counts.items() if seen.same >= max(COPIES_TO_SUSPECT, SHARE_OF_A_COPY * seen.total)
        ]

    def learn(self, novelty: Novelty, original_id: int | None) -> None:
        ledger, row = self._ledger, self._row
        is_same = original_id and path_of(judgements.url_of(ledger, original_id)) == path_of(row.url)
        for difference in self._by_difference:
            counts = self._comparisons(difference)
            if not novelty.is_barren:
                counts.changed += 1
            elif is_same or original_id in self._by_difference.values():
                counts.same += 1
            else:
                counts.rearranged += 1
            parameters.save(ledger, row.seed_id, self._site, difference.name if difference else "", counts)
        fingerprints.add(ledger, row.seed_id, row.url_id, [self._own_key, *self._with_any_value.values()], lasting=True)

    def _comparisons(self, difference: Parameter | None) -> parameters.Comparisons:
        return parameters.comparisons(
            self._ledger, self._row.seed_id, self._site, difference.name if difference else ""
        )


def original_of(
    ledger: Ledger,
    row: Judgement,
    comparison: Comparison,
    neighbours: Neighbours,
    canonical: Appraisal | None,
    link_urls: Collection[str],
) -> Appraisal | None:
    """For a page with nothing new: a held one that has all of its content. The page is then left out of `export`."""
    if same := fingerprints.first_shown(ledger, row.seed_id, [comparison.whole]):
        return appraisals.get(ledger, row.seed_id, same[comparison.whole])
    if comparison.is_reordered:
        return None
    if canonical and not _lists_more(ledger, row, canonical, link_urls):
        return canonical
    for url_id in () if comparison.has_new_data else neighbours.lacking.values():
        page = appraisals.get(ledger, row.seed_id, url_id)
        shows_most = page and comparison.sources[url_id] >= max(LABEL_SIZE, SHARE_OF_A_COPY * page.size)
        if page and shows_most and not _lists_more(ledger, row, page, link_urls):
            return page
    for url_id, size in comparison.sources.most_common(3):  # a copy that names this page, and happened to come first
        page = appraisals.get(ledger, row.seed_id, url_id)
        if page and page.canonical == hash_of(row.url) and page.size - size < LABEL_SIZE:
            return page
    return None


def is_plainer(ledger: Ledger, row: Judgement, other: Appraisal) -> bool:
    """Whether of two pages with the same content, this is the one that `export` should keep."""
    if not (other_row := judgements.link(ledger, row.seed_id, other.url_id)) or not other_row.depth:
        return False
    extends_it = other_row.url.startswith((f"{row.url}?", f"{row.url}&", f"{row.url};"))
    return not row.depth or extends_it or other.canonical == hash_of(row.url)


def _lists_more(ledger: Ledger, row: Judgement, other: Appraisal, link_urls: Collection[str]) -> bool:
    """A list's second page may repeat the text of its first, and name it as canonical. Its links are others.

    Links that only hand on the page's own parameters do not count.
    """
    theirs = {link.url for link in links.on_page(ledger, row.seed_id, other.url_id)}
    theirs.add(other_url := judgements.url_of(ledger, other.url_id))
    added = set(parameters_of(row.url)) - set(parameters_of(other_url))
    echoes = [name if is_random(value) else f"{name}={value}" for name, value in added]
    more = (unquote_plus(unquote(url)) for url in link_urls if url not in theirs)
    return sum(not any(echo in url for echo in echoes) for url in more) > 1
