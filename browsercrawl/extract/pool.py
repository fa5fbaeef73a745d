"""Running extraction in other processes, so that no page can stall or crash the crawl."""

import asyncio
import os
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self, TypeVar, cast

import psutil

from .worker import PREFIX_SIZE, framed

DEADLINE_SECONDS = 60
MAX_IDLE_MEMORY = 250_000_000  # a process that one large document left larger is replaced
_SLOW_JOB_SECONDS = 0.2

# multiprocessing would import the host program's main module again, or fork its threads.
_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__package__}.worker import serve; serve(int(sys.argv[1]))"

Result = TypeVar("Result")


class ExtractionFailed(Exception):
    """The process hung or died. The next job gets a new one."""


class Extractor:
    """An async context manager. Processes start when they are first needed."""

    def __init__(self, processes: int = 1) -> None:
        self._room = asyncio.Semaphore(processes)
        self._idle: list[asyncio.subprocess.Process] = []
        self._all: set[asyncio.subprocess.Process] = set()
        self._closed = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._closed = True
        await asyncio.gather(*(self._end(process) for process in list(self._all)))

    async def run(self, function: Callable[..., Result], *args: Any, deadline: float = DEADLINE_SECONDS) -> Result:
        """The result of an importable function, or its exception. Waiting for a free process uses up no deadline."""
        async with self._room:
            job = framed((function, args, deadline))
            process = await self._take()
            started = time.monotonic()
            try:
                async with asyncio.timeout(deadline):
                    answer = await _ask(process, job)
            except BaseException as error:
                await self._end(process)
                if isinstance(error, TimeoutError):
                    raise ExtractionFailed(f"reading it took more than {deadline:g} s") from None
                if isinstance(error, asyncio.IncompleteReadError | ConnectionError):
                    raise ExtractionFailed("the process that read it died") from None
                raise
            if time.monotonic() - started > _SLOW_JOB_SECONDS and _is_bloated(process):
                await self._end(process)
            else:
                self._idle.append(process)
        result, raised = pickle.loads(answer)
        if raised:
            raise raised
        return cast(Result, result)

    async def _take(self) -> asyncio.subprocess.Process:
        while self._idle:
            if (process := self._idle.pop()).returncode is None:
                return process
            await self._end(process)
        if self._closed:
            raise ExtractionFailed("the crawl is stopping")
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", _START, str(os.getpid()), *map(str, sys.path)),
            stdin=pipe,
            stdout=pipe,
            limit=1 << 20,
            start_new_session=True,  # out of Ctrl-C's reach, even while it starts
        )
        self._all.add(process)
        return process

    async def _end(self, process: asyncio.subprocess.Process) -> None:
        if process.returncode is None:
            # Not Process.kill, which may reap the child before asyncio does and so cause a warning.
            with suppress(psutil.NoSuchProcess):
                psutil.Process(process.pid).kill()
        if process.stdin:
            process.stdin.close()
        if process.stdout:
            with suppress(RuntimeError):  # a job is still reading, and will see the end itself
                await process.stdout.read()  # `wait` does not return while output is held up
        await process.wait()
        self._all.discard(process)


async def _ask(process: asyncio.subprocess.Process, job: bytes) -> bytes:
    assert process.stdin and process.stdout
    process.stdin.write(job)
    await process.stdin.drain()
    return await process.stdout.readexactly(int.from_bytes(await process.stdout.readexactly(PREFIX_SIZE)))


def _is_bloated(process: asyncio.subprocess.Process) -> bool:
    try:
        return psutil.Process(process.pid).memory_info().rss > MAX_IDLE_MEMORY
    except psutil.NoSuchProcess:
        return True
