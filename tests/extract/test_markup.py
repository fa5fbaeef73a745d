from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from browsercrawl.extract import limits
from browsercrawl.extract.found import Found, Place
from browsercrawl.extract.html.document import parse
from browsercrawl.extract.html.markup import read_markup
from browsercrawl.model.judgement import Link, Via
from browsercrawl.model.page import RenderedDom
from fixtures.content import image
from tests.extract.samples import HOME, names, references, study


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<img src=a srcset="b 1x,c,d.png 2x, e,, f (x,y) 3x, data:image/gif;base64,AA 4x">', "a b c,d.png e f"),
        ("<picture><source srcset=a><img src=b></picture><input type=IMAGE src=c><input src=no>", "a b c"),
        ("<video src=a poster=b><source src=c><track src=d></video><audio src=e></audio>", "a b c d e"),
        ("<object data=a><param name=movie value=b><param name=x value=no></object><embed src=c>", "a b c"),
        ('<link rel="Shortcut Icon" href=a><link rel=apple-touch-icon href=b><link rel=manifest href=c>', "a b c"),
        ('<link rel=preload imagesrcset="a 1x, b 2x"><link rel="alternate stylesheet" href=c>', "a b c"),
        ("<link rel=preconnect href=no><link rel=dns-prefetch href=no><link rel=pingback href=no>", ""),
        ("<meta property=og:image content=a.png><meta property=og:image:width content=1.5>", "a.png"),
        ("<meta property=og:video content=/dir/a.mp4><meta property=og:url content=/no>", "a.mp4"),
        ("<body background=a><table><td background=b><p style='background:url(&quot;c&quot;)'>", "a b c"),
        ("<style>@import 'a'; @media print { p { background: url(b) } }</style>", "a b"),
        ("<head><noscript><img src=a><link rel=stylesheet href=b></noscript>", "a b"),
        ("<template><img src=a><template><img src=b></template><img src='{{no}}'></template>", "a b"),
        ("<p><template shadowrootmode=closed><style>p{background:url(a)}</style></template>", "a"),
        ("<script type=text/template><img src=a><img src='<%= no %>'></script><script>'<img src=no>'</script>", "a"),
        ("<iframe src=a srcdoc='<base href=sub/><img src=b>'></iframe><iframe src=about:blank></iframe>", "a sub/b"),
        (
            "<svg><image href=a /><use xlink:href='b#i'/><use href=#no /><feImage href=c /><g fill='url(d#e)'>",
            "a b c d",
        ),
        ("<img src=a><base href=sub/><base href=no/>", "sub/a"),
        ("<img src=''><img src=' '><img src=#><img src=blob:x><!-- <img src=no> --><textarea><img src=no>", ""),
        (
            "<img data-src=/dir/a data-lazy-srcset='b.jpg 1x, c.jpg 2x' data-quelle=d.webp?v=1>",
            "a b.jpg c.jpg d.webp?v=1",
        ),
        ('<p data-bg=\'url(a)\' data-x=\'{"big": "\\/dir\\/b.png", "n": "no.png"}\'>', "a b.png"),
        ("<p data-slides='/dir/a.png,/dir/b.png'><amp-img src=c.png></amp-img>", "a.png b.png c.png"),
        ("<img alt=no.png title=no.png data-filename=no.png data-src='/{width}/no.png' :src='no.png'>", ""),
        ("<p data-target=.no data-version=1.2 data-url=/no data-image-ratio=16/9 data-image-size=1.5>", ""),
        ("<p data-title-image=a.png data-alt=/dir/b.png>", "a.png b.png"),
        ("<form action=no><button formaction=no></button></form><q cite=no></q>", ""),
    ],
)
def test_resources(html, expected):
    assert names(study(html).resources) == expected.split()


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<a href=' a#x '></a><a href=a></a><a href=#top></a><a href=mailto:x></a><a href='javascript:f()'>", "a"),
        ("<a href=#/route></a><a href=b#!c></a>", "page#/route b#!c"),
        ("<map><area href=a></map><svg><a xlink:href=b /></svg><noscript><a href=c></a></noscript>", "a b c"),
        ("<link rel=next href=a><link rel=alternate type=application/json+oembed href=no>", "a"),
        ("<frameset><frame src=frame><noframes><a href=a></a></noframes></frameset>", "a"),
        ("<div data-href=/dir/a><a href='${no}' ping=no></a><a :href=no></a>", "a"),
    ],
)
def test_links(html, expected):
    assert names(study(html).links) == expected.split()


