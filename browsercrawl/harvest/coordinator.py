"""What the jobs that run at once share: room at each IP address, and a place to report to."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field

from ..ledger.registry.history import DomainEntry

SILENCE = 30  # seconds without a report, after which a process is taken to be lost with its machine

Ticket = tuple[str, int]  # a process's own name for itself, and a serial number


@dataclass(eq=False, slots=True)
class _Claim:
    address: str
    most: int
    granted: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass(slots=True)
class _Address:
    inside: set[_Claim] = field(default_factory=set)
    waiting: deque[_Claim] = field(default_factory=deque)


class Coordinator:
    """Lives in the driver, or in a Ray actor. It holds nothing that a harvest would miss if it were lost."""

    def __init__(self) -> None:
        self._addresses: dict[str, _Address] = {}
        self._claims: dict[Ticket, _Claim] = {}
        self._heard: dict[str, float] = {}
        self._reports: dict[int, list[DomainEntry]] = {}

    async def enter(self, ticket: Ticket, address: str, most: int) -> None:
        """Returns once fewer than `most` pages are open at the address, to each caller in turn."""
        self._heard[ticket[0]] = time.monotonic()
        if not (claim := self._claims.get(ticket)):
            claim = self._claims[ticket] = _Claim(address, most)
            self._addresses.setdefault(address, _Address()).waiting.append(claim)
            self._admit(address)
        await claim.granted.wait()

    async def leave(self, ticket: Ticket) -> None:
        if claim := self._claims.pop(ticket, None):
            address = self._addresses[claim.address]
            (address.inside if claim in address.inside else address.waiting).remove(claim)
            claim.granted.set()
            self._admit(claim.address)

    async def report(self, process: str, job: int, entries: list[DomainEntry]) -> None:
        self._heard[process] = time.monotonic()
        self._reports[job] = entries

    async def forget(self, process: str) -> None:
        self._heard.pop(process, None)
        for ticket in [ticket for ticket in self._claims if ticket[0] == process]:
            await self.leave(ticket)

    async def take_reports(self) -> dict[int, list[DomainEntry]]:
        """The latest from each job that has reported since the last call."""
        for process in [process for process, at in self._heard.items() if time.monotonic() - at > SILENCE]:
            await self.forget(process)
        reports, self._reports = self._reports, {}
        return reports

    def _admit(self, name: str) -> None:
        address = self._addresses[name]
        while address.waiting and len(address.inside) < address.waiting[0].most:
            address.inside.add(claim := address.waiting.popleft())
            claim.granted.set()
        if not address.inside:
            del self._addresses[name]
