import csv
import json
import os
import signal
import subprocess
import time

import pytest
from aiohttp import web

from fixtures.content import anchors, image, page, words
from tests.crawling import COMMAND, SCRIPT, Crawler, add_site


def findings(crawler, *flags, code, command="verify"):
    done = crawler.command(command, crawler.collection, *flags, "--format", "jsonl", code=code)
    return [json.loads(line) for line in done.stdout.splitlines()]


def urls_with(result, rows):
    return {row["url"] for row in rows if row["result"] == result}


def test_gaps_of_a_site_that_fails_one_request_in_ten_are_named_and_closed(crawler, server):
    content = {}
    for number in range(12):
        script = f"fetch('/{number}.json', {{headers: {{'X-Key': 'k'}}}}).then(r => r.text()).then(t => out.append(t))"
        markup = f'<p id="out">{words(number)} </p><img src="/{number}.png" srcset="/{number}-wide.png 3x">'
        content[f"/p{number}"] = page(f'{markup}<script src="/{number}.js"></script>'), "text/html"
        content[f"/{number}.js"] = script, "text/javascript"
        content[f"/{number}.json"] = json.dumps(words(("data", number))), "application/json"
        content[f"/{number}.png"] = image(number), "image/png"
        content[f"/{number}-wide.png"] = image((number, "wide")), "image/png"
    failing = {"/p1", "/3.js", "/5.json", "/7.png", "/9-wide.png", "/11.png"}
    assert len(failing) * 10 == len(content)

    async def answer(request):
        if request.path == "/11.png" and failing:
            request.transport.abort()
        if request.path.endswith(".json") and "X-Key" not in request.headers:
            return web.Response(status=403)
        if request.path in failing:
            return web.Response(status=500)
        body, kind = content[request.path]
        return web.Response(body=body, content_type=kind)

    for path in content:
        server.route(path, answer)
    server.add("/", page(anchors(*(f"/p{number}" for number in range(12)))))
    crawler.run()

    requests = len(server.log)
    rows = findings(crawler, code=3)
    assert len(server.log) == requests
    expected = {"/p1": "/", "/3.js": "/p3", "/5.json": "/p5", "/7.png": "/p7", "/9-wide.png": "/p9", "/11.png": "/p11"}
    assert sorted((row["result"], row["url"], row["page"]) for row in rows) == sorted(
        ("gap", server.url(url), server.url(parent)) for url, parent in expected.items()
    )

    failing.clear()
    assert findings(crawler, command="patch", code=0) == []
    assert {server.url(path) for path in content} <= crawler.archived()
    assert not {hit.url for hit in server.log[requests:]} & {server.url(path) for path in ("/", "/p2", "/2.png")}
    assert crawler.query("select id, state from crawls") == [(1, "finished")]
    assert set(crawler.outcomes().values()) == {"captured"}
    assert {json.loads(line.split(" ", 2)[2])["status"] for line in index_lines(crawler)} == {"200", "404"}
    texts = {row["url"]: row["text"] for row in crawler.rows("export", crawler.collection)}
    assert all(words(("data", number)) in texts[server.url(f"/p{number}")] for number in range(12))
    crawler.assert_ledger_matches_archive()


def index_lines(crawler):
    return [line for path in crawler.collection.glob("indexes/*.cdxj") for line in path.read_text().splitlines()]


def test_gaps_are_told_from_blocks_and_from_urls_that_vary(crawler, server):
    script = """
        fetch('/data?_=' + Date.now()).then(r => r.text()).then(t => document.body.append(t));
        fetch('/beat/' + crypto.randomUUID());
        fetch('/log', {method: 'POST', body: JSON.stringify({visit: crypto.randomUUID()})});
        fetch('/item', {method: 'DELETE'}).catch(() => {});"""
    advert, large = server.url("/ad.png", "ads.other.test"), server.add("/large.png", image(1, 200))
    server.add("/", page(f'<img src="{advert}"><img src="{large}"><script>{script}</script>'))

    async def data(request):
        return web.Response(text=words("data"))

    server.route("/data", data, below=True)
    crawler.run(scope={"block_hosts": ["ads.other.test"]}, limits={"file_size": "10kB"})
    rows = findings(crawler, code=0)
    assert urls_with("blocked", rows) == {advert, large, server.url("/item")}
    assert {url.removeprefix(server.url())[:3] for url in urls_with("varies", rows)} == {"bea"}
    assert {row["result"] for row in rows} == {"blocked", "varies"}
    (row,) = csv.DictReader(
        crawler.command("verify", crawler.collection, "--pages", "--format", "csv").stdout.splitlines()
    )
    assert (row["page"], row["gaps"], row["blocked"], row["text_match"]) == (server.url(), "0", "3", "1.0")