def test_media_is_marked():
    found = study("<video poster=a><source src=b><track src=c></video><p data-clip=d.mp4>").resources
    assert [resource.media for resource in found] == [False, True, False, True]


def test_headers():
    found = study("<base href=/other/>", Link='<a,b>; rel="preload"; title="x, <no>", <c>; rel=next', Refresh="9; d")
    assert (names(found.resources), names(found.links), found.redirect) == (["a,b"], ["c", "d"], None)


@pytest.mark.parametrize(
    ("content", "redirect", "links"),
    [
        ("0;url=a", "a", []),
        ("1.5 , URL = 'a' x", "a", []),
        ("30; url=a", None, ["a"]),
        ("0", None, []),
        ("0; url=page", None, []),
        ("soon; url=a", None, []),
    ],
)
def test_refresh(content, redirect, links):
    found = study(f'<meta http-equiv=Refresh content="{content}">')
    assert (found.redirect, names(found.links)) == (redirect and HOME + redirect, links)


def test_refresh_for_browsers_without_scripts_is_no_redirect():
    assert study("<noscript><meta http-equiv=refresh content='0;url=a'></noscript>").redirect is None


def test_empty_tags_in_xhtml_swallow_nothing():
    assert names(study('<title/><script src="a"/><img src="b"/>', type="application/xhtml+xml").resources) == ["a", "b"]


def test_rendered_doms_add_to_the_source_and_foreign_frames_are_marked():
    doms = [
        RenderedDom("https://other.test/", "https://other.test/", f"<a href=x></a><a href={HOME}b></a><img src=i>"),
        RenderedDom("https://cdn.site.test/", "https://cdn.site.test/", "<a href=y></a>"),
        RenderedDom(HOME + "page", HOME + "sub/", "<base href=sub/><a href=../b>\ud800</a>", is_main=True),
    ]
    found = study("<a href=a></a>", doms)
    assert found.links == [
        Link(HOME + "a"),
        Link(HOME + "b"),
        Link("https://other.test/x", Via.FOREIGN_FRAME),
        Link("https://cdn.site.test/y"),
    ]
    assert names(found.resources) == ["https://other.test/i"]


def test_players():
    frames = ["https://www.youtube.com/embed/x", "https://tv.other.test/player/1", "/video/own", "//a.test/maps/embed"]
    assert study("".join(f"<iframe src={url}></iframe>" for url in frames)).players == frames[:2]
    assert study("<video src=a.mp4></video>").players == []


def test_a_frame_gives_only_its_embeds():
    found = references("frame", "<a href=a></a><img src=b>", "text/html")
    assert (names(found.resources), found.links) == (["b"], [])


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ("".join(f"<a href={n}></a>" for n in range(limits.MAX_LINKS + 1)), "50,000 links"),
        ("<div>" * 100_000, "nest"),
        ("<!>" * limits.MAX_TAGS, "tags"),
        (f"<base href=/{'x' * 100_000}/>" + "".join(f"<a href={n}></a>" for n in range(1000)), "characters"),
    ],
    ids=lambda value: value[:12],
)
def test_limits_are_reported_and_what_came_before_is_kept(html, reason):
    found = study(f"<a href={HOME}first></a>{html}", rules=None)
    assert reason in found.incomplete
    assert names(found.links)[0] == "first"


