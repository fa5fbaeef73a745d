"""Sites that keep state in cookies."""

import signal
import stat
import uuid
from urllib.parse import quote

from aiohttp import web

from fixtures.content import anchors, page, words


def answer(body, cookie=None):
    return web.Response(text=page(body), content_type="text/html", headers={"Set-Cookie": cookie} if cookie else {})


def redirect(to, cookie=None):
    return web.Response(status=302, headers={"Location": to} | ({"Set-Cookie": cookie} if cookie else {}))


def serve(server, host, respond):
    async def handler(request):
        is_aside = request.path in ("/robots.txt", "/favicon.ico")
        return web.Response(status=404) if is_aside else respond(request)

    return server.route(server.url("/", f"{host}.site.test"), handler, below=True)


def lessons(request, language, cookie=None, switches=""):
    onward = {"/": switches + anchors("/lessons/"), "/lessons/": anchors("/lessons/1", "/lessons/2")}
    only_here = anchors("/only-in-welsh") if language == "cy" else ""
    return answer(f"<h1>in {language}</h1>{words(request.path)}{onward.get(request.path, '')}{only_here}", cookie)


def test_a_choice_of_language_changes_only_the_pages_that_are_reached_through_it(crawler, server):
    def by_link(request):
        if request.path == "/switch":
            return redirect("/lessons/", "language=ga; Path=/")
        chosen = request.query.get("version")
        language = chosen or request.cookies.get("language", "en")
        return lessons(request, language, chosen and f"language={chosen}", anchors("/?version=cy", "/switch"))

    def by_button(request):
        button = """<button onclick="document.cookie = 'language=cy'; fetch('/welsh')">Cymraeg</button>"""
        return lessons(request, request.cookies.get("language", "en"), switches=button)

    sessions = {}

    def in_session(request):
        session = request.cookies.get("session") or uuid.uuid4().hex
        sessions[session] = request.query.get("lang") or sessions.get(session, "en")
        return lessons(request, sessions[session], f"session={session}; Path=/", anchors("/?lang=cy"))

    roots = [serve(server, site.__name__.replace("_", "-"), site) for site in (by_link, by_button, in_session)]
    crawler.run(*roots, scope={"sitemaps": False}, politeness={"pages_per_host": 1})
    for root in roots:
        assert "language" not in server.hits(f"{root}lessons/2")[0].headers.get("Cookie", "")
    assert server.hits(f"{roots[1]}welsh")
    assert server.hits(f"{roots[0]}only-in-welsh")[0].headers["Cookie"] == "language=cy"
    assert sorted(sessions.values()) == ["cy", "en"]
    assert sessions[server.hits(f"{roots[2]}lessons/2")[0].headers["Cookie"].removeprefix("session=")] == "en"


def test_the_urls_that_led_to_a_gate_are_fetched_again_once_it_is_passed(crawler, server):
    wines = ["/wines/1", "/wines/2", "/wines/3"]
    adults = set()

    def gated(gate):
        def respond(request):
            if request.path == "/sitemap.xml":
                return web.Response(text="\n".join(str(request.url.with_path(path)) for path in wines[1:]))
            if request.path == "/":
                return answer(words("open") + anchors(wines[0], "/moved"), f"session={request.host}")
            if request.path == "/moved":
                return redirect("/")
            if request.path == "/yes":
                return redirect(wines[0], "adult=1")
            if request.path == "/remember":
                adults.add(request.cookies["session"])
                return redirect(wines[0])
            if request.path == "/gate":
                return answer(gate)
            if "adult" in request.cookies or request.cookies["session"] in adults:
                return answer(words(request.path))
            return redirect(f"/gate?back={quote(request.path)}" if "button" in gate else "/gate")

        return respond

    button = """<div role="dialog" style="position: fixed; inset: 0; background: white"><p>Are you 18 or older?
        <button onclick="document.cookie = 'adult=1';
            location = new URLSearchParams(location.search).get('back')">Yes"""
    gates = {"button": button, "link": anchors("/yes"), "session": anchors("/remember")}
    roots = [serve(server, host, gated(gate)) for host, gate in gates.items()]
    crawler.run(*roots)
    assert {root + path[1:] for root in roots for path in wines} <= crawler.archived()
    assert set(crawler.seed_outcomes().values()) == {"complete"}
    assert {len(server.hits(root + path)) for root in roots for path in ("", "moved")} == {1}


def test_cookies_outlast_an_interruption_in_private_and_a_pile_costs_no_page(crawler, server):
    def respond(request):
        number = int(request.path[1:] or 0)
        if len(request.headers.get("Cookie", "")) > 5000:
            return web.Response(status=400, text="Request header or cookie too large")
        if number and "visit" not in request.cookies:
            return web.Response(status=403)
        cookie = f"seen{number}={'x.' * 450}" if number else "visit=1"
        return answer(words(number) + anchors(f"/{min(number + 1, 12)}"), cookie)

    root = serve(server, "www", respond)
    crawler.write_profile(scope={"sitemaps": False}, politeness={"delay": 0.1})
    assert crawler.interrupt(lambda: server.hits("/3"), signal.SIGKILL) == -signal.SIGKILL
    files = list(crawler.collection.glob("cookies.sqlite*"))
    assert files and {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    crawler.run(scope={"sitemaps": False})
    assert {f"{root}{number}" for number in range(1, 13)} <= crawler.archived()
    assert {record.status for record in crawler.records()} == {None, 200, 404}
    assert not list(crawler.collection.glob("cookies*"))