def test_a_request_that_the_crawl_never_saw_and_a_failed_post(crawler, server, tmp_path):
    script = """fetch('/api', {method: 'POST', body: 'a'}); fetch('/api', {method: 'POST', body: 'b'});
                if (innerWidth < 600) new Image().src = '/small' + '.png?id=1234567';
                else { new Image().src = '/small' + '.png?id=7654321'; document.write('only on wide screens') }"""
    server.add("/", page(f"<script>{script}</script>"))
    small = server.add("/small.png?id=1234567", image(1))
    down = [True]

    async def api(request):
        return web.Response(status=500 if down and await request.text() == "b" else 200)

    server.route("/api", api)
    crawler.run()
    crawler.write_profile(browser={"viewport": "500x700"})
    rows = findings(crawler, code=3)
    assert [(row["result"], row["method"], row["url"]) for row in rows] == [
        ("gap", "GET", server.url()),
        ("gap", "POST", server.url("/api")),
        ("gap", "GET", small),
    ]
    down.clear()
    assert findings(crawler, command="patch", code=0) == []
    assert small in crawler.archived()
    assert {hit.method for hit in server.hits("/api")} == {"POST"}


ROUTER = """onclick = async event => {
    event.preventDefault(); history.pushState(0, '', event.target.href);
    const answer = await fetch(location.pathname + '.json');
    if (answer.ok) document.body.append(await answer.text());
    else if (location.pathname == '/sturdy') location.assign('/sturdy') }"""


def test_a_stranger_finds_what_the_crawl_was_not_shown_and_each_gap_has_one_row(crawler, server):
    """The script changes nothing during the crawl, whose browser is given the profile's locale."""
    script = f"""if (navigator.language == 'eu') {{ {ROUTER};
        if (devicePixelRatio == 2) new Image().src = '/sharp' + '.png';
        if (!localStorage.seen && !document.cookie) fetch('/welcome.json');
        localStorage.seen = document.cookie = 'seen=1' }}"""
    lacking = {server.add(path, "Text") for path in ("/sharp.png", "/welcome.json")}
    lacking.add(server.add("/a.json", words("/a")))
    server.add("/sturdy.json", "Text")
    server.add("/", page(f"{anchors('/a', '/sturdy', '/private')}<script>{script}</script>"))
    for path in "/a", "/sturdy":
        server.add(path, page(f"{words(path)}<script>{script}</script>"))
    scope = {"block": [{"contains": "/private"}]}
    crawler.run(scope=scope)
    crawler.write_profile(scope=scope, browser={"locale": "eu", "explore": False})
    rows = findings(crawler, code=3)
    expected = zip([server.url(), *sorted(lacking)], (1, 1, 3, 3), strict=True)  # the first for its link to /a
    assert sorted((row["url"], row["pages"]) for row in rows) == list(expected)
    assert findings(crawler, command="patch", code=0) == []
    assert lacking <= crawler.archived()


def test_a_page_that_defeats_the_reader_is_unchecked_unless_the_sample_is_empty(crawler, server, tmp_path):
    home = server.add("/", page(f"{words(1)}<script>while ('wbinfo' in window);</script>"))
    crawler.run()
    impatient = Crawler.patched(server, tmp_path, "import browsercrawl.verify.inspection as it; it.TIME_ALLOWED = 0.04")
    rows = [(row["result"], row["url"], row["detail"]) for row in findings(impatient, code=3)]
    assert rows == [("unchecked", home, "reading it took too long")]

    fault = "import operator, browsercrawl.verify.inspection as it; it.study_page = operator.add"
    broken = Crawler.patched(server, tmp_path, fault)
    assert urls_with("unchecked", findings(broken, code=3)) == {home}
    assert "No page was checked" in broken.command("verify", broken.collection, "--sample", "0").stderr
    assert crawler.query("select 1 from page_checks") == []


