"""What becomes of the requests that a page leaves open."""

import asyncio
from types import SimpleNamespace
from unittest.mock import AsyncMock

from browsercrawl.crawl.protocol import Reuse
from browsercrawl.crawl.worker import subresources
from browsercrawl.crawl.worker.download import Download
from browsercrawl.crawl.worker.spool import Spool
from browsercrawl.model.http import Request, Response
from browsercrawl.model.judgement import Kind
from browsercrawl.tasks import task_group
from tests.loops import run


def test_a_scripts_request_that_turns_out_a_video_after_its_page_closed_is_finished(tmp_path, monkeypatch):
    """It has no row in the queue to be left to."""
    monkeypatch.setattr(subresources, "HANDOVER_SECONDS", 0)
    request = Request("GET", "https://a.test/clip?id=1", (("Sec-Fetch-Dest", "empty"),))
    download = Download(request, Response(200, (("Content-Type", "video/mp4"),)), Kind.MEDIA, Spool(tmp_path), None)
    download.keep = AsyncMock()

    async def slowly():
        await asyncio.sleep(0.05)
        return download.spool.finish()

    download.receive = slowly
    fetcher = AsyncMock(lease=SimpleNamespace(kind=Kind.PAGE, seed_id=1), **{"open.return_value": download})

    async def visit():
        async with task_group() as tasks:
            page = subresources.Subresources(fetcher, subresources.Reading(None), tasks)
            head = page.start(request, Kind.EMBED, Reuse.NONE)
            await page.close_page()
            await head
            await page.linger(is_awaited=False)

    run(visit())
    fetcher.report.assert_not_awaited()
    download.keep.assert_awaited_once()
