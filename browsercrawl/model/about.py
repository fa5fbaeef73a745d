"""Descriptions in Dublin Core."""

from collections.abc import Iterable, Mapping

from .text import printable

# The fifteen elements, in the order in which they are shown.
ELEMENTS = {
    "title": "Its name.",
    "description": "An account of it.",
    "creator": "Who made it.",
    "contributor": "Who else had a part in it.",
    "publisher": "Who makes it available.",
    "subject": "Its topics.",
    "coverage": "The places and times that it is about.",
    "date": "A date or period in its life.",
    "language": "Its languages.",
    "type": "Its nature or genre.",
    "format": "Its file format or medium.",
    "identifier": "A reference to it, such as a call number.",
    "source": "What it is derived from.",
    "relation": "A related resource.",
    "rights": "Who holds rights in it, and how it may be used.",
}

About = tuple[tuple[str, tuple[str, ...]], ...]  # elements, each with its texts


def about_of(stated: Mapping[str, Iterable[str]]) -> About:
    """In the usual order, without empty texts and control characters."""
    texts = {element: tuple(filter(None, map(_tidy, stated.get(element, ())))) for element in ELEMENTS}
    return tuple((element, values) for element, values in texts.items() if values)


def _tidy(text: str) -> str:
    return "\n".join(printable(" ".join(line.split())) for line in text.strip().splitlines())
