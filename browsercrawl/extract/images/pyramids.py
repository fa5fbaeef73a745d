"""Deep Zoom and Zoomify: the tiles of an image, the coarsest first, so that a bound costs only detail."""

import re
from collections.abc import Iterator, Mapping
from math import ceil
from typing import Any

from ..files.lenient_xml import Element, children
from ..found import Found, Place
from ..media.renditions import whole_number

_TILES_IN_GROUP = 256


def read_deep_zoom(url: str, descriptor: Element, found: Found) -> None:
    for size in children(descriptor, "Size")[:1]:
        found.resources(_deep_zoom_tiles(url, descriptor.attrib, size.attrib), Place(url))


def read_deep_zoom_json(url: str, document: object, found: Found) -> None:
    match document:
        case {"Image": {"Size": dict(size)} as image}:
            found.resources(_deep_zoom_tiles(url, image, size), Place(url))


def _deep_zoom_tiles(url: str, image: Mapping[str, Any], size: Mapping[str, Any]) -> Iterator[str]:
    width, height, tile = map(whole_number, (size.get("Width"), size.get("Height"), image.get("TileSize")))
    if min(width, height, tile) <= 0:
        return
    address, mark, query = url.partition("?")
    folder = image.get("Url") or re.sub(r"(?:\.(?:dzi|xml|js))?/?$", "_files/", address, count=1)
    query = "" if image.get("Url") else mark + query  # OpenSeadragon passes it on, as it may be a signature
    for level, halvings in enumerate(range((max(width, height) - 1).bit_length(), -1, -1)):
        for row in range(ceil(height / (tile << halvings))):
            for column in range(ceil(width / (tile << halvings))):
                yield f"{folder}{level}/{column}_{row}.{image.get('Format', 'jpg')}{query}"


def read_zoomify(url: str, properties: Element, found: Found) -> None:
    width, height = whole_number(properties.get("WIDTH")), whole_number(properties.get("HEIGHT"))
    tile = whole_number(properties.get("TILESIZE"), 256)
    if min(width, height, tile) <= 0:
        return
    # Converters round a halved size up or down, which shifts the numbering. The stated count tells which it was.
    layouts = [_tiers(width, height, tile, round_up=round_up) for round_up in (False, True)]
    count = whole_number(properties.get("NUMTILES"))
    fitting = [tiers for tiers in layouts if sum(columns * rows for columns, rows in tiers) == count]
    for tiers in fitting[:1] or layouts:
        found.resources(_zoomify_tiles(url.rpartition("/")[0], tiers), Place(url))


def _tiers(width: int, height: int, tile: int, *, round_up: bool) -> list[tuple[int, int]]:
    """The columns and rows of each."""
    tiers = [(ceil(width / tile), ceil(height / tile))]
    while max(width, height) > tile:
        width, height = (width + round_up) // 2, (height + round_up) // 2
        tiers.insert(0, (ceil(width / tile), ceil(height / tile)))
    return tiers


def _zoomify_tiles(folder: str, tiers: list[tuple[int, int]]) -> Iterator[str]:
    number = 0
    for tier, (columns, rows) in enumerate(tiers):
        for row in range(rows):
            for column in range(columns):
                yield f"{folder}/TileGroup{number // _TILES_IN_GROUP}/{tier}-{column}-{row}.jpg"
                number += 1
