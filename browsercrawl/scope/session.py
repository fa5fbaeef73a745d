"""What a signed-in page may lead the crawler to request."""

from collections.abc import Callable
from dataclasses import dataclass

from ..model.reasons import Code, Reason
from ..model.urls import domain_of, host_of
from .actions import is_command, objection_to
from .tokens import Tokens


@dataclass(frozen=True)
class Session:
    domains: frozenset[str]  # where the seed's credentials count
    tokens: Tokens
    allows: Callable[[str], bool]  # by `auth.allow`

    def covers(self, url: str) -> bool:
        return domain_of(host_of(url)) in self.domains


def objection_to_get(url: str, session: Session | None, *, suspects_random: bool = True) -> Reason | None:
    """Why a GET that the page did not make by itself is refused. `SeedScope` judges links by the same signs."""
    if session and session.allows(url):
        return None
    if is_command(url):
        return Reason(Code.POSSIBLE_WRITE)
    if not session or not session.covers(url):
        return objection_to(url, signed_in=False)
    if session.tokens.in_url(url) if suspects_random else session.tokens.is_known_in(url):
        return Reason(Code.TOKEN)
    return objection_to(url, signed_in=True)
