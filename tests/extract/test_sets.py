"""Sets that a manifest stands for: tiles, the parts of a book, a search index."""

import gzip
import json

import cbor2
import pytest

from browsercrawl.extract.limits import MAX_SET_SIZE
from browsercrawl.extract.sniff import manifest_of_tile
from tests.extract.samples import HOME, names, references, study


def iiif(api, **fields):
    document = {"@context": f"http://iiif.io/api/{api}/context.json", **fields}
    return references("any", json.dumps(document).replace("/", "\\/"), "application/ld+json")


def requests(version, ways=("w,",), **fields):
    found = iiif(f"image/{version}", **{"id": HOME + "i", "width": 601, "height": 300} | fields)
    return [name.removeprefix("i/").removesuffix("/0/default.jpg") for name in names(found.spelled(ways))]


def test_iiif_tiles_in_each_viewers_spelling():
    tiles = [{"width": 512, "scaleFactors": [1, 2]}]
    by_width = ["full/301,", "0,0,601,300/301,", "0,0,512,300/512,", "512,0,89,300/89,"]
    assert requests(2, (), tiles=tiles, profile="level0") == by_width
    assert requests(2, ["w,"], tiles=tiles)[2:] == by_width[1:]
    assert requests(2, ["w,h"], tiles=tiles)[-2:] == ["0,0,512,300/512,300", "512,0,89,300/89,300"]
    assert len(requests(2, (), tiles=tiles)) == 8
    assert requests(3, tiles=tiles) == [
        *("full/301,150", "0,0,601,300/301,150", "0,0,512,300/512,300", "512,0,89,300/89,300")
    ]
    assert "0,0,601,300/300," in requests(2, tiles=tiles, sizes=[{"width": 300, "height": 150}])
    assert {"full/full", "full/max", "full/601,"} < set(requests(2, tiles=[{"width": 1024, "scaleFactors": [1]}]))


def test_iiif_without_tiles():
    sizes = [{"width": 60, "height": 30}]
    assert requests(3, profile="level0", sizes=sizes) == ["full/60,30", "full/max"]
    assert "256,256,256,44/256," in requests(2, profile=["http://iiif.io/api/image/2/level2.json"])
    assert requests(3, profile="level0", preferredFormats=["jp2", "png"]) == ["full/max/0/default.png"]


def test_set_is_cut_at_its_bound_with_the_coarse_levels_whole():
    found = iiif("image/3", id="i", width=10**12, height=10**12, tiles=[{"width": 256, "scaleFactors": [1]}])
    assert (len(found.resources), "/full/" in found.resources[0].url) == (MAX_SET_SIZE, True)
    assert "100,000" in found.incomplete


def test_iiif_manifests():
    service = {"@id": "page", "profile": "http://iiif.io/api/image/2/level2.json"}
    image = {"resource": {"@id": "no", "@type": "dctypes:Image", "service": service}}
    canvas = {"@id": "no", "images": [image], "otherContent": [{"@id": "notes"}], "thumbnail": "small"}
    found = iiif("presentation/2", sequences=[{"canvases": [canvas], "rendering": {"@id": "a.pdf"}}], within="no")
    assert (names(found.resources), names(found.links)) == (["small", "page/info.json", "notes"], ["a.pdf"])

    choice = {"type": "Choice", "items": [{"id": "plain", "type": "Image"}, {"id": "film", "type": "Video"}]}
    canvas = {
        "items": [{"id": "no", "type": "AnnotationPage", "items": [{"body": choice}]}],
        "annotations": [{"id": "notes", "type": "AnnotationPage"}],
    }
    found = iiif("presentation/3", items=[canvas], service=[{"id": "no", "type": "SearchService2"}])
    assert [(name, each.media) for name, each in zip(names(found.resources), found.resources, strict=True)] == [
        *(("plain", False), ("film", True), ("notes", False))
    ]


