"""The texts of pages and documents. Each is stored once, and goes with the last page that has it."""

from typing import NamedTuple

from .database import Ledger
from .packing import Text, digest_of, packed, unpacked

# Picks the judgement that a row of `pages` belongs to, among those of its seed and URL.
OWN_JUDGEMENT = "judgements.role = iif(pages.embedded, 'embed', 'link') and judgements.method = 'GET'"


class Version(NamedTuple):
    """A URL's text in one crawl."""

    crawl_id: int
    captured_at: str
    title: str
    digest: str  # of the title and all the text
    text_id: int


def store(ledger: Ledger, text_digest: str, text: Text) -> int:
    """`text_digest` is the page's, so that an index finds the pages that share a text."""
    digest = digest_of(text_digest, *text)
    if known := ledger.execute("select id from texts where digest = ?", (digest,)).fetchone():
        return int(known[0])
    return ledger.execute("insert into texts (digest, packed) values (?, ?)", (digest, packed(*text))).lastrowid or 0


def read(ledger: Ledger, text_id: int) -> Text:
    return unpacked(ledger.execute("select packed from texts where id = ?", (text_id,)).fetchone()[0])


def of_page(ledger: Ledger, seed_id: int, url_id: int) -> Text | None:
    sql = "select packed from pages cross join texts on id = text_id where seed_id = ? and url_id = ?"
    row = ledger.execute(sql, (seed_id, url_id)).fetchone()
    return unpacked(row[0]) if row else None


def versions(ledger: Ledger, url: str) -> list[Version]:
    """One for each crawl that got the URL with a 2xx status, oldest first. None of a withheld URL."""
    sql = f"""select judgements.crawl_id, max(captured_at), title, text_digest, text_id
             from urls cross join judgements indexed by judgements_by_url on judgements.url_id = urls.id
             cross join pages using (seed_id, url_id) cross join captures on captures.id = capture_id
             cross join crawls on crawls.id = judgements.crawl_id
             where url = ? and {OWN_JUDGEMENT} and judgements.status between 200 and 299
                   and urls.id not in withheld_urls
             group by crawls.id order by started_at, crawls.id"""
    return [Version(*row) for row in ledger.execute(sql, (url,))]


def is_as_before(ledger: Ledger, seed_id: int, url_id: int) -> bool:
    """Whether the last kept crawl before the seed's to have a text for the URL had this one."""
    sql = """select earlier.text_id = this.text_id from pages as this cross join seeds on seeds.id = this.seed_id
             cross join judgements indexed by judgements_by_url on judgements.url_id = this.url_id
             cross join crawls on crawls.id = judgements.crawl_id
             cross join pages as earlier on (earlier.seed_id, earlier.url_id) = (judgements.seed_id, this.url_id)
             where this.seed_id = ? and this.url_id = ? and crawls.id < seeds.crawl_id and not test
             order by crawls.id desc limit 1"""
    return bool(ledger.execute(sql, (seed_id, url_id)).fetchone() == (1,))
