"""When each request may be sent. All workers ask here, so a host sees one visitor however many processes run."""

from cachetools import LRUCache

from ...model.judgement import Kind
from ...model.reasons import Code
from ...model.urls import host_of, origin_of, path_of
from ...network.throttle import CONNECTIONS_A_PAGE, Permit, Throttle
from ...profile.profile import Politeness
from ..protocol import Miss, PermitWanted
from ..retry import LONGEST_QUICK_PAUSE
from .hosts import HostQueues
from .robots import RobotsCache
from .workload import Assignment


class Permits:
    def __init__(self, politeness: Politeness, queues: HostQueues, robots: RobotsCache) -> None:
        self._connections = CONNECTIONS_A_PAGE * politeness.pages_per_host
        self._queues = queues
        self._robots = robots
        self._throttles: LRUCache[str, Throttle] = LRUCache(5000)
        self._taken: dict[int, dict[int, tuple[Throttle, Permit]]] = {}  # by lease and number

    async def take(self, assignment: Assignment, wanted: PermitWanted) -> Miss | bool:
        """An embed does not wait out a long Retry-After, since a tab may be waiting with it."""
        url, host = wanted.url, host_of(wanted.url)
        is_embed, is_download = wanted.kind in (Kind.EMBED, Kind.MEDIA), wanted.kind in (Kind.FILE, Kind.MEDIA)
        distance = 0.0 if is_embed else assignment.delay
        if wanted.is_exploring:
            distance = self._robots.crawl_delay(assignment.seed, url)
        if not (throttle := self._throttles.get(host)):
            throttle = self._throttles[host] = Throttle(self._connections)
        while (pause := self._queues.asked_pause(host)) <= LONGEST_QUICK_PAUSE or not is_embed:
            throttle.pause(min(pause, LONGEST_QUICK_PAUSE))
            permit = Permit(origin_of(url), path_of(url), is_download, distance)
            self._taken.setdefault(assignment.id, {})[wanted.number] = throttle, permit
            throttle.ask(permit)
            if not await throttle.wait(permit, unless_stuck=wanted.stops_clock):
                self.end(assignment.id, wanted.number)
                return False
            if not self._queues.asked_pause(host):  # which it may have asked for meanwhile
                return True
            self.end(assignment.id, wanted.number)
        return Miss.failed(Code.HOST_PAUSED, passing=True)

    def note_answer(self, lease_id: int, number: int, status: int, multiplexed: bool) -> None:
        if taken := self._taken.get(lease_id, {}).get(number):
            throttle, permit = taken
            throttle.note_answer(permit, status, multiplexed=multiplexed)

    def end(self, lease_id: int, number: int) -> None:
        if taken := self._taken.get(lease_id, {}).pop(number, None):
            throttle, permit = taken
            throttle.end(permit)

    def end_all(self, lease_id: int) -> None:
        for throttle, permit in self._taken.pop(lease_id, {}).values():
            throttle.end(permit)
