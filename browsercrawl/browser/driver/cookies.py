"""Keeps a tab's cookies in line with the seed's jar."""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

from playwright.async_api import Error as PlaywrightError

from ...model.page import Cookie, CookieKey
from ...model.urls import schemeful_site_of
from .frames import Frames, Message


class TabCookies:
    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._known: dict[CookieKey, Cookie] = {}

    async def adopt(self, cookies: Sequence[Cookie]) -> None:
        changes = [_to_protocol(cookie) for cookie in self._change_to(cookies)]
        if changes and not await self._set(changes):
            for change in changes:  # one that Chromium rejects must not cost the others
                await self._set([change])
        if changes:
            await self.changes()  # a rejected cookie is not one that the page deleted

    async def changes(self, until: list[Cookie] | None = None) -> list[Cookie]:
        """What was set or deleted since the last call, until now or until the tab held these."""
        held = await cookies_of(self._frames) if until is None else until
        return [] if held is None else self._change_to(held)

    def _change_to(self, cookies: Iterable[Cookie]) -> list[Cookie]:
        old, new = self._known, {cookie.key: cookie for cookie in cookies}
        self._known = new
        changed = [cookie for key, cookie in new.items() if key not in old or old[key].value != cookie.value]
        return changed + [replace(cookie, expires=0) for key, cookie in old.items() if key not in new]

    async def _set(self, cookies: list[Message]) -> bool:
        with contextlib.suppress(PlaywrightError):
            await self._frames.send("Network.setCookies", {"cookies": cookies})
            return True
        return False


async def cookies_of(frames: Frames) -> list[Cookie] | None:
    try:
        answer = await frames.send("Network.getAllCookies")
    except PlaywrightError:
        return None
    return [_from_protocol(cookie) for cookie in answer["cookies"]]


def _to_protocol(cookie: Cookie) -> Message:
    fields: Message = {"name": cookie.name, "value": cookie.value, "domain": cookie.domain, "path": cookie.path}
    fields |= {"secure": cookie.secure, "httpOnly": cookie.http_only}
    if cookie.expires >= 0:
        fields["expires"] = max(cookie.expires, 1)
    if cookie.same_site:
        fields["sameSite"] = cookie.same_site
    if cookie.partition:
        own_site = schemeful_site_of(f"{cookie.partition.partition(':')[0]}://{cookie.domain.lstrip('.')}/")
        fields["partitionKey"] = {
            "topLevelSite": cookie.partition,
            "hasCrossSiteAncestor": own_site != cookie.partition,
        }
    return fields


def _from_protocol(fields: Message) -> Cookie:
    return Cookie(
        fields["name"],
        fields["value"],
        fields["domain"],
        fields["path"],
        fields["expires"],
        fields["secure"],
        fields["httpOnly"],
        fields.get("sameSite", ""),
        fields.get("partitionKey", {}).get("topLevelSite", ""),
    )
