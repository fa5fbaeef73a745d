"""Addresses of editors, settings and the administration."""

from .tokens import query_of
from .url_parts import (
    ACTION_KEYS,
    OPERATION_KEYS,
    TITLE_FOLDERS,
    bare,
    is_title_at,
    joined,
    names_in_path,
    word_set,
    words_in,
)

_EDITORS = word_set("add bearbeiten create edit editar editor modifier new postnew")
_TASKS = word_set("change choose configure manage select set")
_ADMINISTRATION = word_set("adm admin admincp administrator backend preferences settings")


def is_administration(url: str) -> bool:
    fields = query_of(url)
    names = names_in_path(url)
    # A wiki's `Special:Preferences` may stand in either place.
    names += [value for name, value in fields if bare(name) in ACTION_KEYS and ":" in value]
    for position, name in enumerate(names):
        namespace, _, name = name.rpartition(":")
        is_title = namespace.lower().partition("_")[0] in TITLE_FOLDERS if namespace else is_title_at(names, position)
        if is_title:
            continue
        following = names[position + 1 :]
        may_be_title = name.istitle() and position > 0 and not (namespace or following)
        if name.lower().removeprefix("wp-") in _ADMINISTRATION and not may_be_title:
            return True
        if "controlpanel" in words_in(name):  # spelled as one word, it is no title
            return True
        if joined(name) in _EDITORS and not may_be_title and (not following or following[0].isdigit()):
            return True
    operations = {joined(value) for name, value in fields if bare(name) in OPERATION_KEYS | {"veaction"}}
    return not operations.isdisjoint(_EDITORS - {"new"} | _ADMINISTRATION)


def names_a_task(url: str) -> bool:
    """As `/manage-portlets` does. So does the article `/manage-your-money`, which only its page can tell apart."""
    return any(words[0] in _TASKS for name in names_in_path(url)[-1:] if (words := words_in(name)))
