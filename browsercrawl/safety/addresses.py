"""What a URL alone says about whether requesting it does something. Words here can refuse, and never admit."""

import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

from ..model.filetypes import PAGE_EXTENSIONS, names_asset
from ..model.urls import extension_of, path_of
from .tokens import Field, may_be_token, query_of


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
    "excluir apagar comprar elimina cancella acquista verwijderen uitschrijven kopen usun удалить купить отписаться "
    "buynow"
)
_COMMANDS = _words(
    "delete remove destroy vote upvote downvote like unlike follow unfollow subscribe unsubscribe addtocart cartadd "
    "basketadd addtobasket addtowishlist optout loschen loeschen abbestellen supprimer desabonner desinscription "
    "eliminar borrar verwijderen uitschrijven"
)
_CARTS = _words("bag basket cart warenkorb wishlist")
# A parliament's `/vote/123` is a record. A vote is cast only where the address says which way.
_BALLOT = _words("answer choice dir direction down how option up")
_SWITCHES = _words("activate approve disable enable hide publish reset restore revert rollback toggle unpublish")
# Fields whose value names the operation, where one address serves many.
OPERATION_FIELDS = _words("act action aktion accion cmd command do op operation task")
READING_VERBS = _words(
    "backlink browse detail diff display download export feed fetch filter find get history index info list load more "
    "opensearch page parse print query raw read recent render results revisions search show view"
)
_OPERATION_KEYS = OPERATION_FIELDS | {"mode", "r", "route"}
_ANY_VERB = _COMMANDS | {"add", "opt"}
_EDITORS = _words("add bearbeiten create edit editar editor modifier new postnew")
_TASKS = _words("change choose configure manage select set")
_ADMINISTRATION = _words("adm admin admincp administrator backend preferences settings")
# What follows one of these is a name that somebody chose.
_TITLE_FOLDERS = _READING_FOLDERS | _words(
    "article articles author blog category news people talk topic topics u user users"
)
_LONGEST_COMMAND = 3  # words; anything longer reads as an article's title

_ANY_LOGOUT = frozenset(word.encode() for word in _LOGOUT | _MAYBE_LOGOUT)
_PARTS_APART = bytes.maketrans(b"/?&=;.:#!", b" " * 9)
_LATIN_ACCENTS = re.compile(r"(?<=[A-Za-z])[\u0300-\u036f]+")
_SCRIPT_ENDING = re.compile(rf"\.({'|'.join(PAGE_EXTENSIONS)}|json)$")
_SENTENCE = re.compile(r"[A-Z]\w*[_ +]")  # as a wiki writes its titles
_DATE_FOLDERS = re.compile(r"\b(19|20)\d\d/\d\d?(/\d\d?)?$")
_YEAR = re.compile(r"(19|20)\d\d")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")


def logs_out(url: str, *, signed_in: bool = False) -> bool:
    """Whether a whole path segment or an action parameter says "log out"."""
    rest = _plain(url)
    if _ANY_LOGOUT.isdisjoint(rest.lower().encode().translate(_PARTS_APART, b"-_+ ").split()):
        return False
    is_below_titles = not _TITLE_FOLDERS.isdisjoint(set(path_of(url).split("/")) - _ACCOUNT_FOLDERS)
    folder = ""
    for name, in_path in _commands(url, rest):
        word = re.sub(r"[-_+ ]", "", name.lower())
        if word in _LOGOUT or word in _MAYBE_LOGOUT:
            is_one_word = word in _LOGOUT and word == name.lower()
            if not in_path or folder in _ACCOUNT_FOLDERS:
                return True
            if signed_in and not (is_below_titles and name.lower() == "sign-off"):  # which is also an ordinary word
                return True
            # With no login to lose, only what cannot be a title counts: not `/blog/sign-off` or `/abmeldung/hund`.
            if word in _LOGOUT and (not folder or (is_one_word and not is_below_titles)):
                return True
        folder = word
    return False


def is_plain_asset(url: str) -> bool:
    return names_asset(url) and not names_unknown_operation(query_of(url))


def does_harm(url: str) -> bool:
    """Whether it reads as a command to delete, switch, vote or buy."""
    fields = query_of(url)
    return _query_commands(fields) or _path_commands(url, fields)


def is_command(url: str, *, needs_object: bool) -> bool:
    """Whether it unmistakably votes, deletes or fills a cart, for which a visitor need not be signed in.

    With `needs_object`, a verb in the path counts only beside the number or key of what it acts on.
    """
    fields, names = query_of(url), _names_in_path(url)
    if not fields and _ANY_VERB.isdisjoint(words_in(" ".join(names))):
        return False  # as most links do
    operations = [part for name, value in fields if bare(name) in _OPERATION_KEYS for part in value.split("/")]
    switches = [name for name, value in fields if value.isdigit() and value != "0"]
    said = {_joined(each) for each in (*names, *operations, *(name for name, _ in fields))}
    verbs = _COMMANDS if not needs_object or said & _BALLOT else _COMMANDS - {"vote"}
    if verbs.intersection(map(_joined, [*operations, *switches])) or (said & _CARTS and "add" in said):
        return True
    has_object = any(_is_key(value) and _names_an_object(name, value) for name, value in fields)
    for position in range(max(0, len(names) - 2), len(names)):
        words, others = words_in(names[position]), names[max(0, position - 1) : position] + names[position + 1 :]
        is_beside_key = any(_is_key(other) and not _YEAR.fullmatch(other) for other in others)
        if _is_title(names, position) or not words:
            continue
        if "".join(words) in verbs and (has_object or is_beside_key or not (needs_object or others[1:])):
            return True
        if len(words) == 2 and words[0] in verbs and has_object:  # `delete_post.php?id=7`
            return True
    return False


