"""Recognising the software behind a page by the marks that it leaves."""

import re
from functools import cache

from selectolax.lexbor import LexborHTMLParser

from ..model.http import Response, header
from ..model.urls import normalize
from ..scope.home import site_of
from ..scope.platforms import Platform, Sighting, known_platforms, target_of


def platforms_of(url: str, response: Response, tree: LexborHTMLParser) -> list[Sighting]:
    has_marks = tree.css_first(_any_mark()) is not None
    found = []
    for platform in known_platforms().values():
        by_header = any(text in header(response.headers, name) for name, text in platform.headers.items())
        if by_header or (has_marks and tree.css_first(",".join(platform.marks)) is not None):
            found += [Sighting(site_of(url), platform.name), *_learn(url, platform, tree)]
    return found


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
