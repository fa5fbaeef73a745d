"""The shapes that a profile's values take. A form reads its YAML node and also describes itself, as JSON Schema."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from ..model.errors import UsageError
from .problems import Problems, closest
from .textfiles import NOT_UTF8, UNREADABLE

Schema = dict[str, Any]
ABSENT: Any = object()  # what an empty or a wrong value reads as


class Form(Protocol):
    @property
    def label(self) -> str: ...

    def read(self, place: "Place") -> Any:
        """Raises ValueError with the cause and the fix."""

    def schema(self) -> Schema: ...


@dataclass(frozen=True)
class Source:
    """One profile while it is being read."""

    path: Path
    text: str
    problems: Problems
    root: "Section"
    anchored: dict[tuple[int, int], Any] = field(default_factory=dict)  # so that an alias is not read again


class Place(NamedTuple):
    source: Source
    node: Node
    key: str

    @property
    def line(self) -> int:
        return int(self.node.start_mark.line) + 1

    def error(self, message: str) -> None:
        self.source.problems.error(self.source.path, self.line, self.key, message)

    def warn(self, message: str) -> None:
        self.source.problems.warn(self.source.path, self.line, self.key, message)

    def at(self, node: Node, name: str = "") -> "Place":
        return Place(self.source, node, f"{self.key}.{name}".strip("."))

    def child(self, name: str) -> "Place":
        """The place of a key that is written here, or else this place."""
        pairs = self.node.value if isinstance(self.node, MappingNode) else ()
        return next((self.at(key, name) for key, _ in pairs if key.value == name), self)

    def filled_keys(self) -> set[str]:
        """The keys written here with a value, right or wrong."""
        return {str(key.value) for key, value in self.node.value if not _is_empty(value)}

    def read(self, form: Form) -> Any:
        if not self.node.anchor:
            return self._read(form)
        key = id(self.node), id(form)
        if key not in self.source.anchored:
            self.source.anchored[key] = self._read(form)
        return self.source.anchored[key]

    def entries(self) -> Iterator[tuple[str, "Place", "Place"]]:
        """Each key's name and place, and its value's place. Keys merged in with << yield to the others."""
        lines: dict[str, int] = {}
        merged: list[Node] = []
        for key, value in self.node.value:
            name = key.value.strip() if isinstance(key, ScalarNode) else ""
            place = self.at(key, name)
            if not name or self.source.text.startswith("!", key.start_mark.index):
                place.error("a key must be plain text. If this is a value, put it in quotes")
            elif name == "<<":
                merged += value.value if isinstance(value, SequenceNode) else [value]
            elif name in lines:
                place.error(f"this key is repeated; it is also on line {lines[name]}. Join the two")
            else:
                lines[name] = place.line
                yield name, place, self.at(value, name)
        for node in merged:
            if not isinstance(node, MappingNode):
                raise ValueError("<< needs an alias of keys and values, as in <<: *defaults")
            for name, place, value in self.at(node).entries():
                if name not in lines:
                    lines[name] = place.line
                    yield name, place, value

    def _read(self, form: Form) -> Any:
        node = self.node
        empty = _is_empty(node)
        start = self.source.text[node.start_mark.index : node.start_mark.index + 200]
        try:
            if marked := re.match(r"(?:![^!]|&(?=.))[^\s,\]}]*" if empty else r"![^!][^\s,\]}]*", f"{start}\n"):
                typed = marked[0].strip()
                raise ValueError(f"YAML reads `{typed}` as a tag or an anchor, not as text. Quote it: '{typed}'")
            return ABSENT if empty else form.read(self)
        except (ValueError, UsageError) as error:
            self.error(str(error))
            return ABSENT


def _is_empty(node: Node) -> bool:
    return isinstance(node, ScalarNode) and (str(node.tag).endswith(":null") or not node.value.strip())


@dataclass(frozen=True)
class Value:
    label: str
    parse: Callable[[str], Any]
    json: Schema = field(default_factory=lambda: {"type": ["string", "number"]})
    exact: bool = False  # the spaces around it, and curly quotes, are part of it

    def read(self, place: Place) -> Any:
        if not isinstance(place.node, ScalarNode):
            raise ValueError(f"expected one value ({self.label}). If it has [ ] {{ }} or a colon, put it in quotes")
        return self.convert(place.node.value, place)

    def convert(self, text: str, place: Place) -> Any:
        if UNREADABLE in text:
            raise ValueError(f"this {NOT_UTF8}")
        if re.fullmatch("[“‘„].*[”’“]", text.strip()) and not getattr(place.node, "style", None):
            raise ValueError("curly quotes are not quotes in YAML. Use ' or \"")
        if re.search("[\x00\ud800-\udfff]", text):
            raise ValueError("this has an escape that stands for no character. Use single quotes")
        return self.parse(text if self.exact else text.strip())

    def schema(self) -> Schema:
        return self.json


class PathValue(Value):
    """A path, which starts at the profile's folder. `parse` is given the whole of it."""

    def convert(self, text: str, place: Place) -> Any:
        typed = Value("path", Path).convert(text.replace("\\", "/"), place)
        try:
            return self.parse(str(place.source.path.absolute().parent / typed.expanduser()))
        except (OSError, RuntimeError) as error:
            raise ValueError(f"cannot use the path `{text}`: {getattr(error, 'strerror', error)}") from None


