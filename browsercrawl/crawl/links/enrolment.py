"""Bringing a crawl's ledger in line with the profile as it is now."""

import hashlib
import json
from collections import Counter

from ...ledger import crawls, families, fingerprints, frontier, judgements, links, parameters, seeds, usage
from ...ledger.crawls import Crawl
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, Role
from ...model.judgement import Kind, Level, Outcome, Verdict, Via
from ...profile.profile import Profile, Seed
from ...report.retrace import present_scope
from ...report.schedule import due_test
from .judging import Judge


def enrol(ledger: Ledger, crawl: Crawl, profile: Profile, *, lift_limits: bool) -> dict[int, Seed]:
    """Start new seeds, stop removed ones, and judge again where the rules changed. Returns the seeds by id."""
    by_id = _enrol_seeds(ledger, crawl, profile)
    families.reopen_unsampled(ledger, crawl.id)
    if not crawl.test:  # once a test crawl is discarded, the one before it can go on
        fingerprints.forget_before(ledger, crawl.id)
    limits = _digest_of_limits(profile)
    if lift_limits or limits != crawl.limits:
        frontier.lift_limits(ledger, crawl.id)
        usage.reopen(ledger, crawl.id)
    crawls.take_up(ledger, crawl.id, str(profile.path.resolve()) if profile.path else None, limits)
    return by_id


def _enrol_seeds(ledger: Ledger, crawl: Crawl, profile: Profile) -> dict[int, Seed]:
    enrolled = seeds.enrolled(ledger, crawl.id)
    namesakes: Counter[str] = Counter()
    by_id: dict[int, Seed] = {}
    is_due = due_test(ledger, profile, crawl.started_at) if crawl.due_only else None
    for seed in profile.seeds:
        if is_due and (seed.url, namesakes[seed.url]) not in enrolled and not is_due(seed):
            continue
        scope, twin, tags = profile.scope_for(seed), namesakes[seed.url], json.dumps(seed.tags)
        namesakes[seed.url] += 1
        if known := enrolled.pop((seed.url, twin), None):
            seed_id = known.id
            if _revise(ledger, known, seeds.Enrolled(seed_id, seed.type, tags, scope.fingerprint, True)):
                _judge_again(Judge(ledger, crawl.id, seed_id, present_scope(ledger, profile, seed, seed_id)), seed)
        else:
            seed_id = seeds.add(ledger, crawl.id, seed.url, twin, seed.type, tags, scope.fingerprint)
            Judge(ledger, crawl.id, seed_id, scope).start(seed.url)
        by_id[seed_id] = seed
    for removed in enrolled.values():
        if removed.active:
            seeds.revise(ledger, removed._replace(active=False))
            frontier.withdraw(ledger, removed.id)
    return by_id


def _revise(ledger: Ledger, known: seeds.Enrolled, present: seeds.Enrolled) -> bool:
    """Returns whether the seed's links must be judged again."""
    if known != present:
        seeds.revise(ledger, present)
    if not known.active:
        frontier.restore(ledger, known.id)
    return known.rules != present.rules or not known.active


def _judge_again(judge: Judge, seed: Seed) -> None:
    ledger = judge.ledger
    judgements.forget_unfetched(ledger, judge.seed_id)
    families.forget_members(ledger, judge.seed_id)
    parameters.forget_page_keys(ledger, judge.seed_id)
    for url_id in parameters.wanted_links(ledger, judge.seed_id):
        judge.stand_in(judgements.url_of(ledger, url_id), url_id)
    for key in judgements.fetched(ledger, judge.seed_id):
        page = judgements.get(ledger, key)
        assert page
        if page.role == Role.LINK:
            _judge_capture_again(judge, page)
        if page.role == Role.LINK or judge.scope.sitemaps:
            judge.spread(page, links.on_page(ledger, judge.seed_id, page.url_id))
    for embed in judgements.blocked_embeds(ledger, judge.seed_id):
        if not judge.scope.judge_embed(embed.url, media=embed.kind == Kind.MEDIA):
            judge.queue(embed, verdict=Verdict.FOLLOWED, rule=embed.kind, level=Level.BUILT_IN)
    _queue_starting_points(judge, seed)


def _queue_starting_points(judge: Judge, seed: Seed) -> None:
    """The seed's own page and its sitemaps, if the earlier rules left them out."""
    ledger, reads_sitemaps = judge.ledger, judge.scope.sitemaps
    for sitemap in judgements.passed_over_sitemaps(ledger, judge.seed_id) if reads_sitemaps else ():
        judge.queue(sitemap)
    if not (last := judgements.last_hop(ledger, judge.seed_id)):
        judge.start(seed.url)
    elif last.outcome == Outcome.CAPTURED and reads_sitemaps and not judgements.count_sitemaps(ledger, last.seed_id):
        judge.queue(last)  # finishing the seed's page is what queues its sitemaps


def _judge_capture_again(judge: Judge, page: Judgement) -> None:
    """The capture stays. But a page that is now only a leaf leads nowhere, and a blocked one is not opened again."""
    decision = judge.scope.judge_link(page.url, depth=page.depth, via=Via(page.via))
    if decision.verdict == Verdict.LEAF and page.verdict == Verdict.FOLLOWED:
        judgements.change(judge.ledger, page, verdict=decision.verdict, rule=decision.rule, level=decision.level)
    elif decision.verdict == Verdict.BLOCKED:
        frontier.retire(judge.ledger, page, decision.rule)


def _digest_of_limits(profile: Profile) -> str:
    digest = hashlib.sha256(repr((profile.limits, profile.process.max_pages)).encode())
    for seed in profile.seeds:
        if any(
            limit is not None for limit in (seed.limits.pages, seed.limits.objects, seed.limits.bytes, seed.limits.time)
        ):
            digest.update(repr((seed.url, seed.limits)).encode())
    return digest.hexdigest()
