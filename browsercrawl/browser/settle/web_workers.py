"""Spares a page the wait for a worker whose errand came to nothing on the site's earlier pages."""

from ...model.traffic import Traffic
from ..reports import Report
from ..sampling import BARREN_PAGES, Advice, Sampler, Signature


class WebWorkers:
    """An errand is a worker's script with the messages sent to it, such as the order to build a search index."""

    def __init__(self, errands: Sampler, traffic: Traffic) -> None:
        self._errands = errands
        self._traffic = traffic
        self._requested_before: dict[str, set[str]] = {}  # of the errands that are waited for
        self._worth: dict[str, bool] = {}
        self._mattered: set[str] = set()

    def idle_waits(self, report: Report) -> set[int]:
        """Take note of a frame's workers, and tell which of its waits can be ignored."""
        for worker in report["errands"]:
            errand = worker["errand"]
            if errand not in self._worth:
                self._worth[errand] = self._errands.advise(_signature(errand)) is not Advice.PASS_OVER
                if self._worth[errand]:
                    self._requested_before[errand] = set(self._traffic.requested)
            if worker["mattered"]:
                self._mattered.add(errand)
        return {worker["id"] for worker in report["errands"] if not self._worth[worker["errand"]]}

    def remember(self) -> None:
        """Call once the page has loaded. All that happened since an errand began is put down to it."""
        for errand, before in self._requested_before.items():
            found = self._traffic.requested - before
            self._errands.record({_signature(errand): found}, is_fruitful=errand in self._mattered)
        self._requested_before.clear()


def _signature(errand: str) -> Signature:
    return Signature(("errand", errand), BARREN_PAGES)
