"""Lets service workers install once the page has been seen without them, to capture what they fetch."""

from ..explore.explorer import Explorer
from ..sampling import BARREN_PAGES, Signature


class ServiceWorkers:
    def __init__(self) -> None:
        self._has_run = False

    def applies(self, explorer: Explorer) -> bool:
        is_due = not (self._has_run or explorer.has_work or explorer.reopening)
        return is_due and bool(explorer.operator.frames_with("service_workers"))

    async def run(self, explorer: Explorer) -> None:
        self._has_run, operator = True, explorer.operator
        for frame in operator.frames_with("service_workers"):
            report = operator.report(frame)
            for url in report["service_workers"] if report else ():
                if explorer.yields.is_worth_trying(signature := Signature(url, BARREN_PAGES)):
                    explorer.findings.has_service_worker = True
                    found = await operator.command(frame, "admitServiceWorker", url=url)
                    explorer.yields.note(found | await operator.scroll(), signature)
        await explorer.look_again()
