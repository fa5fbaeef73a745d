"""Where the headers of a seed's `headers_env` go. They are added as a request leaves, and so are never archived."""

from ...model.judgement import Verdict
from ...model.urls import authority_of, domain_of, host_of, origin_of
from ...scope.judge import SeedScope


def may_get_owner_headers(seed_url: str, scope: SeedScope, url: str) -> bool:
    """The seed's host does, and those that it crawls on its domain. Never over plain http if the seed is https."""
    if url.startswith("http:") and seed_url.startswith("https:"):
        return False
    if authority_of(url).removeprefix("www.") == authority_of(seed_url).removeprefix("www."):
        return True
    on_domain = domain_of(host_of(url)) == domain_of(host_of(seed_url))
    return on_domain and scope.judge_link(f"{origin_of(url)}/", depth=1).verdict == Verdict.FOLLOWED
