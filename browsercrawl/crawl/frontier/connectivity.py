"""Telling a site's failure from our own network's, by asking sites that answered a moment ago."""

import asyncio
import logging
import time
from collections import OrderedDict
from contextlib import suppress

from ...model.errors import CannotContinue
from ...model.urls import host_of, origin_of
from ...network.client import Client
from ...network.failures import Cause
from ...network.guard import Reach

log = logging.getLogger(__name__)
MANY_HOSTS = 3
WITNESSES = 4
PATIENCE = 6 * 3600  # then the run stops, with its queue intact
SHORT_PATIENCE = 60  # when too few hosts are known to be sure that the fault is not theirs
UNANSWERED_HOSTS = 10  # with no witness at all, this many failures in a row are suspicious
_CONNECTION_CAUSES = (Cause.DNS, Cause.REFUSED, Cause.UNREACHABLE, Cause.TIMEOUT, Cause.RESET, Cause.PROXY)


class Connectivity:
    def __init__(self, client: Client, tasks: asyncio.TaskGroup) -> None:
        self._tasks = tasks
        self._client = client
        self._witnesses: OrderedDict[str, tuple[str, Reach]] = OrderedDict()
        self._unanswered: OrderedDict[str, tuple[str, Reach]] = OrderedDict()
        self._last_sign_of_life = 0.0
        self._given_up = False
        self._inquiry: asyncio.Task[bool] | None = None
        self._hurry = asyncio.Event()
        self.down = False

    def answered(self, url: str, reach: Reach) -> None:
        _remember(self._witnesses, url, reach, WITNESSES)
        self._given_up = False

    async def explains(self, url: str, reach: Reach, cause: Cause | None) -> bool:
        """Whether a failure came from an outage. If so, this returns only when the outage is over."""
        if cause not in _CONNECTION_CAUSES or self._given_up:
            return False
        if not self._witnesses:
            _remember(self._unanswered, url, reach, UNANSWERED_HOSTS)
            if len(self._unanswered) < UNANSWERED_HOSTS:
                return False
        if not self._inquiry or self._inquiry.done():
            if time.monotonic() - self._last_sign_of_life < 1:
                return False
            self._inquiry = self._tasks.create_task(self._wait_out(cause))
        return await asyncio.shield(self._inquiry)

    def stop_waiting(self) -> None:
        """For when a limit has ended the crawl: what failed goes back to the queue, unblamed."""
        self._hurry.set()

    def close(self) -> None:
        if self._inquiry:
            self._inquiry.cancel()

    async def _wait_out(self, cause: Cause) -> bool:
        if await self._anyone_there():
            return False
        ours = len(self._witnesses) >= MANY_HOSTS or (self._witnesses and cause in (Cause.UNREACHABLE, Cause.PROXY))
        log.warning("No site can be reached. Waiting for the network.")
        started, pause = time.monotonic(), 1.0
        # Without a witness, the only way to find one is to go on trying other hosts.
        self.down = bool(self._witnesses)
        try:
            while time.monotonic() - started < (PATIENCE if ours else SHORT_PATIENCE):
                with suppress(TimeoutError):
                    return await asyncio.wait_for(self._hurry.wait(), pause)
                if await self._anyone_there():
                    log.warning("The network is back.")
                    return True
                pause = min(pause * 1.5, 15)
        finally:
            self.down = False
        if ours:
            raise CannotContinue(f"The network has been down for {PATIENCE // 3600} hours. Run again to resume.")
        self._given_up = True
        return False

    async def _anyone_there(self) -> bool:
        doors = list((self._witnesses or self._unanswered).values())
        if not self._witnesses:  # hosts that serve only http take no connection by https
            doors += [(url.replace("https:", "http:", 1), reach) for url, reach in doors if url.startswith("https:")]
        knocks = (self._client.knock(url, reach) for url, reach in doors)
        if there := any(await asyncio.gather(*knocks)):
            self._last_sign_of_life = time.monotonic()
        return there


def _remember(hosts: OrderedDict[str, tuple[str, Reach]], url: str, reach: Reach, most: int) -> None:
    hosts.pop(host_of(url), None)
    hosts[host_of(url)] = f"{origin_of(url)}/", reach
    if len(hosts) > most:
        hosts.popitem(last=False)
