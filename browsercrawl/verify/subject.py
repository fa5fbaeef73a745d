"""The crawl that is being verified or patched, with the profile that it answers to."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ..ledger import imports, seeds
from ..ledger.crawls import Crawl
from ..ledger.database import Ledger
from ..model.errors import UsageError
from ..profile.load import load_profile
from ..profile.locating import locate_profile
from ..profile.profile import Profile, Seed


@dataclass(frozen=True)
class Subject:
    collection: Path
    ledger: Ledger
    crawl: Crawl
    profile: Profile
    seeds: dict[int, Seed]  # by id: those that both the crawl and the profile have


def subject_of(collection: Path, ledger: Ledger, crawl: Crawl, profile: Profile) -> Subject:
    enrolled = seeds.enrolled(ledger, crawl.id)
    twins: Counter[str] = Counter()
    by_id = {}
    for seed in profile.seeds:
        if (known := enrolled.get((seed.url, twins[seed.url]))) and known.active:
            by_id[known.id] = seed
        twins[seed.url] += 1
    return Subject(collection, ledger, crawl, profile, by_id)


def profile_of(collection: Path, ledger: Ledger, crawl: Crawl) -> Profile:
    """The crawl's profile as it is now. A crawl that was given a URL for a profile has the defaults."""
    seed_urls = [url for url, _ in seeds.enrolled(ledger, crawl.id)]
    if imports.is_import(ledger, crawl.id):
        return Profile(name=crawl.name, seeds=tuple(map(Seed, seed_urls)))
    if crawl.profile_path:
        path = locate_profile(collection, Path(crawl.profile_path), lambda: seed_urls)
        if not path.is_file():
            raise UsageError(f"The crawl's profile is no longer at {crawl.profile_path}. Name it with --profile.")
        return load_profile(path)
    if len(seed_urls) != 1:
        raise UsageError("The crawl was not made from a profile file. Name one with --profile.")
    return load_profile(seed_urls[0])
