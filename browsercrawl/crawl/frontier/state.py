"""The parts that the scheduler, the dispatcher and admission all consult. Each owns one piece of the crawl's state."""

import asyncio
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...ledger import captures, urls, usage
from ...ledger.crawls import Crawl
from ...ledger.database import Ledger
from ...network.client import Client
from ...profile.profile import Profile
from ..store.recorder import Recorder
from ..store.writer import Writer
from .budget import Budget
from .connectivity import Connectivity
from .health import HostHealth
from .hosts import HostQueues
from .peers import SharedSlots
from .permits import Permits
from .robots import RobotsCache
from .screening import Screen
from .seeds import SeedStates
from .workload import Workload


@dataclass(frozen=True)
class CrawlState:
    crawl_id: int
    profile: Profile
    reader: Ledger  # sees what is committed
    writer: Writer
    recorder: Recorder
    seeds: SeedStates
    budget: Budget
    queues: HostQueues
    workload: Workload
    robots: RobotsCache
    permits: Permits
    health: HostHealth
    connectivity: Connectivity
    screen: Screen


def build_state(
    profile: Profile,
    collection: Path,
    crawl: Crawl,
    reader: Ledger,
    writer: Writer,
    seeds: SeedStates,
    client: Client,
    tasks: asyncio.TaskGroup,
    tabs: int,
    shared_slots: SharedSlots | None = None,
) -> CrawlState:
    queues = HostQueues(partial(urls.host_name, reader), profile.politeness, shared_slots)
    robots, health = RobotsCache(), HostHealth(client, partial(captures.holds_url, reader, crawl.id))
    return CrawlState(
        crawl_id=crawl.id,
        profile=profile,
        reader=reader,
        writer=writer,
        recorder=Recorder(collection, crawl, writer, reader),
        seeds=seeds,
        budget=Budget(profile, partial(usage.get, reader, crawl.id)),
        queues=queues,
        workload=Workload(queues, tabs),
        robots=robots,
        permits=Permits(profile.politeness, queues, robots),
        health=health,
        connectivity=Connectivity(client, tasks),
        screen=Screen(crawl.id, reader, writer, client, robots, health),
    )
