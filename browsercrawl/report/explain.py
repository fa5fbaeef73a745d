"""Why a URL is crawled and processed, or is not, seed by seed."""

from collections.abc import Iterator, Sequence

from ..ledger import seeds
from ..ledger.judgements import Role
from ..ledger.queries import listings, troubles
from ..ledger.selection import Row
from ..model.filetypes import names_document, names_file
from ..model.judgement import Decision, Kind, Level, Verdict
from ..profile.profile import Profile, Seed
from ..scope.judge import SeedScope
from ..scope.processing import ProcessRules
from .filters import url_forms
from .open_crawl import OpenCrawl
from .retrace import Retrace, paired, present_scope

COLUMNS = (
    *("url", "seed", "crawled", "verdict", "rule", "level", "basis", "processed", "process_rule", "embed_blocked_by"),
    *("crawl", "kind", "outcome", "status", "cause", "path"),
)
_CUT_OFF = Decision(Verdict.OUT_OF_SCOPE, "no page that is still followed links to it")


def explain(profile: Profile, typed: str, opened: OpenCrawl | None = None) -> Iterator[Row]:
    """A row for each of the profile's seeds. With an open crawl, also what that made of the URL.

    The verdict is the present profile's. robots.txt, limits and traps show only in the crawl's `outcome`.
    """
    forms = url_forms(typed)
    met = {url: listings.seeds_that_met(opened.ledger, opened.crawl.id, url) for url in forms} if opened else {}
    own = {seed.url for seed in profile.seeds}
    url = next((url for url in forms if met.get(url) or url in own), forms[0])
    enrolled = seeds.enrolled(opened.ledger, opened.crawl.id) if opened else {}
    fingerprints = {seed.id: seed.rules for seed in enrolled.values() if seed.active}
    for seed, seed_id in paired(profile, enrolled):
        if not opened or seed_id is None:
            yield _unmet(profile, seed, profile.scope_for(seed), url)
            continue
        scope = present_scope(opened.ledger, profile, seed, seed_id)
        row = _unmet(profile, seed, scope, url)
        if seed_id in met[url]:
            path = listings.path_to(opened.ledger, seed_id, url)
            row |= _history(opened, path)
            if path[-1]["role"] == Role.LINK:
                edited = fingerprints.get(seed_id) != profile.scope_for(seed).fingerprint
                decision = _by_stored_links(opened, seed_id, scope, path[-1], edited)
                row |= _scope_facts(decision, "by the stored links")
                row |= _process_facts(profile.process, url, decision, path[-1]["kind"])
                if not edited and row["processed"] != "no":
                    row |= _as_processed(opened, seed_id, path[-1], row)
        yield row


def _unmet(profile: Profile, seed: Seed, scope: SeedScope, url: str) -> Row:
    is_seed = url in (seed.url, *seed.fallbacks)
    decision = scope.judge_seed(url) if is_seed else scope.judge_link(url, depth=1)
    embed = scope.judge_embed(url)
    return {
        **dict.fromkeys(COLUMNS),
        "url": url,
        "seed": seed.url,
        **_scope_facts(decision, "as the seed" if is_seed else "as a link on the seed's page"),
        **_process_facts(profile.process, url, decision, Kind.FILE if names_file(url) else Kind.PAGE),
        "embed_blocked_by": embed.rule if embed else None,
        "path": [],
    }


def _scope_facts(decision: Decision, basis: str) -> Row:
    verdict, level = decision.verdict.value, decision.level.value
    return {"crawled": decision.admits, "verdict": verdict, "rule": decision.rule, "level": level, "basis": basis}


def _process_facts(rules: ProcessRules, url: str, decision: Decision, kind: str) -> Row:
    if not decision.admits:
        answer = "no", "it is not crawled"
    elif kind not in (Kind.PAGE, Kind.FILE) or (names_file(url) and kind == Kind.FILE and not names_document(url)):
        answer = "no", f"it is a {kind}, not a page or document"
    elif refusal := rules.refusal_by_url(url):
        answer = "no", refusal
    elif kind == Kind.FILE and rules.html_patterns:
        answer = "no", "process.html_patterns: a file has no HTML"
    elif kind == Kind.FILE and not names_document(url):
        answer = "maybe", "it is a file, and must be a document"
    elif rules.html_patterns:
        answer = "maybe", f"process.html_patterns: its {rules.html_source} HTML must hold one"
    else:
        claim = rules.claim(url)
        answer = "yes", claim.rule if claim else "no process rule excludes it"
    return {"processed": answer[0], "process_rule": answer[1]}


def _as_processed(opened: OpenCrawl, seed_id: int, last: Row, row: Row) -> Row:
    """What only the page itself could tell: its status, and whether its HTML held a pattern."""
    read, refusal = troubles.refusal_to_process(opened.ledger, seed_id, last["url_id"])
    if read and not 200 <= last["status"] < 300:
        return {"processed": "no", "process_rule": f"it answered HTTP {last['status']}"}
    if read and row["processed"] == "maybe":
        then = f"it was not processed ({refusal})" if refusal else "it was processed"
        return {"process_rule": f"{row['process_rule']}; in crawl {opened.crawl.id} {then}"}
    return {}


def _by_stored_links(opened: OpenCrawl, seed_id: int, scope: SeedScope, last: Row, edited: bool) -> Decision:
    if not edited:
        return Decision(Verdict(last["verdict"]), last["rule"], Level(last["level"]))
    if step := Retrace(opened.ledger, seed_id, scope).steps.get(last["url_id"]):
        return step.decision
    alone = scope.judge_link(last["url"], depth=last["depth"])
    return _CUT_OFF if alone.admits else alone


def _history(opened: OpenCrawl, path: Sequence[Row]) -> Row:
    last = path[-1]
    facts = {name: last[name] for name in ("kind", "outcome", "status")}
    cause = last["cause"] or last["rule"]
    return facts | {"crawl": opened.crawl.id, "cause": cause, "path": [step["url"] for step in path]}
