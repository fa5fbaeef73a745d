"""When `run` sends an alert."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import typer

from ..crawl.alerts import Alerts
from ..crawl.run import Finished
from ..crawl.store.collection import in_use
from ..model.errors import UsageError
from ..profile.locating import outline_of
from ..report.open_crawl import opening_crawl
from ..report.setbacks import setbacks
from .console import warn


@contextmanager
def alerting_on_failure(source: str, output: Path | None) -> Iterator[None]:
    """The profile is read in outline, because a mistake in it stops a scheduled crawl as surely as a full disk."""
    try:
        yield
    except typer.Exit:  # someone stopped it
        raise
    except Exception as error:
        outline = outline_of(Path(source))
        # Cron goes on calling while a long crawl runs, and that is no failure.
        if outline and outline.notify_env and not in_use(output or outline.folder):
            with suppress(UsageError):  # that the alerts themselves are wrong is the error, or will be the next
                _send(Alerts(outline.notify_env, outline.name), "the crawl failed", str(error).split("\n"))
        raise


def alert_to_setbacks(alerts: Alerts, finished: Finished) -> None:
    with opening_crawl(finished.collection, finished.crawl) as opened:
        lines = setbacks(opened)
    if lines:
        _send(alerts, f"crawl {finished.crawl} needs a look", [*lines, f"The collection is {finished.collection}"])


def _send(alerts: Alerts, headline: str, lines: list[str]) -> None:
    if not alerts.send(headline, lines):
        warn("An alert could not be delivered. Try the URLs that `notify_env` names with `apprise -vv -b test URL`.")
