"""Bringing files in, and handing the collection on. Paths are those of the machine that the dashboard runs on."""

import os

from starlette.responses import Response

from ...ledger import exports, imports
from ...model.errors import UsageError
from ..dashboard import OpenCollection
from .changing import run


def imported(here: OpenCollection) -> Response:
    return here.render("curating/import.html", rows=list(imports.files(here.opened.ledger)) if here.last else [])


def import_files(here: OpenCollection) -> Response:
    paths = [_path(here, line) for line in here.ask.text("paths").splitlines() if line.strip()] or [_path(here, "")]
    run(here, "importing", "import", *paths)
    return here.go("import")


def exported(here: OpenCollection) -> Response:
    made = exports.every(here.opened.ledger)
    site = next((each.destination for each in reversed(made) if each.format == exports.SITE), "")
    return here.render("curating/publish.html", exports=made, site=site)


def publish(here: OpenCollection) -> Response:
    player = [f"--player={_path(here, typed)}"] if (typed := here.ask.text("player")) else []
    run(here, "publishing", "publish", f"--to={_path(here, here.ask.text('to'))}", *player)
    return here.go("publish")


def bag(here: OpenCollection) -> Response:
    which = "--all" if here.ask.text("all") else f"--crawl={here.opened.crawl.id}"
    run(here, "exporting", "export", "--format=bagit", which, f"--to={_path(here, here.ask.text('to'))}")
    return here.go("publish")


def _path(here: OpenCollection, typed: str) -> str:
    """Without the quotation marks that a file manager puts around a copied path."""
    if not (path := typed.strip().strip("\"'")) or "\0" in path:
        raise UsageError("Give the path of a file or folder.")
    return str(here.ask.dashboard.workspace.root / os.path.expanduser(path))  # noqa: PTH111 (never raises)
