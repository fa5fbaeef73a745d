"""The buttons that run a command. Pressing one twice does what pressing it once does."""

import subprocess
from contextlib import suppress

from starlette.responses import Response

from ..ledger import crawls, patches
from ..ledger.crawls import State
from ..ledger.queries import dashboard
from ..model.errors import CannotContinue, UsageError
from ..model.judgement import Outcome
from ..report import overview
from .commands import Command
from .dashboard import OpenCollection
from .workspace import Collection

AWAITED_SECONDS = 10  # a longer command goes on while the overview shows it


def start(here: OpenCollection) -> Response:
    """`number` is the crawl to resume, continue or abandon. Without it, a new one goes where the profile says."""
    ask, number = here.ask, here.ask.number("number")
    flags = [f"--{name}" for name in ("test", "continue", "fresh") if ask.text(name)]
    if number is None:
        target = ask.dashboard.workspace.admit(here.collection.for_new_crawls())
        _crawl(here, target, flags)
        return ask.go(target)
    if here.crawl_at_work != number:  # else the button was pressed twice
        carry_out = _go_on if ask.text("continue") or ask.text("fresh") else _resume
        carry_out(here, number, flags)
    return here.go(crawl=None if here.last and here.last.id == number else number)


def _resume(here: OpenCollection, number: int, flags: list[str]) -> None:
    """From a page that was left open, the crawl may have ended since. `run` would then start a new one."""
    if crawls.chosen(here.opened.ledger, number).state != State.UNFINISHED:
        raise CannotContinue(f"Crawl {number} has ended since that page was shown, so there is nothing to resume.")
    if patches.is_under_way(here.opened.ledger, number):
        _run(here, "patch", "patching", number, "--failed")
    else:
        _go_on(here, number, flags)


def _go_on(here: OpenCollection, number: int, flags: list[str]) -> None:
    if not (here.last and here.last.id == number):
        raise CannotContinue(f"Crawl {number} is no longer the latest, and only the latest can go on.")
    captured = crawls.total(here.opened.ledger, number, Outcome.CAPTURED) if "--continue" in flags else None
    _crawl(here, here.collection, flags, captured)


def _crawl(here: OpenCollection, target: Collection, flags: list[str], captured_before: int | None = None) -> None:
    if not target.profile:
        raise UsageError("This collection has no profile to crawl. Write one on its Scope page.")
    arguments = ["run", str(target.profile), f"--output={target.folder}", *flags]
    here.ask.dashboard.commands.start(target.folder, "running", arguments, captured_before=captured_before)


def stop(here: OpenCollection) -> Response:
    here.ask.dashboard.commands.stop(here.collection.folder)
    return here.go()


def dismiss(here: OpenCollection) -> Response:
    here.ask.dashboard.commands.dismiss(here.collection.folder)
    return here.go()


def confirm_fresh(here: OpenCollection) -> Response:
    return here.render("fresh.html", number=here.opened.crawl.id)


def confirm_discard(here: OpenCollection) -> Response:
    return here.render("discard.html", number=here.opened.crawl.id)


def keep(here: OpenCollection) -> Response:
    return _decide(here, "keep", "keeping")


def discard(here: OpenCollection) -> Response:
    return _decide(here, "discard", "discarding")


def verify(here: OpenCollection) -> Response:
    sample = here.ask.number("sample")
    _run(here, "verify", "verifying", here.opened.crawl.id, *([f"--sample={sample}"] if sample else []))
    return here.go("verification")


def patch(here: OpenCollection) -> Response:
    _run(here, "patch", "patching", here.opened.crawl.id)
    return here.go("verification")


def retry(here: OpenCollection) -> Response:
    """All that failed, or one seed, whose answer may have been an error page that is no failure otherwise."""
    opened, seed = here.opened, here.ask.text("seed")
    meant = [seed] if seed else dashboard.seed_urls(opened.ledger, opened.crawl.id)
    if here.profile and set(meant).isdisjoint(each.url for each in here.profile.seeds):
        _go_on(here, opened.crawl.id, ["--continue"])  # the seed was corrected, and only a run takes up the new one
    elif seed and (urls := dashboard.last_hops(opened.ledger, opened.crawl.id, seed)):
        _run(here, "patch", "patching", opened.crawl.id, f"--seed={seed}", *urls)
    else:
        _run(here, "patch", "patching", opened.crawl.id, "--failed")
    return here.go()


def _decide(here: OpenCollection, name: str, doing: str) -> Response:
    """The crawl is named by `number`: the latest may have changed since the page was shown, and this one be gone."""
    if (number := here.ask.number("number")) is None:
        raise UsageError(f"Say which crawl to {name}.")
    is_test = {crawl["crawl"]: crawl["test"] for crawl in overview.crawl_rows(here.opened)}
    is_done = is_test.get(number) is False if name == "keep" else number not in is_test
    if not is_done:
        with suppress(subprocess.TimeoutExpired):
            _run(here, name, doing, number).process.wait(AWAITED_SECONDS)
    return here.go(crawl=None)


def _run(here: OpenCollection, name: str, doing: str, number: int, *options: str) -> Command:
    folder = here.collection.folder
    arguments = [name, str(folder), f"--crawl={number}", *options]
    return here.ask.dashboard.commands.start(folder, doing, arguments, crawl=number)
