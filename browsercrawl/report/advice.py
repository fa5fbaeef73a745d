"""What a crawl's results suggest changing in its profile."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from posixpath import commonpath

from ..ledger import seeds, usage
from ..ledger.queries import figures, listings, troubles
from ..ledger.selection import Filter, Window
from ..model.judgement import Kind, Outcome, SeedOutcome
from ..model.text import as_regex
from ..model.urls import authority_of, domain_of, host_and_parents, host_of, path_of
from ..profile.addresses import parse_seed_url
from ..profile.profile import Profile
from ..profile.quantities import format_size
from .open_crawl import OpenCrawl
from .pasting import Document, Edit, as_list, extend, lines_for, section
from .trap_advice import remedies
from .wording import counted

MOST_NAMED = 5  # traps, seeds or hosts in one piece of advice
NOTABLE_BYTES = 100_000_000  # from a host that no seed names, even where no limit was reached
NOTABLE_REFUSALS = 10  # likewise
_UNITS = {
    SeedOutcome.BYTE_LIMIT: "bytes",
    SeedOutcome.OBJECT_LIMIT: "objects",
    SeedOutcome.PAGE_LIMIT: "pages",
    SeedOutcome.TIME_LIMIT: "objects",
}
_Suggestion = tuple[str, str, Edit]  # the finding, the purpose of the edit, and the edit


@dataclass(frozen=True)
class Advice:
    topic: str  # trap, host, moved, robots or narrow
    finding: str
    remedy: str  # what the lines do, and where they go
    lines: str  # YAML
    edit: Edit  # makes the same change in a profile that ruamel.yaml has loaded


def advise(opened: OpenCrawl, profile: Profile) -> Iterator[Advice]:
    advisers = {"moved": _moved, "robots": _robots, "narrow": _narrow, "trap": _traps, "host": _hungry_host}
    earlier: set[str] = set()  # the sections that advice has touched so far
    for topic, adviser in advisers.items():
        if suggestion := adviser(opened, profile):
            finding, purpose, edit = suggestion
            where, lines = lines_for(profile, edit)
            touched: Document = {}
            edit(touched)
            if not earlier.isdisjoint(touched):
                where += " (if you took the advice above too, merge the two)"
            earlier.update(touched)
            yield Advice(topic, finding, f"{purpose} {where}:", lines, edit)


def _traps(opened: OpenCrawl, profile: Profile) -> _Suggestion | None:
    traps = list(listings.of_traps(opened.ledger, opened.crawl.id, window=Window(limit=MOST_NAMED)))
    if not traps or not (found := remedies(opened, profile, traps)):
        return None
    chosen = list(dict.fromkeys(found.values()))

    def edit(document: Document) -> None:
        if names := [each.text for each in chosen if each.kind == "ignore_parameters"]:
            extend(document, "ignore_parameters", names)
        if blocks := [{each.kind: each.text} for each in chosen if each.kind != "ignore_parameters"]:
            extend(document, "block", blocks)

    return (
        f"Set aside as a trap, because a sample of pages like it held nothing new: {', '.join(found)}",
        "Of the pages that this crawl fetched, the rule below loses none with content of its own. It also blocks those "
        "that were not seen. To spare the next crawl the samples,",
        edit,
    )


def _hungry_host(opened: OpenCrawl, profile: Profile) -> _Suggestion | None:
    ledger, number = opened.ledger, opened.crawl.id
    outcomes = seeds.outcome_counts(ledger, number)
    reached = next((unit for outcome, unit in _UNITS.items() if outcome in outcomes), None)
    unit = reached or "bytes"
    host, used = troubles.hungriest_host(ledger, number, unit) or ("", 0)
    total = getattr(usage.get(ledger, number, usage.CRAWL), unit)
    if used * 2 <= total or not profile.limits.hosts.keys().isdisjoint(host_and_parents(host)):
        return None
    # A host's limit covers its subdomains, and must leave some seed free to profit from it.
    covered = {host in host_and_parents(host_of(seed.url)) for seed in profile.seeds}
    refused = [
        figures.count_urls(ledger, number, Filter(host=name, outcome=Outcome.OVER_LIMIT)) for name in (None, host)
    ]
    starved_others = reached and refused[0] != refused[1]
    stranger = True not in covered and not any(_is_seeds_domain(host, seed.url) for seed in profile.seeds)
    if False not in covered or not (starved_others or (stranger and unit == "bytes" and used >= NOTABLE_BYTES)):
        return None
    share = max(used // 4, 1)
    limit: str | int = format_size(share) if unit == "bytes" else share
    amount = format_size(used) if unit == "bytes" else f"{used:,}"

    def edit(document: Document) -> None:
        section(document, "limits", "hosts")[host] = {unit: limit}

    finding = f"{host} took {used / total:.0%} of the crawl's {unit} ({amount})."
    return finding, "To hold it to a quarter of that,", edit


def _is_seeds_domain(host: str, seed: str) -> bool:
    return domain_of(host) == domain_of(host_of(seed))


def _moved(opened: OpenCrawl, profile: Profile) -> _Suggestion | None:
    found = troubles.seeds_with(opened.ledger, opened.crawl.id, SeedOutcome.REDIRECTED, MOST_NAMED)
    targets = {url: target for url, target in found if target}
    moved = [seed for seed in profile.seeds if seed.url in targets]
    if not moved:
        return None
    has_hosts = profile.rules.hosts or any(seed.rules and seed.rules.hosts for seed in moved)

    def edit(document: Document) -> None:
        written = document["seeds"] = as_list(document.get("seeds"))
        unwritten = {seed.url: seed for seed in moved}
        for position, entry in enumerate(written):
            holder, key = (entry, "url") if isinstance(entry, dict) else (written, position)
            with suppress(ValueError, KeyError):
                if (url := parse_seed_url(str(holder[key]))[0]) in targets:  # type: ignore[index]
                    holder[key] = targets[url]  # type: ignore[index]
                    unwritten.pop(url, None)
                    if isinstance(entry, dict):
                        entry.pop("auth", None)  # whoever holds the new domain must not be sent the password
        for url, seed in unwritten.items():
            tags = {"tags": list(seed.tags)} if seed.tags else {}
            written.append({"url": targets[url], "type": seed.type.value, **tags})
        if has_hosts:
            extend(document, "hosts", [authority_of(target) for target in targets.values()])

    moves = "; ".join(f"{url} has moved to {target}" for url, target in targets.items())
    purpose = "To crawl the new site, if it is the one you want, drop the old seed and"
    return f"{moves}. Only that page was captured.", purpose, edit


def _robots(opened: OpenCrawl, profile: Profile) -> _Suggestion | None:
    refusals = troubles.robots_refusals(opened.ledger, opened.crawl.id)
    if not refusals or profile.rules.ignore_robots is True:
        return None
    named = {host_of(seed.url) for seed in profile.seeds}
    domains = set(map(domain_of, named))
    obeyed = {host_of(seed.url) for seed in profile.seeds if seed.rules and seed.rules.ignore_robots is False}
    # robots.txt is often what keeps a signed-in crawl out of a site's administration.
    signed_in = profile.signed_in_domains
    notable = [
        (host, refused, held)
        for host, refused, held in refusals
        if (domain_of(host) in domains or refused >= NOTABLE_REFUSALS)
        and host not in obeyed
        and domain_of(host) not in signed_in
    ][:MOST_NAMED]
    if not notable:
        return None
    shares = "; ".join(f"{refused:,} of {counted(refused + held, 'link')} on {host}" for host, refused, held in notable)
    return (
        f"robots.txt refused {shares}.",
        "If you have the owner's permission or a legal mandate to ignore it,",
        lambda document: extend(document, "ignore_robots", [host for host, _, _ in notable]),
    )


def _narrow(opened: OpenCrawl, profile: Profile) -> _Suggestion | None:
    urls = [url for _, url in troubles.lone_seeds(opened.ledger, opened.crawl.id)]
    alone_on_purpose = _without_depth(profile, set(urls))
    lone = ((url, _beside(opened, url)) for url in urls if url not in alone_on_purpose)
    found = list(islice(((url, *beside) for url, beside in lone if beside), MOST_NAMED))
    if not found:
        return None
    folders = list(dict.fromkeys(folder for _, folder, _ in found))
    regexes = [f"^https?://{as_regex(folder)}" for folder in folders]
    return (
        f"Only the seed itself was captured for {'; '.join(f'{url} (its links: {rule})' for url, _, rule in found)}.",
        f"To follow links below {' and '.join(folders)},",
        lambda document: extend(document, "expand", [{"regex": regex} for regex in regexes]),
    )


def _without_depth(profile: Profile, urls: set[str]) -> set[str]:
    return {seed.url for seed in profile.seeds if seed.url in urls and profile.scope_for(seed).max_depth == 0}


def _beside(opened: OpenCrawl, seed: str) -> tuple[str, str] | None:
    """The folder on the seed's domain that holds most of its refused links, and the rule that refused them."""
    where = Filter(seed=seed, outcome=Outcome.OUT_OF_SCOPE, kind=Kind.PAGE)
    by_site = defaultdict(list)
    for link in listings.of_urls(opened.ledger, opened.crawl.id, where, Window(limit=1000)):
        if link["depth"] == 1 and _is_seeds_domain(host_of(link["url"]), seed):
            by_site[authority_of(link["url"])].append(link)
    if not by_site:
        return None
    site = authority_of(seed) if authority_of(seed) in by_site else max(by_site, key=lambda each: len(by_site[each]))
    shared = commonpath([path_of(link["url"]).rpartition("/")[0] + "/" for link in by_site[site]])
    return f"{site}{shared.rstrip('/')}/", by_site[site][0]["rule"]
