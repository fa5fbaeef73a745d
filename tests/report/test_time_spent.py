from dataclasses import replace

from browsercrawl.ledger.database import open_ledger
from browsercrawl.report.open_crawl import opening_crawl
from browsercrawl.report.time_spent import main_cause
from fixtures.content import anchors, page


def test_a_page_s_cost_is_listed_and_a_cause_that_took_most_of_the_time_is_named(desk):
    plain = [f"/{n}" for n in range(19)]
    desk.pages({path: [] for path in plain})
    desk.server.add("/", page(f"<button onclick=this.remove()>Open</button>{anchors(*plain)}"))
    desk.crawl("")
    front, *others = (row for row in desk.report("urls") if row["kind"] == "page")
    assert (front["gestures"], front["seconds"] > 0) == (1, True)
    assert {(row["gestures"], row["seconds"]) for row in others} == {(None, None)}

    def cause(costs, *, seconds=100, delay=0):
        ledger, profile = open_ledger(desk.collection), desk.profile()
        with ledger.conn:
            ledger.execute(f"update pages set (seconds, exploring_seconds, gestures) = ({costs})")
        ledger.close()
        with opening_crawl(desk.collection, None) as opened:
            profile = replace(profile, politeness=replace(profile.politeness, delay=delay))
            return main_cause(opened, {"seconds": seconds}, profile)

    assert "exploring: 600 gestures on 20 pages" in cause("5, 4, 30")
    assert cause("iif(rendered, 90, 1), 0, 0").endswith(f"The slowest is {front['url']}")
    assert "polite: 20 requests" in cause("1, 0, 0", delay=5)
    assert cause("5, 1, 3") is None
    assert cause("5, 4, 30", seconds=30) is None
