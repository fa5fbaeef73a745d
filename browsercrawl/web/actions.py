"""The buttons that run a command. Pressing one twice does what pressing it once does."""

import subprocess
from contextlib import suppress

from starlette.responses import Response

from ..ledger import dashboard_queries
from ..model.errors import CannotContinue, UsageError
from ..report import overview
from .commands import Command
from .dashboard import Opened

AWAITED_SECONDS = 10  # a longer command goes on while the overview shows it


def start(here: Opened) -> Response:
    """`number` is the crawl to resume, continue or abandon. Without it, a new one goes where the profile says."""
    ask, number = here.ask, here.ask.number("number")
    if not (profile := here.collection.profile):
        raise UsageError("This collection has no profile to crawl. Write one on its Scope page.")
    target = here.collection if number else ask.dashboard.workspace.admit(here.collection.for_new_crawls())
    flags = [f"--{name}" for name in ("test", "continue", "fresh") if ask.text(name)]
    if number and not here.activity and not (here.last and here.last.id == number):
        raise CannotContinue(f"Crawl {number} is no longer the latest, and only the latest can go on.")
    ask.dashboard.commands.start(target.folder, "running", ["run", str(profile), f"--output={target.folder}", *flags])
    return ask.go(target)


def stop(here: Opened) -> Response:
    here.ask.dashboard.commands.stop(here.collection.folder)
    return here.go()


def dismiss(here: Opened) -> Response:
    here.ask.dashboard.commands.dismiss(here.collection.folder)
    return here.go()


def confirm_fresh(here: Opened) -> Response:
    return here.render("fresh.html", number=here.view.crawl.id)


def confirm_discard(here: Opened) -> Response:
    return here.render("discard.html", number=here.view.crawl.id)


def keep(here: Opened) -> Response:
    return _decide(here, "keep", "keeping")


def discard(here: Opened) -> Response:
    return _decide(here, "discard", "discarding")


def verify(here: Opened) -> Response:
    sample = here.ask.number("sample")
    _run(here, "verify", "verifying", here.view.crawl.id, *([f"--sample={sample}"] if sample else []))
    return here.go("verification")


def patch(here: Opened) -> Response:
    _run(here, "patch", "patching", here.view.crawl.id)
    return here.go("verification")


def retry(here: Opened) -> Response:
    """All that failed, or one seed, whose answer may have been an error page that is no failure otherwise."""
    view, seed = here.view, here.ask.text("seed")
    urls = dashboard_queries.last_hops(view.ledger, view.crawl.id, seed) if seed else []
    _run(here, "patch", "patching", view.crawl.id, *([f"--seed={seed}", *urls] if urls else ["--failed"]))
    return here.go()


def _decide(here: Opened, name: str, doing: str) -> Response:
    """The crawl is named by `number`: the latest may have changed since the page was shown, and this one be gone."""
    if (number := here.ask.number("number")) is None:
        raise UsageError(f"Say which crawl to {name}.")
    is_test = {crawl["crawl"]: crawl["test"] for crawl in overview.crawl_rows(here.view)}
    is_done = is_test.get(number) is False if name == "keep" else number not in is_test
    if not is_done:
        with suppress(subprocess.TimeoutExpired):
            _run(here, name, doing, number).process.wait(AWAITED_SECONDS)
    return here.go(crawl=None)


def _run(here: Opened, name: str, doing: str, number: int, *options: str) -> Command:
    folder = here.collection.folder
    return here.ask.dashboard.commands.start(folder, doing, [name, str(folder), f"--crawl={number}", *options])
