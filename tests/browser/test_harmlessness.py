"""Exploring changes nothing on the site, yet gets what a site only hands out for a POST."""

# Sample pages are easier to read unbroken.
# ruff: noqa: E501

import pytest
from aiohttp import web

HARMFUL = {
    "unknown words": "<button onclick=\"post('harm', {id: 7})\">Saskira</button>",
    "delayed": "<button onclick=\"setTimeout(() => post('harm', {id: 7}), 3000)\">a</button>",
    "delayed for long": "<button onclick=\"setTimeout(() => post('harm', {id: 7}), 4500)\">a</button>",
    "retried": "<button onclick=\"(function f() { post('harm', {id: 7}).catch(() => setTimeout(f, 100)) })()\">a</button>",
    "after a request": "<button onclick=\"get('token').then(() => post('harm', {id: 7}))\">a</button>",
    "when scrolled afterwards": """<button onclick="onscroll = () => post('harm/vote', {}); make('p', {style: 'height: 4000px'})">a</button>""",
    "old-style": "<button onclick=\"x = new XMLHttpRequest; x.open('post', 'harm'); x.send()\">a</button>",
    "blocking": "<button onclick=\"x = new XMLHttpRequest; x.open('post', 'harm', false); x.send()\">a</button>",
    "beacon": "<button onclick=\"navigator.sendBeacon('harm')\">a</button>",
    "from a worker": """<button onclick="new Worker(URL.createObjectURL(new Blob([
        `fetch('${location}harm', {method: 'POST'}).catch(() => postMessage(0))`])))">a</button>""",
    "put": "<button onclick=\"fetch('harm', {method: 'PUT'})\">Next</button>",
    "mutation": "<button onclick=\"post('harm', {query: 'mutation { star(id: 1) }'})\">More</button>",
    "disguised as paging": "<button onclick=\"post('harm/cart/add', {page: 2})\">One more</button>",
    "headline that says more": "<button onclick=\"post('harm', {id: 7})\">I want more like this</button>",
    "answer that sounds like paging": "<button onclick=\"post('harm', {a: 2})\">Need more time</button>",
    "command by GET": "<button onclick=\"fetch('harm/vote?id=7')\">a</button>",
    "confirmed": "<button onclick=\"confirm('Sure?') && get('harm')\">a</button>",
    "confirmed in a dialog": """<button onclick="make('button', {textContent: 'OK', onclick: () => post('harm', {id: 7})},
        make('div', {role: 'dialog', style: 'position: fixed; inset: 0'}))">a</button>""",
    "dialog at the start": """<div style="position: fixed; inset: 0">Join us? <button onclick="post('harm/subscribe', {})">Yes</button></div>""",
    "named destructive": "<button onclick=\"new Image().src = 'harm'\">Löschen</button>",
    "form": "<form action=harm><input name=q value=a><button onclick=1>Next</button></form>",
    "form by script": "<form action=harm><select name=s onchange=this.form.submit()><option>a<option>b</select></form>",
    "form into a frame": "<iframe name=f></iframe><form id=g action=harm target=f method=post></form><b onclick=g.requestSubmit()>Next</b>",
    "form by handler": "<form onsubmit=\"get('harm'); return false\"><button onclick=1>More</button></form>",
    "wizard": "<form><input name=a><button type=button onclick=\"post('harm', {a: 1})\">Next</button></form>",
    "next that turns into submit": """<button onclick="this.textContent == 'Next' ? this.textContent = 'Submit' : post('harm', {})">Next</button>""",
    "setting": "<input type=checkbox class=show-more onchange=\"post('harm', {on: 1})\">",
    "opening a box": "<button aria-expanded=true onclick=\"post('harm', {box: 7})\">Atala</button>",
    "mutation by GET": "<button onclick=\"fetch('harm?query=mutation{star}')\">More</button>",
    "unreadable": "<button onclick=\"fetch('harm', {method: 'POST', body: new Blob(['{}'])})\">More</button>",
    "leaving": "<button onclick=\"onpagehide = () => post('harm', {})\">a</button>",
}
# Follows every case, so that the gate opens again after the harmful control.
PAGER = "<b onclick=\"make('button', {textContent: 'Load more', onclick() { this.remove(); post('rows', {page: 2}) }}); this.remove()\">z</b>"


@pytest.mark.parametrize("name", HARMFUL)
def test_nothing_is_changed(stage, name):
    seen = stage.show(HARMFUL[name] + PAGER)
    hits = list(stage.server.log)
    stage.show("Next page")
    assert not [hit.url for hit in hits + stage.server.log if "harm" in hit.url]
    assert "rows" in seen.requested
    assert not [link.url for link in seen.visit.links if "harm" in link.url]


@pytest.mark.parametrize(
    "control",
    [
        "<button onclick=\"post('feed', {}).then(done)\">Показать ещё</button>",
        "<button class=js-loadMore onclick=\"post('feed', {}).then(done)\">Gehiago</button>",
        "<button onclick=\"post('feed', 'action=rows&paged=2').then(done)\">Gehiago</button>",
        "<button onclick=\"post('graphql', {query: 'query Rows($c: ID) { rows(after: $c) { id likes } }'}).then(done)\">Gehiago</button>",
        "<button onclick=\"fetch(new Request('feed', {method: 'POST', body: JSON.stringify({cursor: 'x'})})).then(done)\">Gehiago</button>",
        "<button onclick=\"f = new FormData; f.set('offset', 20); fetch('feed', {method: 'POST', body: f}).then(done)\">Gehiago</button>",
        "<button aria-expanded=false onclick=\"post('section/get', {id: 7}).then(done)\">Atala</button>",
        "<p><b onclick=1>1</b><b onclick=\"post('rows', {p: 2}).then(done)\">2</b><b onclick=1>3</b>",
        "<script>post('list', {kind: 1})</script><button onclick=\"post('list', {kind: 2}).then(done)\">Berriak</button>",
        "<button onclick=\"post('player', {id: 7}).then(done)\">▶</button>",
        "<div style=height:3000px></div><script>onscroll = () => post('feed', {}).then(done)</script>",
    ],
)
def test_a_post_that_reads_is_sent(stage, control):
    assert not stage.show(f"<script>const done = () => to('read')</script>{control}").lacks("read.html")


def test_a_socket_carries_the_page_s_own_messages_and_paging_but_no_vote(stage):
    heard = []

    async def socket(request):
        channel = web.WebSocketResponse()
        await channel.prepare(request)
        async for message in channel:
            heard.append(message.data)
            await channel.send_str(f"answer{len(heard)}")
        return channel

    stage.server.route("/socket", socket)
    seen = stage.show("""<button onclick="s.send(JSON.stringify({id: 7}))">Bozkatu</button>
        <button onclick="this.remove(); s.send('page=2')">Load more</button>
        <script>s = new WebSocket(`wss://${location.host}/socket`); s.onopen = () => s.send('hello'); s.onmessage = e => to(e.data)</script>""")
    assert heard == ["hello", "page=2"]
    assert not seen.lacks("answer1.html answer2.html")


def test_what_the_page_script_holds_back_is_on_record(stage):
    stage.show("""<button onclick="post('rpc', 'k=7'); navigator.sendBeacon('beacon'); fetch('7/like')">a</button>
        <form method=post action=form><input type=hidden name=a></form><b onclick=document.forms[0].submit()>b</b>""")
    held = {(request.method, request.url.rpartition("/")[2]) for request, _ in stage.traffic.held_back}
    assert held == {("POST", "rpc"), ("POST", "beacon"), ("GET", "like"), ("POST", "form")}
