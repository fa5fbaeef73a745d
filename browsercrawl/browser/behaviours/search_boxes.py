"""Search boxes that load their index on focus or on the first keystroke. The search is never submitted."""

import re

from ...model.reasons import Code, Reason
from ..explore.explorer import Explorer


class SearchBoxes:
    def applies(self, explorer: Explorer) -> bool:
        return (control := explorer.agenda.peek()) is not None and control.gesture == "type"

    async def run(self, explorer: Explorer) -> None:
        box = explorer.agenda.take().control
        explorer.claim(box)
        # Each page would type another word, and a server's answers to them would never run dry.
        if explorer.memory.is_done("typed", box.shape, box.names):
            explorer.yields.note((), *box.signatures)
            return
        focused = await explorer.use(box)
        if not focused:
            return
        explorer.memory.note_done("typed", box.shape, box.names)
        title = await explorer.operator.ask(box.frame, "title") or ""
        word = max(re.findall(r"[a-z]+", title.lower()) or re.findall(r"\w+", title) or ["the"], key=len)[:20]
        typed = await explorer.use(box, text=word)
        await explorer.use(box, text="")
        found = focused.changes.found | (typed.changes.found if typed else set())
        loaded = {item for item in found if item.partition(" ")[0] in explorer.operator.requested}
        if loaded and not any(re.search(rf'[=":/]{re.escape(word)}\b', item) for item in loaded):
            explorer.memory.note_done(Reason(Code.SEARCH_BOX))  # its index is archived, and it asks no server
        await explorer.look_again()
