"""Describing the collection and its seeds. A description is kept in the profile, where that has a place for it."""

from pathlib import Path
from typing import Any

from starlette.responses import Response

from ...ledger import descriptions
from ...ledger.descriptions import COLLECTION
from ...ledger.queries import dashboard
from ...model.about import ELEMENTS, About, about_of
from ...model.errors import UsageError
from ...profile.load import parse_profile
from ...profile.profile import Profile
from ...report.pasting import Document, seed_entry
from .. import saving
from ..dashboard import OpenCollection
from ..splicing import spliced
from ..workspace import profile_at
from .changing import noting

SEEDS_OFFERED = 200


def show(here: OpenCollection) -> Response:
    profile, seed = _profile(here), here.ask.text("seed")
    about = _in_profile(profile, seed)
    if about is None:
        about = about_of(descriptions.of_seed(here.opened.ledger, seed))
    return _page(here, profile, {element: "\n".join(texts) for element, texts in about})


def save(here: OpenCollection) -> Response:
    profile, seed = _profile(here), here.ask.text("seed")
    typed = {element: here.ask.text(element).replace("\r", "") for element in ELEMENTS}
    about = about_of({element: text.split("\n") for element, text in typed.items()})
    try:
        if here.collection.profile and _in_profile(profile, seed) not in (None, about):
            _write_profile(here.collection.profile, seed, about)
    except UsageError as error:
        return _page(here, profile, typed, http_status=400, refusal=str(error))
    if here.last:
        with noting(here) as ledger:
            descriptions.describe(ledger, seed, about)
    return here.go("about", seed=seed, saved=1)


def _profile(here: OpenCollection) -> Profile | None:
    return profile_at(here.collection.profile) if here.collection.profile else None


def _in_profile(profile: Profile | None, url: str) -> About | None:
    """None for what the profile does not have, such as an imported seed."""
    if not profile:
        return None
    return profile.about if url == COLLECTION else next((seed.about for seed in profile.seeds if seed.url == url), None)


def _page(here: OpenCollection, profile: Profile | None, values: dict[str, str], **more: Any) -> Response:
    seeds = [seed.url for seed in profile.seeds[:SEEDS_OFFERED]] if profile else []
    if opened := here.opened_if_any:
        seeds += dashboard.seed_urls(opened.ledger, opened.crawl.id, SEEDS_OFFERED)
    context = {
        "elements": ELEMENTS,
        "values": values,
        "seeds": list(dict.fromkeys(seeds)),
        "seed": here.ask.text("seed"),
    }
    return here.render("curating/about.html", **context, **more)


def _write_profile(path: Path, url: str, about: About) -> None:
    def edit(document: Document) -> None:
        holder = document if url == COLLECTION else _written_seed(document, url)
        stated, wanted = holder.get("about") or {}, dict(about)
        # Splicing removes no key and shortens no list, but it replaces a list that is given as a tuple.
        for element in dict.fromkeys([*stated, *wanted]):
            texts = wanted.get(element, ())
            if stated.get(element) not in (list(texts), texts[0] if len(texts) == 1 else texts or None):
                stated[element] = texts[0] if len(texts) == 1 else texts
        holder["about"] = stated

    text, version = saving.read(path)
    text = spliced(text, path, edit)
    parse_profile(text, path)
    try:
        saving.save(path, text, version)
    except saving.EditedMeanwhile:
        raise UsageError(f"{path.name} was edited at the same moment. Save again.") from None


def _written_seed(document: Document, url: str) -> Document:
    if keys := seed_entry(document, url):
        return keys
    raise UsageError("This seed comes from a list. Describe it there, in columns such as `title` and `description`.")