TAGS = "a p svg math table td template slot main article nav h1 pre select noscript frameset body title style li"
ATTRIBUTES = ["", " shadowrootmode=open", " href", " href=//[", " hidden", " class=menu", " slot=a", " srcdoc=<p>"]
PIECES = st.one_of(
    st.builds("<{}{}>".format, st.sampled_from(TAGS.split()), st.sampled_from(ATTRIBUTES)),
    st.builds("</{}>".format, st.sampled_from(TAGS.split())),
    st.sampled_from(["word ", "prose " * 50, "\0", "<!--", "&#1;"]),
)


@given(st.lists(PIECES, max_size=40))
def test_any_markup_is_studied(pieces):
    found = study(f"<link rel=next href=first>{''.join(pieces)}")
    assert names(found.links)[0] == "first"
    assert "\x01" not in found.text + found.content.markdown


def test_covers_all_that_chromium_loads_from_a_plain_page(server, browser_type_launch_args):
    html = """<meta charset=shift_jis><link rel=stylesheet href=" s.css "><link rel=preload as=image href=pre.png>
        <style>@import url( 'i.css' ); p { background: -webkit-image-set(url(e\\ \\66.png) 1x), URL(日本.png?日本) }
        @font-face { font-family: f; src: url(f.woff?#x) } b { font-family: f; cursor: url(c.png), auto }</style>
        <body background=b.png><p><b>x</b><image src=old.png><img src="日本.png?q=日本&copy=1"><img src="a\\b\n.png">
        <img srcset="w,1.png 1x"><table background=t.png><tr><td>x</table><input type=image src=in.png>
        <video poster=po.png src=v.mp4><track default src=t.vtt></video><svg><image href=si.png width=9 height=9 />
        <use href="u.svg#a"/><rect width=9 height=9 mask="url(m.svg#m)"/></svg><img src="%7e|^{}.png?'|`">
        <div><template shadowrootmode=open><img src=sh.png></template></div>""".encode("shift_jis")
    link = "<header.png>; rel=preload; as=image"
    url = server.add(server.url("/page", "127.0.0.1", "http"), html, type="text/html", headers={"Link": link})
    server.add(server.url("/b.png", "127.0.0.1", "http"), image(1))

    def load():
        with sync_playwright() as playwright:
            playwright.chromium.launch(**browser_type_launch_args).new_page().goto(url, wait_until="networkidle")

    with ThreadPoolExecutor() as threads:  # leaves no event loop behind in the main thread
        threads.submit(load).result()
    loaded = {hit.url for hit in server.log if "favicon" not in hit.url} - {url}
    assert len(loaded) > 15
    assert loaded - {resource.url for resource in study(html, url=url, type="text/html", Link=link).resources} == set()


@pytest.mark.parametrize(
    ("anchor", "via"),
    [
        ('rel="noopener NoFollow" style="visibility : hidden"> ', Via.PLANTED),
        ('rel="nofollow" hidden></a><a href="/a">Also in the menu', Via.LINK),
        ('rel="nofollow" hidden>Next page', Via.LINK),
        ('rel="nofollow" hidden><img src="b.png">', Via.LINK),
        ('rel="nofollow" hidden download>', Via.LINK),
        ('rel="nofollow" class="icon">', Via.LINK),
        ('style="display: none" data-gallery="1">', Via.LINK),
    ],
)
def test_only_an_empty_hidden_nofollow_link_is_taken_for_bait(anchor, via):
    found = Found("https://example.org/")
    read_markup(parse(f'<a href="/a" {anchor}</a>', found.url), Place(found.url), found)
    assert [link.via for link in found.references().links] == [via]


def test_an_explored_page_is_read_although_its_frames_are_too_large(monkeypatch):
    monkeypatch.setattr("browsercrawl.extract.study.MAX_HTML_SIZE", 100)
    main = RenderedDom(HOME + "page", HOME, "<a href=drawn>Drawn</a>", is_main=True, is_explored=True)
    result = study("", [main, RenderedDom(HOME + "frame", HOME, "<p>" * 50)])
    assert (names(result.links), bool(result.incomplete)) == (["drawn"], True)
