"""Which profile belongs to which collection, also after a folder was copied or a profile was mistyped."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml.nodes import MappingNode, ScalarNode

from ..model.errors import UsageError
from .document import compose
from .keys import PROFILE
from .load import MAX_PROFILE_SIZE, default_output, load_profile
from .places import ProfileText, YamlPlace
from .problems import Problems, closest
from .textfiles import read_text

ENDINGS = (".yml", ".yaml")
LEVELS_UP = 3
_NAMES_SEEDS = re.compile(r"""(?:^|[{,])[ \t]*["']?seeds(?:_file)?["']?\s*:""", re.MULTILINE)
_TOP_KEY = re.compile(r"""^["']?(\w[\w-]*)["']?[ \t]*(?:[:;=]|$)""", re.MULTILINE)
_PLACING_LINE = re.compile(r"^(?:name|output|notify_env):.*", re.MULTILINE)


class Outline(NamedTuple):
    """What a profile says of its collection. It can be read whatever else is wrong there."""

    name: str
    output: Path | None  # if it is stated
    notify_env: str | None = None

    @property
    def folder(self) -> Path:
        return self.output or default_output(self.name).resolve()

    def leads_to(self, collection: Path) -> bool:
        """The default output does so from some working directory."""
        if self.output:
            return self.output == collection
        return collection.parts[-2:] == default_output(self.name).parts[-2:]


def outline_of(path: Path) -> Outline | None:
    """None for a file that was never meant as a profile."""
    with suppress(UsageError, OSError):
        if path.is_file():
            status = path.stat()
            return _outline(path, status.st_mtime_ns, status.st_size)
    return None


def locate_profile(collection: Path, recorded: Path, seed_urls: Callable[[], Iterable[str]]) -> Path:
    """The profile of a crawl, whose ledger `recorded` where it lay then.

    If the collection was copied or moved with its profile, that is the file of the same name nearest to it.
    """
    collection = collection.resolve()
    namesakes = [
        folder.joinpath(*recorded.parts[start:])
        for folder in (*collection.parents, collection)
        for start in range(1, len(recorded.parts))
    ]
    outlines = {path: outline for path in (recorded, *namesakes) if (outline := outline_of(path))}
    for path, outline in outlines.items():
        if outline.output == collection:
            return path
    for path in namesakes:
        if path not in outlines or collection in path.parents:  # one inside it may be there only as a record
            continue
        if path == recorded or outlines[path].leads_to(collection) or _may_have(path, seed_urls()):
            return path
    return recorded


def profiles_leading_to(collection: Path) -> Iterator[Path]:
    """From the collection's own folder and the few above it, the nearest first."""
    for folder in collection, *collection.parents[:LEVELS_UP]:
        with suppress(OSError):
            for path in sorted(each for each in folder.iterdir() if each.suffix in ENDINGS):
                if (outline := outline_of(path)) and outline.leads_to(collection):
                    yield path


def _may_have(path: Path, seed_urls: Iterable[str]) -> bool:
    try:
        return not {seed.url for seed in load_profile(path).seeds}.isdisjoint(seed_urls)
    except UsageError:
        return True


@lru_cache(maxsize=4096)
def _outline(path: Path, *_state: int) -> Outline | None:
    text = read_text(path, MAX_PROFILE_SIZE)
    if not _is_meant_as_profile(text):
        return None
    problems, stated = Problems(), {}
    root = compose(text, path, problems) or compose(text := "\n".join(_PLACING_LINE.findall(text)), path, problems)
    for key, node in root.value if isinstance(root, MappingNode) else ():
        if isinstance(key, ScalarNode) and key.value in Outline._fields:
            value = YamlPlace(ProfileText(path, text, problems, PROFILE), node, key.value).read(
                PROFILE.keys[key.value].form
            )
            stated[key.value] = value if isinstance(value, str | Path) else None
    name, output, variable = map(stated.get, Outline._fields)
    return Outline(str(name or path.stem), Path(output).resolve() if output else None, str(variable or "") or None)


def _is_meant_as_profile(text: str) -> bool:
    if _NAMES_SEEDS.search(text):
        return True
    keys = set(_TOP_KEY.findall(text)[:100]) - {"name"}
    ours = [key for key in keys if closest(key, PROFILE.keys)]
    return bool(ours) and 2 * len(ours) >= len(keys)
