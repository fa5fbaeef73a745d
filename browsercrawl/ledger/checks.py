"""What verification found, page by page."""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from ..model.http import RequestKey
from ..model.third_parties import third_party_of
from .database import Ledger, now
from .judgements import RULE, Role
from .queries import archived


class Result(StrEnum):
    """From the harmless to the grave."""

    BLOCKED = "blocked"  # left out on purpose, by a rule or a limit
    VARIES = "varies"  # asked for differently on each load, and its answer changes nothing
    REPAIRED = "repaired"  # an index was wrong, and has been written anew
    TEXT = "text"  # replay lacks some of the page's text
    UNCHECKED = "unchecked"  # the page would not open
    GAP = "gap"
    DAMAGE = "damage"


class Finding(NamedTuple):
    result: Result
    method: str
    url: str
    detail: str
    by_script: bool = False


class DuePage(NamedTuple):
    seed_id: int
    url_id: int
    url: str
    captured_at: str
    rendered: bool
    processed: bool
    text: str
    gestures: int | None  # how many the crawl made, if that is known
    has_content: bool  # it is no error page, and no script or refresh sends the reader on


class PageCheck(NamedTuple):
    findings: Sequence[Finding]
    rendered: bool = False
    requests: int = 0
    text_match: float | None = None


class Fate(NamedTuple):
    outcome: str
    reason: str  # in words
    code: str | None
    is_by_profile: bool  # a rule of the profile decided
    status: int | None


FINDING_COLUMNS = ("result", "method", "url", "detail", "pages", "page", "seed")
PAGE_COLUMNS = ("page", "requests", "gaps", "blocked", "varies", "text_match", "rendered", "checked_at", "seed")
_PAGES = """from seeds cross join pages on pages.seed_id = seeds.id cross join judgements using (seed_id, url_id)
            where seeds.crawl_id = :crawl and role = 'link' and kind = 'page'
                  and outcome in ('captured', 'truncated') and url_id not in withheld_urls"""
_GRAVITY = f"instr('{' '.join(Result)}', result)"


def forget(ledger: Ledger, crawl_id: int) -> None:
    for table in "verifications", "page_checks", "findings":
        ledger.execute(f"delete from {table} where crawl_id = ?", (crawl_id,))


def begin(ledger: Ledger, crawl_id: int) -> None:
    """From now on, a page that is captured becomes due."""
    sql = "insert or ignore into verifications (crawl_id, started_at, last_capture_id) values (?, ?, ?)"
    ledger.execute(sql, (crawl_id, now(), archived.last_capture_id(ledger)))


def plan(ledger: Ledger, crawl_id: int, sample: int | None) -> None:
    """Make due the pages that had gaps or were captured since, and others until `sample` pages are covered."""
    begin(ledger, crawl_id)
    values = {"crawl": crawl_id, "sample": sample, "last": archived.last_capture_id(ledger)}
    new = "into page_checks (crawl_id, seed_id, url_id) select :crawl, seed_id, url_id"
    for sql in (
        f"""insert or replace {new} {_PAGES}
            and capture_id > (select last_capture_id from verifications where crawl_id = :crawl)""",
        """update page_checks set checked_at = null where crawl_id = :crawl and (seed_id, url_id) in (
               select seed_id, page_id from findings where crawl_id = :crawl and result in ('gap', 'unchecked'))""",
        f"""insert {new} {_PAGES}
            and (seed_id, url_id) not in (select seed_id, url_id from page_checks where crawl_id = :crawl)
            order by depth > 0, random()
            limit coalesce(max(0, :sample - (select count(*) from page_checks where crawl_id = :crawl)), -1)""",
        "update verifications set ended_at = null, last_capture_id = :last where crawl_id = :crawl",
    ):
        ledger.execute(sql, values)


def count_pages(ledger: Ledger, crawl_id: int) -> int:
    return int(ledger.execute(f"select count(*) {_PAGES}", {"crawl": crawl_id}).fetchone()[0])


def count_checks(ledger: Ledger, crawl_id: int) -> tuple[int, int]:
    """How many pages were checked, and how many are due."""
    sql = "select count(checked_at), count(*) - count(checked_at) from page_checks where crawl_id = ?"
    checked, due = ledger.execute(sql, (crawl_id,)).fetchone()
    return checked, due


