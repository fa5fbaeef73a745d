"""Walking a seed's stored links as a crawl under the present profile would, without the site."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from functools import cached_property, reduce
from typing import NamedTuple

from ..ledger import judgements, parameters, seeds
from ..ledger.database import Ledger
from ..ledger.queries import graph
from ..model.judgement import Decision, Verdict, Via
from ..profile.profile import Profile, Seed
from ..scope.judge import SeedScope

_RANK = {Verdict.FOLLOWED: 2, Verdict.LEAF: 1, Verdict.BLOCKED: 0, Verdict.OUT_OF_SCOPE: 0}
_VIAS = {via.value: via for via in Via}
_NO_SITEMAPS = Decision(Verdict.OUT_OF_SCOPE, "sitemaps: false")


class LinkStep(NamedTuple):
    decision: Decision
    depth: int
    via: Via
    on_leaf: bool = False


def paired(profile: Profile, enrolled: dict[tuple[str, int], seeds.Enrolled]) -> Iterator[tuple[Seed, int | None]]:
    """Each of the profile's seeds with its id in the crawl, if it took part."""
    twins: Counter[str] = Counter()
    for seed in profile.seeds:
        known = enrolled.get((seed.url, twins[seed.url]))
        twins[seed.url] += 1
        yield seed, known.id if known else None


def landed_scope(ledger: Ledger, profile: Profile, seed: Seed, seed_id: int) -> SeedScope:
    """With the homes that the seed has gained by its redirects."""
    return reduce(SeedScope.after_redirect, seeds.learnt(ledger, seed_id).landings, profile.scope_for(seed))


def present_scope(ledger: Ledger, profile: Profile, seed: Seed, seed_id: int) -> SeedScope:
    """Also with the rules of the platforms that its sites have shown."""
    return landed_scope(ledger, profile, seed, seed_id).after_sightings(seeds.sightings(ledger, seed_id))


class Retrace:
    """`steps` holds the best judgement of each link on a page that is still reached."""

    def __init__(self, ledger: Ledger, seed_id: int, scope: SeedScope) -> None:
        self.scope = scope
        self.urls = graph.urls_of(ledger, seed_id)
        self.steps: dict[int, LinkStep] = {}
        self.unread_sitemaps: dict[int, Decision] = {}
        self._ledger = ledger
        self._seed_id = seed_id
        self._linking = graph.pages_with_links(ledger, seed_id)
        self._pending: deque[tuple[int, LinkStep]] = deque()
        if (start := graph.start_of(ledger, seed_id)) is None:
            return
        self._take(start, LinkStep(scope.judge_seed(self.urls[start]), 0, Via.SEED))
        self._follow(deepest=0)
        self._read_sitemaps()
        self._follow()

    def admits(self, url_id: int | None) -> bool:
        return url_id in self.steps and self.steps[url_id].decision.admits

    def _follow(self, deepest: int | None = None) -> None:
        """Nearest pages first, so that each link is nearly always judged just once."""
        while self._pending and (deepest is None or self._pending[0][1].depth <= deepest):
            page_id, step = self._pending.popleft()
            if self.steps[page_id] is step:
                self._judge_links(page_id, step.depth, on_leaf=step.decision.verdict is not Verdict.FOLLOWED)

    def _read_sitemaps(self) -> None:
        sitemaps = graph.sitemaps(self._ledger, self._seed_id)
        named_by = defaultdict(list)
        for sitemap, parent in sitemaps:
            named_by[parent].append(sitemap)
        landed = [page for page in named_by if self.admits(page) and self.steps[page].depth == 0]
        due: list[tuple[int, Decision | None]] = [(each, None) for page in landed for each in named_by.pop(page)]
        while due:
            sitemap, refusal = due.pop()
            refusal = refusal or (self.scope.judge_embed(self.urls[sitemap]) if self.scope.sitemaps else _NO_SITEMAPS)
            if refusal:
                self.unread_sitemaps[sitemap] = refusal
            else:
                self._judge_links(sitemap, 0, on_leaf=False, sitemap=True)
            due += [(each, refusal) for each in named_by.pop(sitemap, ())]

    def _judge_links(self, page_id: int, page_depth: int, *, on_leaf: bool, sitemap: bool = False) -> None:
        for url_id, name in graph.links_on(self._ledger, self._seed_id, page_id):
            via = _VIAS[name]
            depth = page_depth + (via is not Via.REDIRECT)
            old = self.steps.get(url_id)
            if (via is Via.SITEMAP) != sitemap or (old and old.depth <= depth and self._is_final(old, via, on_leaf)):
                continue
            if url_id not in self.urls:
                self.urls[url_id] = judgements.url_of(self._ledger, url_id)
            decision = self.scope.judge_link(self.urls[url_id], depth=depth, via=via, on_leaf=on_leaf)
            step = LinkStep(decision, depth, via, on_leaf)
            if decision.admits and via is not Via.REDIRECT and (first := self._earlier_duplicate(url_id, step)):
                self._offer(*first)
                refusal = self.scope.judge_duplicate(self.urls[url_id], self.urls[first[0]])
                step = step._replace(decision=refusal or decision)
            self._offer(url_id, step)

    def _earlier_duplicate(self, url_id: int, step: LinkStep) -> tuple[int, LinkStep] | None:
        """The URL that differs only in ignored parameters and stands for this one, with the step that leads to it."""
        if not (key := self.scope.page_key(self.urls[url_id])):
            return None
        if (first := self._first_by_key.setdefault(key, url_id)) == url_id:
            return None
        decision = self.scope.judge_link(self.urls[first], depth=step.depth, via=step.via, on_leaf=step.on_leaf)
        if not decision.admits:
            self._first_by_key[key] = url_id
            return None
        return first, step._replace(decision=decision)

    @cached_property
    def _first_by_key(self) -> dict[str | None, int]:
        """One that was fetched is preferred, because only its links are known."""
        wanted = parameters.wanted_links(self._ledger, self._seed_id)
        return {self.scope.page_key(self.urls[url_id]): url_id for url_id in reversed(wanted)}

    def _offer(self, url_id: int, step: LinkStep) -> None:
        old = self.steps.get(url_id)
        if not old or (_RANK[step.decision.verdict], -step.depth) > (_RANK[old.decision.verdict], -old.depth):
            self._take(url_id, step)

    def _is_final(self, old: LinkStep, via: Via, on_leaf: bool) -> bool:
        """Whether a link that is no nearer than `old` could not fare better."""
        if old.decision.verdict is Verdict.FOLLOWED:
            return True
        return via is not Via.REDIRECT and (on_leaf or (old.via is via and not old.on_leaf))

    def _take(self, url_id: int, step: LinkStep) -> None:
        self.steps[url_id] = step
        if url_id in self._linking and step.decision.admits:
            (self._pending.appendleft if step.via is Via.REDIRECT else self._pending.append)((url_id, step))
