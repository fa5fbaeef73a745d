"""A town's site with something of everything: a trap, a dead link, a robots.txt rule, files, and other hosts."""

from aiohttp import web

from fixtures.content import anchors, image, page, words

STYLE = """body { margin: 0; font: 20px/1.5 sans-serif; color: #223 } p, h1, img, nav { margin: 24px 64px }
           header { padding: 28px 64px; background: #1d4e5f; color: white; font-size: 28px }"""


def install(server, host="www.site.test", stories=3):
    """Returns the front page's URL."""

    def at(path):
        return server.url(path, host, "http")

    def add(path, title, *links):
        server.add(at(f"/pictures/{len(title)}.png"), image(len(title), 160))
        body = f'<h1>{title}</h1><p>{words(path, 70)}</p><img src="/pictures/{len(title)}.png">'
        frame = '<link rel="stylesheet" href="/site.css"><header>Harbour Town Council</header>'
        server.add(at(path), page(f"{frame}{body}<nav>{anchors(*links)}</nav>", title))

    async def calendar(request):
        day = int(request.query["day"])
        return web.Response(text=page(f"Day {day}" + anchors(f"?day={day + 1}"), "Calendar"), content_type="text/html")

    news = [f"/news/{2024 + number % 3}/story-{number}" for number in range(stories)]
    elsewhere = [server.url("/harbour-town", name, "http") for name in ("maps.other.test", "video.other.test")]
    add("/", "Welcome", "/news/", "/council/", "/calendar?day=1", "/staff/list", "/search?q=bins", *elsewhere)
    add("/news/", "News", *news, "/news/withdrawn")
    for number, path in enumerate(news):
        add(path, f"Story {number}: {words(path, 3)}", "/")
    add("/council/", "The council", "/council/minutes.csv")
    server.add(at("/council/minutes.csv"), words("minutes", 3000))
    server.add(at("/site.css"), STYLE)
    server.add(at("/robots.txt"), "User-agent: *\nDisallow: /staff/\n")
    server.route(at("/calendar"), calendar, below=True)
    return at("/")


def profile(server, seed, more=""):
    resolve = ", ".join(f"{host}: {address}" for host, address in server.resolve.items())
    return f"""\
# The council's site. Ask the clerk before widening this.
seeds:
  - {seed}   # the front page

scope:
  exclude_paths: ["/search*"]   # endless results

politeness: {{delay: 0, pages_per_host: 4}}
network:
  resolve: {{{resolve}}}
{more}"""
