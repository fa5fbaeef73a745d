"""The shapes that a profile's values take. A form reads its YAML node and also describes itself, as JSON Schema."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from .places import ABSENT, Form, Schema, YamlPlace
from .problems import closest
from .textfiles import NOT_UTF8, UNREADABLE


@dataclass(frozen=True)
class Value:
    label: str
    parse: Callable[[str], Any]
    json: Schema = field(default_factory=lambda: {"type": ["string", "number"]})
    exact: bool = False  # the spaces around it are part of it
    one_line: bool = False  # a second line can only be a second item

    def read(self, place: YamlPlace) -> Any:
        if not isinstance(place.node, ScalarNode):
            raise ValueError(f"expected one value ({self.label}). If it has [ ] {{ }} or a colon, put it in quotes")
        if place.node.end_mark.line >= place.line and not place.node.style:  # YAML joins such lines into one value
            written = place.source.text[place.node.start_mark.index : place.node.end_mark.index]
            if self.one_line or re.search(r"\n *- ", written):
                raise ValueError("these lines read as one value. Start each item with a dash, all equally indented")
        return self.convert(place.node.value, place)

    def convert(self, text: str, place: YamlPlace) -> Any:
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

    def convert(self, text: str, place: YamlPlace) -> Any:
        if re.match(r"[a-z][a-z0-9+]+://", text, re.IGNORECASE):
            raise ValueError(f"`{text}` is a URL, not a path. Use a local or mounted folder")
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

    def read(self, place: YamlPlace) -> tuple[Any, ...]:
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

    def read(self, place: YamlPlace) -> dict[Any, Any]:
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

    def read(self, place: YamlPlace) -> Any:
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

    def read(self, place: YamlPlace) -> Any:
        value = self.item.read(place)
        return ABSENT if value is ABSENT else (value, place.line)

    def schema(self) -> Schema:
        return self.item.schema()


class Setting(NamedTuple):
    form: Form
    help: str
    default: str = ""  # as a user would write it


@dataclass(frozen=True)
class Section:
    """Fixed keys. `build` makes the model from those that are present and right."""

    label: str
    build: Callable[[dict[str, Any], YamlPlace], Any]
    keys: Mapping[str, Setting]

    def read(self, place: YamlPlace) -> Any:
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
