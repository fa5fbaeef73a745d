"""Follows links through a script router, which fetches data that opening their URLs does not."""

from collections import Counter

from ...model.filetypes import names_file
from ...model.reasons import Code, Reason
from ..explore.controls import Control, Purpose
from ..explore.explorer import Explorer
from ..sampling import BARREN_PAGES, Signature

PROBES = 3  # links that the same code listens for, and lets pass, before it is taken to be no router
TIME_RESERVE = 0.1  # of the page's time


class Router:
    def __init__(self) -> None:
        self._asked: Explorer | None = None

    def applies(self, explorer: Explorer) -> bool:
        is_due = explorer is not self._asked and not (explorer.has_work or explorer.reopening)
        return is_due and explorer.top in explorer.operator.frames_with("controls")

    async def run(self, explorer: Explorer) -> None:
        self._asked, memory = explorer, explorer.memory
        passed: Counter[str] = Counter()
        for fields in await explorer.operator.ask(explorer.top, "links") or ():
            link = Control(explorer.top, key=fields["destination"], build="link through a router", **fields)
            signature = Signature(("router", link.shape), BARREN_PAGES)
            is_possible = passed[link.shape] < PROBES and explorer.yields.is_worth_trying(signature)
            if not (is_possible or memory.is_done("router", link.shape)) or not _is_wanted(explorer, link):
                continue
            if explorer.is_interrupted:
                return
            if explorer.share_of_time_left < TIME_RESERVE:
                explorer.findings.omit(Reason(Code.ROUTES_LEFT), own=False)
                return
            step, is_routed = await explorer.operator.follow(link)
            explorer.log.note(step, is_repeatable=False)
            if is_routed is not None:
                memory.note_done("followed", link.destination)
            if is_routed:
                memory.note_done("router", link.shape)
            else:
                if is_routed is None and memory.is_done("router", link.shape) and not names_file(link.destination):
                    explorer.findings.omit(Reason(Code.ROUTES_LEFT), own=False)
                passed[link.shape] += 1
                explorer.yields.note((), signature)


def _is_wanted(explorer: Explorer, link: Control) -> bool:
    if link.element in explorer.lightbox_openers:
        return False
    if explorer.memory.is_done("followed", link.destination) or link.purpose is Purpose.DESTRUCTIVE:
        return False
    return explorer.operator.would_follow(link.destination)
