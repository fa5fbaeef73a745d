"""Users' regular expressions, kept from running away with time or memory."""

import re

import regex

TIME_LIMIT = 1.0  # seconds of processor time for one URL
MAX_REPETITIONS = 100_000  # the compiler writes counted repeats out, so nested ones multiply
RUNAWAY = (
    f"takes more than {TIME_LIMIT:g} s on one URL, because it backtracks without end. "
    "Remove the repeat inside a repeat, as in (a+)+, or the overlapping choices, as in (a|aa)+"
)

_TOKEN = re.compile(
    r"(?P<literal>[^\\\[\](){}.*+?|^$]|\\[^0-9A-Za-z])|\{(?P<count>\d*)(?:,\d*)?\}|\[\^?\]?(?:\\.|[^\]\\])*\]|\\?.",
    re.DOTALL,
)
# Flags, escapes with arguments, nested sets and fuzzy matching all change what the characters around them mean.
_BEYOND_TOKENS = re.compile(r"\(\?[^:=!]|\(\*|\\[^dDwWsSbB\W]|\[:|\{[^\d,]|\{[\d,]*[^\d,}]")


def compile_regex(pattern: str) -> "regex.Pattern[str]":
    """Raises ValueError with the cause."""
    if _written_out_size(pattern) > MAX_REPETITIONS:
        raise ValueError(f"this regex has counted repeats that come to more than {MAX_REPETITIONS:,}. Use + or *")
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, KeyError) as error:
        hint = ". For any text write .* and not *" if pattern.startswith("*") else ""
        raise ValueError(f"not a valid regex: {error}{hint}") from None


def check_regex(pattern: str) -> str:
    """Refuses a regex that is invalid, or that runs away on URLs made to tempt it."""
    compiled = compile_regex(pattern)
    opening = required_text(pattern)
    try:
        for unit in ("a", "1", "a/", "a-", "a.", "a=1&"):
            for ending in ("", "!\x00"):
                compiled.search(f"https://www.example.org/{opening}{unit * 48}{ending}", timeout=TIME_LIMIT)
    except TimeoutError:
        raise ValueError(f"this regex {RUNAWAY}") from None
    return pattern


def required_text(pattern: str) -> str:
    """Text that every match contains, or "" if none is certain. Looking for it first spares most searches."""
    if _BEYOND_TOKENS.search(pattern):
        return ""
    runs, depth = [""], 0
    for token in _TOKEN.finditer(pattern):
        text = token[0]
        if token["literal"] and not depth:
            runs[-1] += text[-1]
            continue
        if text == "|" and not depth:
            return ""
        if text[0] in "*?{":
            runs[-1] = runs[-1][:-1]
        depth += (text == "(") - (text == ")")
        runs.append("")
    return max(runs, key=len)


def _written_out_size(pattern: str) -> int:
    groups, last = [0], 0
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            groups.append(0)
            continue
        if token["count"]:
            repeats = max(int(token["count"][:12]), 1)
            groups[-1] += last * (repeats - 1)
            last *= repeats
            continue
        last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
        groups[-1] += last
    return sum(groups)
