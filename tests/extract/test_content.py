from itertools import count

import pytest

from browsercrawl.extract.study import will_process_source
from browsercrawl.model.errors import UsageError
from browsercrawl.model.page import RenderedDom
from browsercrawl.scope.processing import ProcessRules
from fixtures.content import anchors, words
from tests.extract.samples import HOME, served, study

STORY = f"<h1>Heading</h1><p>{words(1, 80)}</p><p>{words(2, 80)}</p>"
MENU = anchors("a", "b", "c")
ARTICLE = "<meta property=og:type content=article>"


@pytest.mark.parametrize(
    "html",
    [
        f"<header>Site</header><nav>{MENU}</nav><main>{STORY}<div class=share>Share</div></main><footer>End</footer>",
        f"<p>Site<article>{STORY}</article><article>Teaser</article>",
        f"<p>Site</p><div id=content>{STORY}</div>",
        f"<div class=sidebar>Site</div><div class='has sidebar'>{STORY}<div class=share>Share</div></div>",
        f"<div><div>{MENU}</div><div>{STORY}</div><div id=footer>End</div></div>",
        f"<div>Site</div><main><a href=#end>Skip</a>{STORY}<div><form>Your reply <textarea></textarea></form></div>",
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
    assert found.text == "a b c"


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
        <script type=application/ld+json>{broken</script><h1>Head</h1><link rel=canonical href=/a>
        <p class=price> 1<b>9</b><br>EUR<style>no</style></p><img class=main src=a.png>"""
    fields = {"price": ".price", "image": "img.main@src", "none": "video"}
    content = study(html, rules=ProcessRules(fields=fields)).content
    assert (content.title, content.language) == ("Head", "de-AT")
    assert content.fields == {"price": "19 EUR", "image": HOME + "a.png", "none": None}
    assert len(content.metadata.pop("json_ld")) == 1
    assert content.metadata == {
        "canonical": "https://www.site.test/a",
        "description": "About",
        "author": "A",
        "date": "2020",
        "open_graph": {"type": "article"},
    }


def test_a_bad_selector_names_its_field():
    with pytest.raises(UsageError, match=r"fields\.price"):
        study("<p>", rules=ProcessRules(fields={"price": "p[["}))


def test_which_pages_are_processed():
    rendered = [RenderedDom(HOME, HOME, "<p>made by script", is_main=True)]
    raw, after = (ProcessRules(html_patterns=("made",), html_source=source) for source in ("raw", "rendered"))
    assert "html_patterns" in study("<p>", rendered, raw).unprocessed_by
    assert study("<p>", rendered, after).content.text == "made by script"
    assert "404" in study("<p>", status=404).unprocessed_by
    assert (study("<p>", rules=None).content, study("<p>", rules=None).unprocessed_by) == (None, None)
    assert [will_process_source(HOME, *served("<p>"), rules) for rules in (raw, after)] == [False, True]
    assert will_process_source(HOME, *served("<p>made"), raw)
    assert not will_process_source(HOME, *served("<p>"), ProcessRules(patterns=("/other/",)))


def test_a_failure_of_the_text_extractor_costs_the_text_only(monkeypatch):
    monkeypatch.setattr("browsercrawl.extract.text.content.metadata_of", lambda *_: {}["key"])
    found = study("<p>", [RenderedDom(HOME, HOME, "<a href=drawn>Drawn</a>", is_main=True)])
    assert (found.text_failure, found.content) == ("KeyError: 'key'", None)
    assert [link.url for link in found.links] == [HOME + "drawn"]


def test_a_text_extractor_that_never_ends_costs_the_text_only(monkeypatch):
    monkeypatch.setattr("browsercrawl.extract.study.MAX_TEXT_SECONDS", 0.05)
    monkeypatch.setattr("browsercrawl.extract.text.content.metadata_of", lambda *_: all(True for _ in count()))
    found = study("<a href=kept>Kept</a>")
    assert (found.text_failure, len(found.links)) == ("TimeoutError: it took more than 0.05 s", 1)


@pytest.mark.parametrize("head", ["", ARTICLE], ids=["page", "article"])
def test_lists_tables_and_code_survive(head):
    html = f"""{head}<div>{MENU}</div><div>{STORY}<h2><a href=#more>More</a></h2>See <a href=c>this</a>
        <div class=ingredients><ul><li>Salt<li>Kelp</ul></div>
        <ul><li><a href=a.pdf>Minutes</a><li><a href=b>Agenda</a></ul><div class=example><pre>if a:\n  b()</pre></div>
        <div class=scroller><table><tr><th>Berth<th>Fee<tr><td>North<td>12</table></div><dl><dt>-v<dd>Say more</dl>
        <p><a href=plan.pdf>The plan</a></div><div id=footer>{MENU}</div>"""
    content = study(html).content
    assert content.text.endswith("Minutes\nAgenda\n\nif a:\n  b()\n\nBerth\tFee\nNorth\t12\n\n-v\nSay more\n\nThe plan")
    assert "More\n\nSee this\nSalt\nKelp\n" in content.text
    assert "more more" not in content.text
    for piece in f"- [Agenda]({HOME}b)", "```\nif a:\n  b()\n```", "| North | 12 |":
        assert piece in content.markdown


def test_an_article_is_its_prose_and_its_markdown_has_the_pictures_too():
    first, second, opinion = words(1, 80), words(2, 80), words(3, 30)
    html = f"""{ARTICLE}<title>Heading | Site</title><nav>Menu</nav><article><header><h1>Heading</h1>By someone</header>
        <div class=chunk><p>{first}</p><figure><img src=a.png><figcaption>A caption</figcaption></figure>
        <p><a href=other>Read this other story of ours too</a></p><div class=box>Subscribe</div></div>
        <div>Advertisement</div><div class=chunk><p>{second}</p></div></article>
        <div id=comments><ol class=comment-list><li><p>{opinion}</ol></div>"""
    found = study(html)
    assert (found.content.text, found.content.comments) == (f"{first}\n\n{second}", opinion)
    assert found.content.markdown == f"# Heading\n\n{first}\n\n![]({HOME}a.png)\n\n*A caption*\n\n{second}"
    assert all(piece in found.text for piece in ("Menu", "A caption", "Subscribe", opinion))


def test_comments_are_set_apart_unless_the_page_is_a_forum():
    replies = [f"<div class=comment><span>{words(n, 30)}</span><button>Reply</button></div>" for n in (3, 4)]
    html = f"<main><article>{STORY}</article><div class=discussion>{''.join(replies)}</div></main>"
    content = study(html).content
    assert (content.comments, words(3, 30) in content.text) == (f"{words(3, 30)}\n\n{words(4, 30)}", False)
    assert words(4, 30) in study(f"<div itemtype=https://schema.org/DiscussionForumPosting>{html}").content.text


def test_what_a_template_puts_round_a_post_is_left_out():
    teasers = "".join(f"<div><h3><a href={n}>{words(n, 6)}</a></h3></div>" for n in range(3))
    html = f"""<div>{STORY}<div>Filed under <a href=t>harbour and ferries</a></div>
        <div><h2>You may also like</h2>{teasers}</div><aside><p>{words(5, 30)}</aside></div>"""
    assert study(html).content.text == f"Heading\n\n{words(1, 80)}\n\n{words(2, 80)}"


def test_a_page_of_short_lines_is_not_cut_down_to_its_longest():
    lines = [words(number, 20 if number == 3 else 6) for number in range(20)]
    assert study("".join(f"<div>{line}</div>" for line in lines)).content.text.splitlines() == lines


def test_a_catalogue_is_not_cut_down_to_its_introduction():
    cards = "".join(f"<div class=card><a href={n}>{words(n, 4)}</a><b>{n} €</b></div>" for n in range(40))
    text = study(f"<nav>Menu</nav><main>{STORY}<div class=grid>{cards}</div></main>").content.text
    assert (text.count("€"), "Menu" in text) == (40, False)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<span>May 2021</span><span>By</span><a href=a>Ann</a><a href=b>news</a>", "May 2021 By Ann news"),
        ("<time>1 мая</time>Автор <span>Updated</span><span>3</span><span>days</span>", "1 мая Автор Updated 3 days"),
        (
            "<span>T</span><span>he</span> un<a href=a>tied</a> Mc<b>Don</b> <span>H</span><sub>2</sub>",
            "The untied McDon H2",
        ),
        ("<code><span>get</span><span>Name</span></code> <span>3</span><span>月</span>", "getName 3月"),
        ("<h2>Geschichte<span><span>[</span><a href=e>Bearbeiten</a><span>]</span></span></h2>", "Geschichte"),
        ("<div><h2>History</h2><span>[<a href=e>edit</a> | <a href=s>source</a>]</span></div>", "History"),
        ("<h2><a href=#1>[1.2.0]</a> - May<a href=#1>¶</a></h2>", "[1.2.0] - May"),
        (
            "<p>A map <svg><a xlink:href='https://a.test/'><text>North</text></a><base xlink:href=a /></svg>",
            "A map North",
        ),
    ],
)
def test_words_are_read_as_shown(html, text):
    assert study(html).content.text == text


def test_a_player_becomes_a_link():
    html = """<p>Before</p><div><span>Video Player</span><div role=application aria-label="Video Player">
        <div><video src=blob:x><source src=film.mp4></video></div><div><button>Play</button><a role=slider>00:02</a>
        </div></div></div>
        <p>After <audio src=talk.mp3></audio></p><iframe allowfullscreen src=//tube.test/1></iframe>"""
    content = study(html).content
    assert content.text == "Before\n\nAfter"
    assert content.markdown.split("\n\n") == [
        *("Before", f"[Video]({HOME}film.mp4)"),
        *(f"After [Audio]({HOME}talk.mp3)", "[Video](https://tube.test/1)"),
    ]


@pytest.mark.parametrize(
    "formula",
    [
        "{math}",
        "<span><span>{math}</span> <span aria-hidden=true>x2</span></span>",
        "<span style='display: none'>{math}</span><img aria-hidden=true alt=TeX>",
    ],
    ids=["MathML", "KaTeX", "MediaWiki"],
)
def test_a_formula_appears_once(formula):
    math = """<math><semantics><mrow><msup><mi>x</mi><mn>2</mn></msup> <mo>=</mo>
        <mfrac><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow><msqrt><mn>2</mn></msqrt></mfrac></mrow>
        <annotation encoding=application/x-tex>TeX</annotation></semantics></math>"""
    found = study(f"<p>So {formula.format(math=math)} holds")
    assert found.text == found.content.text == "So x^2=(a+b)/√(2) holds"


@pytest.mark.parametrize(
    ("math", "line"),
    [
        ("<mroot><mi>x</mi><mn>3</mn></mroot>", "(x)^(1/3)"),
        ("<mn>2</mn><mfenced><mi>a</mi><mi>b</mi></mfenced><mfenced open=[ close=''><mi>c</mi></mfenced>", "2(a,b)[c"),
        (f"<mtable>{'<mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr>' * 2}</mtable>", "1 2; 1 2"),
    ],
)
def test_the_parts_of_a_formula_do_not_run_together(math, line):
    assert study(f"<p>So <math>{math}</math> holds").text == f"So {line} holds"


@pytest.mark.parametrize(
    ("directives", "is_refused"),
    [("none", True), ("max-snippet:-1 noindex", True), ("max-image-preview: none", False), ("bingbot: noindex", False)],
)
def test_noindex(directives, is_refused):
    assert study(f'<meta name=robots content="{directives}"><p>Text').hints.noindex is is_refused


def test_the_served_text_stands_in_where_a_script_wiped_the_page():
    def text_after(rendered):
        return study(STORY * 2, [RenderedDom(HOME, HOME, rendered, is_main=True)]).content.text

    assert words(1, 80) in text_after("<h1>Something went wrong</h1>")
    assert text_after("<h1>Heading</h1>") == "Heading"  # as one slide of many
    drawn_beside = RenderedDom(HOME, HOME, f"{STORY * 2}<p>Drawn", True, seen="<p>Drawn")
    assert study(STORY * 2, [drawn_beside]).text == "Drawn"  # a style hides the rest
    fallback = f"<body><noscript>{STORY * 2}</noscript>"
    assert words(1, 80) in study(fallback, [RenderedDom(HOME, HOME, fallback, is_main=True)]).content.text
