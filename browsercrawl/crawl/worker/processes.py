"""A worker in a process of its own, so that a large machine is not held to one event loop."""

import asyncio
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from ...model.errors import CannotContinue
from ...model.judgement import Outcome
from ...profile.profile import Profile
from ..protocol import Admission, Lease, Miss, Result
from .channel import Channel, ChannelClosed
from .local import client_for, local_worker

EXIT_SECONDS = 6


class RemoteWorker:
    """Implements `Worker`. A process that dies is replaced, and its leases are tried again."""

    user_agent: str
    _channel: Channel
    _serving: "asyncio.Task[None]"

    def __init__(self, profile: Profile, collection: Path, admission: Admission, tabs: int) -> None:
        self._setting = replace(profile, seeds=()), collection, tabs
        self._admission = admission
        self._process: asyncio.subprocess.Process | None = None
        self._starting = asyncio.Lock()
        self._started = False
        self.tabs = tabs

    async def visit(self, lease: Lease) -> Result:
        async with self._starting:
            if self._channel.closed or not self._started:  # a time limit may have cut the last start short
                await self.stop()
                await self.start()
        try:
            result: Result = await self._channel.call("visit", lease)
        except ChannelClosed:
            return Result(lease.kind, Miss(Outcome.FAILED, "the worker's process ended", passing=True))
        return result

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
        self._serving = asyncio.create_task(self._channel.serve(self._admission))
        try:
            self.user_agent = await self._channel.call("start", *self._setting)
        except ChannelClosed:
            raise CannotContinue("A worker process ended as soon as it started.") from None
        self._started = True

    async def stop(self) -> None:
        if not self._process:
            return
        self._channel.close()
        try:
            await asyncio.wait_for(self._process.wait(), EXIT_SECONDS)
        except TimeoutError:
            with suppress(ProcessLookupError):
                self._process.kill()


class _RemoteAdmission:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def __getattr__(self, method: str) -> Callable[..., Awaitable[Any]]:
        return partial(self._channel.call, method)


class _Child:
    def __init__(self, channel: Channel, stack: AsyncExitStack) -> None:
        self._admission = cast(Admission, _RemoteAdmission(channel))
        self._stack = stack

    async def start(self, profile: Profile, collection: Path, tabs: int) -> str:
        client = await self._stack.enter_async_context(client_for(profile))
        worker = await self._stack.enter_async_context(local_worker(profile, collection, self._admission, client, tabs))
        self.visit = worker.visit
        return worker.user_agent


async def _serve(descriptor: int) -> None:
    channel = await Channel.over(socket.socket(fileno=descriptor))
    async with AsyncExitStack() as stack:
        await channel.serve(_Child(channel, stack))


if __name__ == "__main__":
    asyncio.run(_serve(int(sys.argv[1])))
