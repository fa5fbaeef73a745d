"""A worker: one browser, its proxy, a client and an extraction process, at work on leases."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Protocol

from cachetools import LRUCache

from ... import __version__
from ...browser.browser import Browser, BrowserSettings
from ...browser.explore.memory import ControlMemory
from ...extract.pool import Extractor
from ...network.client import Client
from ...network.proxy import Proxy
from ...profile.auth import load_credentials
from ...profile.profile import Profile
from ..protocol import Admission, Lease
from .fetch import FetchContext
from .reading import ForgivingExtractor
from .subresources import Reading
from .tabs import TabPool
from .videos import Videos
from .visit import Equipment, SeedKit, carry_out

SHORTEST_STALL = 15  # seconds of silence that end a request, however short `page_timeout` is


class Worker(Protocol):
    tabs: int
    user_agent: str

    async def visit(self, lease: Lease) -> None:
        """The lease's ending is reported to admission, perhaps well before this returns."""


class LocalWorker:
    def __init__(self, equipment: Equipment, tabs: int) -> None:
        self._equipment = equipment
        self._kits: LRUCache[int, SeedKit] = LRUCache(500)
        self.tabs = tabs
        self.user_agent = equipment.context.user_agent

    async def visit(self, lease: Lease) -> None:
        if lease.seed_id not in self._kits:
            seed = lease.seed
            credentials = load_credentials(seed.auth) if seed.auth else None
            scope = self._equipment.context.profile.scope_for(seed)
            self._kits[lease.seed_id] = SeedKit(scope, credentials, ControlMemory())
        await carry_out(self._equipment, self._kits[lease.seed_id], lease)


def client_for(profile: Profile) -> Client:
    network = profile.network
    stall = max(SHORTEST_STALL, profile.browser.page_timeout * 2 / 3)
    return Client(
        proxy=network.proxy, resolve=network.resolve, allow_private=network.allow_private, stall_timeout=stall
    )


def browser_settings(profile: Profile) -> BrowserSettings:
    chosen, contact = profile.browser, profile.politeness.contact
    return BrowserSettings(
        executable=chosen.executable,
        viewport=chosen.viewport,
        locale=chosen.locale,
        page_timeout=chosen.page_timeout,
        explore=chosen.explore,
        screenshots=chosen.screenshots,
        scripts=chosen.scripts,
        sandbox=chosen.sandbox,
        user_agent=chosen.user_agent,
        agent_suffix=f"{profile.politeness.name}/{__version__}" + (f" (+{contact})" if contact else ""),
    )


def needs_spare_tabs(profile: Profile) -> bool:
    """A snapshot's job goes back and forth between many seeds."""
    return any(seed.whole_domain for seed in profile.seeds)


@asynccontextmanager
async def local_worker(
    profile: Profile, collection: Path, admission: Admission, client: Client, tabs: int, with_spare_tabs: bool
) -> AsyncIterator[LocalWorker]:
    async with AsyncExitStack() as stack:
        extractor = await stack.enter_async_context(ForgivingExtractor())
        video_extractor = await stack.enter_async_context(Extractor())
        proxy = await stack.enter_async_context(Proxy())
        dead_end = await proxy.listen(None)
        browser = await stack.enter_async_context(
            Browser(browser_settings(profile), dead_end_proxy=dead_end.url, spki=proxy.spki)
        )
        context = FetchContext(profile, collection, admission, client, browser.user_agent)
        pool = TabPool(browser, proxy, tabs, spare=tabs if with_spare_tabs else 0)
        reading = Reading(extractor)
        yield LocalWorker(Equipment(context, reading, proxy, pool, Videos(video_extractor, proxy, reading)), tabs)
