"""Noticing that a seed's login has ended, whatever the site shows in place of its members' pages.

A page that does not show the login proves nothing by itself: it may be public. So an earlier page is asked for again,
and the login is lost if that page has changed for the worse.
"""

from collections.abc import Awaitable, Callable

from ...extract.detect.signed_in import Standing
from ...model.reasons import Code, Reason

MOST_PAGES_BETWEEN_LOOKS = 8
Look = Callable[[str], Awaitable[Standing | None]]  # asks for a URL again; None if no answer came


class LoginWatch:
    """For one seed with a session, in one worker."""

    def __init__(self) -> None:
        self._witness: str | None = None
        self._witness_standing = Standing.UNKNOWN
        self._was_signed_in = False  # by any page, as served or as rendered
        self._is_lost = False
        self._unknown_pages = 0
        self._has_doubted = False

    async def check_source(self, url: str, standing: Standing, is_redirected: bool, look: Look) -> Reason | None:
        """Why the page, as it was served, is not the one that a member gets."""
        if standing is Standing.SIGNED_IN:
            self._witness, self._witness_standing = url, standing
            self._was_signed_in, self._is_lost = True, False
            return None
        if reason := _as_sign_in_page(url, standing, is_redirected):
            self._is_lost |= await self._has_witness_changed(look)
            return reason
        if standing is Standing.UNKNOWN and self._witness_standing is Standing.UNKNOWN:
            self._witness = self._witness if self._is_lost else url
            return None
        self._unknown_pages += standing is Standing.UNKNOWN
        # Many sites have pages without their usual menu, so those do not each get a look.
        is_due = self._unknown_pages.bit_count() == 1 or self._unknown_pages % MOST_PAGES_BETWEEN_LOOKS == 0
        if not self._is_lost and (standing is not Standing.UNKNOWN or is_due):
            self._is_lost = await self._has_witness_changed(look)
        return Reason(Code.LOGIN_LOST, f"{self._witness} no longer shows it") if self._is_lost else None

    def check_rendered(self, url: str, standing: Standing, is_redirected: bool) -> Reason | None:
        """An application's source shows nothing, and so cannot be a witness."""
        self._was_signed_in |= standing is Standing.SIGNED_IN
        has_witness = self._witness_standing is Standing.SIGNED_IN
        if standing is Standing.OFFERS_SIGN_IN and self._was_signed_in and not has_witness:
            return Reason(Code.LOGIN_LOST, f"{url} offers to sign in")
        return _as_sign_in_page(url, standing, is_redirected)

    def doubt(self, standing: Standing) -> Reason | None:
        """Given once, where a page offers to sign in and nothing can tell whether it always does."""
        if standing is not Standing.OFFERS_SIGN_IN or self._was_signed_in or self._has_doubted:
            return None
        self._has_doubted = True
        return Reason(Code.LOGIN_IN_DOUBT)

    async def _has_witness_changed(self, look: Look) -> bool:
        before = self._witness_standing
        now = await look(self._witness) if self._witness else None
        return now not in (None, before, Standing.SIGNED_IN)


def _as_sign_in_page(url: str, standing: Standing, is_redirected: bool) -> Reason | None:
    if standing is Standing.ASKS_FOR_PASSWORD:
        return Reason(Code.LOGIN_LOST, f"{url} asks for a password")
    if standing is Standing.ASKS_WHO_YOU_ARE and is_redirected:  # a link to such a page may offer a newsletter
        return Reason(Code.LOGIN_LOST, f"it redirects to {url}, which asks who you are")
    return None
