import html
import re
from urllib.parse import urlencode

from fixtures.content import words
from fixtures.server import Server
from tests.harvest.support import Harvester, add_domain, private_network


def test_from_the_snapshots_to_a_domains_reports(tmp_path, serving, monkeypatch):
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

        def follow(text, label):
            address = html.unescape(re.search(rf'href="([^"]+)">{label}</a>', text)[1])
            status, headers, text = served.ask(served.origin + address)
            return served.ask(served.origin + headers["Location"])[2] if status == 303 else text

        home = served.ask(served.url)[2]
        assert "no collection or profile" in home
        listing = follow(home, "Snapshots")
        assert ("&lt;b&gt;first" in listing, "2 of 2" in listing) == (True, True)
        history = follow(listing, "spring")
        assert re.search(r"other\.test.*object-limit.*the snapshot's limit.*site\.test.*complete", history, re.DOTALL)
        for typed in "www.other.test", "https://www.other.test/news?a=1", "OTHER":
            found = served.ask(f"{served.url}snapshot?{urlencode({'name': 'spring', 'text': typed})}")[2]
            assert (">other.test<" in found, ">site.test<" in found) == (True, False)

        later = follow(follow(listing, "summer"), r"Job&nbsp;\d+")
        later = served.origin + re.search(r'href="([^"]+)">Overview', later)[1]
        hits = served.ask(f"{later}search?query={words('https://other.test/').split()[0]}")[2]
        assert re.search(r"Crawl 2\b.*HTTP 200", follow(hits, "https://other.test/"), re.DOTALL)

        seeds = follow(follow(history, "other.test"), r"Job&nbsp;\d+")
        assert ("https://other.test/" in seeds, "https://site.test/" in seeds) == (True, False)
        job = served.origin + re.search(r'href="([^"]+)">Overview', seeds)[1]
        assert "part of a snapshot" in served.ask(f"{job}patch", "POST", Origin=served.origin)[2]
        for index in harvester.registry.rglob("*.cdxj"):
            index.unlink()
        status, _, text = served.ask(f"{job}replay")
        assert (status, ".cdxj" in text) == (409, True)
