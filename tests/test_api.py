from browsercrawl.api import load_profile, processed_pages, run_crawl
from tests.crawling import add_site
from tests.loops import run


def test_a_program_can_crawl_and_read_the_pages(crawler, server):
    pages, _ = add_site(server, 3, script=True)
    crawler.write_profile()
    seen = []
    finished = run(run_crawl(load_profile(crawler.profile), on_progress=seen.append))
    assert (finished.seed_outcomes, seen[0].crawl) == ({"complete": 1}, 1)
    assert {page["url"] for page in processed_pages(finished.collection)} == set(pages)
