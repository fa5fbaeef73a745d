"""Keeping count of pages that hold nothing new, and deciding by that which URLs are set aside as traps."""

from ...ledger import families, judgements
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, QueueId
from ...scope import traps

MOST_INDEX_LEVELS = 4  # such as decade, year, month and day


def trap_rule(ledger: Ledger, row: Judgement) -> str | None:
    """A regex that would block the trap, if the URL belongs to one."""

    def barren(key: str) -> int:
        return families.barren(ledger, row.seed_id, key)

    if row.counted or not row.depth:
        return None
    if (twins := traps.session_twins(row.url)) and barren(twins.key) and barren(_all_twins(row)) >= traps.BARREN_LIMIT:
        return twins.block_regex
    if not row.suspect:
        return None
    counts = {family: barren(family.key) for family in traps.families(row.url)}
    most = max(counts.values(), default=0)
    if most >= traps.BARREN_LIMIT or (most >= traps.TRIAL and barren(traps.section(row.url)) >= traps.BARREN_LIMIT):
        return next(family.block_regex for family, count in counts.items() if 2 * count > most)
    return None


def count_barren(ledger: Ledger, row: Judgement) -> None:
    families.count_barren(ledger, row.seed_id, _keys(row.url) + _meet_twin(ledger, row))


def count_novel(ledger: Ledger, row: Judgement) -> set[QueueId]:
    """Returns the queues that have grown."""
    families.acquit(ledger, row.seed_id, _keys(row.url) + _meet_twin(ledger, row))
    # Lists that say little themselves have led to something new, so the others of their kind may too.
    rules: set[str] = set()
    for _ in range(MOST_INDEX_LEVELS):
        parent = row.suspect and judgements.link(ledger, row.seed_id, row.parent_id)
        if not parent:
            break
        row = parent
        families.acquit(ledger, row.seed_id, _keys(row.url))
        rules.update(family.block_regex for family in traps.families(row.url))
    return families.release(ledger, row.crawl_id, row.seed_id, rules) if rules else set()


def credit_page(ledger: Ledger, embed: Judgement) -> set[QueueId]:
    """An embed that comes after its page was weighed may show that the page held something new after all."""
    page = judgements.link(ledger, embed.seed_id, embed.parent_id) if embed.novel else None
    if not page or page.novel:
        return set()
    judgements.change(ledger, page, novel=True)
    return count_novel(ledger, page)


def _keys(url: str) -> list[str]:
    keys = [family.key for family in traps.families(url)]
    return [*keys, traps.section(url)] if keys else []


def _meet_twin(ledger: Ledger, row: Judgement) -> list[str]:
    """Note that the page was seen under a session id. Returns what it counts towards, if it was seen under another."""
    if not (twins := traps.session_twins(row.url)):
        return []
    met = families.barren(ledger, row.seed_id, twins.key)
    families.count_barren(ledger, row.seed_id, [twins.key])
    return [_all_twins(row)] if met else []


def _all_twins(row: Judgement) -> str:
    return f"twins on host {row.host_id}"
