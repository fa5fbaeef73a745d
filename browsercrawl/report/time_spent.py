"""Says where a crawl's time went, when one cause took most of it."""

from ..ledger import pages
from ..ledger.queries import figures
from ..ledger.selection import Row
from ..profile.profile import Profile
from ..profile.quantities import format_duration
from .open_crawl import OpenCrawl
from .wording import counted

SHORTEST_CRAWL = 60  # seconds: a shorter one raises no question
FEW_PAGES = 5


def main_cause(opened: OpenCrawl, totals: Row, profile: Profile) -> str | None:
    """`totals` is the crawl's summary."""
    ledger, crawl, seconds, delay = opened.ledger, opened.crawl.id, totals["seconds"], profile.politeness.delay
    if seconds < SHORTEST_CRAWL:
        return None
    busiest = max(figures.of_hosts(ledger, crawl), key=lambda host: host["pages"] + host["files"], default=None)
    if busiest and (turns := busiest["pages"] + busiest["files"]) * delay > 0.75 * seconds:
        return (
            f"Most of the time went to being polite: {counted(turns, 'request')} to {busiest['host']}, "
            f"{delay:g} s apart. With its owner's consent, lower politeness.delay."
        )
    rendered, cost = pages.total_cost(ledger, crawl)
    if cost.seconds < seconds / 2:
        return None
    slowest = pages.slowest(ledger, crawl, min(FEW_PAGES, rendered // 10))
    if (in_slowest := sum(spent for _, spent in slowest)) > cost.seconds / 2:
        return (
            f"Most of the browser's time went to {counted(len(slowest), 'page')} of {rendered:,}: "
            f"{format_duration(round(in_slowest))}. The slowest is {slowest[0][0]}"
        )
    if cost.exploring_seconds > cost.seconds / 2:
        return (
            f"Most of the browser's time went to exploring: {counted(cost.gestures, 'gesture')} on "
            f"{counted(rendered, 'page')}. `report urls --format csv` has the seconds and gestures of each, "
            "and browser.explore takes exceptions."
        )
    return None