@dataclass(frozen=True)
class ListOf:
    """A list, for which one item may stand. `separator` is a regex that splits a text into several."""

    item: Form
    separator: str | None = None

    @property
    def label(self) -> str:
        return f"list of {self.item.label}"

    def read(self, place: Place) -> tuple[Any, ...]:
        nodes = place.node.value if isinstance(place.node, SequenceNode) else [place.node]
        items = (place.at(piece).read(self.item) for node in nodes for piece in self._pieces(node))
        return tuple(item for item in items if item is not ABSENT)

    def schema(self) -> Schema:
        item = self.item.schema()
        return {"anyOf": [{"type": "array", "items": item}, item]}

    def _pieces(self, node: Node) -> list[Node]:
        if self.separator and isinstance(node, ScalarNode) and len(texts := re.split(self.separator, node.value)) > 1:
            return [ScalarNode(node.tag, text, node.start_mark, node.end_mark, node.style) for text in texts]
        return [node]


@dataclass(frozen=True)
class MapOf:
    """Keys of the user's choosing."""

    key: Value
    value: Form

    @property
    def label(self) -> str:
        return f"{self.key.label}: {self.value.label}"

    def read(self, place: Place) -> dict[Any, Any]:
        if not isinstance(place.node, MappingNode):
            raise ValueError(f"expected entries of the form `{self.label}`")
        entries = {}
        for _, key_place, value_place in place.entries():
            key, value = key_place.read(self.key), value_place.read(self.value)
            if key in entries:
                key_place.error(f"`{key}` is repeated in another spelling. Join the two")
            elif key is not ABSENT and value is not ABSENT:
                entries[key] = value
        return entries

    def schema(self) -> Schema:
        return {"type": "object", "additionalProperties": self.value.schema()}


@dataclass(frozen=True)
class Either:
    """One form for the nodes that `is_first` picks, and another for the rest."""

    label: str
    is_first: Callable[[Node], bool]
    first: Form
    second: Form

    def read(self, place: Place) -> Any:
        return (self.first if self.is_first(place.node) else self.second).read(place)

    def schema(self) -> Schema:
        return {"anyOf": [self.first.schema(), self.second.schema()]}


@dataclass(frozen=True)
class Located:
    """Reads as the value and its line, for checks that can only be made later."""

    item: Form

    @property
    def label(self) -> str:
        return self.item.label

    def read(self, place: Place) -> Any:
        value = self.item.read(place)
        return ABSENT if value is ABSENT else (value, place.line)

    def schema(self) -> Schema:
        return self.item.schema()


class Key(NamedTuple):
    form: Form
    help: str
    default: str = ""  # as a user would write it


@dataclass(frozen=True)
class Section:
    """Fixed keys. `build` makes the model from those that are present and right."""

    label: str
    build: Callable[[dict[str, Any], Place], Any]
    keys: Mapping[str, Key]

    def read(self, place: Place) -> Any:
        if not isinstance(place.node, MappingNode):
            example = f"`{next(iter(self.keys))}: …`"
            raise ValueError(f"expected keys with values, such as {example}, with a space after the colon and no dash")
        values = {}
        for name, key_place, value_place in place.entries():
            if name not in self.keys:
                key_place.error(f"unknown key. {self._hint(name, place.source.root)}")
            elif (value := value_place.read(self.keys[name].form)) is not ABSENT:
                values[name] = value
        return self.build(values, place)

    def schema(self) -> Schema:
        return {"$ref": f"#/$defs/{self.label}"}

    def _hint(self, name: str, root: "Section") -> str:
        if re.match(r"\w+:[^/]", name):
            return "Put a space after the colon"
        homes = {path: section for path, section in sections_in(root) if section is not self}
        owners = [f"under `{path}`" if path else "at the top" for path, each in homes.items() if name in each.keys]
        if not owners and (likely := closest(name, self.keys)):
            return f"Did you mean `{likely}`?"
        if owners:
            return f"It belongs {' or '.join(owners[:2])}; check the indentation"
        for path, section in homes.items():
            if likely := closest(name, section.keys, 0.75):
                return f"Did you mean `{likely}`, {f'under `{path}`' if path else 'at the top'}?"
        return f"The keys here are {', '.join(self.keys)}"


def sections_in(root: Section) -> list[tuple[str, Section]]:
    """Every section once, with the shortest path of keys that leads to it."""
    found = [("", root)]
    for path, section in found:
        for name, key in section.keys.items():
            inner = section_of(key.form)
            if inner and all(inner is not known for _, known in found):
                found.append((f"{path}.{name}".strip("."), inner))
    return found


def section_of(form: Form) -> Section | None:
    match form:
        case Section():
            return form
        case ListOf(item=inner) | Located(item=inner) | MapOf(value=inner) | Either(second=inner):
            return section_of(inner)
    return None
