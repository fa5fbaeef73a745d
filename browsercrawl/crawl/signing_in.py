"""What is particular to a signed-in seed: where its password goes, and noticing that it was signed out."""

from ..model.urls import authority_of

LOST_LOGIN = "the login was lost"


def may_know_password(seed_url: str, url: str) -> bool:
    """Only the seed's own host does, and never over plain http if the seed is https."""
    same_host = authority_of(url).removeprefix("www.") == authority_of(seed_url).removeprefix("www.")
    return same_host and (url.startswith("https:") or seed_url.startswith("http:"))
