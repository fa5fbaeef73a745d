"""Applications made with the real Angular, React and Vue are archived with all that their controls fetch."""

import pytest

from fixtures.package_sites.packages import NPM_FOLDER
from fixtures.package_sites.sites import add_site

pytestmark = pytest.mark.skipif(not (NPM_FOLDER / "zone.js").exists(), reason="needs `just setup-tools`")

ROWS = [f"{page}{row}" for page in (1, 2, 3) for row in range(3)]
WANTED = {
    "angular": [f"/pictures/large-ferries-{row}.png" for row in ROWS],
    "react": [f"/api/item/plants-{row}/{topic}" for row in ROWS for topic in ("zaintza", "jatorria")],
    "vue": [f"/api/item/{section}-{row}/comments" for section in ("urheilu", "talous") for row in ROWS],
}


@pytest.mark.parametrize("name", WANTED)
def test_an_application_is_archived_whole(crawler, server, name):
    crawler.run(add_site(server, name))
    assert set(map(server.url, WANTED[name])) - crawler.archived() == set()
    assert set(crawler.seed_outcomes().values()) == {"complete"}
