"""What is particular to a signed-in seed: where its password goes, its tokens, and noticing that it was signed out."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from ...extract.action_links import read_marks
from ...extract.pool import ExtractionFailed, Extractor
from ...extract.study import Study
from ...model.http import Body, Request, Response, header
from ...model.judgement import Kind, Link, Via
from ...model.page import DomSnapshot
from ...model.reasons import Code
from ...model.urls import authority_of, domain_of, host_of, normalize, without_fragment
from ...profile.auth import Credentials
from ...profile.profile import Seed
from ...scope.actions import logs_out
from ...scope.judge import SeedScope
from ...scope.session import Session
from ...scope.tokens import Tokens
from ..protocol import Lease, Miss


class Password:
    """Goes with the requests of one lease as a browser sends it: to its site, and not for another site's sake."""

    def __init__(self, lease: Lease, authorization: str) -> None:
        self._lease = lease
        self._authorization = authorization
        self._has_strangers = False  # another site's document may be making requests

    def added_to(self, request: Request) -> Request:
        if not self._is_own(request.url):
            self._has_strangers |= bool(header(request.headers, "upgrade-insecure-requests"))
            return request
        if header(request.headers, "authorization") or not self._is_asked_by_site(request):
            return request
        return replace(request, headers=(*request.headers, ("Authorization", self._authorization)))

    def _is_own(self, url: str) -> bool:
        return may_know_password(self._lease.seed.url, url)

    def _is_asked_by_site(self, request: Request) -> bool:
        lease, headers = self._lease, request.headers
        if lease.kind in (Kind.EMBED, Kind.MEDIA):
            return lease.referer is None or self._is_own(lease.referer)
        site = header(headers, "sec-fetch-site")
        if request.url == without_fragment(lease.url) or site in ("none", "same-origin"):
            return True
        if initiator := header(headers, "origin") or header(headers, "referer"):
            return site != "cross-site" and self._is_own(normalize(initiator) or "http://null/")
        # Over plain http a document can hide that the request is its own.
        return not site and not self._has_strangers and self._is_own(lease.url)


class SignedInPage:
    """What the lease's page shows about the links and requests that would change the site."""

    def __init__(self, lease: Lease, scope: SeedScope, credentials: Credentials) -> None:
        self._url = lease.url
        stored = (item["value"] for origin in credentials.origins for item in origin["localStorage"])
        self._session_values = [*(cookie.value for cookie in lease.cookies), *stored]
        self._guarded_links: frozenset[str] = frozenset()
        hosts = {host_of(lease.seed.url), *(cookie.domain.strip(".[]") for cookie in credentials.cookies)}
        hosts |= {host_of(url) for origin in credentials.origins if (url := normalize(origin["origin"]))}
        self.session = Session(frozenset(map(domain_of, hosts)), Tokens(), scope.allows)

    async def read(
        self, extractor: Extractor, response: Response, body: Body, snapshots: Sequence[DomSnapshot]
    ) -> None:
        with suppress(ExtractionFailed):  # without evidence, every random value is taken for a token
            marks = await extractor.run(read_marks, self._url, response, body, snapshots, self._session_values)
            self.session, self._guarded_links = replace(self.session, tokens=marks.tokens), marks.guarded_links

    def marked(self, links: Iterable[Link]) -> tuple[Link, ...]:
        """The scope judges a link without its page, so the link has to say what the page showed."""
        return tuple(Link(link.url, Via.ACTION) if self._is_action(link) else link for link in links)

    def _is_action(self, link: Link) -> bool:
        if link.via in (Via.REDIRECT, Via.SITEMAP) or not self.session.covers(link.url):
            return False
        return link.url in self._guarded_links or self.session.tokens.in_url(link.url)


def may_know_password(seed_url: str, url: str) -> bool:
    """Only the seed's own host does, and never over plain http if the seed is https."""
    same_host = authority_of(url).removeprefix("www.") == authority_of(seed_url).removeprefix("www.")
    return same_host and (url.startswith("https:") or seed_url.startswith("http:"))


def has_session(seed: Seed) -> bool:
    """A seed that only sends a password with each request has none to lose, whatever forms its pages show."""
    return seed.auth is not None and bool(seed.auth.state or seed.auth.cookies)


def lost_login(url: str, study: Study) -> Miss | None:
    """For a seed with a session: a page that offers to sign in, and not to sign out, is not the page asked for."""
    if study.asks_password and not any(logs_out(link.url, signed_in=True) for link in study.links):
        return Miss.failed(Code.LOGIN_LOST, f"{url} asks for a password")
    return None
