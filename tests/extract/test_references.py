import io
import json

import pytest
import tinycss2
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.annotations import Link

from browsercrawl.extract.html.css import css_urls
from tests.extract.samples import names, references


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        ("@import'a';@IMPORT /**/ url(b) print; p{background:URL( c ),url('d)')}", "a b c d)"),
        ("p{background:image-set('a' 1x, url(b) 2x, 'c' type('image/avif'));content:'no'}", "a b c"),
        (r"p{background:url(\61 \)b), url('c\'d')}", "a)b c'd"),
        ("/* url(no) */ p{content:'url(no)';a:myurl(no);b:url(#no);c:url();d:url(data:,x);e:url(n o)}", ""),
        ("@namespace s url(no); @supports (background:url(no)) { p{background:url(a)} }", "a"),
        ("@font-face{src:url(a?#iefix) format('no'),local('no')} p{background:url(b", "a? b"),
    ],
)
def test_style_sheet(css, expected):
    assert names(references("s.css", css, "text/css").resources) == expected.split()


def test_style_sheet_charset():
    found = references("s", '@charset "latin1"; p{background:url(é?é)}'.encode("latin-1"), "text/css")
    assert names(found.resources) == ["%C3%A9?%E9"]


def tokenised_urls(tokens):
    for token in tokens:
        if token.type == "url":
            yield token.value
        elif token.type == "function" and token.lower_name == "url":
            yield token.arguments[0].value
        else:
            yield from tokenised_urls(getattr(token, "arguments", None) or getattr(token, "content", None) or ())


@given(st.lists(st.sampled_from([" url(a)", ' url("b\\"") ', "/*", "*/ ", "'", '"', "\\'", "\n", "{", "}", ";", "x"])))
def test_css_agrees_with_a_full_tokeniser(pieces):
    css = "".join(pieces)
    assert list(css_urls(css)) == list(tokenised_urls(tinycss2.parse_component_value_list(css)))


def test_web_manifest():
    manifest = {"start_url": "no", "icons": [{"src": "a"}, 3], "shortcuts": [{"url": "no", "icons": [{"src": "b"}]}]}
    assert names(references("manifest.json", json.dumps(manifest), "application/json").resources) == ["a", "b"]


def test_svg():
    svg = """<?xml version="1.0"?><?xml-stylesheet href="a.css"?><svg xmlns="http://www.w3.org/2000/svg"><title/>
        <style><![CDATA[ g { fill: url(b#c) } ]]></style><a href="link"><image xlink:href="d"/></a></svg>"""
    found = references("i.svg", svg, "image/svg+xml")
    assert (names(found.resources), names(found.links)) == (["a.css", "b", "d"], ["link"])


def test_pdf():
    writer, file = PdfWriter(), io.BytesIO()
    for page, url in enumerate(["https://other.test/a", "b.pdf", "mailto:no"]):
        writer.add_blank_page(99, 99)
        writer.add_annotation(page, Link(rect=(0, 0, 9, 9), url=url))
    writer.write(file)
    found = references("get", file.getvalue(), "application/pdf")
    assert (names(found.links), found.incomplete) == (["https://other.test/a", "b.pdf"], None)
    assert "damaged" in references("a.pdf", file.getvalue()[:40], "").incomplete


@pytest.mark.parametrize("name", ["a.css", "a.svg", "a.webmanifest", "a.m3u8", "a.mpd", "a.pdf"])
@pytest.mark.parametrize("content", [b"", b"\xff\xfe\0", b"[" * 9999, b"<MPD><", b"#EXTM3U\n#EXTINF:x\n", b"Not found"])
def test_nonsense_gives_nothing(name, content):
    found = references(name, content, "")
    assert found.resources == found.links == []
