"""Every miss is on record, and only those in the site's own content mark a seed."""

import itertools
import json

from aiohttp import web

from fixtures.content import anchors, image, page, words
from tests.crawling import Crawler


def post(url, body):
    return f"fetch('{url}', {{method: 'POST', body: {json.dumps(body)}}})"


def test_each_miss_has_a_row_and_the_gaps_report_puts_the_sites_own_first(crawler, server):
    async def api(request):
        return web.Response(status=500) if await request.text() == "page=2" else web.json_response({})

    api_url, upload, socket = server.route("/api", api), server.url("/upload"), server.url("/live")
    script = f"""{post("/api", "page=1")}; {post("/api", "page=2")}; fetch('/api', {{method: 'DELETE'}});
        fetch('/upload', {{method: 'POST', body: 'x'.repeat(34e6)}}); new WebSocket('{socket.replace("http", "ws")}')"""
    lacking = server.add("/lacking/", page(f"{words(1)}<script>{script}</script>"))
    broken = server.add("/failing/broken", status=500)
    failing = server.add("/failing/", page(anchors(broken)))
    dead = server.add(server.url("/pixel.png", "ads.other.test"), status=503)
    denied = server.add("/noisy/members", status=403)
    noisy = server.add("/noisy/", page(f'<img src="{dead}">{anchors("no-such-page", denied)}'))
    summary = crawler.run(lacking, failing, noisy).stderr

    assert crawler.seed_outcomes() == {lacking: "gaps", failing: "gaps", noisy: "complete"}
    rows = crawler.rows("report", crawler.collection, "urls")
    requests = [(row["method"], row["outcome"], row["reason"]) for row in rows if row["url"] == api_url]
    assert sorted(requests) == [
        ("DELETE", "refused", "unsafe-method"),
        ("POST", "captured", None),
        ("POST", "failed", "http-error"),
    ]
    assert [row["reason"] for row in rows if row["url"] == upload] == ["upload-too-large"]
    assert [row["outcome"] for row in rows if row["url"] == socket] == ["failed"]
    assert [row["url"] for row in rows if row["incomplete"]] == [lacking]
    first, *others = crawler.rows("report", crawler.collection, "gaps")
    assert (first["reason"], first["count"], first["own_content"]) == ("http-error", 4, True)
    assert first["example"] in (api_url, broken) and first["fix"] in summary
    assert {row["reason"]: row["own_content"] for row in others} == {
        "denied": False,
        "unsafe-method": False,
        "upload-too-large": False,
    }


def test_a_page_whose_post_was_turned_away_is_opened_again_and_repeats_only_that(crawler, server):
    async def api(request):
        if len(server.hits("/busy")) == 1:
            return web.Response(status=429, headers={"Retry-After": "1"})
        return web.json_response({})

    server.route("/busy", api)
    server.add("/quick", "{}", type="application/json")
    picture = server.add("/drawn.png", image(1))
    draw = "then((answer) => answer.json()).then(() => (new Image().src = '/drawn' + '.png'))"
    home = server.add("/", page(f"<script>{post('/quick', 'a=1')}.then(() => {post('/busy', 'b=1')}).{draw}</script>"))
    crawler.run()
    assert picture in crawler.archived()
    assert [len(server.hits(path)) for path in ("/", "/quick", "/busy")] == [1, 1, 2]
    assert crawler.seed_outcomes() == {home: "complete"}


