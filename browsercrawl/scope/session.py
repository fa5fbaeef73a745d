"""What a signed-in page may lead the crawler to request."""

from collections.abc import Callable
from dataclasses import dataclass

from ..model.reasons import Code, Reason
from ..model.urls import domain_of, host_of
from .actions import objection_to
from .tokens import Tokens


@dataclass(frozen=True)
class Session:
    domains: frozenset[str]  # where the seed's credentials count
    tokens: Tokens
    allows: Callable[[str], bool]  # by `auth.allow`

    def covers(self, url: str) -> bool:
        return domain_of(host_of(url)) in self.domains

    def objection_to(self, url: str) -> Reason | None:
        """Why a GET that the page did not make by itself is refused."""
        if self.allows(url) or not self.covers(url):
            return None
        return Reason(Code.POSSIBLE_WRITE) if self.tokens.in_url(url) else objection_to(url, signed_in=True)
