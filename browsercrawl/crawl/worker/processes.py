"""A worker in a process of its own, so that a large machine is not held to one event loop."""

import asyncio
import logging
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import psutil

from ...model.errors import CannotContinue
from ...model.reasons import Code
from ...profile.profile import Profile
from ...tasks import alongside
from ..protocol import Admission, Failed, Lease, Miss
from .channel import Channel, ChannelClosed
from .local import client_for, local_worker, needs_spare_tabs

log = logging.getLogger(__name__)
EXIT_SECONDS = 6
PULSE_SECONDS = 2
FROZEN_AFTER = 60  # seconds in which its event loop does not answer


class RemoteWorker:
    """Implements `Worker`. A process that dies or freezes is replaced, and its leases are tried again."""

    user_agent: str
    _channel: Channel

    def __init__(
        self, profile: Profile, collection: Path, admission: Admission, tabs: int, tasks: asyncio.TaskGroup
    ) -> None:
        self._tasks = tasks
        self._descendants: list[psutil.Process] = []  # as last seen, since a dead parent cannot name them
        self._setting = replace(profile, seeds=()), collection, tabs, needs_spare_tabs(profile)
        self._admission = admission
        self._process: asyncio.subprocess.Process | None = None
        self._starting = asyncio.Lock()
        self._started = False
        self.tabs = tabs

    async def visit(self, lease: Lease) -> None:
        async with self._starting:
            if self._channel.closed or not self._started:  # a time limit may have cut the last start short
                await self.stop()
                await self.start()
        try:
            await self._channel.call("visit", lease)
        except ChannelClosed:
            await self._admission.report(lease.id, Failed(Miss.failed(Code.WORKER_FAILED, passing=True)))

    async def start(self) -> None:
        self._started = False
        ours, theirs = socket.socketpair()
        self._channel = await Channel.over(ours)
        with theirs:
            # In a session of its own, Ctrl-C reaches it only through us. It ends when the socket closes.
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", __name__, str(theirs.fileno())),
                stdin=asyncio.subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._tasks.create_task(self._serve(self._channel, self._process.pid))
        try:
            self.user_agent = await self._channel.call("start", *self._setting)
        except ChannelClosed:
            raise CannotContinue("A worker process ended as soon as it started.") from None
        self._started = True

    async def stop(self) -> None:
        if not self._process:
            return
        self._channel.close()
        if self._process.returncode is None:
            self._note_descendants(self._process.pid)
        try:
            await asyncio.wait_for(self._process.wait(), EXIT_SECONDS)
        except TimeoutError:
            _kill(self._process.pid)
            await self._process.wait()
        finally:
            for descendant in self._descendants:
                with suppress(psutil.Error):
                    descendant.kill()

    async def _serve(self, channel: Channel, pid: int) -> None:
        async with alongside(self._watch_pulse(channel, pid)):
            await channel.serve(self._admission)

    async def _watch_pulse(self, channel: Channel, pid: int) -> None:
        with suppress(ChannelClosed):
            while True:
                await asyncio.sleep(PULSE_SECONDS)
                try:
                    await asyncio.wait_for(channel.call("pulse"), FROZEN_AFTER)
                except TimeoutError:
                    log.warning("Replacing a worker process, which has frozen.")
                    self._note_descendants(pid)
                    _kill(pid)
                    return
                self._note_descendants(pid)

    def _note_descendants(self, pid: int) -> None:
        with suppress(psutil.Error):
            living = [each for each in self._descendants if each.is_running()]
            self._descendants = list({*living, *psutil.Process(pid).children(recursive=True)})


def _kill(pid: int) -> None:
    """Not by Process.kill, which may reap the child before asyncio does and so cause a warning."""
    with suppress(psutil.Error):
        psutil.Process(pid).kill()


class _RemoteAdmission:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.note_answer = partial(channel.notify, "note_answer")
        self.end_permit = partial(channel.notify, "end_permit")

    def __getattr__(self, method: str) -> Callable[..., Awaitable[Any]]:
        return partial(self._channel.call, method)


class _Child:
    def __init__(self, channel: Channel, stack: AsyncExitStack) -> None:
        self._admission = cast(Admission, _RemoteAdmission(channel))
        self._stack = stack

    async def pulse(self) -> None:
        pass

    async def start(self, profile: Profile, collection: Path, tabs: int, with_spare_tabs: bool) -> str:
        client = await self._stack.enter_async_context(client_for(profile))
        worker = await self._stack.enter_async_context(
            local_worker(profile, collection, self._admission, client, tabs, with_spare_tabs)
        )
        self.visit = worker.visit
        return worker.user_agent


async def _serve(descriptor: int) -> None:
    channel = await Channel.over(socket.socket(fileno=descriptor))
    async with AsyncExitStack() as stack:
        await channel.serve(_Child(channel, stack))


if __name__ == "__main__":
    asyncio.run(_serve(int(sys.argv[1])))
