"""Sizes, durations and counts, as people type them. Each parser raises ValueError with the fix."""

import re
from decimal import Decimal

_LARGEST = 2**63 - 1  # what the ledger can store
_UNLIMITED = frozenset({"-1", "unlimited", "none"})
_NUMBER = r"[\d.,][\d.,_' ]{0,40}?(?:e\+?\d{1,2})?"
_SIZE_UNITS = {"": 1, "b": 1, "byte": 1} | {
    name: base**power
    for power, (letter, prefix) in enumerate(zip("kmgtp", ("kilo", "mega", "giga", "tera", "peta"), strict=True), 1)
    for name, base in ((letter, 1000), (f"{letter}b", 1000), (f"{prefix}byte", 1000), (f"{letter}ib", 1024))
}
_DURATION_UNITS = {
    name: Decimal(seconds)
    for seconds, names in (
        ("0.001", "ms msec millisecond"),
        ("1", "s sec second"),
        ("60", "m min minute"),
        ("3600", "h hr hour"),
        ("86400", "d day"),
        ("604800", "w week"),
    )
    for name in names.split()
}


def parse_size(value: str | int) -> int | None:
    """Bytes, or None for unlimited. kB, MB and GB are decimal; KiB, MiB and GiB binary."""
    text = _tidy(value)
    if text in _UNLIMITED:
        return None
    match = re.fullmatch(rf"({_NUMBER}) ?([a-z]*)", text)
    unit = match and _SIZE_UNITS.get(match[2].removesuffix("s") if "byte" in match[2] else match[2])
    if not match or not unit:
        raise ValueError(f"`{value}` is not a size. Write it like 500MB, 1.5 GiB or 500000000, or -1 for no limit")
    if unit == 1:
        return _whole(match[1], value)
    return _bounded(int(_number(match[1], value) * unit), value)


def parse_duration(value: str | int | float) -> float | None:
    """Seconds, or None for unlimited. A bare number is seconds."""
    text = _tidy(value)
    if text in _UNLIMITED:
        return None
    if clock := re.fullmatch(r"(\d{1,6}):([0-5]\d):([0-5]\d)", text):
        return float(int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3]))
    spelled = text if text[-1:].isalpha() or not re.fullmatch(_NUMBER, text) else f"{text}s"
    part = rf"({_NUMBER}) ?([a-z]+) ?"
    parts = re.findall(part, spelled) if len(spelled) < 80 and re.fullmatch(f"(?>{part})+", spelled) else []
    units = [_DURATION_UNITS.get(name) or _DURATION_UNITS.get(name.removesuffix("s")) for _, name in parts]
    if not units or not all(units):
        raise ValueError(f"`{value}` is not a duration. Write it like 0.5s, 90s, 1h 30m or 7d")
    seconds = sum(_number(number, value) * (unit or 0) for (number, _), unit in zip(parts, units, strict=True))
    _bounded(int(seconds), value)
    return float(seconds)


def parse_count(value: str | int) -> int | None:
    """A whole number, or None for unlimited."""
    text = _tidy(value)
    if text in _UNLIMITED:
        return None
    if not re.fullmatch(_NUMBER, text):
        raise ValueError(f"`{value}` is not a count. Write a whole number, like 10000")
    return _whole(text, value)


def format_size(size: int | None) -> str:
    if size is None:
        return "unlimited"
    amount, units = float(size), ["B", "kB", "MB", "GB", "TB", "PB"]
    while round(amount, 1) >= 1000 and len(units) > 1:
        amount, units = amount / 1000, units[1:]
    return f"{round(amount, 1):g} {units[0]}"


def format_duration(seconds: float | None) -> str:
    if seconds is None:
        return "unlimited"
    if seconds < 59.5:
        return f"{round(seconds, 3 if seconds < 1 else 1):g}s"
    parts, rest = [], round(seconds)
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60), ("s", 1)):
        amount, rest = divmod(rest, length)
        if amount:
            parts.append(f"{amount}{unit}")
    return " ".join(parts)


def _tidy(value: object) -> str:
    return " ".join(str(value).lower().replace("\u2212", "-").replace("’", "'").split())


def _number(text: str, typed: object) -> Decimal:
    """Takes a decimal point or comma, and groups of thousands where they can be nothing else."""
    text = text.strip()
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        either = f"{text.replace(',', '')} or {text.replace(',', '.')}"
        raise ValueError(f"`{typed}` could mean {either}. Write one of those")
    if grouped := re.fullmatch(r"([1-9]\d{0,2}([,_' ])\d{3}(?:\2\d{3})*)(\.\d+)?", text):
        text = grouped[1].replace(grouped[2], "") + (grouped[3] or "")
    if not re.fullmatch(r"(?:\d+[.,]?\d*|[.,]\d+)(?:e\+?\d+)?", text):
        raise ValueError(f"`{typed}` is not a number. Write it like 1500 or 1.5")
    return Decimal(text.replace(",", "."))


def _whole(text: str, typed: object) -> int:
    """In a whole number, a mark before three digits can only group thousands."""
    if re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*", text):
        text = re.sub(r"[.,]", "", text)
    number = _number(text, typed)
    if number != int(number):
        raise ValueError(f"`{typed}` is not a whole number")
    return _bounded(int(number), typed)


def _bounded(amount: int, typed: object) -> int:
    if amount > _LARGEST:
        raise ValueError(f"`{typed}` is too large. Write -1 for no limit")
    return amount
