"""The full-text index. No single text can be taken out, so a test crawl enters it only once it is kept."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import count
from typing import NamedTuple

import regex

from ..model.words import UNSPACED, tokens
from .database import Ledger
from .packing import Text, unpacked
from .texts import OWN_JUDGEMENT

RANKED_TOGETHER = 10_000  # scoring is what takes time, so more matches than these are ranked in batches, latest first
_CHARACTERS_A_COMMIT = 1_000_000  # a running crawl waits for each commit
_WEIGHTS = "8, 4, 1"  # of the title, the main text and the rest


class Relevance(NamedTuple):
    """The lower, the better."""

    tier: int  # 0 if the title alone matches; 2 for a form that only asks for a reply to another page
    batch: int
    score: float


class Match(NamedTuple):
    rank: Relevance
    text_id: int
    url: str
    title: str
    crawl: int
    captured_at: str


def add(ledger: Ledger, digest: str, title: str, text: Text) -> None:
    added = ledger.execute("insert or ignore into search_texts (digest) values (?)", (digest,))
    if not added.rowcount:
        return
    main_text = text.text or text.all_text
    in_main = set(main_text.splitlines())
    rest = "\n".join(line for line in text.all_text.splitlines() if line not in in_main)
    row = added.lastrowid, tokens(title), tokens(main_text), tokens(rest)
    ledger.execute("insert into search_words (rowid, title, main, rest) values (?, ?, ?, ?)", row)
    ledger.execute("insert into search_titles (rowid, title) values (?, ?)", row[:2])


def add_later(ledger: Ledger, crawl_id: int) -> None:
    ledger.execute("insert or ignore into search_backlog select id from seeds where crawl_id = ?", (crawl_id,))


def clear(ledger: Ledger) -> None:
    for table in "search_words", "search_titles":
        ledger.execute(f"insert into {table} ({table}) values ('delete-all')")
    ledger.execute("delete from search_texts")


def start_again(ledger: Ledger) -> None:
    """Leaves no word of a removed text behind. The next search indexes the others anew."""
    clear(ledger)
    for (crawl_id,) in ledger.execute("select id from crawls where not test").fetchall():
        add_later(ledger, crawl_id)


def catch_up(ledger: Ledger, on_progress: Callable[[int, int], None]) -> None:
    """Index the backlog, telling how many pages of how many are done. An interruption loses one commit's work."""
    seed_ids = [seed_id for (seed_id,) in ledger.execute("select seed_id from search_backlog")]
    (total,) = ledger.execute("select count(*) from search_backlog cross join pages using (seed_id)").fetchone()
    done = 0
    for seed_id in seed_ids:
        last_url_id = 0
        while batch := _next_texts(ledger, seed_id, last_url_id):
            with ledger.atomic():
                for _, digest, title, text in batch:
                    add(ledger, digest, title, text)
            last_url_id, done = batch[-1][0], done + len(batch)
            on_progress(done, max(done, total))
        with ledger.atomic():
            ledger.execute("delete from search_backlog where seed_id = ?", (seed_id,))


def _next_texts(ledger: Ledger, seed_id: int, after: int) -> list[tuple[int, str, str, Text]]:
    sql = """select url_id, text_digest, title, packed from pages cross join texts on texts.id = text_id
             where seed_id = ? and url_id > ? order by url_id limit 1000"""
    batch, size = [], 0
    with closing(ledger.execute(sql, (seed_id, after))) as rows:
        for url_id, digest, title, packed in rows:
            batch.append((url_id, digest, title, text := unpacked(packed)))
            if (size := size + len(text.all_text)) > _CHARACTERS_A_COMMIT:
                break
    return batch


def matches(ledger: Ledger, terms: Sequence[str], crawl_ids: Sequence[int]) -> Iterator[Match]:
    """Each URL with all the terms once, best first, as the latest of the crawls that had them saw it.

    Withheld URLs are left out.
    """
    expression = " ".join(map(_phrase, terms))
    crawls = json.dumps(crawl_ids)
    seen = {url_id for (url_id,) in ledger.execute("select url_id from withheld_urls")}
    forms = []
    for rank, text_id in _ranked(ledger, expression):
        for (url_id,) in ledger.execute(_URLS_WITH_TEXT, (text_id,)).fetchall():
            if url_id not in seen:
                seen.add(url_id)
                if row := ledger.execute(_LATEST_MATCH, (url_id, crawls, text_id, expression)).fetchone():
                    is_form, *facts = row
                    if is_form:
                        forms.append(Match(rank._replace(tier=2), *facts))
                    else:
                        yield Match(rank, *facts)
    yield from forms


_URLS_WITH_TEXT = "select distinct url_id from search_texts cross join pages on text_digest = digest where id = ?"
_LATEST_MATCH = f"""
    select form_of is not null, text_id, url, title, crawl_id, captured_at from (
        select form_of, text_id, pages.url_id, title, text_digest, judgements.crawl_id, captured_at
        from judgements indexed by judgements_by_url cross join pages using (seed_id, url_id)
        cross join captures on captures.id = capture_id cross join crawls on crawls.id = judgements.crawl_id
        where judgements.url_id = ? and judgements.crawl_id in (select value from json_each(?))
              and {OWN_JUDGEMENT} and judgements.status between 200 and 299
        order by started_at desc, crawls.id desc limit -1
    ) cross join urls on urls.id = url_id cross join search_texts on digest = text_digest
    where search_texts.id = ? or exists (select 1 from search_words(?) where rowid = search_texts.id) limit 1"""


def _phrase(term: str) -> str:
    """Tokens hold no quotation mark, so nothing in a query can act as FTS5 syntax."""
    words = tokens(term).split()
    if not regex.fullmatch(UNSPACED, words[-1]):
        return f'"{" ".join(words)}"'
    # In the text the run may go on, and then its last character here starts a pair there.
    if len(words) > 1 and regex.fullmatch(UNSPACED * 2, words[-2]):
        return f'"{" ".join(words[:-1])}"'
    return f'"{" ".join(words)}" *'


def _ranked(ledger: Ledger, expression: str) -> Iterator[tuple[Relevance, int]]:
    for tier, table in enumerate(("search_titles", "search_words")):
        sql = f"""select bm25({table}, {_WEIGHTS}), rowid from {table}(?) where rowid < ?
                  order by rowid desc limit {RANKED_TOGETHER}"""
        before = 2**62
        for batch in count():
            scored = ledger.execute(sql, (expression, before)).fetchall()
            yield from ((Relevance(tier, batch, score), text_id) for score, text_id in sorted(scored))
            if len(scored) < RANKED_TOGETHER:
                break
            before = scored[-1][1]
