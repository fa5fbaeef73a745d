"""The floor: four reused tabs that are told every URL and when each page is complete, and record nothing."""

import asyncio
import json
import sys

from playwright.async_api import async_playwright

SHOW_EVERYTHING = """async () => {
  const tick = () => new Promise(resume => setTimeout(resume, 5));
  while (document.scripts.length && !document.body.dataset.ready) await tick();
  for (const picture of document.images) while (!picture.src) { picture.scrollIntoView(); await tick() }
  while ([...document.images].some(picture => !picture.complete)) await tick();
}"""


async def browse(tab, urls, is_complete):
    for url in urls:
        await tab.goto(url)
        await (tab.wait_for_function(is_complete) if is_complete else tab.evaluate(SHOW_EVERYTHING))


async def main(job):
    async with async_playwright() as playwright:
        context = await (await playwright.chromium.launch(**job["launch"])).new_context()
        urls = iter(job["pages"])
        await asyncio.gather(*[browse(await context.new_page(), urls, job.get("is_complete")) for _ in range(4)])


asyncio.run(main(json.load(sys.stdin)))
