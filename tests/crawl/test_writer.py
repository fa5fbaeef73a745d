import asyncio
from contextlib import closing

from browsercrawl.crawl.store.warc_files import WarcFiles
from browsercrawl.crawl.store.writer import Writer
from browsercrawl.ledger import crawls, urls
from browsercrawl.ledger.database import open_ledger
from tests.loops import run


def test_a_stop_undoes_work_that_would_outlast_it(tmp_path):
    def endless(ledger):
        urls.intern(ledger, ["http://undone.test/"])
        ledger.execute("with recursive n (i) as (select 1 union all select i + 1 from n) select count(*) from n")

    async def stop(ledger):
        writer = Writer(tmp_path, ledger, WarcFiles(tmp_path, ledger, crawls.start(ledger, "stopped", test=False)))
        await writer.do(lambda ledger: urls.intern(ledger, ["http://kept.test/"]))
        writer.post(endless)
        await asyncio.wait_for(writer.close(patience=0.1), 30)

    with closing(open_ledger(tmp_path, create=True)) as ledger:
        run(stop(ledger))
        assert ledger.execute("select url from urls").fetchall() == [("http://kept.test/",)]
