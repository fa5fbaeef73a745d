"""A position in a profile that is being read: its node, its line and its key."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from ..model.errors import UsageError
from .problems import Problems, TooManyProblems

Schema = dict[str, Any]
ABSENT: Any = object()  # what an empty or a wrong value reads as


class Form(Protocol):
    @property
    def label(self) -> str: ...

    def read(self, place: "YamlPlace") -> Any:
        """Raises ValueError with the cause and the fix."""

    def schema(self) -> Schema: ...


@dataclass(frozen=True)
class ProfileText:
    """One profile while it is being read."""

    path: Path
    text: str
    problems: Problems
    root: Any  # the top section, in which misplaced keys are looked up
    anchored: dict[tuple[int, int], Any] = field(default_factory=dict)  # so that an alias is not read again


class YamlPlace(NamedTuple):
    source: ProfileText
    node: Node
    key: str

    @property
    def line(self) -> int:
        return int(self.node.start_mark.line) + 1

    def error(self, message: str) -> None:
        self.source.problems.error(self.source.path, self.line, self.key, message)

    def warn(self, message: str) -> None:
        self.source.problems.warn(self.source.path, self.line, self.key, message)

    def at(self, node: Node, name: str = "") -> "YamlPlace":
        return YamlPlace(self.source, node, f"{self.key}.{name}".strip("."))

    def child(self, name: str) -> "YamlPlace":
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

    def entries(self) -> Iterator[tuple[str, "YamlPlace", "YamlPlace"]]:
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
        except TooManyProblems:
            raise
        except (ValueError, UsageError) as error:
            self.error(str(error))
            return ABSENT


def _is_empty(node: Node) -> bool:
    return isinstance(node, ScalarNode) and (str(node.tag).endswith(":null") or not node.value.strip())
