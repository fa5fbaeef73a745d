"""Listings of single URLs: what became of each, the links between them, and their content."""

from collections.abc import Iterator

from ..database import Ledger
from ..gaps import ERROR_PAGE_REASON, why_incomplete
from ..judgements import RULE
from ..packing import unpacked
from ..selection import ALL_ROWS, AS_COUNTED, EVERYTHING, IS_HOST, NOT_GUIDE, PAGED, Filter, Row, Window, like
from ..texts import OWN_JUDGEMENT

_URL_ID = "(select id from urls where url = :{})"


def of_urls(ledger: Ledger, crawl_id: int, where: Filter = EVERYTHING, window: Window = ALL_ROWS) -> Iterator[Row]:
    """Seed by seed, in the order of discovery. Guides appear if asked for, or if something is wrong with them."""
    guides = "true" if where.kind or where.url else f"({NOT_GUIDE} or {why_incomplete('judgements')} is not null)"
    page = where.conditions(page=f"parent_id = {_URL_ID.format('page')}")
    sql = f"""
        select urls.url, seeds.url as seed, found.kind, outcome, {RULE} as rule, found.method, reason,
               iif(reason is null, level, null) as level, verdict, depth, via,
               (select url from urls where id = parent_id) as parent, found.status, found.bytes,
               media_type as type, {why_incomplete("found")} as incomplete,
               certificate_error, captured_at, title, screenshot_id, round(pages.seconds, 2) as seconds, gestures
        from (
            select * from judgements
            where seed_id in ({_seeds(where)}) and {guides} and {page} and {_judged(where)}
            order by seed_id, url_id, role, method, body_digest {PAGED}
        ) as found
        cross join urls on urls.id = found.url_id cross join seeds on seeds.id = found.seed_id
        left join captures on captures.id = capture_id
        left join pages on pages.seed_id = found.seed_id and pages.url_id = found.url_id and role = 'link'"""
    return ledger.query(sql, where.parameters(crawl_id, window))


def of_links(ledger: Ledger, crawl_id: int, where: Filter = EVERYTHING, window: Window = ALL_ROWS) -> Iterator[Row]:
    """The filter's `page` is where a link stands; the rest of it applies to the link's target."""
    ends = where.conditions(page=f"page_id = {_URL_ID.format('page')}", url=f"url_id = {_URL_ID.format('url')}")
    target = "true"
    if (judged := _judged(where)) != "true":
        target = f"""exists (select 1 from judgements where seed_id = links.seed_id and url_id = links.url_id
                             and role = 'link' and {judged})"""
    sql = f"""
        select (select url from urls where id = page_id) as page, (select url from urls where id = found.url_id) as url,
               found.via, outcome, {RULE} as rule, status,
               (select url from seeds where id = found.seed_id) as seed
        from (
            select * from links where seed_id in ({_seeds(where)}) and {ends} and {target}
            order by seed_id, page_id, url_id, via {PAGED}
        ) as found
        left join judgements on judgements.seed_id = found.seed_id and judgements.url_id = found.url_id
                                and role = 'link'"""
    return ledger.query(sql, where.parameters(crawl_id, window))


def of_traps(ledger: Ledger, crawl_id: int, where: Filter = EVERYTHING, window: Window = ALL_ROWS) -> Iterator[Row]:
    sql = f"""
        select seeds.url as seed, set_aside, urls.url as example, detail as block_regex
        from (
            select seed_id, detail, count(*) as set_aside, min(url_id) as url_id from judgements indexed by trapped
            where crawl_id = :crawl and outcome = 'trap' group by seed_id, detail
        ) cross join seeds on seeds.id = seed_id cross join urls on urls.id = url_id
        where {where.conditions(seed="seeds.url = :seed", host=IS_HOST)}
        order by set_aside desc, seed_id, detail {PAGED}"""
    return ledger.query(sql, where.parameters(crawl_id, window))