def _names_an_object(name: str, value: str) -> bool:
    """A page number or a year does not."""
    return not name.startswith("utm_") and (not value.isdigit() or len(name) == 1 or name.lower().endswith("id"))


def _is_key(value: str) -> bool:
    return value.isdigit() or "@" in value[1:-1] or may_be_token(value)


def names_a_task(url: str) -> bool:
    """As `/manage-portlets` does. So does the article `/manage-your-money`, which only its page can tell apart."""
    return any(words[0] in _TASKS for name in _names_in_path(url)[-1:] if (words := words_in(name)))


def bare(name: str) -> str:
    """A field's name without the sign by which some frameworks mark their own, as in `@action` and `_action`."""
    return name.lstrip("@_:$").lower()


def says_log_out(label: str) -> bool:
    """Whether that is all that a link or a button says."""
    return re.sub(r"[\W_]", "", _without_accents(label).lower()) in _LOGOUT


def words_in(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _joined(name: str) -> str:
    return "".join(words_in(name))


def names_unknown_operation(fields: list[Field]) -> bool:
    operations = (words_in(value) for name, value in fields if bare(name) in OPERATION_FIELDS)
    return any(words and (words[0] not in READING_VERBS or not _HARMFUL.isdisjoint(words)) for words in operations)


def _query_commands(fields: list[Field]) -> bool:
    """Such as `?delete=7`, `?disable` or `?route=cart/add`. The title in `?title=Purchase` is no command."""
    names = [name or value for name, value in fields if value.lower() not in ("0", "false", "no")]
    for name, value in fields:
        if bare(name) in _ACTION_KEYS - {"title"} and (bare(name) not in ("page", "view") or value.islower()):
            names += [value, *value.split("/")]
    return any(_is_verb(_joined(name)) for name in names)


def _path_commands(url: str, fields: list[Field]) -> bool:
    """A verb with something to act on. A title has none, or more words."""
    names = _names_in_path(url)
    has_object = any(name.lower() == "id" or name.lower().endswith("_id") for name, _ in fields)
    for position, name in enumerate(names):
        words, folder = words_in(name), names[position - 1].lower() if position else ""
        following = "".join(names[position + 1 : position + 2])
        if not 0 < len(words) <= _LONGEST_COMMAND or (_is_title(names, position) and not has_object):
            continue
        acts = has_object or following.isdigit() or may_be_token(following) or folder.isdigit()
        if _is_verb("".join(words)) or _is_verb(folder + "".join(words)):
            if acts or name.islower() or folder in _ACCOUNT_FOLDERS:
                return True
        elif acts and _is_verb(words[0]) and not _SENTENCE.match(name):
            return True
    return False


def _is_verb(word: str) -> bool:
    return word in _HARMFUL or word in _COMMANDS or word in _SWITCHES


def is_administration(url: str) -> bool:
    fields = query_of(url)
    names = _names_in_path(url)
    # A wiki's `Special:Preferences` may stand in either place.
    names += [value for name, value in fields if bare(name) in _ACTION_KEYS and ":" in value]
    for position, name in enumerate(names):
        namespace, _, name = name.rpartition(":")
        is_title = namespace.lower().partition("_")[0] in _TITLE_FOLDERS if namespace else _is_title(names, position)
        if is_title:
            continue
        following = names[position + 1 :]
        may_be_title = name.istitle() and position > 0 and not (namespace or following)
        if name.lower().removeprefix("wp-") in _ADMINISTRATION and not may_be_title:
            return True
        if "controlpanel" in words_in(name):  # spelled as one word, it is no title
            return True
        if _joined(name) in _EDITORS and not may_be_title and (not following or following[0].isdigit()):
            return True
    operations = {_joined(value) for name, value in fields if bare(name) in _OPERATION_KEYS | {"veaction"}}
    return not operations.isdisjoint(_EDITORS - {"new"} | _ADMINISTRATION)


def _is_title(names: list[str], position: int) -> bool:
    before = names[:position]
    is_dated = bool(_DATE_FOLDERS.search("/".join(before)))
    folder = before[-1].lower() if before else ""
    if before[-2:-1] == [folder]:  # as in `/wiki/Wiki/edit`, where the second is the title
        return False
    # `/news/delete/7` and `/user/settings` are no titles, but `/author/admin` is a name.
    is_last = position == len(names) - 1 or names[position + 1] in ("page", "feed")
    is_named = folder in _TITLE_FOLDERS and (folder not in _ACCOUNT_FOLDERS or names[position].lower() == "admin")
    return is_last and (is_dated or is_named)


def _names_in_path(url: str) -> list[str]:
    """The segments of its path and its route, without a script's ending."""
    address, _, route = _plain(url).partition("#")
    segments = f"{address.partition('?')[0]}/{route.partition('?')[0].lstrip('!')}".split("/")
    return [_SCRIPT_ENDING.sub("", segment.partition(";")[0]) for segment in segments if segment]


def _plain(url: str) -> str:
    """Everything after the host, unescaped and without accents."""
    rest = url[url.index("/", 8) :]
    return _without_accents(unquote(rest)) if "%" in rest else rest


def _without_accents(text: str) -> str:
    plain = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", plain).replace("ı", "i").replace("đ", "d")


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
            if not _ACTION_KEYS.isdisjoint(re.findall("[a-z]+", key.lower())[-1:]):  # also `module[action]`
                yield from ((name, False) for name in re.split(r"[/.:]", value))
