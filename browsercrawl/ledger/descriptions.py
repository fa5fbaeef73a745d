"""What the profile says about the collection and its seeds."""

import json

from ..model.about import About
from ..profile.profile import Profile
from .database import Ledger

Description = dict[str, list[str]]  # by Dublin Core element
COLLECTION = ""  # in place of a seed's URL


def save(ledger: Ledger, profile: Profile) -> None:
    """A seed that has left the profile keeps its description, since its captures stay."""
    describe(ledger, COLLECTION, profile.about)
    described = {url for (url,) in ledger.execute("select seed_url from descriptions")}
    for seed in profile.seeds:
        if seed.about or seed.url in described:
            describe(ledger, seed.url, seed.about)


def of_collection(ledger: Ledger) -> Description:
    return of_seed(ledger, COLLECTION)


def of_seed(ledger: Ledger, url: str) -> Description:
    row = ledger.execute("select about from descriptions where seed_url = ?", (url,)).fetchone()
    return json.loads(row[0]) if row else {}


def of_seeds(ledger: Ledger) -> dict[str, Description]:
    sql = "select seed_url, about from descriptions where seed_url != '' order by 1"
    return {url: json.loads(about) for url, about in ledger.execute(sql)}


def text_of(description: Description, element: str) -> str:
    return "; ".join(description.get(element, ()))


def describe(ledger: Ledger, url: str, about: About) -> None:
    if about:
        ledger.execute("insert or replace into descriptions values (?, ?)", (url, json.dumps(dict(about))))
    else:
        ledger.execute("delete from descriptions where seed_url = ?", (url,))
