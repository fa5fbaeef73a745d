"""Writing a first profile: for a new collection, or for one that has none."""

import json
import os
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path

from starlette.responses import Response

from ..model.errors import CannotContinue, UsageError
from ..profile.addresses import parse_seed_url
from ..profile.load import name_for_url
from ..profile.starter import starter_profile
from . import overviews, saving
from .dashboard import OpenCollection, PageRequest
from .workspace import Collection

_writing = threading.Lock()


def create(ask: PageRequest) -> Response:
    try:
        return ask.go(_write(ask, None))
    except UsageError as error:
        return overviews.home(ask, refusal=str(error))


def adopt(here: OpenCollection) -> Response:
    try:
        collection = here.collection if here.collection.profile else _write(here.ask, here.collection.folder)
    except UsageError as error:
        return here.render("no_profile.html", http_status=400, seeds=[here.ask.text("url")], refusal=str(error))
    return here.ask.go(collection, "scope")


def _write(ask: PageRequest, existing: Path | None) -> Collection:
    """Under the first free name, unless the same profile is there already and its collection still unused."""
    try:
        url, fallbacks = parse_seed_url(ask.text("url"))
    except ValueError as error:
        raise UsageError(f"Cannot start from that: {error}.") from None
    workspace = ask.dashboard.workspace
    root, stem = workspace.root, existing.name if existing else name_for_url(url)
    starter = starter_profile(url.removeprefix("https://") if fallbacks else url)
    with _writing:
        taken = {each.folder for each in workspace.scan()}
        for number in count(1):
            name = stem if number == 1 else f"{stem}-{number}"
            path, folder = root / f"{name}.yml", existing or (root / "crawls" / name).resolve()
            output = folder.relative_to(root) if folder.is_relative_to(root) else folder
            text = f"{starter}\noutput: {json.dumps(str(output), ensure_ascii=False)}\n"
            is_unused = bool(existing) or not os.path.lexists(folder)
            if is_unused and _holds(path, text):
                break
            if is_unused and not os.path.lexists(path) and (existing or folder not in taken):
                _create(path, text)
                break
        workspace.scan()
    return Collection(name, folder, path)


def _holds(path: Path, text: str) -> bool:
    with suppress(UsageError):
        return saving.read(path).text == text
    return False


def _create(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise CannotContinue(f"Cannot create {path}: {error.strerror}.") from error
