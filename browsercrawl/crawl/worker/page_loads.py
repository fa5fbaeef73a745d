"""Telling a tab's requests for its page from all others."""

from urllib.parse import unquote

from ...browser.page_run import MOST_RELOADS
from ...model.http import Request, header
from ...model.traffic import Traffic
from ...network.proxy import Reply

STAY = Reply(204, ())  # leaves the tab where it is


class PageLoads:
    """Those of one visit. Until the first, any other request is the last page's."""

    def __init__(self, url: str, traffic: Traffic) -> None:
        self.count = 0
        self.is_upgraded = False  # the page is http, and the tab asks for it by https
        self._url = unquote(url)
        self._traffic = traffic

    def is_load(self, request: Request) -> bool:
        """Not if the page merely fetches its own address."""
        if request.method != "GET" or not self._names_page(request.url):
            return False
        return not self.count or bool(header(request.headers, "upgrade-insecure-requests"))

    def admit(self) -> bool:
        """Count a load. False for a page that keeps reloading itself."""
        self.count += not self._traffic.returning
        return self.count <= 1 + MOST_RELOADS

    def _names_page(self, url: str) -> bool:
        """Chromium escapes a few characters, such as `|`, and asks by https for a host on its HSTS preload list."""
        asked, own = unquote(url), self._url
        is_by_https = own.startswith("http:") and asked == f"https{own[4:]}"
        self.is_upgraded |= is_by_https and not self.count
        return asked == own or (is_by_https and self.is_upgraded)
