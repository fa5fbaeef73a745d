import re

from playwright.sync_api import expect

from fixtures.content import words
from fixtures.server import Server
from tests.harvest.support import Harvester, add_domain, private_network
from tests.web.steps import follow


def test_from_the_snapshots_to_a_domains_reports(page, tmp_path, serving, monkeypatch):
    with private_network(), Server(http_port=80, https_port=443) as server:
        monkeypatch.setenv("SSL_CERT_FILE", str(server.authority_file))
        add_domain(server, "site.test", 1)
        add_domain(server, "other.test", 6)
        harvester = Harvester(tmp_path, server)
        harvester.registry = tmp_path / "harvests"
        harvester("domains", "add", "site.test", "other.test")
        harvester.harvest("spring", "--max-objects", "5", "--comment", "<b>first</b>")
        harvester.harvest("summer", "--based-on", "spring")

    with serving(tmp_path) as served:
        page.goto(served.url)
        expect(page.locator("main")).to_contain_text("no collection or profile")
        follow(page, "Snapshots")
        listing = page.url
        expect(page.locator("tr", has_text="<b>first</b>")).to_contain_text("2 of 2")

        follow(page, "spring")
        rows = page.locator("tbody tr")
        expect(rows).to_contain_text([re.compile(r"other\.test.*object-limit.*the snapshot's limit", re.S), "complete"])
        for typed in "www.other.test", "https://www.other.test/news?a=1", "OTHER":
            page.locator("input[name=text]").fill(typed)
            with page.expect_navigation():
                page.keyboard.press("Enter")
            expect(rows).to_have_text([re.compile(r"other\.test")])

        follow(page, "other.test")
        page.get_by_role("link", name="Job").first.click()
        expect(rows).to_have_text([re.compile("https://other.test/")])
        follow(page, "Overview")
        expect(page.locator("#status")).to_be_visible()
        earlier_job = page.url

        page.goto(listing)
        follow(page, "summer")
        page.get_by_role("link", name="Job").click()
        follow(page, "Browse")
        page.locator("input[name=query]").fill(words("https://other.test/").split()[0])
        page.keyboard.press("Enter")
        follow(page, "https://other.test/")
        expect(page.locator("body")).to_contain_text(re.compile(r"Crawl 2\b.*HTTP 200", re.S))

        assert "part of a snapshot" in served.post(f"{earlier_job}patch")[2]
        for index in harvester.registry.rglob("*.cdxj"):
            index.unlink()
        status, _, text = served.ask(f"{earlier_job}replay")
        assert (status, ".cdxj" in text) == (409, True)
