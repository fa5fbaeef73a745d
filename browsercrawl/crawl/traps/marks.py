"""What is known of a family, or of an address under any query. It is kept among the seed's fingerprints."""

from enum import Enum, auto

from ...ledger import fingerprints
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement
from ...model.fingerprint import hash_of


class Mark(Enum):
    RENDERED = auto()  # one of its pages has had a browser, if it needed one
    DRAWN = auto()  # loading that page showed something new that its source lacks
    INTERACTIVE = auto()  # exploring that page did
    BEING_RENDERED = auto()
    STATIC = auto()  # one of its barren pages had a whole visit, which added nothing to its source

    def of(self, family_or_address: int | str | None) -> int:
        return hash_of(self.name, family_or_address)

    def is_on_family(self, ledger: Ledger, row: Judgement) -> bool:
        return bool(fingerprints.first_shown(ledger, row.seed_id, [self.of(row.family_id)]))

    def put_on_family(self, ledger: Ledger, row: Judgement) -> None:
        fingerprints.add(ledger, row.seed_id, row.url_id, [self.of(row.family_id)], lasting=True)
