"""Lists of held pages go without a browser, but only while nothing shows that they could need one."""

import pytest
from aiohttp import web

from fixtures.content import anchors, page, words

LISTS = range(1, 25)
MENU = "<nav><button onclick='this.lang = 1'>Menu</button></nav>"
MORE = "fetch('/rows' + location.pathname).then(r => r.json()).then(text => document.body.append(text))"


def crawl_blog(crawler, server, extra):
    """`extra` gives more markup for a list's number. Returns the root, and the lists that were rendered."""

    async def blog(request):
        name, _, number = request.path.rpartition("/")
        if name.startswith("/rows"):
            return web.json_response(words(request.path))
        if request.path == "/":
            body = anchors(*(f"/post/{n}" for n in range(6)), *(f"/list/{n}" for n in LISTS))
        elif name == "/post":
            body = words(request.path)
        elif name == "/list":
            body = anchors(*(f"/post/{n}" for n in range(6) if int(number) >> n & 1)) + extra(int(number))
        else:
            return web.Response(status=404)
        return web.Response(text=page(f"{MENU}<main>{body}</main>"), content_type="text/html")

    root = server.route(server.url("/", "blog.site.test"), blog, below=True)
    crawler.run(root, politeness={"pages_per_host": 1})
    rendered = crawler.query("select url from pages join urls on id = url_id where rendered and url like '%/list/%'")
    return root, {int(url.rpartition("/")[2]) for (url,) in rendered}


def test_lists_with_the_parts_of_static_ones_get_only_spot_checks(crawler, server):
    root, rendered = crawl_blog(crawler, server, lambda number: "")
    assert {f"{root}list/{n}" for n in LISTS} <= crawler.archived()
    assert {1, 2, 8, 16} <= rendered
    assert len(rendered) <= 10


def test_a_list_that_is_longer_than_the_static_ones_gets_a_whole_visit(crawler, server):
    root, _ = crawl_blog(crawler, server, lambda number: f"<script>document.links.length > 3 && {MORE}</script>")
    assert {f"{root}rows/list/{n}" for n in (15, 23)} <= crawler.archived()


@pytest.mark.parametrize(
    "own",
    [f'<b onclick="{MORE}">Menu</b>', f"<script>{MORE}</script>", "<i data-pages=2></i>"],
    ids=["a control", "a script", "a value for a script"],
)
def test_a_list_with_a_part_of_its_own_gets_a_whole_visit(crawler, server, own):
    has_more = "[...document.querySelectorAll('i')].some(each => each.dataset.pages > 1)"
    watcher = f"<i data-pages=1></i><script>onload = () => {has_more} && {MORE}</script>"
    root, _ = crawl_blog(crawler, server, lambda number: own * (number == 13) + watcher)
    assert f"{root}rows/list/13" in crawler.archived()


@pytest.mark.parametrize(
    "extra",
    [
        f'<button onclick="location.pathname.endsWith(21) && {MORE}">Menu</button>',
        f"<script>/(16|11|21)$/.test(location.pathname) && {MORE}</script>",
        "<script>new Image().src = '/rows' + location.pathname</script>",
    ],
    ids=["a control that does nothing on most", "a script that a spot check meets", "a request of each page's own"],
)
def test_all_lists_get_a_browser_once_their_parts_are_known_to_need_one(crawler, server, extra):
    root, rendered = crawl_blog(crawler, server, lambda number: extra + words("introduction") * (number == 2))
    assert f"{root}rows/list/21" in crawler.archived()
    assert rendered == set(LISTS)
