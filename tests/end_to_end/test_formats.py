"""One crawl of a site whose content lies behind manifests, feeds and a form."""

import json

from aiohttp import web

from fixtures.content import anchors, image, page

IIIF = "http://iiif.io/api/{}/2/context.json"


def test_what_manifests_feeds_and_forms_name_is_archived(crawler, server):
    async def picture(request):
        return web.Response(body=image(request.path), content_type="image/png")

    for folder in "/iiif/", "/map_files/":
        server.route(folder, picture, below=True)
    info = {
        "@context": IIIF.format("image"),
        "width": 300,
        "height": 200,
        "tiles": [{"width": 256, "scaleFactors": [1]}],
    }
    for name in "ab":
        server.add(f"/iiif/{name}/info.json", json.dumps(info))
    canvases = [{"service": {"@context": IIIF.format("image"), "@id": f"/iiif/{name}"}} for name in "ab"]
    server.add(
        "/book.json", json.dumps({"@context": IIIF.format("presentation"), "sequences": [{"canvases": canvases}]})
    )
    server.add("/map.dzi", '<Image TileSize="2" Format="png"><Size Width="3" Height="2"/></Image>', type="text/xml")
    entry = server.add("/entry", page("Entry"))
    server.add("/feed", "<rss><channel><item><link>entry</link></item></channel></rss>", type="text/xml")
    chosen = server.add("/list?year=1999", page("Chosen"))
    whole_film = server.add(server.url("/whole.json", "www.youtube.com"), "{}")
    player = "<script>MediaSource.isTypeSupported('video/webm; codecs=vp8') || fetch('whole' + '.json')</script>"
    frame = server.add(server.url("/frame", "www.youtube.com"), page(player))
    state = server.add("/storage.json", "{}")
    viewers = f"""<form action=list><select name=year><option>1999</select></form><iframe src="{frame}"></iframe>
        <script>fetch(location.hash.slice(7) + '.json'); fetch('book.json'); new Image().src = 'map_files/0/0_0.png';
        fetch('iiif/a/info.json').then(() => new Image().src = 'iiif/a/0,0,256,200/256,200/0/default.jpg')</script>"""
    server.add("/", page(viewers + anchors("/feed")))

    crawler.run(server.url("/#table=storage"), scope={"ignore_robots": True})

    edges = [server.url(f"/iiif/{name}/256,0,44,200/44,200/0/default.jpg") for name in "ab"]
    assert {entry, chosen, whole_film, state, server.url("/map_files/2/1_0.png"), *edges} <= crawler.archived()
    assert not [hit.url for hit in server.log if "/44,/" in hit.url], "only the viewer's own spelling is needed"
    assert {server.hits(url)[0].headers["Referer"] for url in edges} == {server.url()}
    assert list(crawler.seed_outcomes().values()) == ["complete"]
