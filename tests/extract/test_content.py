import pytest

from browsercrawl.extract.study import will_process_source
from browsercrawl.model.errors import UsageError
from browsercrawl.model.page import Snapshot
from browsercrawl.scope.processing import ProcessRules
from fixtures.content import anchors, words
from tests.extract.samples import HOME, served, study

STORY = f"<h1>Heading</h1><p>{words(1, 80)}</p><p>{words(2, 80)}</p>"
MENU = anchors("a", "b", "c")


@pytest.mark.parametrize(
    "html",
    [
        f"<header>Site</header><nav>{MENU}</nav><main>{STORY}<div class=share>Share</div></main><footer>End</footer>",
        f"<p>Site<article>{STORY}</article><article>Teaser</article>",
        f"<p>Site</p><div id=content>{STORY}</div>",
        f"<div class=sidebar>Site</div><div class='has sidebar'>{STORY}<div class=share>Share</div></div>",
        f"<div><div>{MENU}</div><div>{STORY}</div><div id=footer>End</div></div>",
        f"<form><header>Site</header><div>{STORY}</div></form>",
    ],
    ids=lambda html: html[:25],
)
def test_main_content(html):
    found = study(html)
    assert found.content.text == f"Heading\n\n{words(1, 80)}\n\n{words(2, 80)}"
    assert found.content.markdown == f"# {found.content.text}"
    assert len(found.text) > len(found.content.text)


def test_a_list_of_articles_is_kept_whole():
    text = study("".join(f"<article>{words(n)}</article>" for n in range(3))).content.text
    assert text.splitlines() == [words(n) for n in range(3)]


def test_all_visible_text_where_nothing_stands_out():
    html = """<nav>Menu</nav><p>Un<b>broken</b>  line<br>next<script>no</script><span hidden>no</span>
        <i style="display: none">no</i><table><tr><td>a <td> b</table><pre>x\n  y</pre><noscript>no</noscript>"""
    found = study(html)
    assert found.text == found.content.text == "Menu\n\nUnbroken line\nnext\n\na\tb\n\nx\n  y"


def test_shadow_roots_are_read_as_shown():
    html = "<x-y><template shadowrootmode=open>a <slot name=s>no</slot> c <input type=password></template><b slot=s>b"
    found = study(html)
    assert (found.text, found.asks_password) == ("a b c", True)


def test_markdown_escapes_nothing_within_words_or_code():
    assert study(r"<p>well-known a_b 2.1 <code>a\-b</code>").content.markdown == r"well-known a_b 2.1 `a\-b`"


def test_markdown_loses_no_text_to_deep_nesting():
    assert study("<blockquote>word" * 900).content.markdown.count("word") == 900


def test_markdown_keeps_text_as_text():
    html = "<p>&lt;script&gt; *a* <a href=b>c</a> <a href=' JAVA\tscript:f()'>d</a><img src='data:,x'>"
    assert study(html).content.markdown == rf"\<script\> \*a\* [c]({HOME}b) d"


@pytest.mark.parametrize(
    ("content", "type"),
    [
        ("<title>“Café”</title>".encode("cp1252"), "text/html; charset=ISO-8859-1"),
        ("<meta charset=latin1><title>“Café”</title>".encode("cp1252"), "text/html"),
        ("<meta charset=latin1><title>“Café”</title>".encode(), "text/html; charset=utf-8"),
        ("<title>“Café”</title>".encode("utf-16"), "text/html; charset=latin1"),
        ("<title>“Café”</title>".encode(), "text/html; charset=nonsense"),
    ],
)
def test_charsets(content, type):
    assert study(content, type=type).title == "“Café”"


def test_metadata_and_fields():
    html = """<html lang=de-AT><meta name=Description content=About><meta property=og:type content=article>
        <script type=application/ld+json>{"@graph": [{"author": [{"name": "A"}], "datePublished": "2020"}]}</script>
        <script type=application/ld+json>{broken</script><h1>Head</h1>
        <p class=price> 1<b>9</b><br>EUR<style>no</style></p><img class=main src=a.png>"""
    fields = {"price": ".price", "image": "img.main@src", "none": "video"}
    content = study(html, rules=ProcessRules(fields=fields)).content
    assert (content.title, content.language) == ("Head", "de-AT")
    assert content.fields == {"price": "19 EUR", "image": HOME + "a.png", "none": None}
    assert len(content.metadata.pop("json_ld")) == 1
    assert content.metadata == {
        "description": "About",
        "author": "A",
        "date": "2020",
        "open_graph": {"type": "article"},
    }


def test_a_bad_selector_names_its_field():
    with pytest.raises(UsageError, match=r"fields\.price"):
        study("<p>", rules=ProcessRules(fields={"price": "p[["}))


def test_which_pages_are_processed():
    rendered = [Snapshot(HOME, HOME, "<p>made by script", is_main=True)]
    raw, after = (ProcessRules(html_patterns=("made",), html_source=source) for source in ("raw", "rendered"))
    assert "html_patterns" in study("<p>", rendered, raw).unprocessed_by
    assert study("<p>", rendered, after).content.text == "made by script"
    assert "404" in study("<p>", status=404).unprocessed_by
    assert (study("<p>", rules=None).content, study("<p>", rules=None).unprocessed_by) == (None, None)
    assert [will_process_source(HOME, *served("<p>"), rules) for rules in (raw, after)] == [False, True]
    assert will_process_source(HOME, *served("<p>made"), raw)
    assert not will_process_source(HOME, *served("<p>"), ProcessRules(patterns=("/other/",)))


def test_a_failure_of_the_text_extractor_costs_the_text_only(monkeypatch):
    monkeypatch.setattr("browsercrawl.extract.study.metadata_of", lambda *_: {}["key"])
    found = study("<p>", [Snapshot(HOME, HOME, "<a href=drawn>Drawn</a>", is_main=True)])
    assert (found.text_failure, found.content) == ("KeyError: 'key'", None)
    assert [link.url for link in found.links] == [HOME + "drawn"]
