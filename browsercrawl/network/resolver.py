"""Host names to addresses, by `network.resolve` or else the system's resolver."""

import asyncio
import socket
import threading
from collections.abc import Mapping
from contextlib import suppress

from cachetools import TTLCache

from ..model.urls import is_address
from .failures import Cause, failure

MAX_LOOKUPS = 128
MAX_CACHED_HOSTS = 10_000
CACHE_SECONDS = 300
OPTIONAL_SECONDS = 5


class Resolver:
    """Each lookup has a daemon thread of its own: one that hangs holds up neither an executor nor the exit."""

    def __init__(self, fixed: Mapping[str, str], *, timeout: float) -> None:
        self._fixed = {host.lower().removesuffix("."): address.strip("[]") for host, address in fixed.items()}
        self._timeout = timeout
        self._cache: TTLCache[str, tuple[str, ...]] = TTLCache(MAX_CACHED_HOSTS, CACHE_SECONDS)
        self._lookups: dict[str, asyncio.Future[tuple[str, ...] | OSError]] = {}
        self._threads = asyncio.Semaphore(MAX_LOOKUPS)

    def is_fixed(self, host: str) -> bool:
        return host.removesuffix(".") in self._fixed

    async def addresses(self, host: str, *, optional: bool = False) -> tuple[str, ...]:
        """With `optional`, a proxy can resolve what this machine cannot, so a failed lookup gives no addresses."""
        host = self._fixed.get(host.removesuffix("."), host)
        if (known := self._cache.get(host)) is not None and (known or optional):
            return known
        if is_address(host):
            found: tuple[str, ...] = (host,)
        elif host.removesuffix(".").rpartition(".")[2] == "localhost":  # browsers never ask DNS for these
            found = ("127.0.0.1", "::1")
        elif not isinstance(answer := await self._ask(host, optional), OSError):
            found = answer
        elif optional:
            found = ()
        else:
            raise failure(Cause.DNS, host, answer.strerror or "the name server did not answer in time")
        self._cache[host] = found
        return found

    async def _ask(self, host: str, optional: bool) -> tuple[str, ...] | OSError:
        # Waiting for a thread is outside the deadline, or a burst of lookups would look like a failing name server.
        if host not in self._lookups:
            await self._threads.acquire()
            if host in self._lookups:
                self._threads.release()
            else:
                self._start_lookup(host)
        lookup = self._lookups[host]
        await asyncio.wait([lookup], timeout=min(self._timeout, OPTIONAL_SECONDS) if optional else self._timeout)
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
