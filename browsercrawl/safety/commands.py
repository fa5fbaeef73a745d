"""Addresses that are commands. Words here can refuse a request, and never admit one.

`is_command` holds for every crawl, so it takes only what is unmistakable. `may_be_command` takes all that might be a
command, and is asked where a mistake costs more: when signed in, and before a form's choices are tried.
"""

import re

from ..model.filetypes import names_asset
from .tokens import Field, may_be_token, query_of
from .url_parts import (
    ACCOUNT_FOLDERS,
    ACTION_KEYS,
    OPERATION_FIELDS,
    OPERATION_KEYS,
    bare,
    is_title_at,
    joined,
    names_in_path,
    word_set,
    words_in,
)

# All are spelled without separators, and Latin ones without accents.
_HARMFUL = word_set(
    "delete del remove destroy erase purge trash revoke deactivate cancel unsubscribe unsub optout unfollow buy "
    "purchase checkout addtocart addtobasket addtobag cartadd basketadd placeorder ordernow loschen loeschen entfernen "
    "abbestellen kundigen kaufen bestellen supprimer desabonner desinscription acheter commander eliminar borrar "
    "excluir apagar comprar elimina cancella acquista verwijderen uitschrijven kopen usun удалить купить отписаться "
    "buynow"
)
_COMMANDS = word_set(
    "delete remove destroy vote upvote downvote like unlike follow unfollow subscribe unsubscribe addtocart cartadd "
    "basketadd addtobasket addtowishlist optout loschen loeschen abbestellen supprimer desabonner desinscription "
    "eliminar borrar verwijderen uitschrijven"
)
_CARTS = word_set("bag basket cart warenkorb wishlist")
# A parliament's `/vote/123` is a record. A vote is cast only where the address says which way.
_BALLOT = word_set("answer choice dir direction down how option up")
_SWITCHES = word_set("activate approve disable enable hide publish reset restore revert rollback toggle unpublish")
READING_VERBS = word_set(
    "backlink browse detail diff display download export feed fetch filter find get history index info list load more "
    "opensearch page parse print query raw read recent render results revisions search show view"
)
_ANY_VERB = _COMMANDS | {"add", "opt"}
_LONGEST_COMMAND = 3  # words; anything longer reads as an article's title

_SENTENCE = re.compile(r"[A-Z]\w*[_ +]")  # as a wiki writes its titles
_YEAR = re.compile(r"(19|20)\d\d")


def is_plain_asset(url: str) -> bool:
    return names_asset(url) and not names_unknown_operation(query_of(url))


def may_be_command(url: str) -> bool:
    """Whether it reads as a command to delete, switch, vote or buy."""
    fields = query_of(url)
    return _query_commands(fields) or _path_commands(url, fields)


def is_command(url: str, *, needs_object: bool) -> bool:
    """Whether it unmistakably votes, deletes or fills a cart, for which a visitor need not be signed in.

    With `needs_object`, a verb in the path counts only beside the number or key of what it acts on.
    """
    fields, names = query_of(url), names_in_path(url)
    if not fields and _ANY_VERB.isdisjoint(words_in(" ".join(names))):
        return False  # as most links do
    operations = [part for name, value in fields if bare(name) in OPERATION_KEYS for part in value.split("/")]
    switches = [name for name, value in fields if value.isdigit() and value != "0"]
    said = {joined(each) for each in (*names, *operations, *(name for name, _ in fields))}
    verbs = _COMMANDS if not needs_object or said & _BALLOT else _COMMANDS - {"vote"}
    if verbs.intersection(map(joined, [*operations, *switches])) or (said & _CARTS and "add" in said):
        return True
    has_object = any(_is_key(value) and _names_an_object(name, value) for name, value in fields)
    for position in range(max(0, len(names) - 2), len(names)):
        words, others = words_in(names[position]), names[max(0, position - 1) : position] + names[position + 1 :]
        is_beside_key = any(_is_key(other) and not _YEAR.fullmatch(other) for other in others)
        if is_title_at(names, position) or not words:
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


def names_unknown_operation(fields: list[Field]) -> bool:
    operations = (words_in(value) for name, value in fields if bare(name) in OPERATION_FIELDS)
    return any(words and (words[0] not in READING_VERBS or not _HARMFUL.isdisjoint(words)) for words in operations)


def presses_submit_button(fields: list[Field]) -> bool:
    """A site reads a button's name to tell a form that was sent from one that is only shown, often to save it."""
    return any("submit" in words_in(name) for name, _ in fields)


def _query_commands(fields: list[Field]) -> bool:
    """Such as `?delete=7`, `?disable` or `?route=cart/add`. The title in `?title=Purchase` is no command."""
    names = [name or value for name, value in fields if value.lower() not in ("0", "false", "no")]
    for name, value in fields:
        if bare(name) in ACTION_KEYS - {"title"} and (bare(name) not in ("page", "view") or value.islower()):
            names += [value, *value.split("/")]
    return any(_is_verb(joined(name)) for name in names)


def _path_commands(url: str, fields: list[Field]) -> bool:
    """A verb with something to act on. A title has none, or more words."""
    names = names_in_path(url)
    has_object = any(name.lower() == "id" or name.lower().endswith("_id") for name, _ in fields)
    for position, name in enumerate(names):
        words, folder = words_in(name), names[position - 1].lower() if position else ""
        following = "".join(names[position + 1 : position + 2])
        if not 0 < len(words) <= _LONGEST_COMMAND or (is_title_at(names, position) and not has_object):
            continue
        acts = has_object or following.isdigit() or may_be_token(following) or folder.isdigit()
        if _is_verb("".join(words)) or _is_verb(folder + "".join(words)):
            if acts or name.islower() or folder in ACCOUNT_FOLDERS:
                return True
        elif acts and _is_verb(words[0]) and not _SENTENCE.match(name):
            return True
    return False


def _is_verb(word: str) -> bool:
    return word in _HARMFUL or word in _COMMANDS or word in _SWITCHES
