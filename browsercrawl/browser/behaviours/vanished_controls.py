"""Opens the page again for controls that another one took away before their turn."""

from ...model.reasons import Code, Reason
from ..explore.explorer import Explorer, Reopening

MOST_RETURNS = 8


class VanishedControls:
    def __init__(self) -> None:
        self._returns: list[set[str]] = []

    def applies(self, explorer: Explorer) -> bool:
        return bool(explorer.lost) and not explorer.has_work

    async def run(self, explorer: Explorer) -> None:
        lost, explorer.lost = explorer.lost, set()
        if len(self._returns) < MOST_RETURNS and lost not in self._returns:
            self._returns.append(lost)
            explorer.reopening = Reopening(lost)
        else:
            explorer.findings.omit(Reason(Code.CONTROLS_VANISHED))
