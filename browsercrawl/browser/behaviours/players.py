"""Video players: each is started, and the rest of it is left alone."""

from ...model.gestures import Result
from ..driver.frames import Frame
from ..explore.controls import Control, Purpose
from ..explore.explorer import Explorer

MOST_TRIES = 3


class Players:
    def __init__(self) -> None:
        self._started: set[tuple[Frame, int]] = set()

    def applies(self, explorer: Explorer) -> bool:
        control = explorer.agenda.peek()
        return control is not None and _is_players(control)

    async def run(self, explorer: Explorer) -> None:
        first = explorer.agenda.peek()
        assert first
        frame, player = first.frame, first.player
        own = [c for c in explorer.agenda.pending() if (c.frame, c.player) == (frame, player) and _is_players(c)]
        explorer.claim(*own)
        explorer.log.pass_over(own, Result.LEFT_ALONE)
        # Each start may fetch the whole film under a new URL.
        if (frame, player) in self._started or explorer.memory.is_done("played", frame.url):
            return
        self._started.add((frame, player))
        for control in _ways_to_start(own)[:MOST_TRIES]:
            if await explorer.operator.ask(frame, "hasPlayed", key=control.key):
                return
            step = await explorer.use(control)
            if step and step.answers and step.asked:
                if not frame.is_top and frame.url.startswith("http"):
                    explorer.memory.note_done("played", frame.url)
                return


def _is_players(control: Control) -> bool:
    """A consent wall may cover the video, and the page's own player may go on to its next one."""
    goes_on = control.purpose is Purpose.ONWARD and control.frame.is_top and control.visible
    return bool(control.player) and control.purpose is not Purpose.CONSENT and not goes_on


def _ways_to_start(controls: list[Control]) -> list[Control]:
    """A button that says so, the video itself, and then the largest thing to click, which is a poster."""
    clicks = [control for control in controls if control.gesture == "click" and control.visible]
    clicks.sort(key=lambda control: -control.size)
    buttons = [control for control in clicks if control.purpose is Purpose.PLAY]
    posters = [control for control in clicks if control.purpose is Purpose.UNKNOWN]
    return [*buttons[:1], *(control for control in controls if control.gesture == "play"), *posters[:1], *buttons[1:]]
