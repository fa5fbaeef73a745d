"""A collection's tabs, in groups that follow the work."""

from typing import NamedTuple


class Tab(NamedTuple):
    page: str  # its address below the collection's
    label: str
    needs_crawl: bool = True
    changes: bool = False  # it is for changing the collection, so a snapshot's job does not have it


GROUPS = {
    "Overview": (
        Tab("", "Summary", needs_crawl=False),
        Tab("crawls", "Crawls"),
        Tab("schedule", "Schedule", needs_crawl=False, changes=True),
        Tab("about", "About", needs_crawl=False, changes=True),
        Tab("import", "Import", needs_crawl=False, changes=True),
    ),
    "Scope": (
        Tab("scope", "Profile", needs_crawl=False, changes=True),
        Tab("tree", "Tree"),
        Tab("traps", "Traps"),
        Tab("parameters", "Parameters"),
    ),
    "Review": (
        Tab("gaps", "Gaps"),
        Tab("verification", "Verification"),
        Tab("review", "Pages"),
        Tab("changes", "Changes"),
        Tab("writes", "Writes"),
    ),
    "Browse": (
        Tab("search", "Search"),
        Tab("screenshots", "Screenshots"),
        Tab("withheld", "Takedowns"),
        Tab("publish", "Publish", changes=True),
    ),
    "Reports": (
        Tab("seeds", "Seeds"),
        Tab("hosts", "Hosts"),
        Tab("types", "Types"),
        Tab("urls", "URLs"),
        Tab("links", "Links"),
        Tab("controls", "Controls"),
    ),
}
LABELS = {tab.page: tab.label for tabs in GROUPS.values() for tab in tabs}


def offered(*, has_crawl: bool, read_only: bool) -> dict[str, list[Tab]]:
    """The groups that have something to show, each with those of its tabs."""
    groups = {
        name: [tab for tab in tabs if (has_crawl or not tab.needs_crawl) and not (read_only and tab.changes)]
        for name, tabs in GROUPS.items()
    }
    return {name: tabs for name, tabs in groups.items() if tabs}
