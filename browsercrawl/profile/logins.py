"""Whether a saved login can still sign its seed in, and which of its values are secrets."""

import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from typing import Any

from ..model.errors import UsageError
from ..model.page import Cookie
from ..model.urls import domain_of, host_of, normalize
from ..safety.tokens import is_secret
from .auth import Credentials, load_credentials
from .profile import Profile, Seed

_AGAIN = "Sign in again, and save the login anew"


def check_logins(profile: Profile) -> None:
    """For a crawl, which also needs the passwords in its environment."""
    for auth in {seed.auth for seed in profile.seeds if seed.auth}:
        load_credentials(auth)
    check_saved_logins(profile)


def check_saved_logins(profile: Profile) -> None:
    """Raises UsageError for one that cannot be read, has expired, or is for other hosts."""
    load = cache(load_credentials)
    for seed in profile.seeds:
        if seed.auth and (seed.auth.state or seed.auth.cookies):
            hosts = [*profile.rules.hosts, *(seed.rules.hosts if seed.rules else ())]
            _check(seed, load(replace(seed.auth, user=None)), hosts)


def login_domains(credentials: Credentials) -> set[str]:
    return {*map(_domain_of_cookie, credentials.cookies), *_storage_domains(credentials)}


def secrets_of(credentials: Credentials) -> frozenset[str]:
    """The random values in its cookies and local storage, also those inside JSON."""
    stored = (item["value"] for origin in credentials.origins for item in origin["localStorage"])
    values = (*(cookie.value for cookie in credentials.cookies), *stored)
    return frozenset(text for value in values for text in _texts_in(value) if is_secret(text))


def _check(seed: Seed, credentials: Credentials, hosts: Iterable[str]) -> None:
    assert seed.auth
    path = seed.auth.state or seed.auth.cookies
    domains = {domain_of(host_of(url)) for url in (seed.url, *(f"http://{host.lstrip('*.')}/" for host in hosts))}
    if domains & _storage_domains(credentials):
        return
    cookies = [cookie for cookie in credentials.cookies if _domain_of_cookie(cookie) in domains]
    if not cookies:
        others = ", ".join(sorted(login_domains(credentials))[:3]) or "no site"
        raise UsageError(f"The login in {path} is for {others}, and not for the seed {seed.url}. {_AGAIN}.")
    if all(0 < cookie.expires < time.time() for cookie in cookies):
        last = datetime.fromtimestamp(max(cookie.expires for cookie in cookies), UTC)
        raise UsageError(f"The login in {path} for {seed.url} expired on {last:%Y-%m-%d}. {_AGAIN}.")


def _domain_of_cookie(cookie: Cookie) -> str:
    return domain_of(cookie.domain.strip(".[]"))


def _storage_domains(credentials: Credentials) -> set[str]:
    origins = (normalize(origin["origin"]) for origin in credentials.origins)
    return {domain_of(host_of(origin)) for origin in origins if origin}


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(part)
    elif isinstance(value, str):
        try:
            yield from _texts_in(json.loads(value)) if value.startswith(("{", "[", '"')) else [value]
        except (ValueError, RecursionError):
            yield value
