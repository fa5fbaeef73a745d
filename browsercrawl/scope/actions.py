"""URLs that do something when they are requested: log out, delete, unsubscribe or buy."""

import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

from ..model.urls import extension_of, path_of
from .home import PAGE_EXTENSIONS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# All are spelled without separators, and Latin ones without accents.
_LOGOUT = frozenset(
    before + verb + after
    for verb in ("logout", "logoff", "signout", "signoff")
    for before in ("", "do", "user", "account", "customer", "member", "admin", "sso", "saml", "auth", "ajax", "wp")
    for after in ("", "user", "action", "all", "now", "servlet", "page")
) | _words(
    "endsession destroysession ausloggen deconnexion deconnecter sedeconnecter cerrarsesion terminarsessao "
    "encerrarsessao disconnetti uitloggen loggaut loggut logud kirjauduulos wyloguj wylogowanie kijelentkezes "
    "cikisyap oturumukapat deconectare dangxuat выйти вийти αποσύνδεση ログアウト 로그아웃 登出 退出登录 تسجيلالخروج"
)
# These also mean leaving, going out or cancelling a registration, so they count only where an account is likely.
_MAYBE_LOGOUT = _words(
    "abmelden abmeldung afmelden salir sair esci desconectar odhlasit odhlaseni odjava cikis keluar выход 退出 注销"
)
_ACCOUNT_FOLDERS = _words("account accounts auth benutzer compte conta cuenta konto login session user users usuario")
_READING_FOLDERS = _words("doc docs documentation glossary help manual reference tag tags wiki")
_ACTION_KEYS = _words("a act action aktion accion cmd command controller do event func method mode op page r route")
_ACTION_KEYS |= _words("logintype task title view")
_HARMFUL = _words(
    "delete del remove destroy erase purge trash revoke deactivate cancel unsubscribe unsub optout unfollow buy "
    "purchase checkout addtocart addtobasket addtobag cartadd basketadd placeorder ordernow loschen loeschen entfernen "
    "abbestellen kundigen kaufen bestellen supprimer desabonner desinscription acheter commander eliminar borrar "
    "excluir apagar comprar elimina cancella acquista verwijderen uitschrijven kopen usun удалить купить отписаться"
)
_LONGEST_COMMAND = 3  # words; anything longer reads as an article's title

_ANY_LOGOUT = frozenset(word.encode() for word in _LOGOUT | _MAYBE_LOGOUT)
_PARTS_APART = bytes.maketrans(b"/?&=;.:#!", b" " * 9)
_LATIN_ACCENTS = re.compile(r"(?<=[A-Za-z])[\u0300-\u036f]+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")


def logs_out(url: str, *, signed_in: bool = False) -> bool:
    """Whether a whole path segment or an action parameter says "log out"."""
    rest = _plain(url)
    if _ANY_LOGOUT.isdisjoint(rest.lower().encode().translate(_PARTS_APART, b"-_+ ").split()):
        return False
    folder = ""
    for name, in_path in _commands(url, rest):
        word = re.sub(r"[-_+ ]", "", name.lower())
        if word in _LOGOUT and (signed_in or not in_path or _READING_FOLDERS.isdisjoint(path_of(url).split("/"))):
            return True
        if word in _MAYBE_LOGOUT and (signed_in or not in_path or not folder or folder in _ACCOUNT_FOLDERS):
            return True
        folder = word
    return False


def does_harm(url: str) -> bool:
    """Whether the URL reads as a command to delete, unsubscribe or buy."""
    previous = ""
    for name, _ in _commands(url, _plain(url)):
        words = [word.lower() for word in _WORD.findall(name)]
        if 0 < len(words) <= _LONGEST_COMMAND:
            whole = "".join(words)
            if not _HARMFUL.isdisjoint((words[0], words[-1], whole, previous + whole)):
                return True
            previous = whole
    return False


def _plain(url: str) -> str:
    """Everything after the host, unescaped and without accents."""
    rest = url[url.index("/", 8) :]
    if "%" not in rest:
        return rest
    bare = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", unquote(rest)))
    return unicodedata.normalize("NFC", bare).replace("ı", "i").replace("đ", "d")


def _commands(url: str, rest: str) -> Iterator[tuple[str, bool]]:
    """The parts of a URL that can name an action, each with whether it is in the path."""
    extension = extension_of(url).partition(";")[0]
    if 0 < len(extension) <= 5 and extension not in PAGE_EXTENSIONS | {"json"}:
        return  # an icon or a script that is merely named after the action
    address, _, route = rest.partition("#")
    for part in (address, route):
        path, _, query = part.partition("?")
        yield from ((name, True) for name in re.split(r"[/;.:!]", path) if name)
        for parameter in re.split(r"[&;]", query):
            key, _, value = parameter.partition("=")
            if value.lower() not in ("0", "false", "no"):
                yield key, False
            if key.lower() in _ACTION_KEYS:
                yield from ((name, False) for name in re.split(r"[/.:]", value))
