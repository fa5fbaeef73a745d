"""A job in a process of its own, which ends when the one that started it does, however that ends."""

import asyncio
import itertools
import os
import secrets
import shutil
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..crawl.frontier.peers import Leave, Peers
from ..crawl.run import run_crawl
from ..crawl.store.collection import in_use
from ..crawl.store.writer import Writer
from ..crawl.worker.channel import Channel, ChannelClosed
from ..ledger import takedowns
from ..model.errors import CannotContinue
from ..network.guard import Reach
from ..scratch import Scratch
from ..tasks import alongside, task_group
from .coordinator import Coordinator, Ticket
from .job import Job

if TYPE_CHECKING:
    from .store import Shipment, Shipper

EXIT_SECONDS = 8
REPORT_SECONDS = 2


class ProcessLost(CannotContinue):
    """A job's process died, or had to stop. Another may go on where it stopped."""


@dataclass(frozen=True)
class Order:
    job: Job
    tabs: int
    place: "Path | Shipment"  # the registry's folder, or where to find and leave the job


async def run_in_process(order: Order, coordinator: Coordinator) -> None:
    name, (ours, theirs) = secrets.token_hex(8), socket.socketpair()
    channel = await Channel.over(ours)
    scratch = Scratch()  # removed by whichever side outlives the other
    with theirs:
        # In a session of its own, Ctrl-C reaches it only through us.
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", f"from {__name__} import main; main()", str(theirs.fileno()), scratch.path),
            stdin=asyncio.subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
    try:
        async with alongside(channel.serve(coordinator)):
            await channel.call("run", order, name)
    except ChannelClosed:
        raise ProcessLost("its process died") from None
    finally:
        channel.close()
        try:
            await asyncio.wait_for(process.wait(), EXIT_SECONDS)
        except TimeoutError:
            with suppress(ProcessLookupError):
                process.kill()
        scratch.remove()
        await coordinator.forget(name)


async def wait_until_free(folder: Path) -> None:
    """The process of a driver that was killed a moment ago may still be closing its files."""
    for _ in range(EXIT_SECONDS * 20):
        if not in_use(folder):
            return
        await asyncio.sleep(0.1)


class _OrderRunner:
    """The other end: runs one order."""

    def __init__(self, channel: Channel, scratch: Path) -> None:
        self._channel = channel
        self._scratch = scratch
        self._serials = itertools.count()
        self._left: asyncio.Queue[Ticket] = asyncio.Queue()
        self.work: asyncio.Task[Any] | None = None

    async def run(self, order: Order, name: str) -> None:
        self.work, self._job, self._name = asyncio.current_task(), order.job, name
        async with alongside(self._give_back_slots()):
            await self._carry_out(order)

    async def _carry_out(self, order: Order) -> None:
        if isinstance(order.place, Path):
            await self._crawl(order.place, order.tabs, None, 0)
            return
        from .store import Shipper  # only a cluster has its library

        shipper = Shipper(order.place, self._scratch / "registry")
        await asyncio.to_thread(shipper.fetch)
        await self._crawl(self._scratch / "registry", order.tabs, shipper, order.place.checkpoint_seconds)
        await asyncio.to_thread(shipper.send_at_rest, final=True)

    async def _crawl(self, root: Path, tabs: int, shipper: "Shipper | None", interval: float) -> None:
        job, folder = self._job, root / self._job.path

        async def companion(writer: Writer) -> None:
            async with task_group() as tasks:
                tasks.create_task(self._report(folder))
                if shipper:
                    tasks.create_task(_checkpoints(writer, shipper, interval))

        await wait_until_free(folder)
        if not job.has_ended(folder):
            peers = Peers(self._enter, job.witnesses, companion)
            await run_crawl(
                job.profile(tabs, self._scratch),
                output=folder,
                reach=Reach.PUBLIC,
                prepare=lambda ledger, _: takedowns.add(ledger, job.takedowns),
                peers=peers,
            )

    async def _report(self, folder: Path) -> None:
        while True:
            await asyncio.sleep(REPORT_SECONDS)
            entries = await asyncio.to_thread(self._job.history, folder, timed=False)
            await self._tell("report", self._name, self._job.number, entries)

    async def _enter(self, address: str) -> Leave:
        ticket = self._name, next(self._serials)
        await self._tell("enter", ticket, address, self._job.settings.profile.politeness.pages_per_address)
        return lambda: self._left.put_nowait(ticket)

    async def _give_back_slots(self) -> None:
        async with task_group() as tasks:
            while True:
                tasks.create_task(self._tell("leave", await self._left.get()))

    async def _tell(self, method: str, *arguments: object) -> None:
        """Without its coordinator a job cannot be polite, so it stops."""
        try:
            await self._channel.call(method, *arguments)
        except ChannelClosed:
            raise asyncio.CancelledError from None
        except Exception as error:
            raise ProcessLost(f"its coordinator failed: {error}") from None


async def _checkpoints(writer: Writer, shipper: "Shipper", interval: float) -> None:
    while True:
        await asyncio.sleep(interval)
        await writer.at_rest(shipper.copy_ledger)
        await asyncio.to_thread(shipper.send_checkpoint)


async def _serve(descriptor: int, scratch: Path) -> None:
    channel = await Channel.over(socket.socket(fileno=descriptor))
    child = _OrderRunner(channel, scratch)
    await channel.serve(child)
    if child.work:
        await asyncio.wait([child.work], timeout=EXIT_SECONDS - 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)  # a thread that is still shipping must not hold up the exit


def main() -> None:
    asyncio.run(_serve(int(sys.argv[1]), Path(sys.argv[2])))
