"""YAML text to a tree of nodes that know their lines.

Values stay text until a key's form reads them, so YAML never turns `no`, `1:30` or `010` into something else.
"""

import re
import warnings
from itertools import pairwise
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode
from ruamel.yaml.reader import ReaderError

from .problems import Problems

MAX_ALIASED_VALUES = 1_000_000
_SYNTAX_HINTS = (
    (r"^\s*\t|:\t|-\t", "Use spaces here, not tabs"),
    ("\u00a0", "This line has a no-break space; use ordinary spaces"),
    (r"[-:\[,]\s*![^\s!]", "A value that starts with ! must be in quotes, as in '!sports'"),
    (r"[-:\[,]\s*[*%@`]", "A value that starts with *, %, @ or ` must be in quotes, as in '*.example.org'"),
    (r'"[^"]*\\', "Put a value with backslashes in single quotes, as in '\\d+'"),
    (r"^\s*(?:- )?\w+:[^\s/]", "Put a space after the colon"),
    (r"^\s*-[^\s-]", "Put a space after the dash"),
    (r"^```", "Remove the ``` lines around the profile"),
    (r"^---", "A profile is one YAML document; remove this line"),
)
_NO_CONTINUATION = re.compile(r"\s*(?:$|#|-\s|[\w-]+:(?:\s|$))")  # a blank line, a comment, an item or a key
_GENERAL_HINT = (
    "Check the indentation, the brackets and the quotes here, and quote any value with : # ? [ ] { } or a comma"
)


def compose(text: str, path: Path, problems: Problems) -> Node | None:
    """The document's root, or None if it is empty or, with a problem added, unreadable."""
    try:
        with warnings.catch_warnings(action="ignore"):
            root: Node | None = YAML(typ="safe", pure=True).compose(text)
        if root is not None:
            _Expansion().measure(root)
    except MarkedYAMLError as error:
        line, message = _explain(error, text.split("\n"))
        problems.error(path, line, "", message)
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        problems.error(path, line, "", f"remove the invisible control character U+{error.character:04X}")
    except RecursionError:
        problems.error(path, 1, "", "values are nested without end, or hundreds deep. A profile needs six levels")
    except _TooManyAliases as error:
        message = f"aliases (*name) expand to more than the limit of {MAX_ALIASED_VALUES:,} values. Use fewer"
        problems.error(path, error.args[0], "", message)
    except (AssertionError, ValueError, OverflowError):  # the parser's answer to a bad %YAML line or escape
        problems.error(path, 1, "", "not valid YAML. Check any %YAML line, and any \\ between double quotes")
    else:
        return root
    return None


def _explain(error: MarkedYAMLError, lines: list[str]) -> tuple[int, str]:
    found = (error.problem_mark or error.context_mark).line
    begun = error.context_mark.line if error.context_mark else found
    message = f"not valid YAML ({error.problem or error.context})"
    if (opened := _open_quote(lines[: found + 2])) is not None:
        return opened + 1, "not valid YAML: a quote is opened on this line and not closed. Write quotes in pairs"
    for index in (found, begun, found - 1):
        for pattern, hint in _SYNTAX_HINTS:
            if 0 <= index < len(lines) and re.search(pattern, lines[index][:2000].partition(" #")[0]):
                return index + 1, f"{message}. {hint}"
    unclosed = any(word in (error.context or "") for word in ("quoted", "flow", "simple key"))
    return (begun if unclosed else found) + 1, f"{message}. {_GENERAL_HINT}"


def _open_quote(lines: list[str]) -> int | None:
    """YAML lets a quote run on to the next one, however far that is, and only then finds something wrong."""
    for index, (line, following) in enumerate(pairwise([*lines, ""])):
        if (line.count('"') % 2 or line.count("'") % 2) and _NO_CONTINUATION.match(following):
            try:
                list(YAML(typ="safe", pure=True).scan(line))
            except (YAMLError, ValueError, OverflowError) as error:
                if getattr(error, "problem", None) == "found unexpected end of stream":
                    return index
    return None


class _TooManyAliases(Exception):
    pass


class _Expansion:
    """Counts what aliases stand for without expanding them."""

    def __init__(self) -> None:
        self._sizes: dict[int, int] = {}
        self._aliased = 0

    def measure(self, node: Node) -> int:
        if id(node) in self._sizes:
            self._aliased += self._sizes[id(node)]
            if self._aliased > MAX_ALIASED_VALUES:
                raise _TooManyAliases(node.start_mark.line + 1)
            return self._sizes[id(node)]
        size = 1
        if isinstance(node, MappingNode):
            size += sum(self.measure(key) + self.measure(value) for key, value in node.value)
        elif isinstance(node, SequenceNode):
            size += sum(self.measure(item) for item in node.value)
        if node.anchor:
            self._sizes[id(node)] = size
        return size
