"""One archivist's way through the curating pages."""

import csv

from playwright.sync_api import expect

from browsercrawl.profile.load import load_profile
from fixtures.content import anchors, words
from fixtures.content import page as markup
from tests.curate.support import files_holding, response
from tests.web.conftest import base_url, page, served  # noqa: F401

PROFILE = """\
# Kept by Ann
seeds:
  - {url}  # the town
politeness: {{delay: 0}}
browser: {{screenshots: true}}
network: {{resolve: {{www.site.test: 127.0.0.1}}}}
"""


def test_describing_reviewing_taking_down_importing_and_handing_on(served, server, page):  # noqa: F811
    home = server.add("/", markup(words("home") + anchors("/ann", "/zebra") + '<input type="search">', "Home"))
    ann = server.add("/ann", markup("<p>quillwortzephyr</p>", "<b>Ann</b>"))
    zebra = server.add("/zebra", markup('<p>Stripes</p><img src="/lost.png">', "Zebra"))
    server.add("/lost.png", status=500)
    (profile := served.folder / "town.yml").write_text(PROFILE.format(url=home))
    served.command("run", "town.yml")
    collection, front = served.folder / "crawls/town", served.home("town")
    served.post(f"{front}verify")

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    for seed, title in ("", "Harbour: towns"), (home, "The #1 town"):
        page.goto(f"{front}about?seed={seed}")
        page.get_by_label("Title").fill(title)
        page.get_by_label("Subject").fill("Ships\nPorts")
        press("Save")
        expect(page.get_by_label("Subject")).to_have_value("Ships\nPorts")
    page.get_by_label("Subject").fill("")
    press("Save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert dict(load_profile(profile).about) == {"title": ("Harbour: towns",), "subject": ("Ships", "Ports")}
    assert dict(load_profile(profile).seeds[0].about) == {"title": ("The #1 town",)}
    assert "# Kept by Ann" in profile.read_text()

    expect(page.locator("#status")).to_have_attribute("data-busy", "")
    page.goto(f"{front}review")
    expect(page.locator(".reviewed header a")).to_have_text(zebra)
    expect(page.frame_locator(".screen iframe").frame_locator("iframe").get_by_text("Stripes")).to_be_visible()
    page.keyboard.type("nIt lacks a picture")
    page.keyboard.press("Escape")
    for key, then in ("r", home), ("j", ann), ("k", home), ("a", ann):
        page.keyboard.press(key)
        expect(page.locator(".reviewed header a")).to_have_text(then)
        page.wait_for_load_state("domcontentloaded")
    expect(page.locator(".reviewed h2")).to_have_text("<b>Ann</b>")
    press("Approve crawl")

    served.post(f"{front}close-gap", url=home, reason="search-box")
    assert "search-box" not in served.command("report", collection, "gaps")

    page.goto(f"{front}url?url={ann}")
    page.get_by_role("link", name="Take down…").click()
    page.get_by_label("Reason").fill("--A complaint")
    press("Withhold")
    press("Lift")
    expect(page.get_by_text("Nothing is withheld or erased.")).to_be_visible()
    page.get_by_label("URLs").fill(ann)
    page.get_by_label("Reason").fill("A complaint")
    press("Erase…")
    press("Erase for good")
    expect(page.get_by_text("erased", exact=True)).to_be_visible()
    assert files_holding(collection, "wortzephyr") == []

    (served.folder / "old crawl.warc").write_bytes(response(home, markup("Long ago")))
    page.goto(f"{front}import")
    page.get_by_label("Files or folders").fill('"old crawl.warc"')
    press("Import")
    expect(page.get_by_role("cell", name="old crawl.warc")).to_be_visible()

    for label, folder, button in ("Folder", "site", "Publish"), ("New folder", "bag", "Make bag"):
        expect(page.locator("#status")).to_have_attribute("data-busy", "")
        page.goto(f"{front}publish")
        page.get_by_label(label, exact=True).fill(folder)
        press(button)
        expect(page.locator("#exports")).to_contain_text(str(served.folder / folder))
    assert "The #1 town" in (served.folder / "site/index.html").read_text()
    with (served.folder / "bag/data/reports/crawl-1/review.csv").open() as rows:
        assert {(row["verdict"], row["url"], row["note"]) for row in csv.DictReader(rows)} == {
            ("approved", "", ""),
            ("rejected", zebra, "It lacks a picture"),
            ("approved", home, ""),
            ("gap-closed", home, "search-box"),
        }
