"""Host names to addresses, by `network.resolve` or else the system's resolver."""

import asyncio
import socket
import threading
from collections.abc import Mapping
from contextlib import suppress

from ..model.urls import is_address
from .failures import Cause, failure
from .recent import Recent

MAX_LOOKUPS = 128
MAX_CACHED_HOSTS = 10_000
CACHE_SECONDS = 300


class Resolver:
    """Each lookup has a daemon thread of its own: one that hangs holds up neither an executor nor the exit.

    With `optional`, a proxy can resolve what this machine cannot, so a failed lookup gives no addresses.
    """

    def __init__(self, fixed: Mapping[str, str], *, timeout: float, optional: bool = False) -> None:
        self._fixed = {host.lower().removesuffix("."): address.strip("[]") for host, address in fixed.items()}
        self._timeout = timeout
        self._optional = optional
        self._cache: Recent[str, tuple[str, ...]] = Recent(size=MAX_CACHED_HOSTS, seconds=CACHE_SECONDS)
        self._lookups: dict[str, asyncio.Future[tuple[str, ...] | OSError]] = {}
        self._threads = asyncio.Semaphore(MAX_LOOKUPS)

    def is_fixed(self, host: str) -> bool:
        return host.removesuffix(".") in self._fixed

    async def addresses(self, host: str) -> tuple[str, ...]:
        host = self._fixed.get(host.removesuffix("."), host)
        if (known := self._cache.get(host)) is not None:
            return known
        if is_address(host):
            found: tuple[str, ...] = (host,)
        elif host.removesuffix(".").rpartition(".")[2] == "localhost":  # browsers never ask DNS for these
            found = ("127.0.0.1", "::1")
        elif not isinstance(answer := await self._ask(host), OSError):
            found = answer
        elif self._optional:
            found = ()
        else:
            raise failure(Cause.DNS, host, answer.strerror or "the name server did not answer in time")
        self._cache.put(host, found)
        return found

    async def _ask(self, host: str) -> tuple[str, ...] | OSError:
        # Waiting for a thread is outside the deadline, or a burst of lookups would look like a failing name server.
        if host not in self._lookups:
            await self._threads.acquire()
            if host in self._lookups:
                self._threads.release()
            else:
                self._start_lookup(host)
        lookup = self._lookups[host]
        await asyncio.wait([lookup], timeout=self._timeout)
        return lookup.result() if lookup.done() else TimeoutError()

    def _start_lookup(self, host: str) -> None:
        loop = asyncio.get_running_loop()
        self._lookups[host] = loop.create_future()

        def finish(answer: tuple[str, ...] | OSError) -> None:
            self._threads.release()
            self._lookups.pop(host).set_result(answer)

        def look_up() -> None:
            answer: tuple[str, ...] | OSError
            try:
                entries = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
                answer = tuple(dict.fromkeys(str(entry[4][0]) for entry in entries))
            except OSError as error:
                answer = error
            with suppress(RuntimeError):  # the loop has closed meanwhile
                loop.call_soon_threadsafe(finish, answer)

        threading.Thread(target=look_up, name="dns", daemon=True).start()
