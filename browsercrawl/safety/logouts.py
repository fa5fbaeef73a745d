"""Addresses and labels that sign out."""

import re
from collections.abc import Iterator

from ..model.filetypes import PAGE_EXTENSIONS
from ..model.urls import extension_of, path_of
from .url_parts import (
    ACCOUNT_FOLDERS,
    ACTION_KEYS,
    TITLE_FOLDERS,
    after_host,
    without_accents,
    word_set,
)

# All are spelled without separators, and Latin ones without accents.
_LOGOUT = frozenset(
    before + verb + after
    for verb in ("logout", "logoff", "signout", "signoff")
    for before in ("", "do", "user", "account", "customer", "member", "admin", "sso", "saml", "auth", "ajax", "wp")
    for after in ("", "user", "action", "all", "now", "servlet", "page")
) | word_set(
    "endsession destroysession ausloggen deconnexion deconnecter sedeconnecter cerrarsesion terminarsessao "
    "encerrarsessao disconnetti uitloggen loggaut loggut logud kirjauduulos wyloguj wylogowanie kijelentkezes "
    "cikisyap oturumukapat deconectare dangxuat выйти вийти αποσύνδεση ログアウト 로그아웃 登出 退出登录 تسجيلالخروج"
)
# These also mean leaving, going out or cancelling a registration, so they count only where an account is likely.
_MAYBE_LOGOUT = word_set(
    "abmelden abmeldung afmelden salir sair esci desconectar odhlasit odhlaseni odjava cikis keluar выход 退出 注销"
)
_ANY_LOGOUT = frozenset(word.encode() for word in _LOGOUT | _MAYBE_LOGOUT)
_PARTS_APART = bytes.maketrans(b"/?&=;.:#!", b" " * 9)


def logs_out(url: str, *, signed_in: bool = False) -> bool:
    """Whether a whole path segment or an action parameter says "log out"."""
    rest = after_host(url)
    if _ANY_LOGOUT.isdisjoint(rest.lower().encode().translate(_PARTS_APART, b"-_+ ").split()):
        return False
    is_below_titles = not TITLE_FOLDERS.isdisjoint(set(path_of(url).split("/")) - ACCOUNT_FOLDERS)
    folder = ""
    for name, in_path in _possible_actions(url, rest):
        word = re.sub(r"[-_+ ]", "", name.lower())
        if word in _LOGOUT or word in _MAYBE_LOGOUT:
            is_one_word = word in _LOGOUT and word == name.lower()
            if not in_path or folder in ACCOUNT_FOLDERS:
                return True
            if signed_in and not (is_below_titles and name.lower() == "sign-off"):  # which is also an ordinary word
                return True
            # With no login to lose, only what cannot be a title counts: not `/blog/sign-off` or `/abmeldung/hund`.
            if word in _LOGOUT and (not folder or (is_one_word and not is_below_titles)):
                return True
        folder = word
    return False


def says_log_out(label: str) -> bool:
    """Whether that is all that a link or a button says."""
    return re.sub(r"[\W_]", "", without_accents(label).lower()) in _LOGOUT


def _possible_actions(url: str, rest: str) -> Iterator[tuple[str, bool]]:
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
            if not ACTION_KEYS.isdisjoint(re.findall("[a-z]+", key.lower())[-1:]):  # also `module[action]`
                yield from ((name, False) for name in re.split(r"[/.:]", value))
