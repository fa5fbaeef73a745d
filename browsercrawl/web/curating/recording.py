"""Filling a gap by hand."""

from starlette.responses import Response

from ...curate.targets import targets_of
from ...ledger import recordings
from ...model.errors import UsageError
from ..dashboard import OpenCollection
from .changing import noting


def start(here: OpenCollection) -> Response:
    if not (profile := here.collection.profile):
        raise UsageError("Recording needs the collection's profile. Write one on its Scope page.")
    url, folder = recordings.page_with(here.opened.ledger, here.opened.crawl.id, _url(here)), here.collection.folder
    if not url:
        raise UsageError(
            f"No page of crawl {here.opened.crawl.id} leads to this URL. Use `browsercrawl record` for it."
        )
    here.ask.dashboard.commands.start(folder, "recording", ["record", str(profile), url, f"--output={folder}"])
    return here.go("recording", url=url)


def show(here: OpenCollection) -> Response:
    ledger, number, url = here.opened.ledger, here.opened.crawl.id, _url(here)
    gaps, was_recorded = recordings.gaps_on(ledger, number, url), recordings.was_recorded(ledger, number, url)
    return here.render("curating/recording.html", url=url, gaps=gaps, was_recorded=was_recorded)


def close_gap(here: OpenCollection) -> Response:
    url = _url(here)
    with noting(here) as ledger:
        recordings.close_gap(ledger, here.opened.crawl.id, url, here.ask.text("reason"))
    return here.go("recording", url=url)


def _url(here: OpenCollection) -> str:
    return targets_of([here.ask.text("url")], prefix=False)[0].url
