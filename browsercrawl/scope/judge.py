"""The one place that decides whether a URL belongs to a seed's crawl."""

import copy
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import Any

from ..model.filetypes import names_file, names_media
from ..model.judgement import Decision, Level, SeedType, Verdict, Via
from ..model.policy import Trigger
from ..model.urls import MAX_URL_LENGTH, domain_of, host_and_parents, host_of, path_of
from ..safety.logouts import logs_out
from ..safety.messages import Message
from ..safety.rules import Attempt, rule_on
from .home import WHOLE_HOST, Home, site_of
from .parameters import Parameter, identity, parameters_of
from .platforms import Sighting, SiteRules, known_platforms
from .processing import PROCESS_ALL, ProcessRules
from .rulebook import Rule, RuleBook, RuleList, condition_rule, digest_of
from .rules import DEFAULT_MEDIA_HEIGHT, NO_RULES, Condition, Rules

NO_MEDIA = "media: false"  # as the ledger names the rule
_SEED = Decision(Verdict.FOLLOWED, "seed")
_SEED_MOVED = Decision(Verdict.FOLLOWED, "the seed's redirect")
_SEED_MOVED_AWAY = Decision(Verdict.LEAF, "the seed's redirect to another domain")
_REDIRECTED_OUT = Decision(Verdict.LEAF, "redirect from a link in scope")
_TOO_LONG = Decision(Verdict.BLOCKED, f"URL longer than {MAX_URL_LENGTH} characters")
_LOGOUT = Decision(Verdict.BLOCKED, "logout link")
_PLANTED = Decision(Verdict.BLOCKED, "a link planted for crawlers")
# Cloudflare answers below this path itself, and only its resized pictures and video are the site's.
_CLOUDFLARE_OWN = re.compile(r"/cdn-cgi/(?!image/|imagedelivery/|media/)")
_ON_LEAF = Decision(Verdict.OUT_OF_SCOPE, "found on a leaf")
_ONE_PAGE = Decision(Verdict.OUT_OF_SCOPE, "type: one-page", Level.SEED)
_ONE_PAGE_PLUS = Decision(Verdict.LEAF, "type: one-page+", Level.SEED)
_STANDARD_PLUS = Decision(Verdict.LEAF, "type: standard+", Level.SEED)
_OUTSIDE = Decision(Verdict.OUT_OF_SCOPE, "outside the seed's home")
_FOLLOWING_TYPES = (SeedType.STANDARD, SeedType.STANDARD_PLUS)
_EMPTY_BOOK = RuleBook(NO_RULES, Level.COLLECTION)


@lru_cache(maxsize=1024)
def _seed_book(rules: Rules) -> RuleBook:
    return RuleBook(rules, Level.SEED)


