"""The one judge of what a gesture brought that the page did not have."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from ...model.gestures import Answer
from ...model.third_parties import third_party_of
from ...model.traffic import Traffic, Transfer
from ...model.urls import has_route, without_fragment
from ...model.values import without_volatile
from ..settle.transfers import Transfers


class Finds:
    """A find is named by its URL without the time of asking, followed by a POST's body."""

    def __init__(self, page: str, traffic: Traffic, transfers: Transfers, first: int) -> None:
        """For one opening of a page, whose transfers begin with number `first` of the visit's."""
        self._page = page
        self._traffic = traffic
        self._transfers = transfers
        self._seen = first
        self._names: set[str] = set()
        self._gists: set[Hashable] = set()
        self._caused: list[Transfer] = []  # by the latest gesture

    def begin(self) -> None:
        """A gesture begins. What came before is not its doing."""
        self.new_names(())
        self._gists.update(transfer.digest for transfer in self._caused)
        self._caused = []

    def new_names(self, named: Iterable[str]) -> set[str]:
        """Those of `named`, and of the requests since the last call, that are new to the page."""
        recent, self._seen = self._traffic.transfers[self._seen :], len(self._traffic.transfers)
        caused = [transfer for transfer in recent if self._counts(transfer.request.url)]
        self._caused += caused
        names = {without_volatile(name) for name in named if self._counts(name.partition(" ")[0])}
        new = (names | set(map(_name_of, caused))) - self._names
        self._names |= new
        return new

    def repeated(self, gists: Iterable[tuple[str, int]]) -> set[str]:
        """The URLs whose answers to this gesture say what earlier ones said, by their gist or else by their bytes."""
        said: defaultdict[str, set[Hashable]] = defaultdict(set)
        for url, gist in gists:
            said[without_volatile(url)].add(gist)
        summed_up = set(said)
        for transfer in self._caused:
            url = without_volatile(transfer.request.url)
            if url not in summed_up and self._has_ended(transfer):
                said[url].add(transfer.digest)
        repeated = {url for url, each in said.items() if each <= self._gists}
        self._gists.update(*said.values())
        return repeated

    def answers(self) -> list[Answer]:
        """To the latest gesture's requests."""
        return [
            Answer(t.request.method, t.request.url, t.response.status, t.digest if self._has_ended(t) else "")
            for t in self._caused
            if t.response and t.request.method != "OPTIONS"
        ]

    def pictures(self) -> set[str]:
        """The URLs of those that the whole visit has loaded."""
        urls = (transfer.request.url for transfer in self._traffic.transfers if _is_picture(transfer))
        return {url for url in urls if not third_party_of(url, self._page)}

    def _counts(self, url: str) -> bool:
        is_part_of_page = url.startswith(f"{without_fragment(self._page)}#") and not has_route(url)
        return not (is_part_of_page or third_party_of(url, self._page) or self._transfers.is_noise(url))

    def _has_ended(self, transfer: Transfer) -> bool:
        """A piece of a recording says nothing about the rest."""
        return bool(transfer.response and transfer.response.status != 206) and transfer not in self._traffic.open


def _name_of(transfer: Transfer) -> str:
    url, body = without_volatile(transfer.request.url), transfer.request.body
    return f"{url} {without_volatile(body[:20_000].decode(errors='replace'))}" if body else url


def _is_picture(transfer: Transfer) -> bool:
    response = transfer.response
    return response is not None and response.status == 200 and response.media_type.startswith("image/")
