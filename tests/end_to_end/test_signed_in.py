"""A signed-in crawl of software that no rule knows changes nothing, and lends its credentials to nobody."""

import json

from aiohttp import web

from fixtures.content import anchors, page, words

FORM_TOKEN, NONCE, SESSION = "9f3c1a7be204", "47d0c2e9ab51", "c81e728d9d4c"


def test_a_signed_in_crawl_only_reads(crawler, server, tmp_path, monkeypatch):
    def add(*paths):
        return [server.add(path, page(words(path)), type="text/html") for path in paths]

    reading = add("/wiki/Louisiana_Purchase", "/2019/05/cancel-culture/", "/admin/reports/7", "/documents/0cc175b9c0f1")
    with_token = add(f"/harm/{FORM_TOKEN}/x", f"/harm?item=7&zk={NONCE}", f"/harm/{SESSION}")
    (editor,), (unknown,), (guarded,) = add("/admin/harm"), add("/harm?do=zorblat"), add("/harm/guarded")
    switches = "<input type=checkbox checked>" * 3
    settings = server.add("/mine", page(f"<form method=post>{switches}<button>a</button></form>{anchors('/harm/key')}"))
    empty_form = page("<form method=post><input name=title><button>a</button></form>")
    contact = server.add("/contact", empty_form)

    async def for_members(request):
        return web.Response(status=200 if request.cookies else 403, text=empty_form, content_type="text/html")

    composer = server.route("/compose", for_members)
    named, private = (server.add(path, "{}") for path in ("/named.json", "/private.json"))
    rows, socket, lured = (server.add(path, "{}") for path in ("/rows", "/live", "/lured"))
    foreign = page(
        f"""<img data-src='{named}'><script>fetch('{private}'); new WebSocket('ws{lured[4:]}')</script>
        <button onclick="fetch('/pressed')">a"""
    )
    widget = server.add(server.url("/widget", "www.other.test"), foreign, type="text/html")
    forms = settings, composer, contact
    closed = [f"/closed/{number}" for number in range(9)]
    server.add("/robots.txt", "User-agent: *\nDisallow: /closed", type="text/plain")
    server.add(
        "/",
        page(f"""{anchors(*reading, *with_token, editor, unknown, *forms, *closed, "/logout")}
        <a href="{guarded}" data-method=post>a</a><img data-src="/harm/named?zk={NONCE}">
        <form method=post><input type=hidden name=zk value={FORM_TOKEN}></form><iframe src="{widget}"></iframe>
        <button onclick="fetch('/harm/switch?zk={NONCE}')">Saskira</button>
        <button onclick="location = '/harm/away?zk={NONCE}'">Joan</button>
        <button aria-expanded=true onclick="post('/harm/box', 'closed=1')">Atala</button>
        <button onclick="this.remove(); post('/rows', 'page=2')">Load more</button>
        <script>const post = (url, body) => fetch(url, {{method: 'POST', body}})
        post('/harm/own', 'zk={FORM_TOKEN}&width=9'); post('/rows', 'kind=a'); fetch('/own?zk={NONCE}')
        new WebSocket('ws{socket[4:]}')
        new Worker(URL.createObjectURL(new Blob([`fetch('${{origin}}/harm/worker/save', {{method: 'POST'}})`])))
        </script>"""),
    )
    reading.append(server.redirect("/moved", f"/after?zk={NONCE}"))
    server.add("/wiki/Louisiana_Purchase", page(anchors("/moved")), type="text/html")
    cookie = {"name": "sid", "value": SESSION, "domain": "www.site.test", "secure": True, "sameSite": "Strict"}
    (tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie]}))
    monkeypatch.setenv("MEMBER_PASSWORD", "made-up")
    auth = {"state": "state.json", "user": "a", "password_env": "MEMBER_PASSWORD", "allow": ["/admin/reports/"]}
    done = crawler.run({"url": server.url(), "auth": auth}, scope={"platform_rules": False})

    assert not [hit.url for hit in server.log if "harm" in hit.url or "logout" in hit.url]
    assert all({"Authorization", "Cookie"} <= set(server.hits(url)[0].headers) for url in (*reading, rows, socket))
    for url in named, private, lured:
        assert not {"Authorization", "Cookie"} & set(server.hits(url)[0].headers)
    assert server.hits(server.url("/pressed", "www.other.test"))

    listed = crawler.rows("report", crawler.collection, "urls", "--outcome", "refused")
    reasons = {row["url"]: row["reason"] for row in listed}
    assert {reasons[url] for url in (*with_token, guarded)} == {"token"}
    assert (reasons[editor], reasons[unknown]) == ("administration", "possible-write")
    assert (reasons[settings], crawler.answers(settings)) == ("administration", [])
    assert (reasons[composer], crawler.outcomes()[contact]) == ("administration", "captured")
    others = "box", "own", "worker/save", *(f"{name}?zk={NONCE}" for name in ("switch", "away", "named"))
    assert {server.url(f"/harm/{name}") for name in others} <= set(reasons)
    writes = crawler.rows("report", crawler.collection, "writes")
    assert {row["page"] for row in writes} == {server.url()}
    assert {(row["url"].removeprefix(server.url()), row["cause"], row["outcome"], row["rule"]) for row in writes} >= {
        ("rows", "page", "sent", "unprompted"),
        ("rows", "paging", "sent", "paging"),
        ("harm/own", "page", "refused", "token"),
    }
    assert {row["url"] for row in writes if row["sent_at"]} == {rows}

    log = (crawler.collection / "crawl.log").read_text()
    assert ("/after?zk=…" in log, NONCE in log, "ignore_robots" in done.stderr) == (True, False, False)
    assert "private pages" in crawler.command("export", crawler.collection, "--to", tmp_path / "a.wacz").stderr
