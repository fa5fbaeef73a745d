"""Behaviours: what exploring does about one kind of widget or page. Each says when it applies."""

from typing import Protocol

from ..explore.explorer import Explorer
from .canvases import Canvases
from .combinations import Combinations
from .decks import Decks
from .lightboxes import Lightboxes
from .maps import Maps
from .players import Players
from .router import Router
from .screens import OtherWidths, PlainRatio
from .search_boxes import SearchBoxes
from .service_workers import ServiceWorkers
from .vanished_controls import VanishedControls


class Behaviour(Protocol):
    """Made once for each visit, and so outlives the explorer when the page is opened again."""

    def applies(self, explorer: Explorer) -> bool:
        """Asked before each gesture and after the last, so it may not call into the page. False once it has run."""

    async def run(self, explorer: Explorer) -> None: ...


def all_behaviours() -> list[Behaviour]:
    """The first that applies runs. The router comes last, because it leaves the page."""
    at_each_gesture: list[Behaviour] = [Lightboxes(), Maps(), Decks(), Players(), Canvases(), SearchBoxes()]
    at_the_end: list[Behaviour] = [Combinations(), VanishedControls(), PlainRatio(), ServiceWorkers(), Router()]
    return [OtherWidths(), *at_each_gesture, *at_the_end]


async def explore(explorer: Explorer, behaviours: list[Behaviour]) -> None:
    while not explorer.is_interrupted:
        if behaviour := next((each for each in behaviours if each.applies(explorer)), None):
            await behaviour.run(explorer)
        elif explorer.has_work:
            await explorer.take_next()
        else:
            explorer.note_set_aside()
            return
