"""Crawlee with four tabs: it waits for each page to be drawn and follows its links. It archives nothing."""

import asyncio
import json
import sys

from crawlee import ConcurrencySettings
from crawlee.crawlers import PlaywrightCrawler


async def visit(context):
    await context.page.wait_for_selector("a", state="attached")
    await context.enqueue_links(strategy="all")


async def main(job):
    tabs = ConcurrencySettings(min_concurrency=4, desired_concurrency=4, max_concurrency=4)
    crawler = PlaywrightCrawler(
        request_handler=visit, browser_launch_options=job["launch"], concurrency_settings=tabs, configure_logging=False
    )
    await crawler.run(job["seeds"])


asyncio.run(main(json.load(sys.stdin)))
