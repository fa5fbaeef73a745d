"""Gates that ask for age, consent or a region: once one is passed, the URLs that led to it are fetched again.

A gate is known by what it does. URLs redirect to it, and it leads back to one of them with new cookies, or by a link
that redirects. Those cookies are shared only when they turn one of the redirects into a page.
"""

from collections.abc import Iterable, Sequence

from ...ledger.cookie_file import CookieFile, Detour
from ...model.judgement import Kind, Via
from ...model.page import Cookie
from ...model.urls import without_fragment
from ..protocol import Captured
from .cookies import SeedCookies

MOST_TRIES = 3  # a gate may have other links that lead back, such as for its language
_PASSED = Cookie("passed", "", "")  # marks a gate's jar, which is empty if the server keeps the answer


class Gates:
    def __init__(self, file: CookieFile, seed_id: int, cookies: SeedCookies) -> None:
        self._file = file
        self._seed_id = seed_id
        self._cookies = cookies

    def is_tried_again(self, url: str) -> bool:
        detour = self._file.detour(self._seed_id, url)
        return bool(detour and detour.tries)

    def offer(self, url: str, cookies: Sequence[Cookie]) -> None:
        """Note what a page's controls set, in case URLs turn out to redirect to it."""
        if cookies:
            self._file.write(self._seed_id, _jar_of(_gate_at(url)), cookies)

    def review(self, url: str, url_id: int, linked_from: str, captured: Captured, new: Sequence[Cookie]) -> set[int]:
        """The ids of the URLs to fetch again. `new` are the cookies that this one's visit added or changed."""
        again = self._note_outcome(url, url_id, captured)
        suspects = [url] if new else []
        if linked_from and captured.kind == Kind.REDIRECT and not captured.is_moved:
            suspects.append(linked_from)
        for suspect in suspects:
            detours = self._leading_to(_gate_at(suspect))
            if detours and {link.url for link in captured.links} & {detour.url for detour in detours}:
                return again | self._try_again(detours, [*self._cookies.own(url), *new])
        return again

    def _note_outcome(self, url: str, url_id: int, captured: Captured) -> set[int]:
        gate = next((_gate_at(link.url) for link in captured.links if link.via == Via.REDIRECT), None)
        earlier, again = self._file.detour(self._seed_id, url), set()
        if gate and not captured.is_moved:
            detour = Detour(url, url_id, gate, earlier.tries if earlier else 0)
            self._file.save_detour(self._seed_id, detour)
            if not detour.tries and (stored := self._file.read(self._seed_id, _jar_of(gate))):
                again |= self._try_again([detour], [cookie for cookie in stored if cookie != _PASSED])
        elif earlier:
            self._file.remove_detour(self._seed_id, url)
        if earlier and earlier.tries and gate != earlier.gate:
            again |= self._note_passed(earlier.gate, self._cookies.own(url), is_proven=not gate)
        return again

    def _note_passed(self, gate: str, cookies: list[Cookie], *, is_proven: bool) -> set[int]:
        self._file.write(self._seed_id, _jar_of(gate), [_PASSED, *cookies])
        if is_proven:
            self._cookies.share(cookies)
        return self._try_again((detour for detour in self._leading_to(gate) if not detour.tries), cookies)

    def _try_again(self, detours: Iterable[Detour], cookies: Sequence[Cookie]) -> set[int]:
        due = [detour for detour in detours if detour.tries < MOST_TRIES]
        for detour in due:
            self._cookies.give(detour.url, cookies)
            self._file.save_detour(self._seed_id, detour._replace(tries=detour.tries + 1))
        return {detour.url_id for detour in due}

    def _leading_to(self, gate: str) -> list[Detour]:
        """Directly, or through other redirects."""
        found, seen = self._file.detours_to(self._seed_id, gate), {gate}
        for detour in found:  # which grows
            if (earlier := _gate_at(detour.url)) not in seen:
                seen.add(earlier)
                found += self._file.detours_to(self._seed_id, earlier)
        return found


def _gate_at(url: str) -> str:
    """A gate's query usually says only where to go back to."""
    return without_fragment(url).partition("?")[0]


def _jar_of(gate: str) -> str:
    return f"gate {gate}"
