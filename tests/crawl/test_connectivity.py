import asyncio

from browsercrawl.crawl.frontier.connectivity import UNANSWERED_HOSTS, Connectivity
from browsercrawl.network.failures import Cause
from browsercrawl.network.guard import Reach
from tests.loops import run


class OnlyHttp:
    async def knock(self, url, reach):
        return url.startswith("http:")


def test_hosts_that_serve_only_http_are_no_outage(caplog):
    async def fail_by_https():
        async with asyncio.TaskGroup() as tasks:
            connectivity = Connectivity(OnlyHttp(), tasks)
            urls = (f"https://site{number}.test/" for number in range(UNANSWERED_HOSTS + 1))
            return [await connectivity.explains(url, Reach.PUBLIC, Cause.REFUSED) for url in urls]

    assert not any(run(fail_by_https()))
    assert not caplog.records
