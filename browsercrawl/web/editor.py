"""The scope editor: a profile's text, a rule that is being added to it, and what both would change."""

import difflib
from dataclasses import replace
from pathlib import Path
from typing import Any

from starlette.responses import Response

from ..ledger.queries import dashboard
from ..model.errors import CannotContinue, UsageError
from ..profile.load import parse_profile
from ..profile.locating import outline_of
from . import actions, saving
from .dashboard import OpenCollection
from .rules import KINDS, adding
from .scheduling import outlook
from .splicing import spliced
from .workspace import Collection

SEEDS_OFFERED = 200


def show(here: OpenCollection) -> Response:
    if not (path := here.collection.profile):
        seeds = dashboard.seed_urls(here.opened.ledger, here.opened.crawl.id, 1) if here.last else []
        return here.render("no_profile.html", seeds=seeds)
    text, version = saving.read(path)
    if topic := here.ask.text("advice"):
        for advice in here.ask.dashboard.adviser.about(here.opened, path).result():
            try:
                text = spliced(text, path, advice.edit) if advice.topic == topic else text
            except UsageError:
                return _page(here, text, version, by_hand=advice)
    return _page(here, text, version)


def submit(here: OpenCollection) -> Response:
    """Whatever goes wrong, the page comes back with what was typed."""
    ask, path = here.ask, _path(here)
    typed, version, step = _typed(here), ask.text("version"), ask.text("step")
    before = outline_of(path)
    try:
        text = _with_rule(here, typed)
        parse_profile(text, path)
        if step == "preview":
            return _page(here, typed, version, **_judged(here, text))
        if step == "add":
            return _page(here, text, version, value="", seed="")
        saving.save(path, text, ask.text("overrule") or version)
    except saving.EditedMeanwhile:
        present = saving.read(path)
        conflict = {"version": present.version, "lines": _difference(present.text, text)}
        return _page(here, typed, version, http_status=409, conflict=conflict)
    except (UsageError, CannotContinue) as error:
        return _page(here, typed, version, http_status=400, refusal=_near(error, path))
    after, collection = outline_of(path), here.collection
    if after and before and after.folder != before.folder:
        collection = ask.dashboard.workspace.admit(Collection(after.name, after.folder, path))
    if step == "start":
        return actions.start(here if ask.text("number") else replace(here, collection=collection))
    return here.go("scope", saved=1) if collection.key == here.collection.key else ask.go(collection, "scope", saved=1)


def live_preview(here: OpenCollection) -> Response:
    try:
        context = _judged(here, _with_rule(here, _typed(here)))
    except (UsageError, CannotContinue) as error:
        context = {"problem": _near(error, _path(here))}
    return here.render("preview.html", **context)


def _path(here: OpenCollection) -> Path:
    if not here.collection.profile:
        raise UsageError("This collection's profile is gone.")
    return here.collection.profile


def _typed(here: OpenCollection) -> str:
    return here.ask.values.get("profile", "").replace("\r\n", "\n")


def _with_rule(here: OpenCollection, text: str) -> str:
    ask, path = here.ask, _path(here)
    if not ask.text("value"):
        return text
    return spliced(text, path, adding(parse_profile(text, path), ask.text("kind"), ask.text("value"), ask.text("seed")))


def _judged(here: OpenCollection, text: str) -> dict[str, Any]:
    path = _path(here)
    profile = parse_profile(text, path)
    return {
        "result": here.ask.dashboard.previews.make(here.opened, profile) if here.last else None,
        "warnings": [_near(warning, path) for warning in profile.warnings],
        "unsaved": _difference(saving.read(path).text, text),
    }


def _page(here: OpenCollection, text: str, version: str, **more: Any) -> Response:
    seeds = [seed.url for seed in here.profile.seeds[:SEEDS_OFFERED]] if here.profile else []
    context = {name: here.ask.text(name) for name in ("kind", "value", "seed")} | more
    context["differs"] = saving.version_of(text) != version
    context["outlook"] = outlook(here)
    return here.render("scope.html", text=text, version=version, kinds=KINDS, seeds=seeds, **context)


def _difference(old: str, new: str) -> list[str]:
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=1, lineterm=""))[3:]
    return [" …" if line.startswith("@@") else line for line in lines]


def _near(message: object, path: Path) -> str:
    return str(message).replace(f"{path}:", "Line ")
