"""Parsers for a profile's single values. Each raises ValueError with the fix."""

import ipaddress
import math
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote_plus, urlsplit

from ..model.judgement import SeedType
from ..model.text import printable
from ..scope.platforms import known_platforms
from ..scope.processing import split_field
from .addresses import parse_host_name
from .auth import read_cookies, read_state
from .problems import closest
from .quantities import parse_count, parse_duration
from .textfiles import NOT_UTF8, UNREADABLE, read_text

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")
TAG_SEPARATOR = r"[,;|\n]"
MAX_SCRIPT_SIZE = 10_000_000
_OWN_HEADERS = {
    "user-agent": "Use browser.user_agent",
    "accept-language": "Use browser.locale",
    "cookie": "Use auth.cookies",
    "host": "Use network.resolve",
    **dict.fromkeys(("accept-encoding", "connection", "content-length", "range", "transfer-encoding"), "Leave it out"),
}
_SEED_TYPES = {each.value.replace("-", "").replace("+", "plus"): each for each in SeedType}
_DAY = 86_400.0
_FREQUENCIES = {"hourly": _DAY / 24, "never": math.inf} | {
    name: days * _DAY for name, days in {"daily": 1, "weekly": 7, "monthly": 30, "quarterly": 91, "yearly": 365}.items()
}


def boolean(text: str) -> bool:
    if text.lower() not in BOOLEANS:
        raise ValueError(f"`{text}` is neither true nor false. Write one of those")
    return BOOLEANS[text.lower()]


def robots_host(text: str) -> str:
    if "." not in text and (likely := closest(text, ("true", "false"))):
        raise ValueError(f"`{text}` is not a host. Did you mean `ignore_robots: {likely}`?")
    return parse_host_name(text)


def platform(text: str) -> str:
    names = {name.lower(): name for name in known_platforms()}
    if text.lower() not in names:
        likely = closest(text, names)
        hint = f"Did you mean `{names[likely]}`?" if likely else f"There are rules for {', '.join(names.values())}"
        raise ValueError(f"`{text}` is not a known platform. {hint}")
    return names[text.lower()]


def platform_switch(text: str) -> bool:
    if text.lower() not in BOOLEANS:
        raise ValueError(f"`{text}` is not a choice here. Write true, false, or the like of {{except: [MediaWiki]}}")
    return BOOLEANS[text.lower()]


def parameter_name(text: str) -> str:
    """People paste it as it stands in a URL, such as `&sid=`."""
    name, _, value = text.lstrip("?&").partition("=")
    if value not in ("", "*") or not name or "&" in name:
        raise ValueError(f"`{text}` is not a parameter's name. Write the name alone, such as `sid`")
    return unquote_plus(name)


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"`{text}` is not a choice here. Write {' or '.join(choices)}")
        return text.lower()

    return parse


def between(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        number = parse_count(text)
        if number is None or not lowest <= number <= highest:
            raise ValueError(f"`{text}` is out of range. Write a number from {lowest} to {highest}")
        return number

    return parse


@lru_cache(maxsize=256)
def seed_type(text: str) -> SeedType:
    word = re.sub(r"[\s_\u2010-\u2015-]", "", text.lower()).replace("+", "plus")
    if word not in _SEED_TYPES:
        likely = closest(word, _SEED_TYPES)
        fix = f"Did you mean `{_SEED_TYPES[likely]}`?" if likely else f"The types are {', '.join(SeedType)}"
        raise ValueError(f"`{text}` is not a seed type. {fix}")
    return _SEED_TYPES[word]


def tag(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(printable(text).split()))


def name(text: str) -> str:
    if re.search(r"[/\\\x00-\x1f\x7f]", text) or not text.strip(".") or len(text.encode()) > 150:
        raise ValueError(f"`{text}` cannot name a folder. Use a short name without slashes, and `output` for a path")
    return unicodedata.normalize("NFC", text)


def depth(text: str) -> int:
    count = parse_count(text)
    return -1 if count is None else count


def height(text: str) -> int:
    return between(1, 100_000)(re.sub(r"(?i)px?$", "", text))


def delay(text: str) -> float:
    seconds = parse_duration(text)
    if seconds is None:
        raise ValueError("a delay cannot be unlimited. For none, write 0")
    return seconds


def interval(text: str) -> float:
    """Seconds, infinite for never."""
    if text.strip().lower() in _FREQUENCIES:
        return _FREQUENCIES[text.strip().lower()]
    if months := re.fullmatch(r"(\d+) ?M", text.strip()):
        raise ValueError(f"`{text}` could mean minutes or months. Write {months[1]}min or {30 * int(months[1])}d")
    seconds = parse_duration(text)
    return math.inf if seconds is None else seconds


def timeout(text: str) -> float:
    seconds = parse_duration(text)
    if not seconds:
        raise ValueError("a page needs a deadline above zero. Write it like 90s")
    return seconds


def viewport(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{3,4})\s*[x×*,]\s*(\d{3,4})(?:\s*px)?", text.lower())
    if not match or min(int(match[1]), int(match[2])) < 100:
        raise ValueError(f"`{text}` is not a window size. Write it like 1280x720, each side from 100 to 9999")
    return int(match[1]), int(match[2])


def locale(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8}){0,3}", text):
        raise ValueError(f"`{text}` is not a language tag. Write it like en-US or da")
    language, *rest = re.split("[-_]", text.lower())
    return "-".join([language, *(part.upper() if len(part) == 2 else part.title() for part in rest)])


