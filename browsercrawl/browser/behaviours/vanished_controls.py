"""Opens the page again for controls that another one took away before their turn."""

from ...model.reasons import Code, Reason
from ..explore.explorer import Explorer, Opening

MOST_RETURNS = 8


class VanishedControls:
    def __init__(self) -> None:
        self._returns: list[set[str]] = []

    def applies(self, explorer: Explorer) -> bool:
        return bool(explorer.lost) and not explorer.has_work

    async def run(self, explorer: Explorer) -> None:
        explorer.note_set_aside()
        lost, explorer.lost = explorer.lost, set()
        if not lost:
            return
        # What one more opening did not make fruitful is a widget that only switches its own parts.
        is_promising = not self._returns or bool(explorer.fruitful)
        if (
            is_promising
            and len(self._returns) < MOST_RETURNS
            and lost not in self._returns
            and not explorer.is_out_of_time
        ):
            self._returns.append(lost)
            explorer.reopening = Opening(explorer.opening.screen, frozenset(lost))
        else:
            explorer.log.pass_over(control for control in explorer.met if control.key in lost)
            explorer.findings.omit(Reason(Code.CONTROLS_VANISHED), own=is_promising)
