"""Pages whose content comes over a WebSocket are archived, and show it in replay."""

import json

from aiohttp import web
from playwright.sync_api import expect

from browsercrawl.archive.sockets import transcript_uri
from fixtures.content import anchors, page
from tests.replaying import confined_page, pywb_on

APP = """<h1 id="news"></h1><p id="tide"></p><button onclick="socket.send('page=2')">Load more</button><script>
const id = crypto.randomUUID(), socket = new WebSocket(`wss://${location.host}/live?t=${Date.now()}`, "harbour");
socket.onopen = () => socket.send(JSON.stringify({id, page: document.title}));
socket.onmessage = async ({data}) => {
  if (data instanceof Blob) tide.textContent = `${await data.text()} by ${socket.protocol}`;
  else if (JSON.parse(data).id == id) news.textContent = JSON.parse(data).text;
};</script>"""


async def converse(request):
    socket = web.WebSocketResponse(protocols=["harbour"])
    await socket.prepare(request)
    async for message in socket:
        if message.data == "page=2":
            await socket.send_bytes(b"High water")
        else:
            asked = message.json()
            await socket.send_json({"id": asked["id"], "text": f"News of {asked['page']}"})
    return socket


def test_each_page_gets_its_own_messages_in_replay(browser, crawler, server):
    server.route("/live", converse, below=True)
    server.add("/", page(APP + anchors("/quay"), "Cádiz"))
    quay = server.add("/quay", page(APP, "Quay"))
    crawler.run()

    records = {record.url: record for record in crawler.records() if record.type == "resource"}
    events = list(map(json.loads, records[transcript_uri(quay, server.url("/live"))].body.splitlines()))
    assert [event["event"] for event in events[:5]] == ["open", "sent", "received", "sent", "received"]
    with pywb_on(crawler.collection) as prefix, confined_page(browser, prefix) as tab:
        frame = tab.frame_locator("#replay_iframe")
        for url, name in (server.url(), "Cádiz"), (quay, "Quay"):
            tab.goto(prefix + url)
            expect(frame.locator("#news")).to_have_text(f"News of {name}", timeout=30_000)
        frame.locator("button").click()
        expect(frame.locator("#tide")).to_have_text("High water by harbour", timeout=30_000)
    rendered = records[f"urn:dom:{quay}"].body
    assert (b"News of Quay" in rendered, b"<script" in rendered) == (True, False)


def test_a_transcript_is_cut_at_a_limit_between_messages(crawler, server):
    async def flood(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        for _ in range(10):
            await socket.send_str("tide" * 250)
        await socket.receive()
        return socket

    server.route("/live", flood)
    server.add("/", page("<p>Tide table</p><script>new WebSocket(`wss://${location.host}/live`)</script>"))
    crawler.run(limits={"file_size": 3000})
    (transcript,) = (r for r in crawler.records() if r.type == "resource" and not r.url.startswith("urn:view:"))
    assert [json.loads(line)["event"] for line in transcript.body.splitlines()] == ["open", "received", "received"]
    assert (transcript.is_cut, crawler.outcomes()[server.url("/live")]) == (True, "truncated")
