"""The CPU and memory that proxy and client cost. Chromium asks; the server runs in another process."""

import asyncio
import multiprocessing
import os
import resource
import time

from playwright.async_api import async_playwright

from browsercrawl.browser.driver.chromium import find_chromium
from browsercrawl.network.client import Client
from browsercrawl.network.proxy import Proxy
from fixtures.misbehaviour import Certificates, Flood, RawServer, head, with_lines
from tests.network.support import PassOn

PAGES, REQUESTS_A_PAGE, LARGE = 200, 13, 1_600_000_000
SMALL_REQUESTS = """async ([pages, count]) => {
    const one = () => fetch('/small', {cache: 'no-store'}).then(response => response.arrayBuffer());
    for (let page = 0; page < pages; page++) await Promise.all(Array.from({length: count}, one));
}"""
LARGE_REQUEST = "fetch('/large', {cache: 'no-store'}).then(response => response.body.pipeTo(new WritableStream()))"


def serve(pipe):
    certificates = Certificates()
    small = head(10_000, b"Cache-Control: max-age=60", b"ETag: 1", b"Server: raw", type="image/png") + bytes(10_000)
    routes = {"/": with_lines(), "/small": small, "/large": Flood(LARGE)}
    with RawServer(routes, certificates.good(), keep_alive=True) as raw:
        pipe.send((raw.url(), raw.resolve, str(certificates.authority_file)))
        pipe.recv()


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


async def measure(url, resolve):
    async with Client(resolve=resolve) as client, Proxy() as proxy, async_playwright() as playwright:
        port = await proxy.listen(PassOn(client))
        browser = await playwright.chromium.launch(
            executable_path=find_chromium(None),
            proxy={"server": port.url},
            args=[f"--ignore-certificate-errors-spki-list={proxy.spki}"],
        )
        page = await browser.new_page()
        await page.goto(url)
        spent = await cpu_seconds(page, SMALL_REQUESTS, [PAGES, REQUESTS_A_PAGE])
        print(f"{spent / PAGES / REQUESTS_A_PAGE * 1000:.2f} ms of CPU a request of 10 kB")
        before = peak_megabytes()
        spent = await cpu_seconds(page, LARGE_REQUEST)
        print(f"{LARGE / 1e9} GB: {spent:.1f} s of CPU, and {peak_megabytes() - before:.0f} MB more at the peak")
        await browser.close()


async def cpu_seconds(page, *script):
    start = time.process_time()
    await page.evaluate(*script)
    return time.process_time() - start


if __name__ == "__main__":
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=[theirs], daemon=True)
    server.start()
    address, hosts, os.environ["SSL_CERT_FILE"] = ours.recv()
    asyncio.run(measure(address, hosts))
    ours.send(None)
    server.join()
