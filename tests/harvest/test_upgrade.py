"""A registry that release 0.1.0 wrote opens whole, and a later stage goes on from its snapshot."""

from tests.harvest.support import column
from tests.upgrade.stored import add_domains, unpack


def test_a_released_snapshot_is_read_and_continued(harvester):
    unpack(harvester.folder)
    add_domains(harvester.server)
    assert column(harvester.history("first"), "outcome") == {"small.test": "complete", "large.test": "object-limit"}
    hosts = harvester.rows("report", harvester.registry / "first", "hosts")
    assert {row["host"] for row in hosts} == {"small.test", "large.test"}
    second = harvester.harvest("second", "--based-on", "first", "--continue", "--max-objects", -1)
    assert column(second, "outcome", "pages") == {"large.test": ["complete", 5]}
    assert not harvester.server.hits("http://large.test/")
