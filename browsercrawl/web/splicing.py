"""Making a change to a profile's text, and leaving every other character as its author wrote it."""

import io
import json
import re
import textwrap
from copy import deepcopy
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from ..model.errors import UsageError
from ..profile.document import compose
from ..profile.problems import Problems
from ..report.pasting import Edit

_BY_HAND = "This change would remove a key or touch an alias or a comment. Make it in the profile's text."


def spliced(text: str, path: Path, edit: Edit) -> str:
    """`text` must be a valid profile."""
    text = text if text.endswith("\n") else f"{text}\n"
    root = _compose(text, path)
    old = _plain(root)
    new = deepcopy(old)
    edit(new)
    splices = _Splices(text)
    splices.change(root, old, new, flow=False)
    result = splices.result()
    try:
        faithful = _plain(_compose(result, path)) == _plain(_compose(json.dumps(new, ensure_ascii=False), path))
    except UsageError:
        faithful = False
    if not faithful:
        raise UsageError(_BY_HAND)
    return result


def _compose(text: str, path: Path) -> Node:
    problems = Problems()
    root = compose(text, path, problems)
    problems.raise_if_any()
    assert root is not None
    return root


def _plain(node: Node) -> Any:
    if isinstance(node, MappingNode):
        return {key.value: _plain(value) for key, value in node.value}
    if isinstance(node, SequenceNode):
        return [_plain(item) for item in node.value]
    if str(node.tag).endswith(":bool"):
        return node.value.lower() == "true"
    return None if str(node.tag).endswith(":null") else node.value


class _Splices:
    def __init__(self, text: str) -> None:
        self._text = text
        self._is_json = text.lstrip().startswith("{")
        self._splices: list[tuple[int, int, str]] = []

    def result(self) -> str:
        pieces, done = [], 0
        for start, end, written in sorted(self._splices, key=lambda splice: splice[0]):
            pieces += [self._text[done:start], written]
            done = end
        return "".join(pieces) + self._text[done:]

    def change(self, node: Node, old: Any, new: Any, *, flow: bool) -> None:
        if old == new:
            return
        if isinstance(old, dict) and isinstance(new, dict):
            self._change_mapping(node, old, new)
        elif isinstance(old, list) and isinstance(new, list):
            for item, was, becomes in zip(node.value, old, new, strict=False):
                self.change(item, was, becomes, flow=_is_flow(node))
            self._append(node, new[len(old) :])
        elif isinstance(new, dict) and new.get("url") == old and not flow:  # a bare seed gains keys
            self._splices.append((node.start_mark.index, node.start_mark.index, "url: "))
            self._add_lines(node, {name: new[name] for name in new if name != "url"}, node.start_mark.column)
        else:
            start, end = node.start_mark.index, _end(node)
            if not isinstance(node, ScalarNode) and re.search(r"\s#", self._text[start:end]):
                raise UsageError(_BY_HAND)
            self._splices.append((start, end, self._inline(new) + "\n" * (self._text[end - 1] == "\n")))

    def _change_mapping(self, node: Node, old: dict[str, Any], new: dict[str, Any]) -> None:
        if old.keys() - new.keys():
            raise UsageError(_BY_HAND)
        for key, value in node.value:
            if old[key.value] is None and new[key.value] is not None:
                self._fill(key, value, new[key.value], flow=_is_flow(node))
            else:
                self.change(value, old[key.value], new[key.value], flow=_is_flow(node))
        added = {name: value for name, value in new.items() if name not in old}
        if added and "<<" in old:  # a new key would hide the merged one of that name
            raise UsageError(_BY_HAND)
        self._append(node, added)

    def _fill(self, key: Node, value: Node, new: Any, *, flow: bool) -> None:
        colon = self._text.index(":", key.end_mark.index) + 1
        end = value.end_mark.index if value.value else colon  # it may be spelt `null`
        inline = flow or not isinstance(new, dict | list)
        self._splices.append((colon, end, f" {self._inline(new)}" if inline else ""))
        if not inline:
            self._add_lines(key, new, key.start_mark.column + 2)

    def _append(self, node: Node, more: Any) -> None:
        if more and not _is_flow(node):
            self._add_lines(node, more, node.start_mark.column)
        elif more:
            at = _end_of_last(node) if node.value else node.end_mark.index - 1
            self._splices.append((at, at, ", " * bool(node.value) + self._inline(more)[1:-1]))

    def _add_lines(self, after: Node, value: Any, column: int) -> None:
        at = self._text.index("\n", _end(after) - 1) + 1
        self._splices.append((at, at, textwrap.indent(textwrap.dedent(_dump(value, flow=False)), " " * column)))

    def _inline(self, value: Any) -> str:
        if self._is_json:
            return json.dumps(value, ensure_ascii=False)
        return _dump({"x": value}, flow=True).strip().removeprefix("{x: ")[:-1]  # alone, a scalar would get `...`


def _is_flow(node: Node) -> bool:
    return bool(getattr(node, "flow_style", False))


def _end(node: Node) -> int:
    """A block's own end mark lies past the comments that follow it, and so does an empty value's."""
    if isinstance(node, ScalarNode) or _is_flow(node):
        return int(node.end_mark.index)
    return _end_of_last(node)


def _end_of_last(node: Node) -> int:
    if isinstance(node, SequenceNode):
        return _end(node.value[-1])
    key, value = node.value[-1]
    return _end(key if value.start_mark.index == value.end_mark.index else value)


def _dump(value: Any, *, flow: bool) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width, yaml.default_flow_style = 100_000, flow
    if not flow:
        yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(value, text)
    return text.getvalue()