class SeedScope:
    """A seed's rules and the collection's together. Never changed once built; every URL given must be normalised."""

    def __init__(
        self,
        url: str,
        type: SeedType = SeedType.STANDARD,
        *,
        collection: RuleBook = _EMPTY_BOOK,
        rules: Rules | None = None,
        process: ProcessRules = PROCESS_ALL,
        whole_domain: bool = False,
        signed_in: bool = False,
        allow: Iterable[Condition] = (),
    ) -> None:
        self.url = url
        self.type = type
        self._books = (collection,) if rules in (None, NO_RULES) else (collection, _seed_book(rules))
        self._process = process
        self._signed_in = signed_in
        self._allowed = RuleList(condition_rule("auth.allow", each, Verdict.FOLLOWED, Level.SEED) for each in allow)
        self._own_home = Home.of(url)

        self._has_hosts = any(book.rules.hosts for book in self._books)
        has_patterns = any(book.crawl_patterns for book in self._books)
        self._whole_domain = (whole_domain or has_patterns) and not self._has_hosts
        self._homes: dict[Home, Decision] = {}
        if not (self._has_hosts or self._whole_domain):
            self._homes[self._own_home] = Decision(Verdict.FOLLOWED, f"home: {self._own_home}")

        depth, level = self._setting("max_depth", -1)
        self.max_depth: int | None = None if depth < 0 else depth
        self._too_deep = Decision(Verdict.OUT_OF_SCOPE, f"max_depth: {depth}", level)
        documents, level = self._setting("linked_documents", True)
        narrowed = self._has_hosts or has_patterns or any(book.include_paths for book in self._books)
        self.linked_documents: bool = documents and not narrowed
        self._document = Decision(Verdict.LEAF, "linked_documents: true", level)
        media, level = self._setting("media", True)
        self.media: bool = media
        self._no_media = Decision(Verdict.BLOCKED, NO_MEDIA, level)
        self.media_max_height: int = self._setting("media_max_height", DEFAULT_MEDIA_HEIGHT)[0]
        self.traps: bool = self._setting("traps", True)[0]
        self.platform_rules: bool | tuple[str, ...] = self._setting("platform_rules", True)[0]
        self.sightings: frozenset[Sighting] = frozenset()
        self._site_rules: dict[str, SiteRules] = {}
        self._ignored = [(name, book.level) for book in self._books for name in book.rules.ignore_parameters]
        self.sitemaps: bool = type in _FOLLOWING_TYPES and self._setting("sitemaps", self.max_depth is None)[0]

    def judge_seed(self, url: str) -> Decision:
        return self._block(url) or _SEED

    def judge_link(self, url: str, *, depth: int, via: Via = Via.LINK, on_leaf: bool = False) -> Decision:
        """What becomes of a link. `depth` is the link's own: 1 for a link on the seed's page."""
        if via is Via.SEED:
            return self.judge_seed(url)
        if refusal := self.judge_embed(url) or self._exclusion(url):
            return refusal
        if via is Via.REDIRECT:
            if depth == 0:
                return _SEED_MOVED_AWAY if self.leaves_domain(url) else _SEED_MOVED
            decision = self._admission(url, depth, Via.LINK, on_leaf)
            return self._objection(url, via) or (decision if decision.admits else _REDIRECTED_OUT)
        decision = self._admission(url, depth, Via.LINK if via in (Via.ACTION, Via.PLANTED, Via.FORM) else via, on_leaf)
        return (self._objection(url, via) or decision) if decision.admits else decision

    def allows(self, url: str) -> bool:
        """Whether the user has vouched for the URL in `auth.allow`."""
        return self._allowed.first(url) is not None

    def judge_embed(self, url: str, *, media: bool = False) -> Decision | None:
        """The refusal, or None if a page may load the URL."""
        if len(url) > MAX_URL_LENGTH:
            return _TOO_LONG
        if refusal := self._block(url):
            return refusal
        if not self.media and (media or names_media(url)):
            return self._no_media
        return _LOGOUT if logs_out(url, signed_in=self._is_signed_in_at(url)) else None

    def after_redirect(self, url: str) -> "SeedScope":
        """The scope of the seed once it has landed on `url`."""
        is_whole_host = path_of(url) == WHOLE_HOST
        home = Home(site_of(url), "/", "") if is_whole_host else Home.of(url)
        is_wider = home.is_above(self._own_home) and not is_whole_host
        if self._whole_domain or self.leaves_domain(url) or is_wider or (home in self._homes and not is_whole_host):
            return self
        moved = copy.copy(self)
        if is_whole_host:  # an index's sitemaps are what was asked for, whatever `max_depth` is
            moved.sitemaps = self.type in _FOLLOWING_TYPES and self._setting("sitemaps", True)[0]
            if self._has_hosts:
                return moved
        moved.__dict__.pop("fingerprint", None)
        moved._homes = self._homes | {home: Decision(Verdict.FOLLOWED, f"home: {home}")}
        return moved

    def after_sightings(self, sightings: Iterable[Sighting]) -> "SeedScope":
        """The scope of the seed once its sites have shown these platforms' marks."""
        if not (new := {each for each in sightings if self._heeds(each.platform)} - self.sightings):
            return self
        informed = copy.copy(self)
        informed.sightings = self.sightings | new
        informed._site_rules = self._site_rules | {
            site: SiteRules(each for each in informed.sightings if each.site == site)
            for site in {each.site for each in new}
        }
        return informed

    @property
    def ignored_parameters(self) -> list[str]:
        return [name for name, _ in self._ignored]

    def page_key(self, url: str) -> str | None:
        """Equal for URLs that differ only in ignored parameters. None where no parameter is ignored."""
        site_rules = self._site_rules.get(site_of(url))
        if not self._ignored and not (site_rules and site_rules.ignores_parameters):
            return None
        return site_of(url) + identity(url, (each for each in parameters_of(url) if not self._ignoring(url, each)))

    def judge_duplicate(self, url: str, first: str) -> Decision | None:
        """The refusal of a URL whose page key an earlier one has."""
        differing = set(parameters_of(url)) ^ set(parameters_of(first))
        return next(filter(None, (self._ignoring(url, each) for each in sorted(differing))), None)

    def leaves_domain(self, url: str) -> bool:
        return site_of(url) != self._own_home.site and domain_of(host_of(url)) != self._domain

    def ignores_robots(self, host: str) -> bool:
        for book in reversed(self._books):
            if isinstance(book.rules.ignore_robots, bool):
                return book.rules.ignore_robots
            if book.robots_hosts and not book.robots_hosts.isdisjoint(host_and_parents(host)):
                return True
        return False

    def written_rules(self, level: Level | None = None) -> list[Rule]:
        """Every rule in force that matches URLs, or those of one level. A rule's name is its decisions' `rule`."""
        claims = self._process.url_rules[0] if level in (None, Level.COLLECTION) else ()
        return [*(rule for book in self._books if level in (None, book.level) for rule in book), *claims]

    def describe_home(self) -> list[str]:
        hosts = [host for book in self._books for host in book.rules.hosts]
        return [*hosts, *([f"*.{self._domain}"] if self._whole_domain else []), *map(str, self._homes)]

    @cached_property
    def fingerprint(self) -> str:
        """Stays the same, from run to run, for as long as the judgements do."""
        positive, negative = self._process.url_rules
        claims = sorted(rule.name for rule in (*positive, *negative)) if positive else []
        books = [book.digest for book in self._books]
        extent = [sorted(self._homes), self._whole_domain, self._signed_in, *sorted(r.name for r in self._allowed)]
        return digest_of([self.url, self.type.value, books, claims, extent])

    @cached_property
    def _domain(self) -> str:
        return domain_of(host_of(self.url))

    @cached_property
    def _in_domain(self) -> Decision:
        return Decision(Verdict.FOLLOWED, f"home: *.{self._domain}")

    def _setting(self, name: str, default: Any) -> tuple[Any, Level]:
        for book in reversed(self._books):
            if (value := getattr(book.rules, name)) is not None:
                return value, book.level
        return default, Level.BUILT_IN

    def _block(self, url: str) -> Decision | None:
        for book in self._books:
            if refusal := book.block_hosts.first(url) or book.block.first(url):
                return refusal
        return None

    def _exclusion(self, url: str) -> Decision | None:
        for book in self._books:
            if refusal := book.exclusions.first(url):
                return refusal
        return None

    def _objection(self, url: str, via: Via) -> Decision | None:
        """What built-in rules have against a link that the profile admits."""
        if self.allows(url):
            return None
        if via is Via.PLANTED or (via is not Via.REDIRECT and _CLOUDFLARE_OWN.match(path_of(url))):
            return _PLANTED
        if refusal := self._platform_refusal(url, redirect=via is Via.REDIRECT):
            return refusal
        signed_in, is_guarded = self._is_signed_in_at(url), via is Via.ACTION
        reason = rule_on(Attempt(Message("GET", url), Trigger.FOLLOWING, signed_in, is_guarded=is_guarded)).reason
        return Decision(Verdict.BLOCKED, str(reason), held_back=reason) if reason else None

    def _is_signed_in_at(self, url: str) -> bool:
        """Where the login reaches other domains too, the page that holds the link marks it."""
        return self._signed_in and not self.leaves_domain(url)

    def _heeds(self, platform: str) -> bool:
        excepted = self.platform_rules if isinstance(self.platform_rules, tuple) else ()
        return self.platform_rules is not False and platform in known_platforms() and platform not in excepted

    def _platform_refusal(self, url: str, *, redirect: bool = False) -> Decision | None:
        site_rules = self._site_rules.get(site_of(url)) if self._site_rules else None
        refusal = site_rules.refusal(url, redirect=redirect) if site_rules else None
        if refusal and site_rules and refusal == site_rules.refusal(self.url) and self._continues_seed(url):
            return None
        return refusal

    def _continues_seed(self, url: str) -> bool:
        """Whoever starts from a page's history or a filtered list wants its further pages too."""
        own = set(parameters_of(self.url))
        return path_of(url) == path_of(self.url) and own <= set(parameters_of(url))

    def _ignoring(self, url: str, parameter: Parameter) -> Decision | None:
        for name, level in self._ignored:
            if parameter.name == name or fnmatchcase(parameter.name, name):
                return Decision(Verdict.BLOCKED, f"ignore_parameters: {name}", level)
        site_rules = self._site_rules.get(site_of(url))
        return site_rules.ignoring(url, parameter) if site_rules else None

    def _admission(self, url: str, depth: int, via: Via, on_leaf: bool) -> Decision:
        if on_leaf:
            return _ON_LEAF
        if self.type is SeedType.ONE_PAGE:
            return _ONE_PAGE
        home = self._home(url)
        decision = self._by_rules(url, home)
        if decision.admits and self.max_depth is not None and depth > self.max_depth:
            decision = self._too_deep
        # Sitemaps and other domains' frames are not the site's own recommendation, so only the rules admit their links.
        recommended = via is Via.LINK
        if self.type is SeedType.ONE_PAGE_PLUS:
            return _ONE_PAGE_PLUS if recommended or decision.admits else decision
        if decision.admits or not recommended:
            return decision
        if self.linked_documents and names_file(url) and not self.leaves_domain(url):
            return self._document
        return _STANDARD_PLUS if self.type is SeedType.STANDARD_PLUS and not home else decision

    def _home(self, url: str) -> Decision | None:
        if self._whole_domain:
            return None if self.leaves_domain(url) else self._in_domain
        if self._has_hosts:
            for book in self._books:
                if decision := book.hosts.first(url):
                    return decision
        site, path = site_of(url), path_of(url)
        for home, decision in self._homes.items():
            if home.holds(site, path):
                return decision
        return None

    def _by_rules(self, url: str, home: Decision | None) -> Decision:
        """Expansions, then the home with its filters, then processing patterns; depth aside."""
        for book in self._books:
            if expansion := book.expand.first(url):
                return expansion
        if not home and not self._on_own_host(url):
            return _OUTSIDE
        decision = home or _OUTSIDE
        for book in self._books:
            if book.include_paths:
                inclusion = book.include_paths.first(url)
                if not inclusion:
                    return book.not_included if home else _OUTSIDE
                decision = inclusion if home else _OUTSIDE
        for book in self._books:
            if book.crawl_patterns and decision.admits:
                decision = book.crawl_patterns.first(url) or book.not_matched
        return decision if decision.admits else self._process.claim(url) or decision

    def _on_own_host(self, url: str) -> bool:
        site = site_of(url)
        return site == self._own_home.site or any(site == home.site for home in self._homes)
