"""Puts on record what a visitor could use and exploring leaves alone. What pages share is noted once."""

from ...model.reasons import Code, Reason
from ..explore.explorer import Explorer

SEARCH_BOX = "search box", ""
CODES = {"search box": Code.SEARCH_BOX, "form": Code.FORM_LEFT, "date picker": Code.DATE_PICKER}


class Leftovers:
    def __init__(self) -> None:
        self._has_run = False

    def applies(self, explorer: Explorer) -> bool:
        return not (self._has_run or explorer.has_work)

    async def run(self, explorer: Explorer) -> None:
        self._has_run = True
        for frame in explorer.operator.frames_with("fields"):
            for left in await explorer.operator.ask(frame, "leftovers") or ():
                if not explorer.memory.is_done(left["kind"], left["name"]):
                    explorer.memory.note_done(left["kind"], left["name"])
                    explorer.findings.omit(Reason(CODES[left["kind"]], left["name"]), own=False)