def test_posts_that_replay_cannot_tell_apart_mark_their_page_unless_they_only_report(crawler, server):
    async def numbered(request):
        return web.Response(text=str(next(numbers)))

    def sending(path, *calls):
        return server.add(path, page(f"{words(path)}<script>{'; '.join(calls)}</script>"))

    numbers, foreign = itertools.count(), server.url("/collect", "other.test")
    for url in "/rows", "/named", "/poll", "/beacon", foreign:
        server.route(url, numbered)
    server.add("/same", "ok")
    clashing = sending("/clashing/", post("/rows", "[1]"), post("/rows", "[2]"))
    sound = sending(
        "/sound/",
        *(post(url, body) for url in ("/same", foreign) for body in ("[1]", "[2]")),
        *(post("/named", f'{{"page": {n}}}') for n in (1, 2)),
        *[post("/poll", "[1]")] * 2,
        *(f"navigator.sendBeacon('/beacon', '[{n}]')" for n in (1, 2)),
    )
    crawler.run(clashing, sound)
    assert next(numbers) == 10
    assert crawler.seed_outcomes() == {clashing: "gaps", sound: "complete"}
    assert [row["reason"] for row in crawler.rows("report", crawler.collection, "gaps")] == ["posts-clash"]


def test_a_request_that_the_crawler_itself_fails_on_marks_its_page(server, tmp_path):
    fault = """from browsercrawl.safety.policy import RequestPolicy
RequestPolicy.admit = lambda self, request: 1 / 0"""
    crawler = Crawler.patched(server, tmp_path, fault)
    home = server.add("/", page("<script>fetch('/rows')</script>"))
    crawler.write_profile()
    crawler.start().communicate(timeout=200)
    assert crawler.seed_outcomes() == {home: "gaps"}
    assert "ZeroDivisionError" in (crawler.collection / "crawl.log").read_text()


def test_what_seeds_share_counts_once_except_by_seed(crawler, server):
    picture = server.add(server.url("/shared.png", "cdn.other.test"), image(1, 100))
    news = server.add("/news/", page(f'{words(1)}<img src="{picture}">{anchors("https://elsewhere.test/")}'))
    home = server.add("/", page(f'{words(2)}<img src="{picture}">{anchors(news)}'))
    crawler.run(home, news)

    def report(*arguments):
        return crawler.rows("report", crawler.collection, *arguments)

    size = len(image(1, 100))
    hosts = {row["host"]: row for row in report("hosts")}
    assert (hosts["cdn.other.test"]["bytes"], hosts["elsewhere.test"]["out_of_scope"]) == (size, 1)
    assert [(row["pages"], row["out_of_scope"]) for row in report("summary")] == [(2, 1)]
    assert {row["bytes"] for row in report("tree") if "cdn.other.test" in row["path"]} == {size}
    assert [row["pages"] for row in report("seeds")] == [2, 1]
    assert [row["bytes"] for row in report("hosts", "--seed", news, "--host", "cdn.other.test")] == [size]


def test_what_has_to_be_written_in_is_noted_once_with_or_without_a_browser(crawler, server):
    fields = """<form action=find><input name=q></form><input type=date>
        <form method=post><textarea name=comment></textarea><select name=stars></select></form>"""
    framed = server.add("/form", page("<form method=post><input name=parcel></form>"))
    index = """<input type=search id=s><script>s.onfocus = () => fetch('engine' + '.json');
        s.oninput = () => s.value && fetch('index' + '.json').then(() => s.after('One result'))</script>"""
    suggesting = server.add("/suggesting/", page("<input type=search onfocus=\"fetch('popular' + '.json')\">"))
    server.add("/suggesting/popular.json", "[]")
    plain = server.add("/plain/", page(fields + anchors("next")))
    server.add("/plain/next", page(words(1) + fields))
    scripted = server.add("/scripted/", page(f"{index}<iframe src={framed}></iframe>"))
    files = {server.add(f"/scripted/{name}.json", "{}") for name in ("engine", "index")}
    crawler.run(plain, scripted, suggesting)
    assert set(crawler.query("select url, reason, detail from omissions join urls on urls.id = url_id")) == {
        (plain, "search-box", ""),
        (suggesting, "search-box", ""),
        (plain, "date-picker", ""),
        (plain, "form-left", "comment, stars"),
        (scripted, "form-left", "parcel"),
    }
    assert (files <= crawler.archived(), set(crawler.seed_outcomes().values())) == (True, {"complete"})