def due_pages(ledger: Ledger, crawl_id: int) -> Iterator[DuePage]:
    """Read one at a time, so that results can be saved in between."""
    sql = """
        select seed_id, checks.url_id, url, captured_at, pages.rendered, unprocessed_by is null, visible_text,
               pages.gestures, captures.status < 400 and not exists (
                   select 1 from links
                   where links.seed_id = checks.seed_id and page_id = checks.url_id and links.via = 'redirect')
        from page_checks as checks
        cross join pages using (seed_id, url_id) cross join contents using (seed_id, url_id)
        cross join judgements using (seed_id, url_id)
        cross join urls on urls.id = checks.url_id cross join captures on captures.id = capture_id
        where checks.crawl_id = ? and (checks.seed_id, checks.url_id) > (?, ?) and checked_at is null and role = 'link'
            and checks.url_id not in withheld_urls
        order by checks.seed_id, checks.url_id limit 1"""
    after = 0, 0
    while rows := ledger.execute(sql, (crawl_id, *after)).fetchall():
        after = rows[0][:2]
        yield DuePage(*rows[0])


def save_page(ledger: Ledger, crawl_id: int, page: DuePage, check: PageCheck) -> None:
    key = crawl_id, page.seed_id, page.url_id
    ledger.execute(
        "insert or replace into page_checks values (?, ?, ?, ?, ?, ?, ?)",
        (*key, now(), check.rendered, check.requests, check.text_match),
    )
    ledger.execute("delete from findings where crawl_id = ? and seed_id = ? and page_id = ?", key)
    _add(ledger, (*key, "page"), check.findings)


def last_sound_warc(ledger: Ledger, crawl_id: int) -> int:
    sql = "select last_warc_id from verifications where crawl_id = ?"
    return int(ledger.execute(sql, (crawl_id,)).fetchone()[0])


def save_files(ledger: Ledger, crawl_id: int, findings: Sequence[Finding]) -> None:
    ledger.execute("delete from findings where crawl_id = ? and source = 'files'", (crawl_id,))
    _add(ledger, (crawl_id, None, None, "files"), findings)
    if not any(finding.result == Result.DAMAGE for finding in findings):
        sql = "update verifications set last_warc_id = (select coalesce(max(id), 0) from warcs) where crawl_id = ?"
        ledger.execute(sql, (crawl_id,))


def conclude(ledger: Ledger, crawl_id: int) -> None:
    """Add what failed in the crawl and no reopened page asked for, except trackers and the like."""
    ledger.execute("delete from findings where crawl_id = ? and source = 'crawl'", (crawl_id,))
    ledger.execute(
        """insert into findings
           select seeds.crawl_id, seed_id, parent_id, 'crawl', 'gap', method, urls.url,
                  iif(reason = 'limit', 'HTTP ' || status || ', and ' || detail || ' refused another try',
                      coalesce(sentence(reason, detail), 'failed')),
                  method != 'GET'
           from seeds cross join judgements on seed_id = seeds.id cross join urls on urls.id = judgements.url_id
           where seeds.crawl_id = :crawl and active and judgements.kind != 'robots'
               and urls.id not in withheld_urls and (
                   outcome = 'failed' and reason not in ('no-answer', 'left-behind', 'socket')
                   or outcome = 'over-limit' and status >= 400
                   or outcome != 'queued' and reason in ('broke-off', 'robots-unreadable'))
               and not exists (select 1 from findings where findings.seed_id = seeds.id and findings.url = urls.url
                                                            and result = 'gap')""",
        {"crawl": crawl_id},
    )
    sql = """select findings.rowid, findings.url, urls.url from findings cross join urls on urls.id = page_id
             where crawl_id = ? and source = 'crawl'"""
    harmless = [(row,) for row, url, page in ledger.execute(sql, (crawl_id,)) if third_party_of(url, page)]
    ledger.conn.executemany("delete from findings where rowid = ?", harmless)
    ledger.execute("update verifications set ended_at = ? where crawl_id = ?", (now(), crawl_id))