def of_processed(ledger: Ledger, crawl_id: int) -> Iterator[Row]:
    """Without withheld URLs, and the views of other processed pages. Tags, metadata and fields are JSON."""
    rows = ledger.query(
        f"""select urls.url, seeds.url as seed, tags, captured_at, judgements.status, title, media_type as type,
                  judgements.kind, embedded, pages.seed_id, pages.url_id, packed
           from pages cross join texts on texts.id = text_id
           cross join judgements on judgements.seed_id = pages.seed_id and judgements.url_id = pages.url_id
                                    and {OWN_JUDGEMENT}
           cross join seeds on seeds.id = pages.seed_id cross join urls on urls.id = pages.url_id
           left join captures on captures.id = capture_id
           where pages.seed_id in (select id from seeds where crawl_id = ?) and unprocessed_by is null
                 and pages.url_id not in withheld_urls
                 and not exists (select 1 from pages as subject where subject.seed_id = pages.seed_id
                                 and subject.url_id = pages.form_of and subject.unprocessed_by is null)
                 and not exists (
                     select 1 from appraisals cross join pages as original
                         on (original.seed_id, original.url_id) = (appraisals.seed_id, view_of)
                     where (appraisals.seed_id, appraisals.url_id) = (pages.seed_id, pages.url_id)
                           and original.unprocessed_by is null)
           order by pages.seed_id, pages.url_id""",
        (crawl_id,),
    )
    for row in rows:
        text = unpacked(row.pop("packed"))
        yield row | text._asdict() | {"comments": text.comments or ""}


def path_to(ledger: Ledger, seed_id: int, url: str) -> list[Row]:
    """The seed's steps to a URL, the seed first; empty if it has not met the URL."""
    sql = """select url, url_id, role, kind, via, depth, verdict, rule, level, outcome, status, parent_id,
                    sentence(reason, detail) as cause
             from judgements cross join urls on id = url_id where seed_id = ? and url_id = ?
             order by role != ?, role = 'guide', method != 'GET'"""
    (url_id,) = ledger.execute("select id from urls where url = ?", (url,)).fetchone() or (None,)
    steps: dict[tuple[int | None, str], Row] = {}
    role = "link"
    while step := next(ledger.query(sql, (seed_id, url_id, role)), None):
        if steps.setdefault((url_id, step["role"]), step) is not step:
            break
        url_id, role = step["parent_id"], "guide" if step["via"] == "sitemap" else "link"
    return list(steps.values())[::-1]


def seeds_that_met(ledger: Ledger, crawl_id: int, url: str) -> dict[int, str]:
    sql = """select seed_id, seeds.url from urls cross join judgements on url_id = urls.id
             cross join seeds on seeds.id = seed_id where urls.url = ? and judgements.crawl_id = ?"""
    return dict(ledger.execute(sql, (url, crawl_id)).fetchall())


def _seeds(where: Filter) -> str:
    """The seeds to read. The counters rule out those that have nothing to show."""
    counted = where.conditions(host=IS_HOST, outcome="outcome = :outcome", kind="kind = :kind")
    if counted != "true":
        counted = f"exists (select 1 from tallies where seed_id = seeds.id and urls > 0 and {counted})"
    return f"select id from seeds where crawl_id = :crawl and {where.conditions(seed='url = :seed')} and {counted}"


def _judged(where: Filter) -> str:
    return where.conditions(
        url=f"url_id = {_URL_ID.format('url')}",
        host=IS_HOST,
        outcome="outcome = :outcome",
        kind="kind = :kind",
        status="status = :status",
        reason=f"""(judgements.reason = :reason or role != 'embed' and (judgements.seed_id, judgements.url_id) in (
                       select seed_id, url_id from omissions where reason = :reason
                       union select seed_id, page_id from page_gaps where reason = :reason)
                   or {ERROR_PAGE_REASON} = :reason)""",
        type="(select media_type from captures where id = judgements.capture_id) = :type",
        incomplete=f"""(outcome = 'truncated' or role != 'embed' and (seed_id, url_id) in (
                           select seed_id, page_id from page_gaps where seed_id in ({_seeds(where)})))""",
        rule=f"({like(RULE, 'rule')} or {like('reason', 'rule')})",
        text=like("(select url from urls where id = judgements.url_id)", "text"),
        **AS_COUNTED,
    )
