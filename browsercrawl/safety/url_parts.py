"""Reading the words of a URL: which of its parts may name an action, and which are a title that somebody chose."""

import re
import unicodedata
from urllib.parse import unquote

from ..model.filetypes import PAGE_EXTENSIONS


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ACCOUNT_FOLDERS = word_set("account accounts auth benutzer compte conta cuenta konto login session user users usuario")
_READING_FOLDERS = word_set("doc docs documentation glossary help manual reference tag tags wiki")
ACTION_KEYS = word_set("a act action aktion accion cmd command controller do event func method mode op page r route")
ACTION_KEYS |= word_set("logintype task title view")
# Fields whose value names the operation, where one address serves many.
OPERATION_FIELDS = word_set("act action aktion accion cmd command do op operation task")
OPERATION_KEYS = OPERATION_FIELDS | {"mode", "r", "route"}
# What follows one of these is a name that somebody chose.
TITLE_FOLDERS = _READING_FOLDERS | word_set(
    "article articles author blog category news people talk topic topics u user users"
)
_LATIN_ACCENTS = re.compile(r"(?<=[A-Za-z])[\u0300-\u036f]+")
_SCRIPT_ENDING = re.compile(rf"\.({'|'.join(PAGE_EXTENSIONS)}|json)$")
_DATE_FOLDERS = re.compile(r"\b(19|20)\d\d/\d\d?(/\d\d?)?$")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")


def bare(name: str) -> str:
    """A field's name without the sign by which some frameworks mark their own, as in `@action` and `_action`."""
    return name.lstrip("@_:$").lower()


def words_in(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def joined(name: str) -> str:
    return "".join(words_in(name))


def is_title_at(names: list[str], position: int) -> bool:
    before = names[:position]
    is_dated = bool(_DATE_FOLDERS.search("/".join(before)))
    folder = before[-1].lower() if before else ""
    if before[-2:-1] == [folder]:  # as in `/wiki/Wiki/edit`, where the second is the title
        return False
    # `/news/delete/7` and `/user/settings` are no titles, but `/author/admin` is a name.
    is_last = position == len(names) - 1 or names[position + 1] in ("page", "feed")
    is_named = folder in TITLE_FOLDERS and (folder not in ACCOUNT_FOLDERS or names[position].lower() == "admin")
    return is_last and (is_dated or is_named)


def names_in_path(url: str) -> list[str]:
    """The segments of its path and its route, without a script's ending."""
    address, _, route = after_host(url).partition("#")
    segments = f"{address.partition('?')[0]}/{route.partition('?')[0].lstrip('!')}".split("/")
    return [_SCRIPT_ENDING.sub("", segment.partition(";")[0]) for segment in segments if segment]


def after_host(url: str) -> str:
    """Everything after the host, unescaped and without accents."""
    rest = url[url.index("/", 8) :]
    return without_accents(unquote(rest)) if "%" in rest else rest


def without_accents(text: str) -> str:
    plain = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", plain).replace("ı", "i").replace("đ", "d")
