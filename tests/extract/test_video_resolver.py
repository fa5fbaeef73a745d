"""yt-dlp against a stand-in for one platform, behind a loopback proxy that leads nowhere else."""

import json
import socket

import pytest
from aiohttp import web

from browsercrawl.extract.media.video_resolver import VideoUnresolved, js_runtimes, media_in, resolve_video
from browsercrawl.model.judgement import Resource
from browsercrawl.model.reasons import Code
from fixtures.video_platforms.tunnel import tunnel_to

PAGE = "https://www.site.test/a?secret"


@pytest.fixture
def proxy(server, monkeypatch):
    def only_loopback(host, *args, lookup=socket.getaddrinfo, **more):
        assert host == "127.0.0.1", "a request went past the proxy"
        return lookup(host, *args, **more)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setenv("no_proxy", "*")
    with tunnel_to(server) as url:
        yield url


def test_one_rendition_is_resolved_through_the_proxy(server, proxy):
    files = {f"mp4-{height}": {"url": f"//cdn.test/{height}.mp4", "height": height} for height in (360, 720, 2160)}
    video = {"status": 2, "title": "Film", "thumbnail_url": "//cdn.test/still.jpg", "files": files}

    async def answer(_):
        return web.Response(text=json.dumps(video))

    server.route("https://ajax.streamable.com/videos/abc", answer)
    assert resolve_video("https://streamable.com/e/abc", proxy, "agent/1", 1080, PAGE).resources == [
        Resource(
            "https://cdn.test/720.mp4", True, "https://streamable.com/e/abc", (("Referer", "https://www.site.test/"),)
        ),
        Resource("https://cdn.test/still.jpg", True, "https://streamable.com/e/abc"),
    ]
    assert [hit.headers["User-Agent"] for hit in server.log] == ["agent/1"]


def test_vimeo_is_told_the_embedding_site_and_gives_a_progressive_file_too(server, proxy):
    files = {
        "progressive": [{"url": f"https://cdn.test/{height}.mp4", "height": height} for height in (360, 240)],
        "hls": {"cdns": {"one": {"url": "https://cdn.test/all.m3u8"}}},
    }
    config = {"video": {"id": 7, "title": "Film"}, "request": {"files": files}}

    async def player(request):
        if request.headers["Referer"] != "https://www.site.test/":
            return web.Response(status=403, text="Because of its privacy settings, this video cannot be played here")
        return web.Response(text=f"<script>window.playerConfig = {json.dumps(config)}</script>")

    server.route("https://player.vimeo.com/video/7", player)
    server.add("https://cdn.test/all.m3u8", "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=9,RESOLUTION=1280x720\n720.m3u8\n")
    found = resolve_video("https://player.vimeo.com/video/7", proxy, "agent/1", 1080, PAGE).resources
    assert [resource.url for resource in found] == [
        f"https://cdn.test/{n}" for n in ("all.m3u8", "720.m3u8", "360.mp4")
    ]
    assert {resource.headers for resource in found} == {(("Referer", "https://www.site.test/"),)}


@pytest.mark.parametrize(
    ("held", "named", "is_embedded", "taken", "is_short"),
    [(10, 0, True, 10, False), (11, 0, False, 10, True), (1, 2, True, 1, True), (0, 2, False, 0, False)],
)
def test_videos_that_a_list_has_beyond_those_taken_are_reported(held, named, is_embedded, taken, is_short):
    files = [{"url": f"https://cdn.test/{number}.mp4"} for number in range(held)]
    entries = [file | {"formats": [file]} for file in files] + [{"_type": "url", "url": PAGE}] * named
    found = media_in({"entries": entries}, "https://player.test/list", is_embedded=is_embedded)
    assert (len(found.resources), bool(found.incomplete)) == (taken, is_short)


def test_youtubes_scripts_can_be_run():
    from yt_dlp import YoutubeDL
    from yt_dlp.extractor.youtube.jsc._builtin import vendor
    from yt_dlp_ejs import version

    with YoutubeDL({"js_runtimes": js_runtimes()}) as downloader:
        assert downloader._js_runtimes["node"].info.supported
    assert version.split(".")[:2] == vendor.VERSION.split(".")[:2]


@pytest.mark.parametrize(
    ("status", "code"),
    [(404, Code.VIDEO_UNAVAILABLE), (403, Code.VIDEO_BOT_CHECK), (200, Code.VIDEO_UNRESOLVED)],
)
def test_only_an_answer_that_yt_dlp_cannot_read_calls_for_an_upgrade(server, proxy, status, code):
    player = server.add("https://player.vimeo.com/video/7", "No player here", status=status)
    with pytest.raises(VideoUnresolved) as failure:
        resolve_video(player, proxy, "agent/1", 1080, PAGE)
    assert failure.value.code == code
    assert "github.com" not in failure.value.said


def test_other_sites_are_left_alone(server, proxy):
    assert resolve_video("https://www.site.test/video/1", proxy, "agent/1", 1080, PAGE).resources == []
    assert server.log == []
