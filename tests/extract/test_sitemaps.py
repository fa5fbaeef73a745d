import gzip

import pytest

from browsercrawl.extract.files.sitemaps import Sitemap, read_sitemap
from tests.extract.samples import HOME, served

A, B = HOME + "a?x=1&y=2", HOME + "b"
URLSET = f"""<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url>
    <loc> {A.replace("&", "&amp;")} </loc><image:image><image:loc>no</image:loc></image:image></url>
    <url><loc><![CDATA[{B}]]></loc></url></urlset>"""


def read(content, **more):
    return read_sitemap(HOME + "sitemap.xml", *served(content, "", **more))


@pytest.mark.parametrize(
    "content",
    [
        URLSET,
        "\ufeff\n  " + URLSET.replace("&amp;", "&"),
        URLSET.encode("utf-16"),
        gzip.compress(URLSET.encode(), mtime=0),
        f"\ufeff{A}\r\n\r\nnot a URL\r\n {B} \r\n{B}",
        f"{A}\n{B}".encode("utf-16"),
        f"<rss><channel><link>no</link><item><link>{A}</link></item><item><link>b</link></item></channel></rss>",
        f'<feed xmlns="x"><entry><link href="{A}"/><link rel="edit" href="no"/><link href="b"/></entry></feed>',
    ],
    ids=lambda content: ascii(content[:12]),
)
def test_forms(content):
    expected = Sitemap([A, B], is_prose=isinstance(content, str) and "not a URL" in content)
    assert read(content) == expected
    assert read(gzip.compress(served(content)[1].content), Content_Encoding="gzip") == expected


def test_index():
    assert read(f"<sitemapindex><sitemap><loc>{B}</loc></sitemap></sitemapindex>") == Sitemap([], [B])


@pytest.mark.parametrize("content", ["", "<!DOCTYPE html><p>Gone<br>", "Not found", "<Error><Code>no</Code></Error>"])
def test_a_missing_sitemap_is_no_problem(content):
    assert read(content) == Sitemap(is_prose=content == "Not found")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entities_are_refused(encoding):
    content = '<!DOCTYPE urlset [<!ENTITY a "b">]><urlset><url><loc>&a;</loc></url></urlset>'
    assert read(content.encode(encoding)) == Sitemap(problem="it declares XML entities, which are refused")


def test_one_that_breaks_off_keeps_its_start_and_says_so():
    found = read(URLSET[: URLSET.rindex("<url>")])
    assert (found.urls, found.problem) == ([A], "its XML breaks off")


def test_half_a_url_is_not_taken():
    assert read(f"<urlset><url><loc>{B}</loc></url><url><loc>{HOME}hal").urls == [B]
