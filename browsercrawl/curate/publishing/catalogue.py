"""The site's pages: the catalogue of seeds, and the frame in which an archived page is shown."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ...ledger.descriptions import Description, text_of
from ...ledger.queries.publication import Edition
from ...model.text import printable
from ...model.urls import authority_of
from ...model.words import folded
from ...report.wording import counted

SEEDS_A_PAGE = 100


@dataclass(frozen=True)
class ListedSeed:
    url: str
    title: str
    about: Description
    picture: str | None
    editions: Sequence[Edition]  # the latest first

    @property
    def years(self) -> list[tuple[str, list[Edition]]]:
        return [(year, list(each)) for year, each in groupby(self.editions, lambda edition: edition.captured_at[:4])]


def seeds_of(
    editions: Iterable[Edition], described: Mapping[str, Description], picture_of: Callable[[Edition], str | None]
) -> list[ListedSeed]:
    """By title. A seed without one of its own has that of its latest page."""
    by_seed = defaultdict(list)
    for edition in sorted(editions, key=lambda edition: edition.captured_at, reverse=True):
        by_seed[edition.seed].append(edition)
    seeds = []
    for url, own in by_seed.items():
        about = described.get(url, {})
        title = text_of(about, "title") or next((each.title for each in own if each.title), authority_of(url))
        seeds.append(ListedSeed(url, title, about, next(filter(None, map(picture_of, own)), None), own))
    return sorted(seeds, key=lambda seed: (folded(seed.title), seed.url))


def pages(
    about: Description, seeds: Sequence[ListedSeed], archives: Mapping[int, str], search: str, player: str
) -> Iterator[tuple[str, str]]:
    """Each with its file's name. The front page comes last, once all that it links to is there."""
    shared: dict[str, object] = {"about": about, "title": text_of(about, "title")}
    yield "view.html", _TEMPLATES.get_template("view.html").render(shared, archives=archives, player=player)
    starts = range(0, len(seeds) or 1, SEEDS_A_PAGE)
    names = ["index.html", *(f"seeds-{number}.html" for number in range(2, len(starts) + 1))]
    years = sorted({edition.captured_at[:4] for seed in seeds for edition in seed.editions})
    shared |= {"names": names, "total": len(seeds), "years": years, "search": search}
    for name, start in reversed(list(zip(names, starts, strict=True))):
        listed = seeds[start : start + SEEDS_A_PAGE]
        yield name, _TEMPLATES.get_template("catalogue.html").render(shared, seeds=listed, name=name)


def _address(edition: Edition) -> str:
    moment = f"{datetime.fromisoformat(edition.captured_at):%Y%m%d%H%M%S}"
    return f"view.html?crawl={edition.crawl_id}#{urlencode({'url': edition.url, 'ts': moment})}"


def _day(captured_at: str) -> str:
    moment = datetime.fromisoformat(captured_at)
    return f"{moment.day} {moment:%B}"


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=lambda value: printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"address": _address, "day": _day, "counted": counted}
