"""The signs by which a page says that it is busy, as `scripts/busy.js` names them."""

from collections.abc import Iterable

from .evidence import SiteEvidence


class BusySigns:
    """True while the page shows one, other than those that this site shows whether it is busy or not."""

    def __init__(self, evidence: SiteEvidence, page: str) -> None:
        self._evidence = evidence
        self._page = page
        self._shown: set[str] = set()
        self._outlasted: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._believed())

    def update(self, shown: Iterable[str]) -> None:
        before, self._shown = self._shown, set(shown)
        for sign in before - self._shown:
            self._evidence.note_came(("gone", sign))

    def outlast(self, *, may_be_true: bool) -> None:
        """The wait is over and they are still there, so they hold this page no longer."""
        believed = self._believed()
        self._outlasted |= believed
        for sign in () if may_be_true else believed:
            self._evidence.note_in_vain(("gone", sign), self._page)

    def _believed(self) -> set[str]:
        return {sign for sign in self._shown - self._outlasted if not self._evidence.never_comes(("gone", sign))}
