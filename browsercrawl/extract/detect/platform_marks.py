"""Recognising the software behind a page by the marks that it leaves."""

import re
from collections.abc import Iterator
from functools import cache

from selectolax.lexbor import LexborHTMLParser

from ...model.http import Response, header
from ...model.urls import normalize, path_of
from ...scope.home import site_of
from ...scope.platforms import Platform, Sighting, known_platforms, target_of


def platforms_of(url: str, response: Response, tree: LexborHTMLParser) -> list[Sighting]:
    has_marks = tree.css_first(_any_mark()) is not None
    found = []
    for platform in known_platforms().values():
        by_header = any(text in header(response.headers, name) for name, text in platform.headers.items())
        if by_header or (has_marks and tree.css_first(",".join(platform.marks)) is not None):
            sightings = Sighting(site_of(url), platform.name), *_learn(url, platform, tree)
            found += [each._replace(folder=folder) for folder in _folders(url, platform, tree) for each in sightings]
    return found


def _folders(url: str, platform: Platform, tree: LexborHTMLParser) -> list[str]:
    """Where the software is installed, and where it serves this page from, if that is elsewhere: /w/ and /wiki/."""
    path = path_of(url)
    top, _, below = path[1:].partition("/")
    roots = (match[1] for each in _paths_named(url, tree) if (match := re.search(platform.root, each)))
    if not (root := next(roots, None)):
        return ["/" if not top or ("." in top and not below) else f"/{top}/"]
    return [root] if f"{path}/".startswith(root) else [root, f"/{top}/" if below else "/"]


def _paths_named(url: str, tree: LexborHTMLParser) -> Iterator[str]:
    """On the page's own site. Links come last, since they may lead to another installation."""
    yield path_of(url)
    for selector, attribute in ("script[src]", "src"), ("link[href]", "href"), ("a[href]", "href"):
        for node in tree.css(selector):
            if (named := normalize(node.attributes.get(attribute) or "", url)) and site_of(named) == site_of(url):
                yield path_of(named)


@cache
def _any_mark() -> str:
    return ",".join(mark for platform in known_platforms().values() for mark in platform.marks)


def _learn(url: str, platform: Platform, tree: LexborHTMLParser) -> list[Sighting]:
    found = []
    for rule in platform.rules:
        for node in tree.css(rule.learn_from) if rule.learn_from else ():
            link = normalize(node.attributes.get("href") or "", url)
            if link and site_of(link) == site_of(url) and (name := re.search(rule.learn, target_of(link))):
                found.append(Sighting(site_of(url), platform.name, rule.name, name[1]))
    return found
