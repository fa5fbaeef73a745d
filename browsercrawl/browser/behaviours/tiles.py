"""Tells a map's tiles by their URLs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Set
from urllib.parse import urlsplit

MOST_COMPARED = 100
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
MANIFEST = re.compile(r"(.+)(?:info\.json|\.dzi|ImageProperties\.xml)(?:\?.*)?")


def tile_layers(found: Set[str], requested: Set[str]) -> set[str]:
    """The shapes of the found URLs whose numbers, with those of earlier ones, span a grid. Hosts may take turns."""
    shapes = {shape for shape, tiles in _by_shape(found & requested).items() if len(tiles) > 1}
    known = _by_shape(requested) if shapes else {}
    return {shape for shape in shapes if _is_grid(known[shape][:MOST_COMPARED])}


def have_manifest(found: Set[str], requested: Set[str]) -> bool:
    """Whether the page has read an IIIF, Deep Zoom or Zoomify description, from which the crawl takes all tiles."""
    stems = tuple(urlsplit(match[1]).path for url in requested if (match := MANIFEST.fullmatch(url)))
    return any(urlsplit(url).path.startswith(stems) for url in found & requested)


def _by_shape(urls: Iterable[str]) -> dict[str, list[list[str]]]:
    numbers = defaultdict(list)
    for url in sorted(urls):
        address = url.split("/", 3)[-1]
        numbers[NUMBER.sub("#", address)].append(NUMBER.findall(address)[-8:])
    return numbers


def _is_grid(tiles: list[list[str]]) -> bool:
    """Whether two columns share two rows."""
    for x in range(min(map(len, tiles))):
        for y in range(x):
            columns = defaultdict(set)
            for tile in tiles:
                columns[tile[x]].add(tile[y])
            rows = [each for each in columns.values() if len(each) > 1]
            if any(len(one & other) > 1 for position, one in enumerate(rows) for other in rows[:position]):
                return True
    return False
