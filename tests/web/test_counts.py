"""Figures, and the lists and rules that they lead to, on one crawl with two seeds that share much."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from fixtures import content
from fixtures.server import Server
from tests.web import council
from tests.web.steps import follow, table


@pytest.fixture(scope="module")
def shop(tmp_path_factory, serving):
    folder = tmp_path_factory.mktemp("shop")
    with Server() as server, serving(folder) as served:

        def at(path, host="www.site.test"):
            return server.url(path, host, "http")

        def add(path, *links, more=""):
            server.add(at(path), content.page(f"<p>{content.words(path)}</p>{content.anchors(*links)}{more}"))

        poster = server.add(at("/poster.png", "img.site.test"), content.image(1) + bytes(200_000))
        banner = server.add(at("/banner.png", "cdn.other.test"), content.image(2) + bytes(300_000))
        pictures = f'<img src="{poster}"><img src="{banner}">'
        asking = "<script>fetch('/api', {method: 'POST', body: 'page=1'})</script>"
        voting = """<button onclick="fetch('/api', {method: 'POST', body: 'vote=1'})">Vote</button>"""
        lists = "/shop/?sort=a", "/shop/?sort=b", "/shop/?resort=x", "/shop/?sort=c&secret=1"
        items = [f"/shop/item/{number}" for number in range(12)]
        for path in items:
            add(path)
        add(
            "/shop/",
            poster,
            *lists,
            "/shop/deep/",
            "/shop/lost",
            server.redirect(at("/shop/loop/"), at("/shop/loop/")),
            "/press/",
            "/jobs",
            "/shop/staff/",
            *items,
            more=pictures + asking,
        )
        add("/blog/", poster, "/press/", "/shop/deep/", more=pictures)
        server.add(at("/api"), "{}", type="application/json")
        add("/shop/deep/", "/far/", more=voting)
        for path in lists:
            add(path)
        server.add(at("/robots.txt"), "User-agent: *\nDisallow: /shop/staff/\n")
        without_scheme = at("/shop/").removeprefix("http://")
        text = council.profile(server, f"{without_scheme}\n  - {at('/blog/')}", "limits: {per_seed: {pages: 14}}")
        (folder / "shop.yml").write_text(text.replace("scope:\n", "scope:\n  max_depth: 1\n  block: [secret]\n"))
        served.command("run", "shop.yml")
        yield SimpleNamespace(home=served.home("shop"), at=at, without_scheme=without_scheme)


def test_a_picture_that_is_embedded_and_linked_counts_once(page, shop):
    page.goto(f"{shop.home}hosts")
    largest, second, *_ = [(row["Host"], row["Documents"], row["Bytes"][:3]) for row in table(page)]
    assert (largest, second) == (("cdn.other.test", "1", "300"), ("img.site.test", "1", "200"))
    follow(page, "Seeds")
    assert [row["Bytes"][:2] for row in table(page)] == ["50", "50"]
    follow(page, "Types")
    assert [(row["Documents"], row["Bytes"][:3]) for row in table(page) if row["Type"] == "image/png"] == [("2", "500")]
    page.goto(f"{shop.home}tree")
    expect(page.locator(".node", has_text="img.site.test").locator(".weight")).to_contain_text(re.compile("^200"))


@pytest.mark.parametrize("tab", ["", "seeds", "hosts", "hosts?seed={}", "types", "parameters", "gaps"])
def test_every_count_leads_to_a_list_of_that_length(page, shop, tab):
    page.goto(shop.home + tab.format(shop.at("/blog/")))
    links = page.locator("main a[href*='/urls?']").evaluate_all("all => all.map(a => [a.innerText, a.href])")
    counts = {address: int(text) for text, address in links if text.isdecimal()}
    assert counts
    for address, count in counts.items():
        page.goto(address)
        assert page.locator("tbody tr").count() == count, address


def test_two_pages_that_post_to_one_url_each_have_their_own_path(page, shop):
    page.goto(f"{shop.home}url?url={shop.at('/api')}")
    for outcome, poster in ("captured", "/shop/"), ("refused", "/shop/deep/"):
        path = page.locator(".capture", has=page.locator(".badge", has_text=outcome)).locator(".path a")
        assert path.all_inner_texts()[-2:] == [shop.at(poster), shop.at("/api")]


def test_a_parameter_is_found_by_its_whole_name(page, shop):
    page.goto(f"{shop.home}parameters")
    follow(page, "sort")
    assert sorted(row["URL"].split()[0].partition("?")[2] for row in table(page)) == [
        "sort=a",
        "sort=b",
        "sort=c&secret=1",
    ]


@pytest.mark.parametrize(
    ("verb", "folder", "covered", "spared"),
    [
        ("Include", "/press/", "/press/2026/a", "/pressure"),
        ("Include", "/jobs", "/jobs/clerk", "/jobseekers"),
        ("Block", "/shop/loop/", "/shop/loop/a", "/shop/loophole"),
    ],
)
def test_a_rule_beside_a_folder_that_was_not_opened_covers_what_lies_below(page, shop, verb, folder, covered, spared):
    parent = folder.rstrip("/").rpartition("/")[0]
    page.goto(f"{shop.home}tree?under={shop.at(f'{parent}/')}")
    follow(page, f"{verb} {shop.at(folder)}")
    value = page.get_by_label("Value").input_value()
    pattern = value if page.locator("[name=kind]").input_value().endswith("regex") else re.escape(value)
    assert [bool(re.search(pattern, shop.at(path))) for path in (folder, covered, spared)] == [True, True, False]
    expect(page.locator("#preview .effects")).to_contain_text("gained" if verb == "Include" else "lost")


def test_an_include_that_max_depth_overrules_says_so(page, shop):
    page.goto(f"{shop.home}tree?under={shop.at('/')}")
    follow(page, f"Include {shop.at('/far/')}")
    expect(page.locator("#preview")).to_contain_text(re.compile(r"max_depth: 1 cancels expand: .*/far/"))


def test_a_seed_without_a_scheme_is_known_as_its_http_site(page, shop):
    page.goto(f"{shop.home}tree?seed={shop.without_scheme}")
    expect(page.locator(".tree", has_text="Sites of the seeds").locator(".twig").first).to_have_text(shop.at("/"))
