"""The buttons that change something. Each runs the command of the same name."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path

from starlette.responses import RedirectResponse, Response

from ..ledger import dashboard_queries
from ..model.errors import CannotContinue, UsageError
from ..profile.addresses import parse_seed_url
from ..profile.load import name_for_url
from ..profile.starter import starter_profile
from .dashboard import Ask, Opened

SETTLING_SECONDS = 10  # a longer job goes on while the overview shows it


def start(here: Opened) -> Response:
    if not here.collection.profile:
        raise UsageError("This collection has no profile to crawl. Write one on its Scope page.")
    flags = [f"--{name}" for name in ("test", "continue", "fresh") if here.ask.text(name)]
    folder = here.collection.folder
    here.ask.dashboard.jobs.start(
        folder, "running", ["run", str(here.collection.profile), f"--output={folder}", *flags]
    )
    return here.go(crawl=None)


def stop(here: Opened) -> Response:
    here.ask.dashboard.jobs.stop(here.collection.folder)
    return here.go()


def dismiss(here: Opened) -> Response:
    here.ask.dashboard.jobs.dismiss(here.collection.folder)
    return here.go()


def confirm_fresh(here: Opened) -> Response:
    return here.render("fresh.html", number=here.view.crawl.id)


def confirm_discard(here: Opened) -> Response:
    return here.render("discard.html", number=here.view.crawl.id)


def keep(here: Opened) -> Response:
    return _settle(here, "keep", "keeping")


def discard(here: Opened) -> Response:
    return _settle(here, "discard", "discarding")


def verify(here: Opened) -> Response:
    sample = here.ask.number("sample")
    _run(here, "verify", "verifying", *([f"--sample={sample}"] if sample else []))
    return here.go("verification")


def patch(here: Opened) -> Response:
    _run(here, "patch", "patching")
    return here.go("verification")


def create(ask: Ask) -> Response:
    try:
        url, fallbacks = parse_seed_url(ask.text("url"))
    except ValueError as error:
        raise UsageError(f"Cannot start from that: {error}.") from None
    name, workspace = name_for_url(url), ask.dashboard.workspace
    path = workspace.root / f"{name}.yml"
    _write_starter(path, url.removeprefix("https://") if fallbacks else url, f"crawls/{name}")
    key = next((each.key for each in workspace.scan() if each.profile == path), None)
    return RedirectResponse(ask.dashboard.link(f"collections/{key}/" if key else ""), 303)


def adopt(here: Opened) -> Response:
    """Gives a profile to a collection that was crawled from a bare URL."""
    workspace, folder = here.ask.dashboard.workspace, here.collection.folder
    urls = dashboard_queries.seed_urls(here.view.ledger, here.view.crawl.id, 2)
    if len(urls) != 1:
        raise UsageError(f"This crawl came from a profile. Put it back, or in {workspace.root} with `output` set.")
    inside = folder.is_relative_to(workspace.root)
    output = folder.relative_to(workspace.root) if inside else folder
    _write_starter(workspace.root / f"{folder.name}.yml", urls[0], str(output))
    workspace.scan()
    return here.go("scope")


def _write_starter(path: Path, url: str, output: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(f"{starter_profile(url)}\noutput: {json.dumps(output, ensure_ascii=False)}\n")
    except OSError as error:
        raise CannotContinue(f"Cannot create {path}: {error.strerror}.") from error


def _settle(here: Opened, command: str, doing: str) -> Response:
    if here.ask.number("crawl") is None:  # "the latest" may have changed since the page was shown
        raise UsageError(f"Say which crawl to {command}.")
    with suppress(subprocess.TimeoutExpired):
        _run(here, command, doing).wait(SETTLING_SECONDS)
    return here.go(crawl=None)


def _run(here: Opened, command: str, doing: str, *options: str) -> "subprocess.Popen[bytes]":
    folder = here.collection.folder
    arguments = [command, str(folder), f"--crawl={here.view.crawl.id}", *options]
    return here.ask.dashboard.jobs.start(folder, doing, arguments).process
