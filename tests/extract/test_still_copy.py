from browsercrawl.extract.html.still_copy import still_copy
from browsercrawl.model.http import Body, Response
from browsercrawl.model.page import RenderedDom

URL = "https://www.site.test/"


def still(source, rendered):
    dom = RenderedDom(URL, URL, f"<!doctype html><body>{rendered}</body>", is_main=True)
    return still_copy(URL, Response(200, (("Content-Type", "text/html"),)), Body.of(source.encode()), [dom])


def test_a_page_whose_text_was_served_has_none():
    assert still("<p>Tide table</p><script>go()</script>", "<p>Tide table</p>") is None


def test_nothing_in_it_can_run():
    copy = still(
        "<script>draw('Tide table')</script>",
        """<p onclick="run()">Tide table</p><a href="java&#10;script:run()">more</a><embed src="run.svg">
        <object data="run.svg"></object><iframe srcdoc="<script>run()</script>" sandbox="allow-scripts"></iframe>
        <div><template shadowrootmode="open">Inside<script>run()</script></template></div>""",
    ).decode()
    assert "run" not in copy
    assert '<iframe sandbox="allow-same-origin">' in copy
    assert '<template shadowrootmode="open">Inside</template>' in copy
