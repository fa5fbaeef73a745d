"""What the rules need to know of a seed's login."""

from collections.abc import Callable, Container
from dataclasses import dataclass, field, replace

from ..model.policy import Trigger
from ..model.urls import domain_of, host_of
from .messages import Message
from .rules import Attempt
from .tokens import Tokens


@dataclass(frozen=True)
class Session:
    """With no arguments, nobody is signed in."""

    domains: frozenset[str] = frozenset()  # where the seed's credentials count
    allows: Callable[[str], bool] = lambda url: False  # by `auth.allow`
    tokens: Tokens = field(default_factory=Tokens)  # of the page at hand
    guarded_links: Container[str] = frozenset()

    def covers(self, url: str) -> bool:
        return bool(self.domains) and domain_of(host_of(url)) in self.domains

    def attempt(self, message: Message, cause: Trigger) -> Attempt:
        attempt = Attempt(message, cause, is_allowed=self.allows(message.url))
        if not self.covers(message.url):
            return attempt
        return replace(attempt, signed_in=True, tokens=self.tokens, is_guarded=message.url in self.guarded_links)
