"""Telling whether a page is a view of another, and learning from twins what each parameter does."""

from ...ledger import judgements, novelty, twins
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement
from ...ledger.novelty import Appraised
from ...ledger.twins import Twin
from ...scope.blocks import hash_of
from ...scope.home import site_of
from ...scope.novelty import LABEL_SIZE, Appraisal, Novelty
from ...scope.parameters import identity, parameters_of, without_each

SHARE_OF_A_COPY = 0.8  # of the text that its original was the first to show
MOST_SOURCES = 3


class Comparison:
    """A view is left out of `export`, so a page is called one only if another holds all of its content."""

    def __init__(
        self,
        ledger: Ledger,
        row: Judgement,
        digest: int,
        appraisal: Appraisal,
        found: Novelty,
        canonical: Appraised | None,
    ) -> None:
        self._ledger = ledger
        self._row = row
        self._digest = digest
        self._appraisal = appraisal
        self._found = found
        self._canonical = canonical
        self._keys = {parameter.name: hash_of(key) for parameter, key in without_each(row.url).items()}
        self._keys[""] = whole = hash_of(identity(row.url, parameters_of(row.url)))
        self._twins: dict[str, Twin] = {}  # by the parameter in which they differ; one that lacks it is preferred
        for twin in twins.under(ledger, row.seed_id, self._keys.values()):
            if twin.key == whole and twin.name:
                self._twins.setdefault(twin.name, twin)
            for name, key in self._keys.items():
                if name and twin.key == key and twin.name in ("", name):
                    self._twins.setdefault(name, twin)

    def original(self, *, combined: bool) -> int | None:
        """The page that this one is a view of. If that was only found first, it becomes this one's view instead."""
        ledger, row = self._ledger, self._row
        if not (first := self._likest(combined)):
            return None
        adds_parameter = any(
            twin.url_id == first.url_id and twin.key == self._keys[""] for twin in self._twins.values()
        )
        if row.depth and not adds_parameter and first.canonical != hash_of(row.url):
            return first.view_of or first.url_id
        other = judgements.link(ledger, row.seed_id, first.url_id)
        if other and other.depth and first.size - self._appraisal.sources[first.url_id] < self._allowance(first):
            novelty.save(ledger, row.seed_id, first._replace(view_of=first.view_of or row.url_id))
        return None

    def _allowance(self, first: Appraised) -> int:
        """Only a page that calls itself a copy may have had words of its own, such as "Redirected from"."""
        return LABEL_SIZE if first.canonical == hash_of(self._row.url) else 1

    def _likest(self, combined: bool) -> Appraised | None:
        if not self._found.is_barren:
            return None
        candidates = [twin.url_id for twin in self._twins.values() if self._copies(twin)]
        if self._canonical:
            candidates.insert(0, self._canonical.url_id)
        if combined or (self._found is Novelty.NONE and not self._appraisal.retitled):
            candidates += [twin.url_id for twin in self._twins.values() if not twin.name]
        if self._found is Novelty.NONE:
            sources = self._appraisal.sources.most_common(MOST_SOURCES)
            candidates += [source for source, size in sources if size >= LABEL_SIZE and self._holds_most_of(source)]
        return novelty.appraisal(self._ledger, self._row.seed_id, candidates[0]) if candidates else None

    def record(self) -> None:
        ledger, row, site = self._ledger, self._row, site_of(self._row.url)
        for name, twin in self._twins.items():
            evidence = twins.evidence(ledger, row.seed_id, site, name)
            if not self._found.is_barren:
                evidence.changed += self._found is Novelty.NEW
                evidence.refigured += self._found is Novelty.FIGURES
                evidence.copies = 0
            elif self._is_same(twin):
                evidence.same += 1
            else:
                evidence.rearranged += 1
            if self._found.is_barren and self._copies(twin):
                evidence.copies += 1
                evidence.spread += twin.key != evidence.last_key
                evidence.last_key = twin.key
            twins.save_evidence(ledger, row.seed_id, site, name, evidence)
        twins.add(ledger, row.seed_id, (Twin(key, name, row.url_id, self._digest) for name, key in self._keys.items()))

    def _is_same(self, twin: Twin) -> bool:
        return self._found is Novelty.NONE and twin.digest == self._digest

    def _copies(self, twin: Twin) -> bool:
        if self._is_same(twin) or (self._canonical and self._canonical.url_id == twin.url_id):
            return True
        # Only a page that adds a parameter may echo it. Between two values, the echo may be all that a page says.
        return self._found <= (Novelty.NONE if twin.name else Novelty.ECHO) and self._holds_most_of(twin.url_id)

    def _holds_most_of(self, url_id: int) -> bool:
        source = novelty.appraisal(self._ledger, self._row.seed_id, url_id)
        return bool(source and self._appraisal.sources[url_id] >= SHARE_OF_A_COPY * source.size > 0)
