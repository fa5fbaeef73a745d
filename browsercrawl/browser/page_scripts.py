"""The scripts that run inside pages: ours, from `scripts/`, and the user's."""

import json
import re
import secrets
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..model.errors import UsageError
from ..model.fields import SEARCH_BOX, TYPED
from ..model.third_parties import ThirdParty, url_pattern
from ..model.values import PRESENT, VOLATILE

# They share one scope, and each may use those before it while it loads.
PARTS = (
    "originals",
    "builtins",
    "values",
    "activity",
    "clock",
    "requests",
    "lines",
    "answers",
    "effects",
    "busy",
    "pushed",
    "listeners",
    "background",
    "youtube",
    "storage",
    "navigation",
    "markup",
    "media",
    "screens",
    "text_view",
    "text",
    "doms",
    "scrolling",
    "players",
    "canvases",
    "locators",
    "descriptions",
    "affordances",
    "pickers",
    "controls",
    "gestures",
    "postbacks",
    "router",
    "commands",
)
# The two globals that connect us to a frame. A page cannot guess them.
BINDING = f"_{secrets.token_hex(8)}"
ENTRY = f"_{secrets.token_hex(8)}"


@cache
def frame_script() -> str:
    """Runs in every frame before the page's own scripts."""
    folder = files(__package__) / "scripts"
    body = "\n".join((folder / f"{part}.js").read_text("utf-8") for part in PARTS)
    widgets = [party for party in ThirdParty if not party.measures]
    given = {  # also declared in `scripts/globals.d.ts`
        "BINDING": BINDING,
        "ENTRY": ENTRY,
        "TYPED": TYPED,
        "SEARCH_BOX": SEARCH_BOX,
        "VOLATILE": VOLATILE.pattern,
        "PRESENT": PRESENT,
        "THIRD_PARTIES": {"any": url_pattern(ThirdParty), "widget": url_pattern(widgets)},
    }
    # A frame's first document inherits the window, and our hooks, from the empty one before it.
    return (
        f'(({", ".join(given)}) => {{ "use strict"; if (window[ENTRY]) return void window[ENTRY]("greet");\n'
        f"{body}\n}})({', '.join(map(json.dumps, given.values()))})"
    )


def command(name: str, options: dict[str, Any]) -> str:
    return f'{ENTRY}("{name}", {json.dumps(options)})'


@dataclass(frozen=True)
class UserScript:
    name: str
    function: str

    def applies_to(self, url: str) -> bool:
        """By its `// @include` and `// @exclude` lines: text anywhere in the URL, in which `*` is a wildcard."""

        def matches(key: str) -> list[bool]:
            globs = re.findall(rf"^[ \t]*//[ \t]*@{key}[ \t]+(\S.*?)\s*$", self.function, re.M)
            return [fnmatchcase(unquote(url), re.sub(r"[?[]", r"[\g<0>]", unquote(f"*{glob}*"))) for glob in globs]

        return any(matches("include") or [True]) and not any(matches("exclude"))

    @classmethod
    def read(cls, path: Path) -> "UserScript":
        try:
            return cls(path.name, f"(async () => {{\n{path.read_text('utf-8-sig')}\n}})")
        except OSError as error:
            raise UsageError(f"browser.scripts: {path} cannot be read: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise UsageError(f"browser.scripts: {path} is not UTF-8 text. Save it as UTF-8.") from None