def test_a_gap_that_a_limit_keeps_open_names_the_limit(crawler, server):
    home = server.add("/", page(f'<p>{words(1)}</p><img src="/busy.png">{anchors("/busy.csv")}'))
    for path in "/busy.png", "/busy.csv":
        server.add(path, "Busy", status=500)
    crawler.run(limits={"file_size": "10kB"})
    for path in "/busy.png", "/busy.csv":
        server.add(path, bytes(50_000))
    done = crawler.command("patch", crawler.collection, "--format", "jsonl", code=3)
    details = {row["url"]: row["detail"] for row in map(json.loads, done.stdout.splitlines())}
    named = "HTTP 500, and limits.file_size: 10 kB refused another try"
    assert details == {server.url("/busy.png"): named, server.url("/busy.csv"): named}
    assert "limits.file_size: 10 kB refused 2 gaps" in done.stderr
    assert crawler.query("select state from crawls") == [("limited",)]
    crawler.write_profile()
    assert findings(crawler, command="patch", code=0) == []
    assert (crawler.query("select state from crawls"), crawler.seed_outcomes()) == ([("finished",)], {home: "complete"})


def test_a_socket_is_played_and_what_its_messages_lead_to_is_looked_up(crawler, server):
    async def talk(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        async for message in socket:
            await socket.send_str(words(message.data))
        return socket

    address, picture = server.route("/live", talk), server.add("/told.png", status=500)
    script = f"""const socket = new WebSocket('ws{address[4:]}'); socket.onopen = () => socket.send('hello');
        socket.onmessage = ({{data}}) => {{ document.body.append(data); new Image().src = '/told' + '.png' }}"""
    server.add("/", page(f"<script>{script}</script>"))
    crawler.run()
    assert "socket" in {row["reason"] for row in crawler.rows("report", crawler.collection, "gaps")}
    assert [(row["result"], row["url"]) for row in findings(crawler, code=3)] == [("gap", picture)]
    assert crawler.query("select text_match from page_checks") == [(1.0,)]


def test_named_urls_obey_rules_and_limits(crawler, server):
    pages, _ = add_site(server, 4)
    extra, private = server.add(server.url("/x.txt", "www.other.test"), "extra"), server.add("/private/a", "no")
    unlinked, forbidden = server.add("/unlinked", page("alone")), server.add("/forbidden.txt", "no")
    server.add("/robots.txt", "User-agent: *\nDisallow: /forbidden")
    crawler.run(scope={"block": [{"contains": "/private/"}]}, limits={"pages": 2})
    assert "/private/" in crawler.command("patch", crawler.collection, extra, private, code=2).stderr
    assert not server.hits(extra)

    said = crawler.command("patch", crawler.collection, extra, pages[0], unlinked, forbidden, code=3).stderr
    assert f"{extra}: captured" in said
    assert f"{unlinked}: over-limit" in said
    assert f"{forbidden}: robots" in said
    assert [len(server.hits(url)) for url in (pages[0], pages[2], pages[3], private, unlinked, forbidden)] == [
        2,
        *[0] * 5,
    ]
    assert crawler.query("select id, state from crawls") == [(1, "limited")]


@pytest.mark.parametrize("command", ["patch", "run"])
def test_a_killed_patch_resumes_and_leaves_no_stale_gap(crawler, server, command):
    _, pictures = add_site(server, 2)
    server.add(pictures[1], status=500)
    crawler.run()
    server.add(pictures[1], image(1), delay=60)
    asked = len(server.hits(pictures[1]))
    process = subprocess.Popen([*COMMAND, "patch", crawler.collection, "--failed"], start_new_session=True)
    while process.poll() is None and len(server.hits(pictures[1])) == asked:
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    server.add(pictures[1], image(1))
    assert crawler.query("select url from findings") == [(pictures[1],)]
    crawler.command(command, crawler.collection if command == "patch" else crawler.profile)
    assert pictures[1] in crawler.archived()
    assert crawler.query("select url from findings") == []
    assert crawler.query("select id, state from crawls") == [(1, "finished")]


def test_run_verify_does_it_all_and_resumes(crawler, server):
    server.add("/", page(f'<img src="/late.png">{SCRIPT}'))

    async def late(request):
        patching = crawler.query("select 1 from patches")
        return web.Response(body=image(1), content_type="image/png") if patching else web.Response(status=500)

    picture = server.route("/late.png", late)
    crawler.write_profile()
    process = crawler.start("--verify")
    while process.poll() is None and not (server.log and crawler.query("select 1 from page_checks")):
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    said = crawler.run(flags=["--verify"]).stderr
    assert crawler.query("select id, state from crawls") == [(1, "finished")]
    assert "began with 1 gap" in said
    assert "no gaps" in said
    assert picture in crawler.archived()


def test_a_patch_of_an_earlier_crawl_changes_only_that_one(crawler, server):
    _, pictures = add_site(server, 2)
    server.add(pictures[1], status=500)
    crawler.run()
    server.add(pictures[1], image(1))
    crawler.run()
    assert urls_with("gap", findings(crawler, "--crawl", 1, code=3)) == {pictures[1]}
    states = []

    async def picture(request):
        states.append(crawler.query("select id, state, id in patches from crawls"))
        return web.Response(body=image(1), content_type="image/png")

    server.route(pictures[1], picture)
    assert findings(crawler, "--crawl", 1, command="patch", code=0) == []
    assert states == [[(1, "unfinished", 1), (2, "finished", 0)]]
    assert crawler.query("select id, state from crawls") == [(1, "finished"), (2, "finished")]


def test_without_the_replay_tool_only_files_are_checked(server, tmp_path):
    crawler = Crawler.patched(server, tmp_path, "import browsercrawl.replay.pywb as it; it.find_pywb = lambda: None")
    server.add("/", page(words(1)))
    assert "[replay]" in crawler.run(flags=["--verify"], code=1).stderr
    assert not server.log
    crawler.run()
    for command in "verify", "patch":
        said = crawler.command(command, crawler.collection).stderr
        assert ("No page was checked" in said, "[replay]" in said, "no gaps" in said) == (True, True, False)


def test_samples_and_damage(crawler, server):
    _, pictures = add_site(server, 8, picture_side=100)
    crawler.run()
    crawler.run()
    sampled = crawler.rows("verify", crawler.collection, "--pages", "--sample", "25%")
    assert len(sampled) == 2
    assert sampled[0]["page"] == server.url()

    sql = """select path, offset from captures join warcs on warcs.id = warc_id join urls on urls.id = url_id
             where url = ? order by captures.id"""
    (first, offset), (second, _) = crawler.query(sql, pictures[3])
    index = crawler.collection / second.replace("archive/", "indexes/").replace(".warc.gz", ".cdxj")
    sound = index.read_text()
    index.write_text(sound.partition("\n")[2])
    with (crawler.collection / first).open("r+b") as file:
        file.seek(offset + 5000)
        file.write(b"rot")
    rows = findings(crawler, "--sample", "0", code=1)
    assert [(row["result"], row["url"]) for row in rows][1:] == [("damage", pictures[3])]
    assert (rows[0]["result"], index.read_text()) == ("repaired", sound)
    assert urls_with("damage", findings(crawler, "--files-only", code=1)) == {first, pictures[3]}
    for crawl in 1, 2:
        target = crawler.collection.parent / "out.wacz"
        assert first in crawler.command("export", crawler.collection, "--crawl", crawl, "--to", target, code=1).stderr
        assert not target.exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ("verify", "--sample", "250%"),
        ("patch", "ftp://www.site.test/"),
        ("export", "--format", "wacz", "--changed"),
    ],
)
def test_bad_usage(crawler, arguments):
    assert "not a collection" not in crawler.command(arguments[0], crawler.collection, *arguments[1:], code=2).stderr
