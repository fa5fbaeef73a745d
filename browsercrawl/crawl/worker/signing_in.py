"""What is particular to a signed-in seed: where its password goes, and which links its pages show to be changes."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from ...extract.detect.signed_in import Marks, read_marks
from ...extract.pool import ExtractionFailed, Extractor
from ...model.http import Body, Request, Response, header
from ...model.judgement import Kind, Link, Via
from ...model.page import RenderedDom
from ...model.policy import Trigger
from ...model.urls import authority_of, domain_of, host_of, normalize, without_fragment
from ...profile.auth import Credentials
from ...profile.logins import login_domains
from ...safety.messages import Message
from ...safety.rules import rule_on
from ...safety.session import Session
from ...scope.judge import SeedScope
from ..protocol import Lease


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
        self._scope = scope
        self.marks: Marks | None = None
        self.session = Session(
            frozenset({domain_of(host_of(lease.seed.url)), *login_domains(credentials)}), scope.allows
        )

    async def read(self, extractor: Extractor, response: Response, body: Body, doms: Sequence[RenderedDom]) -> None:
        with suppress(ExtractionFailed):  # without evidence, every random value is taken for a token
            marks = await extractor.run(read_marks, self._url, response, body, doms, self._session_values)
            self.session = replace(self.session, tokens=marks.tokens, guarded_links=marks.guarded_links)
            self.marks = marks

    def marked(self, links: Iterable[Link]) -> tuple[Link, ...]:
        """The scope judges a link without its page, so the link has to say what the page showed."""
        return tuple(Link(link.url, Via.ACTION) if self._is_action(link) else link for link in links)

    def _is_action(self, link: Link) -> bool:
        session, url = self.session, link.url
        if link.via in (Via.REDIRECT, Via.SITEMAP) or not session.covers(url):
            return False
        if self._scope.leaves_domain(url):  # where the scope takes nobody to be signed in
            return rule_on(session.attempt(Message("GET", url), Trigger.FOLLOWING)).refusal is not None
        return url in session.guarded_links or session.tokens.in_url(url)


def may_know_password(seed_url: str, url: str) -> bool:
    """Only the seed's own host does, and never over plain http if the seed is https."""
    same_host = authority_of(url).removeprefix("www.") == authority_of(seed_url).removeprefix("www.")
    return same_host and (url.startswith("https:") or seed_url.startswith("http:"))
