from contextlib import closing

from fixtures.content import image, page
from fixtures.server import Server
from tests.crawling import read_records
from tests.curate.support import files_holding
from tests.harvest.support import Harvester, add_domain, assert_revisits_resolve, private_network


def test_erasing_reaches_every_stage_of_a_snapshot_and_those_to_come(tmp_path, monkeypatch):
    with private_network(), Server(http_port=80, https_port=443) as server, closing(Harvester(tmp_path, server)) as run:
        monkeypatch.setenv("SSL_CERT_FILE", str(server.authority_file))
        add_domain(server, "site.test", 6)
        private = server.add("https://site.test/", page('<a href="/ann">Ann</a> <img src="/ann.png">'))
        server.add(f"{private}ann", page('quillwortzephyr <a href="/p5">on</a>'))
        server.add(f"{private}ann.png", image(("site.test", 5)))  # as /5.png, which only the second stage reaches
        run("domains", "add", "site.test")
        assert run.harvest("first", "--max-objects", "4")["site.test"]["outcome"] == "object-limit"
        run.harvest("second", "--based-on", "first")
        assert [r.type for r in read_records(run.registry) if r.url.endswith("/5.png")] == ["revisit", "request"]

        run("erase", run.registry / "second", f"{private}ann", "--prefix", "--reason", "A complaint", "--yes")
        run.harvest("third")

        assert files_holding(run.registry, "wortzephyr") == []
        records = read_records(run.registry)
        assert_revisits_resolve(records)
        assert [r.body for r in records if r.url.endswith("/5.png") and r.status] == [image(("site.test", 5))]
        for stage in "first", "second":
            run("verify", run.registry / stage, "--files-only")