def test_iiif_collection_owns_up_to_what_it_leaves():
    members = [{"id": "book", "type": "Manifest"}, {"id": "shelf", "type": "Collection"}]
    found = iiif("presentation/3", type="Collection", items=members)
    assert (names(found.resources), "collection" in found.incomplete) == (["book"], True)


def test_deep_zoom():
    namespace = "http://schemas.microsoft.com/deepzoom/2008"
    xml = f'<Image xmlns="{namespace}" TileSize="2" Format="png"><Size Width="3" Height="2"/></Image>'
    tiles = ["0/0_0.png", "1/0_0.png", "2/0_0.png", "2/1_0.png"]
    assert names(references("a.dzi?k", xml, "application/octet-stream").resources) == [f"a_files/{t}?k" for t in tiles]
    image = {"xmlns": namespace, "Url": "t/", "TileSize": "2", "Format": "png", "Size": {"Width": 3, "Height": 2}}
    found = references("a", json.dumps({"Image": image}), "application/json")
    assert names(found.resources) == [f"t/{tile}" for tile in tiles]


@pytest.mark.parametrize(("count", "last"), [(374, "TileGroup1/4-16-16.jpg"), (409, "TileGroup1/5-16-16.jpg")])
def test_zoomify_count_tells_how_sizes_were_rounded(count, last):
    xml = f'<IMAGE_PROPERTIES WIDTH="4097" HEIGHT="4097" NUMTILES="{count}" TILESIZE="256"/>'
    tiles = names(references("ImageProperties.xml", xml, "text/xml").resources)
    assert (len(tiles), tiles[0], tiles[-1]) == (count, "TileGroup0/0-0-0.jpg", last)


@pytest.mark.parametrize(
    ("tile", "manifest"),
    [
        ("a/TileGroup0/1-0-1.jpg", "a/ImageProperties.xml"),
        ("a_files/9/0_1.jpeg?k", "a.dzi?k"),
        ("a/1024,0,1024,1024/512,/0/default.jpg", "a/info.json"),
        ("a/310,75,400,400/200,/0/default.jpg", None),
        ("a/full/200,/0/default.jpg", None),
    ],
)
def test_tile_leads_to_its_manifest(tile, manifest):
    assert manifest_of_tile(HOME + tile) == (manifest and HOME + manifest)


def test_pagefind_is_found_without_typing():
    entry = "pagefind/pagefind-entry.json"
    bundled = references("js/a.js", 'new UI({bundlePath:base.replace(/\\/$/,"")+"/pagefind/"})', "text/javascript")
    assert names(bundled.resources) == [f"https://www.site.test/{entry}", entry, f"js/{entry}"]
    assert names(references("find/pagefind-ui.js", "'pagefind'", "").resources) == ["find/pagefind-entry.json"]
    inline = study('<script>box.onfocus = () => import("./find/pagefind.js")</script><code>"/pagefind/"</code>')
    assert names(inline.resources) == ["find/pagefind-entry.json"]


def test_pagefind_index():
    entry = {
        "version": "1.3.0",
        "languages": {"de": {"hash": "de_1", "wasm": "de"}, "x": {"hash": "x_2", "wasm": None}},
    }
    assert names(references("pagefind-entry.json?ts=1", json.dumps(entry), "application/json").resources) == [
        *("pagefind.js", "wasm.de.pagefind", "pagefind.de_1.pf_meta", "wasm.unknown.pagefind", "pagefind.x_2.pf_meta")
    ]
    meta = ["1.6.0", [["a", 5], ["b", 5, ""], ["c", 5, "group"]], [["x", "z", "i"]], [["kind", "f"]], []]
    found = references("pagefind.de_1.pf_meta", gzip.compress(b"pagefind_dcd" + cbor2.dumps(meta)), "")
    fragments = [f"fragment/{name}.pf_fragment" for name in ("a", "b", "group")]
    assert names(found.resources) == ["index/i.pf_index", "filter/f.pf_filter", *fragments]
    assert "not known" in references("a.pf_meta", b"pagefind_dcd\x01", "").incomplete
