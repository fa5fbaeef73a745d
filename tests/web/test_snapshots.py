import html
import re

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
        seeds = follow(follow(history, "other.test"), r"Job&nbsp;\d+")
        assert ("https://other.test/" in seeds, "https://site.test/" in seeds) == (True, False)
        job = served.origin + re.search(r'href="([^"]+)">Overview', seeds)[1]
        assert "part of a snapshot" in served.ask(f"{job}patch", "POST", Origin=served.origin)[2]
        for index in harvester.registry.rglob("*.cdxj"):
            index.unlink()
        status, _, text = served.ask(f"{job}replay")
        assert (status, ".cdxj" in text) == (409, True)
