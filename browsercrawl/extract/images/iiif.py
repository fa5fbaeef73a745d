"""IIIF: the tiles of an image (Image API 1.1 to 3) and the content of a manifest (Presentation API 2 and 3)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from typing import Any

from ..found import Found, Place
from ..limits import MAX_COLLECTION_MANIFESTS
from ..media.renditions import whole_number

Node = dict[str, Any]

_SHOWN_FORMATS = ("jpg", "jpeg", "png", "webp", "avif", "gif")
_LARGEST_THUMBNAIL = 1024
_TILE_SIZE = re.compile(r",\d+/\d+,(\d*)/0/[^/]+$")
# Where content is. The other keys lead to what a resource is part of, or repeat its canvases.
_CONTENT_KEYS = (
    *("thumbnail", "logo", "provider", "sequences", "mediaSequences", "canvases", "elements", "items", "images"),
    *("resource", "resources", "body", "default", "item", "source", "full", "otherContent", "annotations"),
    *("placeholderCanvas", "accompanyingCanvas"),
)
_LINK_KEYS = ("rendering", "homepage", "related", "seeAlso")


def read_iiif(url: str, document: object, found: Found) -> None:
    if not isinstance(document, dict):
        return
    if _type_of(document) == "collection":
        _collection(document, Place(url), found)
    elif "/api/presentation/" in str(document.get("@context")):
        _content(document, Place(url), found)
    elif image := _Image.described_by(url, document):
        found.resources(image.urls(), Place(url))
        if image.has_two_spellings:
            for resource in found.references().resources:
                if size := _TILE_SIZE.search(resource.url):
                    found.spellings.setdefault("w,h" if size[1] else "w,", set()).add(resource.url)


@dataclass(frozen=True)
class _Image:
    """Replay answers only the very URL that was stored, and viewers spell some tiles differently.

    So those get each spelling of OpenSeadragon (which Mirador, Universal Viewer and TIFY use), Leaflet and OpenLayers.
    """

    info: Node
    base: str
    version: int
    width: int
    height: int
    sizes: list[tuple[int, int]]

    @staticmethod
    def described_by(url: str, info: Node) -> "_Image | None":
        width, height = whole_number(info.get("width")), whole_number(info.get("height"))
        if width <= 0 or height <= 0:
            return None
        context = str(info.get("@context"))
        version = 3 if "/image/3/" in context else 2 if "/image/2/" in context else 1
        sizes = [(whole_number(size.get("width")), whole_number(size.get("height"))) for size in _nodes(info, "sizes")]
        base = _id_of(info) or url.partition("/info.json")[0]
        return _Image(info, base, version, width, height, sorted(size for size in sizes if min(size) > 0))

    @property
    def has_two_spellings(self) -> bool:
        """Before version 3 a tile's size is `w,`, but OpenSeadragon 6 asks all but static servers for `w,h`."""
        return self.version < 3 and "level0" not in str(self.info.get("profile"))

    def urls(self) -> Iterator[str]:
        """The coarsest first, so that a bound costs only detail."""
        preferred = [name for name in _values(self.info, "preferredFormats") if name in _SHOWN_FORMATS]
        file = f"{'native' if self.version == 1 else 'default'}.{preferred[0] if preferred else 'jpg'}"
        for region, size in self._requests():
            yield f"{self.base}/{region}/{size}/0/{file}"

    def _requests(self) -> Iterator[tuple[str, str]]:
        levels = self._levels()
        for width, height in self.sizes:
            if not levels or max(width, height) <= _LARGEST_THUMBNAIL:
                yield from (("full", size) for size in (*self._spellings(width, height), f"{width},{height}"))
        if not levels:
            yield "full", "max" if self.version == 3 else "full"
        for scale, tile_width, tile_height in sorted(levels, reverse=True):
            yield from self._tiles(scale, tile_width, tile_height)

    def _levels(self) -> set[tuple[int, int, int]]:
        """Each scale factor with its tiles' width and height."""
        grids = [
            (whole_number(tiles.get("width")), whole_number(tiles.get("height")), _values(tiles, "scaleFactors"))
            for tiles in _nodes(self.info, "tiles")
        ]
        if width := whole_number(self.info.get("tile_width")):
            grids.append((width, whole_number(self.info.get("tile_height")), _values(self.info, "scale_factors")))
        if not grids and not _is_static(self.info):  # each viewer then chooses a size of its own
            shortest = min(self.width, self.height)
            grids = [(256, 0, []), (max((n for n in (256, 512, 1024) if n <= shortest), default=shortest), 0, [])]
        levels = set()
        for width, height, factors in grids:
            if width <= 0 or height < 0:
                continue
            height = height or width
            scales = {scale for scale in map(whole_number, factors) if scale > 0}
            if len(grids) == 1 or not scales:  # viewers halve the image whatever the list says
                tiles_across = max(ceil(self.width / width), ceil(self.height / height))
                coarsest = max(tiles_across, *scales) if scales else max(self.width, self.height)
                scales |= {2**n for n in range((coarsest - 1).bit_length() + 1)}
            levels |= {(scale, width, height) for scale in scales}
        return levels

    def _tiles(self, scale: int, tile_width: int, tile_height: int) -> Iterator[tuple[str, str]]:
        # A level's size is rounded up, unless the server lists it, in which case OpenSeadragon takes that.
        exact = self.width / scale, self.height / scale
        listed = [size for size in self.sizes if abs(size[0] - exact[0]) < 1 and abs(size[1] - exact[1]) < 1]
        level_sizes = dict.fromkeys([(ceil(exact[0]), ceil(exact[1])), *listed])
        across, down = tile_width * scale, tile_height * scale
        for y in range(0, self.height, down):
            for x in range(0, self.width, across):
                regions = [f"{x},{y},{min(across, self.width - x)},{min(down, self.height - y)}"]
                if across >= self.width and down >= self.height:
                    regions.insert(0, "full")
                for level_width, level_height in level_sizes:
                    size = min(tile_width, level_width - x // scale), min(tile_height, level_height - y // scale)
                    if min(size) > 0:
                        yield from ((region, spelling) for region in regions for spelling in self._spellings(*size))

    def _spellings(self, width: int, height: int) -> list[str]:
        if self.version == 3:
            return (
                [f"{width},{height}", "max"] if (width, height) == (self.width, self.height) else [f"{width},{height}"]
            )
        sizes = [f"{width},", f"{width},{height}"] if self.has_two_spellings else [f"{width},"]
        return [*sizes, "full", "max"] if width == self.width else sizes


def _content(node: Node, place: Place, found: Found) -> None:
    _own_resources(node, place, found)
    for key in _LINK_KEYS:
        for value in _values(node, key):
            found.link(_id_of(value) or None, place)
    for key in _CONTENT_KEYS:
        for value in _values(node, key):
            if key in ("thumbnail", "logo", "otherContent"):
                found.resource(_id_of(value), place)
            elif isinstance(value, dict):
                _content(value, place, found)


def _own_resources(node: Node, place: Place, found: Found) -> None:
    kind = _type_of(node)
    services = [service for service in _nodes(node, "service") if _is_image_service(service)]
    for service in services:
        found.resource(f"{_id_of(service).removesuffix('/info.json').rstrip('/')}/info.json", place)
    if kind in ("sound", "audio", "video", "movingimage"):
        found.resource(_id_of(node), place, media=True)
    elif _is_loaded_by_viewers(node, services):
        found.resource(_id_of(node), place)


def _is_loaded_by_viewers(node: Node, services: list[Node]) -> bool:
    kind = _type_of(node)
    if kind == "image":
        return all(map(_is_static, services))  # otherwise viewers use tiles, and the whole is costly to make
    if kind in ("annotationlist", "annotationpage"):
        return "items" not in node and "resources" not in node
    return kind == "model" or node.get("format") in ("text/vtt", "application/pdf")


def _collection(node: Node, place: Place, found: Found) -> None:
    """A collection may hold a whole library, on any host, so only a bounded part is taken as embeds."""
    members = [member for key in ("items", "members", "manifests", "collections") for member in _nodes(node, key)]
    manifests = [member for member in members if _type_of(member) == "manifest"][:MAX_COLLECTION_MANIFESTS]
    for holder in node, *members:
        for thumbnail in _values(holder, "thumbnail"):
            found.resource(_id_of(thumbnail), place)
    for manifest in manifests:
        found.resource(_id_of(manifest), place)
    for member in members:
        found.link(_id_of(member) or None, place)
    if len(manifests) < len(members):
        found.fell_short(f"of a IIIF collection, {MAX_COLLECTION_MANIFESTS} manifests are taken, and no collections")


def _is_image_service(service: Node) -> bool:
    marks = f"{service.get('@context')} {service.get('profile')}"
    is_image = _type_of(service).startswith("imageservice") or "/api/image/" in marks or "/image-api/" in marks
    return is_image and bool(_id_of(service))


def _is_static(service: Node) -> bool:
    """Level 0 serves only what was cut beforehand."""
    profile = str(service.get("profile"))
    return "level0" in profile and "sizeByW" not in f"{profile} {service.get('extraFeatures')}"


def _type_of(node: Node) -> str:
    return str(node.get("type") or node.get("@type")).rpartition(":")[2].lower()


def _id_of(value: object) -> str:
    address = value.get("id") or value.get("@id") if isinstance(value, dict) else value
    return address if isinstance(address, str) else ""


def _values(node: Node, key: str) -> list[Any]:
    """In JSON-LD one value may stand for a list."""
    value = node.get(key)
    return value if isinstance(value, list) else [] if value is None else [value]


def _nodes(node: Node, key: str) -> list[Node]:
    return [value for value in _values(node, key) if isinstance(value, dict)]
