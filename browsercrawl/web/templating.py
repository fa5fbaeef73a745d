"""The templates, and how values read in them."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..ledger.selection import Row
from ..model.reasons import Code, Reason
from ..model.text import printable
from ..profile.quantities import format_duration, format_size
from ..report.formats import as_text
from ..report.wording import counted
from . import navigation
from .counts import list_behind

_TONES = {
    "good": "content captured complete kept gained new repaired",
    "bad": "failed blocked out-of-scope robots trap skipped lost gone gap damage unreadable",
    "mixed": "view truncated over-limit limited interrupted redirected mixed changed text unchecked aborted "
    "overdue incomplete gaps refused retrying page-limit object-limit byte-limit time-limit",
    "live": "running active busy stopping verifying patching keeping discarding recording withholding erasing "
    "importing publishing exporting",
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words.split()}
_LABELS = {
    "url": "URL",
    "started_at": "Started",
    "ended_at": "Ended",
    "sent_at": "Sent",
    "seconds": "Time",
    "robots": "robots.txt",
}
_PATCH = "`browsercrawl patch`"
_BUTTONS = {_PATCH: "Retry", "with `?--continue`?": "Continue"}


def _inert(value: object) -> object:
    """On top of escaping: no character from a site may reverse the text around it."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _lines(text: str) -> Markup:
    return Markup("<br>").join(map(printable, text.split("\n")))


def _prose(message: str) -> Markup:
    """A message of ours, whose backticks mark code."""
    return Markup(re.sub("`([^`<]+)`", r"<code>\1</code>", str(_lines(message))))


def _by_buttons(message: str) -> str:
    """A message for the command line, with the buttons that do the same in place of the commands."""
    for command, button in _BUTTONS.items():
        message = re.sub(rf"\bRun {command}", f"Press {button}", message)
        message = re.sub(rf"(?:\brun |(?<=then )){command}", f"press {button}", message)
    return message


def _moment(text: str | None) -> str:
    return f"{datetime.fromisoformat(text).astimezone():%Y-%m-%d %H:%M}" if text else ""


def _numeric(rows: Sequence[Row], columns: Iterable[str]) -> set[str]:
    """The columns that hold amounts, which are set flush right. A crawl's number is a name."""
    amounts = {column for column in columns if any(type(row[column]) in (int, float) for row in rows)}
    return amounts - {"crawl", "since"}


TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=_inert,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals["tab_labels"] = navigation.LABELS
TEMPLATES.tests["retryable"] = lambda fix: _PATCH in fix
TEMPLATES.filters |= {
    "by_buttons": _by_buttons,
    "counted": counted,
    "duration": format_duration,
    "label": lambda column: _LABELS.get(column, column.replace("_", " ").capitalize()),
    "lines": _lines,
    "list_behind": list_behind,
    "moment": _moment,
    "numeric": _numeric,
    "number": "{:,}".format,
    "prose": _prose,
    "sentence": lambda tally: str(Reason(Code(tally.reason), tally.detail)),
    "size": format_size,
    "text": as_text,
    "tone": lambda word: _TONE_OF.get(word, "plain"),
}
