"""Turning a change to a profile into lines that a person can paste."""

import io
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ..model.errors import UsageError
from ..profile.addresses import parse_seed_url
from ..profile.load import MAX_PROFILE_SIZE
from ..profile.profile import Profile
from ..profile.textfiles import read_text
from ..profile.values import BOOLEANS

Document = dict[str, Any]
Edit = Callable[[Document], None]
MOST_LINES = 25


def lines_for(profile: Profile, edit: Edit) -> tuple[str, str]:
    """Where to paste, as the end of a sentence, and what.

    A profile may not repeat a key, so a section that it already has is given whole, with the change made.
    """
    if profile.path is None:
        typed = [
            seed.url.removeprefix("https://") if seed.fallbacks else seed.url for seed in profile.seeds[:MOST_LINES]
        ]
        whole: Document = {"name": profile.name, "seeds": typed}
        edit(whole)
        return "save this as a profile and run it", _dump(whole)
    addition: Document = {}
    edit(addition)
    with suppress(UsageError, YAMLError, TypeError, AttributeError):  # the file may have changed during the crawl
        document = YAML().load(read_text(profile.path, MAX_PROFILE_SIZE))
        present = [key for key in addition if key in document]
        edit(document)
        lines = _dump({key: document[key] for key in addition})
        if lines.count("\n") <= MOST_LINES:
            return (
                f"put this in place of the profile's {_names(present)}" if present else "add this to the profile",
                lines,
            )
    return f"merge this into the profile's {_names(list(addition))}", _dump(addition)


def section(document: Document, *keys: str) -> Document:
    for key in keys:
        if not document.get(key):
            document[key] = {}
        document = document[key]
    return document


def as_list(value: Any) -> list[Any]:
    """A profile lets one value stand for a list."""
    return value if isinstance(value, list) else [value] if value else []


def seed_entry(document: Document, url: str) -> Document | None:
    """The keys of a seed that the profile itself names, ready for more. None for one from a seed list."""
    written = document["seeds"] = as_list(document.get("seeds"))
    for position, entry in enumerate(written):
        keys = entry if isinstance(entry, dict) else {"url": entry}
        with suppress(ValueError):  # several seeds on one line
            if parse_seed_url(str(keys.get("url")))[0] == url:
                written[position] = keys
                return keys
    return None


def extend(document: Document, key: str, values: list[Any]) -> None:
    extend_at(section(document, "scope"), key, values)


def extend_at(scope: Document, key: str, values: list[Any]) -> None:
    written = scope.get(key)
    # In place of hosts, it may say true, which covers every host, or false. Each has several spellings.
    switch = BOOLEANS.get(str(written).strip().lower()) if key == "ignore_robots" else None
    items = as_list(written) if switch is None else []
    if not switch and (new := [value for value in values if value not in items]):
        items.extend(new)
        if items is not written:
            scope.pop(key, None)  # with the comments and style that went with the single value
            scope[key] = items


def _names(keys: list[str]) -> str:
    return " and ".join(f"`{key}:`" for key in keys)


def _dump(document: Document) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 100_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(document, text)
    return text.getvalue().rstrip() + "\n"
