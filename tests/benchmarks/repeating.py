"""What a second crawl of an unchanged site with 1 GB of video receives: python -m tests.benchmarks.repeating"""

import mimetypes
import random
import sys
import tempfile
from pathlib import Path

from aiohttp import web

from fixtures.content import anchors, image, page, words
from fixtures.server import Server
from tests.crawling import SCRIPT, Crawler

FILMS = 10
FILM_SIZE = 100_000_000
TARGET_SHARE = 0.02
START = (Path(__file__).parents[2] / "fixtures" / "media" / "film.mp4").read_bytes()


class Site:
    """Counts the body bytes that it sends. Every other page gets a tab, whose player asks for the film."""

    def __init__(self, server, folder):
        self.sent = 0
        self._folder = folder
        (folder / "index.html").write_text(page(anchors(*(f"/{n}.html" for n in range(FILMS)))))
        for n in range(FILMS):
            body = f'<p>{words(n, 400)}</p><video src="/{n}.mp4" poster="/{n}.png" controls></video>'
            (folder / f"{n}.html").write_text(page(body + SCRIPT * (n % 2)))
            (folder / f"{n}.png").write_bytes(image(n, 300))
            (folder / f"{n}.mp4").write_bytes(START + random.Random(n).randbytes(FILM_SIZE - len(START)))
        server.route("/", self._answer, below=True)

    async def _answer(self, request):
        path = self._folder / (Path(request.path).name or "index.html")
        if not path.is_file():
            return web.Response(status=404)
        tag = f'"{path.name}"'
        if request.headers.get("If-None-Match") == tag:
            return web.Response(status=304, headers={"ETag": tag})
        response = web.StreamResponse(headers={"ETag": tag, "Content-Type": mimetypes.types_map[path.suffix]})
        response.content_length = path.stat().st_size
        await response.prepare(request)
        with path.open("rb") as file:
            while chunk := file.read(1 << 18):
                await response.write(chunk)
                self.sent += len(chunk)
        return response


def main():
    with Server() as server, tempfile.TemporaryDirectory() as files, tempfile.TemporaryDirectory() as folder:
        site, crawler, sent = Site(server, Path(files)), Crawler(server, Path(folder)), []
        for number in 1, 2:
            site.sent = 0
            crawler.run()
            sent.append(site.sent)
            held = sum(url.endswith(".mp4") and outcome == "captured" for url, outcome in crawler.outcomes().items())
            print(f"Crawl {number}: {site.sent / 1e6:,.2f} MB sent, {held} of {FILMS} films captured")
    print(f"The second crawl received {sent[1] / sent[0]:.2%} of the first one's bytes")
    return sent[1] > TARGET_SHARE * sent[0] or held < FILMS


if __name__ == "__main__":
    sys.exit(main())
