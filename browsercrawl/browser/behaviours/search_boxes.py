"""Search boxes that load their index on focus or on the first keystroke. The search is never submitted."""

import hashlib
import re

from ...model.reasons import Code, Reason
from ..explore.explorer import Explorer

NO_BODY = f"sha256:{hashlib.sha256().hexdigest()}"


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
        answers = [*focused.answers, *(typed.answers if typed else ())]
        asked = focused.asked | (typed.asked if typed else set())
        is_asked_by_word = any(re.search(rf'[=":/]{re.escape(word)}\b', name) for name in asked)
        has_loaded = any(answer.status == 200 and answer.digest != NO_BODY for answer in answers)
        # What came on focus may only be suggestions, so the word has to bring something on screen too.
        if has_loaded and typed and typed.changes.worded and not is_asked_by_word:
            explorer.memory.note_done(Reason(Code.SEARCH_BOX))  # its index is archived, and it asks no server
        await explorer.look_again()
