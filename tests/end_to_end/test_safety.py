"""A public seed reaches nothing private, and no command is followed. Every address here is on loopback."""

from aiohttp import web

from fixtures.content import anchors, image, page, words
from tests.crawling import Crawler
from tests.network.support import ProxyServer

# The proxy takes every tunnel to the one server, so this address can stand for the internet.
PRETENCE = """
from browsercrawl.network import guard
real = guard.reach_of
guard.reach_of = lambda address: guard.Reach.PUBLIC if address == "127.0.0.2" else real(address)"""


def test_a_public_seed_behind_a_proxy_reaches_nothing_private(server, tmp_path):
    async def socket(request):
        connection = web.WebSocketResponse()
        await connection.prepare(request)
        await connection.send_str("/told.png")
        await connection.receive()
        return connection

    def inner(path):
        return server.url(path, "inner.other.test")

    shared, told = server.add(inner("/shared.png"), image(1)), server.add("/told.png", image(2))
    server.add(inner("/"), page(f'<img src="{shared}">'))
    server.route("/socket", socket)
    script = f"""new WebSocket('/socket').onmessage = event => new Image().src = event.data
                 new WebSocket('{inner("/secret")}'); fetch('{inner("/secret.json")}')"""
    links = anchors(inner("/secret.html"), server.redirect("/away", inner("/secret.txt")))
    server.add("/", page(f'<img src="{shared}">{links}<script>{script}</script>'), delay=1)
    crawler = Crawler.patched(server, tmp_path, PRETENCE)
    with ProxyServer() as proxy:
        network = {"proxy": proxy.address("socks5"), "resolve": server.resolve | {"www.site.test": "127.0.0.2"}}
        crawler.run({"url": server.url(), "type": "standard+"}, inner("/"), network=network)
    assert not [hit.url for hit in server.log if "secret" in hit.url]
    sql = "select seed_id, outcome from judgements join urls on id = url_id where url = ? order by seed_id"
    assert crawler.query(sql, shared) == [(1, "blocked"), (2, "captured")]
    assert {crawler.outcomes()[inner(f"/secret.{ending}")] for ending in ("json", "html", "txt")} == {"blocked"}
    assert told in crawler.archived()
    assert not [file for file in crawler.collection.rglob("*") if file.is_file() and b"ss%3Aword" in file.read_bytes()]


def test_commands_are_not_followed_though_nobody_is_signed_in(crawler, server):
    commands = [server.url(path) for path in ("/posts/7/delete", "/?add-to-cart=7", "/unsubscribe?u=9")]
    articles = [server.add(path, page(words(path))) for path in ("/posts/9", "/blog/sign-off", "/elections/vote")]
    by_method = '<a href="/posts/8" data-method=delete>a</a><a href="/posts/9" data-method=delete>b</a>'
    server.add("/", page(by_method + anchors(*commands, *articles)))
    crawler.run()
    outcomes = crawler.outcomes()
    assert {outcomes[url] for url in (*commands, server.url("/posts/8"))} == {"refused"}
    assert {outcomes[url] for url in articles} == {"captured"}


def test_a_page_whose_load_more_button_was_refused_is_incomplete(crawler, server):
    button = "<button onclick=\"fetch('/rpc', {method: 'POST', body: '[12]'})\">Load more</button>"
    home = server.add("/", page(f"<main>{words(1)}{button}</main>"))
    crawler.run()
    assert (server.hits("/rpc"), crawler.seed_outcomes()) == ([], {home: "gaps"})
