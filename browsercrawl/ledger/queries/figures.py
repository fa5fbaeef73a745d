"""Totals by crawl, seed, host and media type, read from counters."""

from collections.abc import Iterator
from dataclasses import replace

from ..database import Ledger
from ..selection import ALL_ROWS, EVERYTHING, HELD, IS_HOST, NOT_GUIDE, PAGED, Filter, Row, Window, like

MISSED = ("truncated", "failed", "refused", "blocked", "robots", "out_of_scope", "over_limit", "trap", "queued")


def _sum(column: str, condition: str, name: str) -> str:
    return f"coalesce(sum(tallies.{column}) filter (where {condition}), 0) as {name}"


_HELD = f"tallies.outcome in {HELD}"
_COUNTS = ", ".join(
    [
        _sum("urls", f"{_HELD} and kind = 'page'", "pages"),
        _sum("urls", f"{_HELD} and kind = 'file'", "files"),
        _sum("urls", _HELD, "documents"),
        _sum("new_urls", _HELD, "new_documents"),
        _sum("bytes", _HELD, "bytes"),
        _sum("new_bytes", _HELD, "new_bytes"),
        *(_sum("urls", f"tallies.outcome = '{name.replace('_', '-')}'", name) for name in MISSED),
    ]
)


def of_crawls(ledger: Ledger) -> Iterator[Row]:
    """What several seeds share was fetched once, and counts once."""
    return ledger.query(
        f"""select id as crawl, crawls.name, state, test, started_at, ended_at,
                  cast(round(coalesce(seconds, 0)) as integer) as seconds,
                  (select count(*) from seeds where crawl_id = crawls.id and active) as seeds,
                  (select coalesce(sum(urls), 0) from totals
                   where crawl_id = crawls.id and kind = 'page' and outcome in {HELD}) as pages,
                  coalesce(processed, 0) as processed,
                  coalesce(objects, 0) as objects, coalesce(bytes, 0) as bytes,
                  (select coalesce(sum(new_bytes), 0) from type_tallies where crawl_id = crawls.id) as new_bytes,
                  (select coalesce(sum(length), 0) from warcs where crawl_id = crawls.id) as warc_bytes
           from crawls left join usage on crawl_id = id and meter = 'crawl' order by id"""
    )


def by_kind_and_outcome(ledger: Ledger, crawl_id: int) -> dict[tuple[str, str], int]:
    sql = f"select kind, outcome, urls from totals where crawl_id = ? and urls > 0 and {NOT_GUIDE}"
    return {(kind, outcome): urls for kind, outcome, urls in ledger.execute(sql, (crawl_id,))}


def of_seeds(ledger: Ledger, crawl_id: int, where: Filter = EVERYTHING, window: Window = ALL_ROWS) -> Iterator[Row]:
    conditions = where.conditions(seed="url = :seed", outcome="outcome = :outcome", text=like("url", "text"))
    sql = f"""
        with chosen as materialized (
            select seed_id, outcome, coalesce(sentence(reason, detail), detail) as detail from seed_outcomes
            where crawl_id = :crawl and {conditions} order by seed_id {PAGED}
        )
        select url as seed, chosen.outcome, iif(active, detail, 'removed from the profile') as detail,
               type, tags, {_COUNTS}
        from chosen cross join seeds on id = chosen.seed_id left join tallies on tallies.seed_id = id and {NOT_GUIDE}
        group by id order by id"""
    return ledger.query(sql, where.parameters(crawl_id, window))


def of_hosts(ledger: Ledger, crawl_id: int, where: Filter = EVERYTHING, window: Window = ALL_ROWS) -> Iterator[Row]:
    """The largest first."""
    conditions = where.conditions(host=IS_HOST, text=f"host_id in (select id from hosts where {like('name', 'text')})")
    sql = f"""
        select (select name from hosts where id = host_id) as host, {_COUNTS}
        from tallies
        where seed_id in ({_seeds(where, once=True)}) and (urls, bytes) != (0, 0) and {NOT_GUIDE} and {conditions}
        group by host_id order by bytes desc, sum(urls) desc, host_id {PAGED}"""
    return ledger.query(sql, where.parameters(crawl_id, window))


def of_types(ledger: Ledger, crawl_id: int, where: Filter = EVERYTHING, window: Window = ALL_ROWS) -> Iterator[Row]:
    sql = f"""select media_type as type, documents, new_documents, bytes, new_bytes from type_tallies
              where crawl_id = :crawl and documents > 0 and {where.conditions(text=like("media_type", "text"))}
              order by bytes desc, media_type {PAGED}"""
    return ledger.query(sql, where.parameters(crawl_id, window))


def count_urls(ledger: Ledger, crawl_id: int, where: Filter) -> int | None:
    """How many URLs pass the filter, or None if the counters cannot tell."""
    if replace(where, seed=None, host=None, outcome=None, kind=None, once=False, held=False) != EVERYTHING:
        return None
    conditions = where.conditions(host=IS_HOST, outcome="outcome = :outcome", kind="kind = :kind", held=_HELD)
    sql = f"""select total(urls) from tallies
              where seed_id in ({_seeds(where, once=where.once)}) and {conditions}
                    and {"true" if where.kind else NOT_GUIDE} and (:once or kind != 'repeat')"""
    return int(ledger.execute(sql, where.parameters(crawl_id, ALL_ROWS)).fetchone()[0])


def _seeds(where: Filter, *, once: bool) -> str:
    """The seed ids whose tallies are added up. Under `-crawl_id`, the schema takes off what seeds share."""
    seeds = "select id from seeds where crawl_id = :crawl"
    return f"{seeds} and url = :seed" if where.seed else f"{seeds} union all select -:crawl" if once else seeds


def has_seed(ledger: Ledger, crawl_id: int, url: str) -> bool:
    return bool(ledger.execute("select 1 from seeds where crawl_id = ? and url = ?", (crawl_id, url)).fetchone())


def progress(ledger: Ledger, crawl_id: int) -> Iterator[Row]:
    sql = "select seconds, pages, bytes, queued from progress where crawl_id = ? order by seconds"
    return ledger.query(sql, (crawl_id,))