def fate_of(ledger: Ledger, seed_id: int, request: RequestKey, role: Role = Role.EMBED) -> Fate | None:
    """What the crawl made of a request. A refusal stands for any body, since that may hold a token or the time."""
    sql = f"""select outcome, {RULE}, reason, level != 'built-in', status
              from urls cross join judgements on url_id = urls.id
              where method = ?1 and url = ?2 and (body_digest = ?3 or outcome = 'refused') and seed_id = ?4
              and role = ?5 order by body_digest != ?3"""
    rows = ledger.execute(sql, (*request, seed_id, role)).fetchall()
    return Fate(*rows[0]) if rows else None


def counts(ledger: Ledger, crawl_id: int) -> dict[str, int]:
    """By result, how many different requests or files had it."""
    sql = "select result, count(distinct method || ' ' || url) from findings where crawl_id = ? group by result"
    return dict(ledger.execute(sql, (crawl_id,)).fetchall())


def findings(
    ledger: Ledger, crawl_id: int, *, results: Iterable[str] = tuple(Result), page: str | None = None
) -> Iterator[dict[str, Any]]:
    """A row for each request and cause, with one of its pages. The gravest last, where a terminal shows them."""
    address = "iif(result = 'varies', substr(findings.url, 1, instr(findings.url || '?', '?')), findings.url)"
    sql = f"""select result, method, findings.url, detail, count(distinct page_id) as pages, min(urls.url) as page,
                     seeds.url as seed
              from findings left join urls on urls.id = page_id left join seeds on seeds.id = seed_id
              where findings.crawl_id = :crawl and instr(:results, result) and (:page is null or urls.url = :page)
              group by result, method, {address}, iif(result = 'varies', '', detail)
              order by {_GRAVITY}, page, findings.url"""
    return ledger.query(sql, {"crawl": crawl_id, "results": " ".join(results), "page": page})


def checked_pages(ledger: Ledger, crawl_id: int) -> Iterator[dict[str, Any]]:
    gaps, blocked, varies = (_count_of(result, "checks") for result in (Result.GAP, Result.BLOCKED, Result.VARIES))
    sql = f"""select urls.url as page, requests, {gaps} as gaps, {blocked} as blocked, {varies} as varies,
                     text_match, rendered, checked_at, seeds.url as seed
              from page_checks as checks cross join urls on urls.id = url_id cross join seeds on seeds.id = seed_id
              where checks.crawl_id = :crawl and checked_at is not null"""
    return (row | {"rendered": bool(row["rendered"])} for row in ledger.query(sql, {"crawl": crawl_id}))


def doubted_pages(ledger: Ledger, crawl_id: int) -> Iterator[dict[str, Any]]:
    """Every page, those that replay worst first. One that was never verified has no doubt yet."""
    sql = f"""select seed_id, url_id, urls.url as page, listed.seed, captured_at, gaps, text_match, checked_at,
                     2 * unchecked + 1 - 1.0 / (1 + gaps) + 2 * (1 - coalesce(text_match, 1)) as doubt
              from (select seed_id, url_id, seeds.url as seed, capture_id, {_count_of(Result.GAP, "pages")} as gaps,
                           {_count_of(Result.UNCHECKED, "pages")} as unchecked {_PAGES}) as listed
              cross join urls on urls.id = url_id
              cross join (select id, captured_at from captures) as captured on captured.id = capture_id
              left join (select * from page_checks where crawl_id = :crawl) using (seed_id, url_id)
              order by doubt desc, page"""
    return ledger.query(sql, {"crawl": crawl_id})


def _count_of(result: Result, page: str) -> str:
    """As SQL, for the page in the table named `page`."""
    return f"""(select count(*) from findings where findings.crawl_id = :crawl and findings.seed_id = {page}.seed_id
                and page_id = {page}.url_id and result = '{result}')"""


def _add(ledger: Ledger, key: tuple[object, ...], found: Iterable[Finding]) -> None:
    sql = "insert into findings values (?, ?, ?, ?, ?, ?, ?, ?, ?)"
    ledger.conn.executemany(sql, [(*key, *finding) for finding in found])
