"""Which cookies each page of a seed gets: those that all share, and those that were set on the way to it.

A visitor who never follows the link to Welsh never gets Welsh pages. So what a page sets is handed down to the URLs
found on it, and is shared only if it cannot be a visitor's choice.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...ledger.cookie_file import CookieFile
from ...model.page import Cookie
from ...model.urls import domain_of, host_of
from ...network.cookies import CookieJar

_SHARED = ""  # each other jar is named by its page's URL
LONGEST_CHOICE = 15  # characters. A longer value may be a session
_IDENTIFIER = re.compile(r"(?=.*\d)[\w-]+", re.ASCII)
_LANGUAGE = re.compile(
    r"[?&/](?:set|change|switch|use)?[-_]?(?:lang(?:uage)?|locale|lng|hl)[=/]([a-z]{2,3}(?:[-_][a-z]{2,4})?)\b", re.I
)


class SeedCookies:
    def __init__(self, file: CookieFile, seed_id: int, login: tuple[Cookie, ...]) -> None:
        self._file = file
        self._seed_id = seed_id
        self._login = {cookie.key for cookie in login}
        file.begin_session(seed_id, _SHARED, login)
        self._shared = CookieJar(file.read(seed_id, _SHARED))

    def inherit(self, page: str, parent: str) -> None:
        """Hand down what was set on the way to `page`. What it has been given already stays."""
        inherited = self.own(parent)
        if not self._login and _LANGUAGE.findall(page) not in ([], _LANGUAGE.findall(parent)):
            # The server may keep the language in the session, so this page starts one of its own.
            held = (*self._shared.cookies(), *inherited)
            inherited += [replace(cookie, expires=0) for cookie in held if _may_be_session(cookie, page)]
        if inherited:
            known = {cookie.key for cookie in self.own(page)}
            self.give(page, [cookie for cookie in inherited if cookie.key not in known])

    def for_page(self, page: str) -> tuple[Cookie, ...]:
        shared, own = self._shared.cookies(), self.own(page)
        return CookieJar((*shared, *own)).cookies() if own else shared

    def own(self, page: str) -> list[Cookie]:
        """How the page's cookies differ from the shared ones."""
        return self._file.read(self._seed_id, page)

    def take(self, page: str, changes: Sequence[Cookie], *, is_entrance: bool = False) -> None:
        """Note what the page set. All of a seed's visitors pass its entrance."""
        choices = self.share_all_but_choices(page, changes, is_entrance=is_entrance)
        self.give(page, choices)

    def share_all_but_choices(self, page: str, changes: Sequence[Cookie], *, is_entrance: bool = False) -> list[Cookie]:
        """Returns the rest."""
        own = {cookie.key for cookie in self.own(page)}
        common = [each for each in changes if each.key not in own and (is_entrance or self._is_common(each, page))]
        self.share(common)
        return [each for each in changes if each not in common]

    def share(self, changes: Iterable[Cookie]) -> None:
        made = self._shared.update(changes)
        kept = [cookie for cookie in made if cookie.expires]
        self._file.write(self._seed_id, _SHARED, kept, [cookie for cookie in made if not self._shared.get(cookie.key)])

    def give(self, page: str, changes: Sequence[Cookie]) -> None:
        """A deletion is kept only as far as it hides a shared cookie, or a long path would pile them up."""
        final = {cookie.key: cookie for cookie in changes}.values()
        void = [cookie for cookie in final if not cookie.expires and not self._shared.get(cookie.key)]
        self._file.write(self._seed_id, page, final, void)

    def _is_common(self, cookie: Cookie, page: str) -> bool:
        if not _is_first_party(cookie, page):
            return True
        known = self._shared.get(cookie.key)
        if not cookie.expires:
            return False
        if known and known.value == cookie.value:  # only its life is renewed
            return True
        if len(cookie.value) <= LONGEST_CHOICE:
            return False
        is_identifier = bool(_IDENTIFIER.fullmatch(cookie.value))
        if self._login:  # a server may accept only the latest of a login's tokens
            return is_identifier or cookie.http_only or cookie.key in self._login
        return is_identifier and not known and "?" not in page


def _is_first_party(cookie: Cookie, page: str) -> bool:
    return domain_of(cookie.domain.strip(".[]")) == domain_of(host_of(page))


def _may_be_session(cookie: Cookie, page: str) -> bool:
    return len(cookie.value) > LONGEST_CHOICE and _is_first_party(cookie, page)


def news_among(changes: Iterable[Cookie], before: Iterable[Cookie]) -> list[Cookie]:
    """The changes that could be an answer to a question, unlike a deletion or a token that is renewed."""
    values = {cookie.key: cookie.value for cookie in before}
    return [
        cookie
        for cookie in changes
        if cookie.expires
        and (cookie.key not in values or (cookie.value != values[cookie.key] and len(cookie.value) <= LONGEST_CHOICE))
    ]
