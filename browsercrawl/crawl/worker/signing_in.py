"""What is particular to a signed-in seed: where its password goes, and noticing that it was signed out."""

from ...extract.study import Study
from ...model.reasons import Code
from ...model.urls import authority_of
from ...profile.profile import Seed
from ...scope.actions import logs_out
from ..protocol import Miss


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