def user_agent(text: str) -> str:
    text = re.sub(r"(?i)^user-agent: *", "", text)
    if not re.fullmatch(r"[ -~]{1,500}", text):
        raise ValueError("this is a header's value, so it must be one line of at most 500 ASCII characters")
    return text


def header_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", text):
        raise ValueError(f"`{text}` is not a header's name. Write it like X-Archive-Key")
    if fix := _OWN_HEADERS.get(text.lower()):
        raise ValueError(f"the crawler writes this header itself. {fix}")
    return text


def crawler_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9._-]{1,59}", text):
        raise ValueError(
            "this goes into the User-Agent header and is looked up in robots.txt, so it must be one word of 2 to 60 "
            "ASCII letters, digits, dots, hyphens or underscores that starts with a letter, such as town-archive"
        )
    return text


def contact(text: str) -> str:
    if not re.fullmatch(r"[ -~]{1,200}", text):
        raise ValueError(
            "this goes into the User-Agent header, so it must be one line of at most 200 ASCII characters. "
            "Give a URL or a mail address"
        )
    return text


def glob(text: str) -> str:
    if "://" in text:
        raise ValueError(f"`{text}` is a URL, but this matches the path alone. Write it like /docs/*")
    if re.search(r"\?\w*=", text):
        raise ValueError(f"`{text}` has a query, but this matches the path alone. Use `crawl_patterns` or `block`")
    if not text.startswith(("/", "*")):
        raise ValueError(f"`{text}` can match no path, since paths start with a slash. Write it like '*/docs/*'")
    return text


def pattern(text: str) -> str:
    if not text.removeprefix("!").removeprefix("^").removesuffix("$").strip():
        raise ValueError(f"`{text}` has no text to look for. Write it like '/news/' or '!archive'")
    if text.startswith("^!"):
        raise ValueError(f"the ! comes first. Write '!^{text[2:]}'")
    return f"!{text[1:].lstrip()}" if text.startswith("!") else text


def surt(text: str) -> str:
    host = re.sub(r"^\+?(?:https?://)?\(?", "", text.lower()).partition(")")[0]
    if not re.fullmatch(r"[a-z0-9_-]+(?:,[a-z0-9_-]+)*,?(?::\d*)?|[\d.]+,?(?::\d*)?", host):
        raise ValueError(f"`{text}` is not a SURT. For example.org and its subdomains write 'http://(org,example,'")
    return text


def selector(text: str) -> str:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError  # few profiles have fields

    css, attribute = split_field(text)
    try:
        if not css or attribute == "":
            raise SelectolaxError
        LexborHTMLParser("").css(css)
    except SelectolaxError:
        raise ValueError(f"`{text}` is not a CSS selector. Write it like '.price' or 'img.main@src'") from None
    return text


def element_selector(text: str) -> str:
    if split_field(text)[1] is not None:
        raise ValueError(f"`{text}` names an attribute. Name only the element, like '.chat' or '#calendar'")
    return selector(text)


def proxy(text: str) -> str:
    """The value stays out of the message, as it may hold a password."""
    try:
        parts = urlsplit(text)
        usable = parts.scheme in PROXY_SCHEMES and parts.hostname and parts.port != 0 and not re.search(r"\s", text)
    except ValueError:
        usable = False
    if not usable:
        raise ValueError(f"not a proxy's URL. Write it like http://host:3128, with {', '.join(PROXY_SCHEMES)}")
    return parts.scheme + text[len(parts.scheme) :]


def address(text: str) -> str:
    try:
        return str(ipaddress.ip_address(text.strip("[]")))
    except ValueError:
        raise ValueError(f"`{text}` is not an IP address. Write it like 192.0.2.7") from None


def address_range(text: str) -> str:
    try:
        return str(ipaddress.ip_network(text, strict=False))
    except ValueError:
        raise ValueError(f"`{text}` is not a range of addresses. Write it like 10.1.0.0/16") from None


def user(text: str) -> str:
    if ":" in text:
        raise ValueError("a user name cannot hold a colon. The password goes in the variable that `password_env` names")
    return text


def variable(text: str) -> str:
    bare = text.removeprefix("$").strip("{}")
    if not re.fullmatch(r"[A-Za-z_]\w*", bare):
        raise ValueError("give the name of an environment variable, like SITE_PASSWORD, and not the secret itself")
    return bare


def existing_file(text: str) -> Path:
    path = Path(text)
    if path.is_dir() or not path.exists():
        neighbours = {each.name.lower(): each.name for each in path.parent.glob("*") if each.is_file()}
        likely = closest(path.name, neighbours, 0.8)
        fix = f"Did you mean {neighbours[likely]}?" if likely else "A relative path starts at the profile's folder"
        raise ValueError(f"there is no file {path}. {fix}")
    return path


def script_file(text: str) -> Path:
    path = existing_file(text)
    if UNREADABLE in read_text(path, MAX_SCRIPT_SIZE):
        raise ValueError(f"{path} {NOT_UTF8}")
    return path


def state_file(text: str) -> Path:
    read_state(path := existing_file(text))
    return path


def cookies_file(text: str) -> Path:
    read_cookies(path := existing_file(text))
    return path


def folder(text: str) -> Path:
    if Path(text).is_file():
        raise ValueError(f"{text} is a file. Name a folder")
    return Path(text)
