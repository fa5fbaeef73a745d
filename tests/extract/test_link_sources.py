"""Links that are not anchors: in forms, feeds, XML and Office files."""

import io
import json
import zipfile

import pytest

from browsercrawl.model.judgement import Via
from browsercrawl.model.page import RenderedDom
from tests.extract.samples import HOME, names, references, study

FILTERS = """<form action="list?dropped"><input type=hidden name=h value="a b~*"><input name=q>
    <select name=s><option value="">All<option {b}> b  c <option disabled>no</select>
    <input type=radio name=r value=1 checked><input type=radio name=r value=2><input type=checkbox name=c {c}>
    <input type=checkbox name=no disabled><button name=go value=1>Go</button><button name=other>Other</button></form>"""


def test_form_changes_one_field_at_a_time():
    changes = ["s=&r=1", "s=b+c&r=1", "s=&r=2", "s=&r=1&c=on"]
    expected = [f"list?h=a+b%7E*&q=&{change}&go=1" for change in changes]
    assert names(study(FILTERS.format(b="", c="")).links) == expected
    result = study(FILTERS.format(b="selected", c="checked"), url=HOME + "list?s=b+c&r=1&c=on")
    assert names(result.links) == expected


@pytest.mark.parametrize(("added", "expected"), [(2, True), (20, False)])
def test_the_fields_that_exploring_adds_to_a_form_are_read_unless_it_is_a_query_builder(added, expected):
    form = "<form action=list><input type=checkbox name=a>{}</form>"
    fields = "".join(f"<input type=checkbox name=more{n}>" for n in range(added))
    explored = RenderedDom(HOME + "page", HOME, form.format(fields), is_main=True, is_explored=True)
    links = names(study("", [explored, RenderedDom(HOME + "page", HOME, form.format(""))]).links)
    assert (links[0], "list?more1=on" in links) == ("list?a=on", expected)


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("<base href=/else/><form>{}<input type=submit></form>", ["page?s=%E9"]),
        ("<form id=f action=x></form><select form=f name=t><option>1</select>", ["x?t=1"]),
        ("<form><select name=t onchange=go()><option>1</select><button name=b></button></form>", ["page?t=1"]),
        ("<form action=x><input type=checkbox name=t checked></form>", ["x?"]),
        ("<form>{}</form>", []),
        ("<form action=x method=POST>{}</form>", []),
        ("<form action=x>{}<textarea name=message></textarea></form>", []),
        ("<form action=x>{}<input name=q required></form>", []),
        ("<form action=mailto:a@b>{}</form>", []),
    ],
)
def test_which_forms_give_links(form, expected):
    html = form.format("<select name=s><option>&eacute;</select>")
    assert names(study(html, type="text/html; charset=latin1").links) == expected


@pytest.mark.parametrize("action", ["cart/add", "poll/vote", "posts/7/delete"])
def test_form_that_commands_is_put_on_record_as_an_action(action):
    (link,) = study(f"<form action={action}><input type=radio name=choice value=2></form>").links
    assert link.via is Via.ACTION


def test_form_with_too_many_choices_marks_its_page():
    assert (
        "choices" in study("<form action=x><select name=n>" + "".join(f"<option>{n}" for n in range(2001))).incomplete
    )


RSS = f"""<?xml version="1.0"?><?xml-stylesheet href="look.xsl"?><rss version="2.0"><channel><item><link>post</link>
    <guid>{HOME}?p=1</guid><comments>{HOME}no</comments><enclosure url="{HOME}a.mp3"/></item></channel></rss>"""
ATOM = """<!-- <rss> --><feed xmlns="http://www.w3.org/2005/Atom"><entry><id>urn:1</id><link href="post"/>
    <link rel="replies" href="no"/><link rel="enclosure" href="a.mp3"/></entry></feed>"""
JSON_FEED = {"version": "https://jsonfeed.org/version/1", "items": [{"url": "post", "attachments": [{"url": "a.mp3"}]}]}


@pytest.mark.parametrize(
    "feed", [RSS, ATOM, f"<?xml version='1.0' encoding='UTF-16'?>{ATOM}".encode("utf-16"), json.dumps(JSON_FEED)]
)
@pytest.mark.parametrize("type", ["application/rss+xml", "text/plain"])
def test_feed(feed, type):
    found = references("feed", feed, type)
    assert (names(found.links), names(found.resources)) == (["post", "a.mp3"], ["look.xsl"] if feed is RSS else [])


def test_xml_and_its_style_sheet():
    xml = f"""<?xml-stylesheet type="text/xsl" href="a.xsl?b&amp;c"?><aid xmlns:x="http://www.w3.org/1999/xlink">
        <scan x:href="scan.pdf"/><see> {HOME}next </see><p>not {HOME}this</p></aid>"""
    found = references("a.xml", xml, "text/xml")
    assert (names(found.resources), names(found.links)) == (["a.xsl?b&c"], ["scan.pdf", "next"])
    xslt = """<!DOCTYPE x [<!ENTITY nbsp "&#160;">]><x:transform xmlns:x="http://www.w3.org/1999/XSL/Transform">
        <x:import href="b.xsl"/><x:variable select="document('c.xml')/a"/>&nbsp;<link rel="stylesheet" href="d.css"/>
        <img src="e.png"/><img src="{@no}"/><style>p{background:url(f.png)}</style></x:transform>"""
    found = references("a.xsl", xslt, "application/xslt+xml")
    assert (names(found.resources), found.incomplete) == (["b.xsl", "c.xml", "d.css", "e.png", "f.png"], None)


def package(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


RELATIONSHIPS = """<Relationships><Relationship Type="x/image" Target="no"/>
    <Relationship Type="x/hyperlink" Target="b.pdf" TargetMode="External"/>
    <Relationship Type="x/hyperlink" Target="\\\\server\\no" TargetMode="External"/></Relationships>"""
SPLIT_FIELD = '<p><instrText>HYPERLINK "b.</instrText><instrText>pdf"</instrText><fldChar/></p>'
OPEN_DOCUMENT = '<p xmlns:x="http://www.w3.org/1999/xlink"><a x:href="../b.pdf"/><a x:href="#no"/></p>'
OFFICE_FILES = {
    "a.pptx": package("ppt/slides/_rels/slide1.xml.rels", RELATIONSHIPS),
    "a.docx": package("word/footnotes.xml", SPLIT_FIELD),
    "a.xlsx": package("xl/worksheets/sheet1.xml", '<c><f>HYPERLINK("b.pdf","B")</f></c>'),
    "a.odt": package("content.xml", OPEN_DOCUMENT),
    "a.xls": b"\xd0\xcf\x11\xe0\1" + f"{HOME}b.pdf\0".encode("utf-16-le"),
    "a.rtf": b'{\\rtf1{\\field{\\*\\fldinst HYPERLINK "b.pdf"}}}',
}


@pytest.mark.parametrize("name", OFFICE_FILES)
def test_office_file(name):
    found = references(name, OFFICE_FILES[name], "application/octet-stream")
    assert (names(found.links), found.incomplete) == (["b.pdf"], None)


def test_office_file_that_cannot_be_read_says_so():
    assert "damaged" in references("a.docx", b"PK\3\4", "").incomplete
    assert "larger" in references("a.odt", package("content.xml", b" " * 100_000_001), "").incomplete
