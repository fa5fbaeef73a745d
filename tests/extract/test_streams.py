import json

import pytest

from browsercrawl.extract.limits import MAX_SEGMENTS
from tests.extract.samples import HOME, names, references

MASTER = """#EXTM3U
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="hi",NAME="a, b",URI="en.m3u8"
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="hi",NAME="c",URI="de.m3u8"
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="lo",NAME="a",URI="thin.m3u8"
#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID="s",NAME="a",URI="subs.m3u8"
#EXT-X-STREAM-INF:BANDWIDTH=1,RESOLUTION=640x360,AUDIO="lo"
360.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=5,CODECS="a,b",RESOLUTION=1920x1080,AUDIO="hi",SUBTITLES="s"
1080.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=9,RESOLUTION=3840x2160,AUDIO="hi"
2160.m3u8
#EXT-X-I-FRAME-STREAM-INF:BANDWIDTH=1,URI="frames.m3u8"
"""


def hls(text, name="a.m3u8", **more):
    return references(name, text, "text/plain", **more)


def dash(periods, attributes='mediaPresentationDuration="PT5S"', **more):
    manifest = f'<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" {attributes}>{periods}</MPD>'
    return references("a", manifest, "application/dash+xml", **more)


def period(segments, attributes=""):
    video = f'<AdaptationSet mimeType="video/mp4">{segments}<Representation id="v" bandwidth="7"/></AdaptationSet>'
    return f"<Period {attributes}>{video}</Period>"


def test_master_gives_the_best_rendition_and_the_one_that_replay_falls_back_on():
    found = hls("\ufeff" + MASTER.replace("\n", "\r\n"))
    assert names(found.resources) == [f"{name}.m3u8" for name in ("1080", "en", "de", "subs", "360", "thin")]
    assert found.passed_over == [f"{HOME}{name}.m3u8" for name in ("2160", "frames")]
    assert found.metadata == {"adaptive_max_resolution": 1920 * 1080, "adaptive_max_bandwidth": 5}
    assert names(hls(MASTER, max_height=100).resources) == ["360.m3u8", "thin.m3u8"]


@pytest.mark.parametrize(
    ("variants", "stored", "limits"),
    [
        (["BANDWIDTH=5", "BANDWIDTH=9", "BANDWIDTH=7"], "1 0", (1, 5)),
        (["BANDWIDTH=5,RESOLUTION=4x3", "BANDWIDTH=9,RESOLUTION=4x3"], "0", (12, 5)),
        (
            [
                'BANDWIDTH=7,RESOLUTION=1920x1080,CODECS="hvc1.2"',
                'BANDWIDTH=9,RESOLUTION=1920x1080,CODECS="avc1.6"',
                'BANDWIDTH=5,RESOLUTION=1280x720,CODECS="avc1.6"',
            ],
            "1 2",
            (1280 * 720, 5),
        ),
    ],
)
def test_replay_is_steered_to_a_variant_that_is_stored_and_plays(variants, stored, limits):
    found = hls("#EXTM3U\n" + "".join(f"#EXT-X-STREAM-INF:{each}\n{n}\n" for n, each in enumerate(variants)))
    assert (names(found.resources), tuple(found.metadata.values())) == (stored.split(), limits)


def test_media_playlist():
    found = hls(
        """#EXTM3U\n#EXT-X-TARGETDURATION:2.5\n#EXT-X-DEFINE:NAME="n",VALUE="b"\n#EXT-X-DEFINE:QUERYPARAM="t"
        #EXT-X-KEY:METHOD=AES-128,URI="k1"\n#EXT-X-MAP:URI="init"\n#EXTINF:2,\n#EXT-X-BYTERANGE:9@0\na
        #EXTINF:2\n#EXT-X-BYTERANGE:9\na\n#EXT-X-KEY:METHOD=AES-128,URI="k2"\n#EXTINF:2,x\n{$n}?{$t}\n#EXT-X-ENDLIST""",
        "a.m3u8?t=1",
    )
    assert (names(found.resources), found.live) == (["k1", "init", "a", "k2", "b?1"], False)
    assert all(resource.media for resource in found.resources)


def test_live_playlist_gives_its_last_minutes():
    found = hls("#EXTM3U\n#EXT-X-TARGETDURATION:100\n" + "".join(f"#EXTINF:100,\n{n}\n" for n in range(50)))
    assert (names(found.resources), found.live) == (["47", "48", "49"], True)


@pytest.mark.parametrize(("head", "line"), [("#EXTM3U\n", "#EXTINF:400,Tape\n"), ("#EXTM3U\n", ""), ("\ufeff", "")])
def test_a_plain_playlist_gives_every_recording_and_only_links_to_stations(head, line):
    entries = "1.mp3", "side b.mp3", "radio", "tv.m3u8"
    found = references("a.m3u", head + "".join(f"{line}{entry}\r\n" for entry in entries), "audio/x-mpegurl")
    assert (names(found.resources), names(found.links)) == (["1.mp3", "side%20b.mp3"], ["radio", "tv.m3u8"])
    assert not found.live and not found.incomplete


def test_a_manifest_is_known_by_its_content():
    assert names(hls(MASTER, "play.php").resources) == names(hls(MASTER).resources)
    segments = period('<SegmentTemplate media="$Number$" duration="2"/>')
    manifest = f'<?xml version="1.0"?><MPD mediaPresentationDuration="PT4S">{segments}</MPD>'
    assert names(references("manifest", manifest, "application/xml").resources) == ["1", "2"]


@pytest.mark.parametrize(
    ("segments", "expected"),
    [
        (
            '<SegmentTemplate initialization="$RepresentationID$" media="$Bandwidth$$$$Number%02d$" duration="2"/>',
            "v 7$01 7$02 7$03",
        ),
        (
            '<SegmentTemplate media="$Time$" timescale="10"><SegmentTimeline><S t="0" d="5" r="1"/><S d="10" r="-1"/>'
            '<S t="30" d="10" r="-1"/></SegmentTimeline></SegmentTemplate>',
            "0 5 10 20 30 40",
        ),
        ('<SegmentTemplate media="$Number$?a&b" startNumber="0" endNumber="1" duration="1"/>', "0?a&b 1?a&b"),
        ('<SegmentList><Initialization sourceURL="i"/><SegmentURL media="x"/></SegmentList>', "i x"),
        ('<BaseURL>x.mp4</BaseURL><SegmentBase><Initialization range="0-9"/></SegmentBase>', "x.mp4"),
        ("<BaseURL> x.vtt </BaseURL><BaseURL>mirror</BaseURL>", "x.vtt"),
    ],
)
def test_dash_addressing(segments, expected):
    found = dash(period(segments))
    assert (names(found.resources), found.incomplete) == (expected.split(), None)


def test_dash_periods():
    first, second = (f'<SegmentTemplate media="{name}$Number$" duration="2"/>' for name in "ab")
    found = dash("<BaseURL>s/</BaseURL>" + period(first) + period(second, 'start="PT4S"'))
    assert names(found.resources) == ["s/a1", "s/a2", "s/b1"]


def test_dash_takes_what_replay_leaves_of_each_adaptation_set():
    def group(kind, *representations):
        inner = (f'<Representation id="{name}" {more}/>' for name, more in representations)
        return f'<AdaptationSet contentType="{kind}">{"".join(inner)}</AdaptationSet>'

    found = dash(
        '<Period><SegmentTemplate media="$RepresentationID$"/>'
        + group("video", ("small", 'width="4" height="3"'), ("huge", 'width="4000" height="3000"'))
        + group(
            "video", ("720", 'width="1280" height="720"'), ("1080", 'width="1920" height="1080" bandwidth="5000000"')
        )
        + group("video", ("4k", 'width="3840" height="2160"'))
        + group("audio", ("thin", 'bandwidth="1"'), ("en", 'bandwidth="2"'))
        + group("audio", ("de", ""))
        + group("text", ("subs", ""))
        + "</Period>"
    )
    assert names(found.resources) == ["small", "1080", "720", "en", "de", "subs"]
    assert found.metadata == {"adaptive_max_resolution": 1920 * 1080, "adaptive_max_bandwidth": 2}


@pytest.mark.parametrize(("periods", "bandwidth", "expected"), [(1, 5, "y"), (2, 5, "y x"), (1, 5_000_000, "y x")])
def test_dash_that_replay_leaves_uncut_is_stored_in_every_rendition(periods, bandwidth, expected):
    both = f'<Representation id="x" bandwidth="{bandwidth}"/><Representation id="y" bandwidth="{bandwidth + 1}"/>'
    one = f'<Period><SegmentTemplate media="$RepresentationID$"/><AdaptationSet>{both}</AdaptationSet></Period>'
    assert names(dash(one * periods).resources) == expected.split()


def test_live_dash_gives_its_last_minutes():
    found = dash(
        period('<SegmentTemplate media="$Number$" duration="100"/>'),
        'type="dynamic" availabilityStartTime="1970-01-01T00:00:00Z"',
        Date="Sun, 09 Sep 2001 01:46:50 GMT",
    )
    assert (names(found.resources), found.live) == (["9999998", "9999999", "10000000"], True)


def test_endless_dash_is_cut():
    found = dash(period('<SegmentTemplate media="$Number$" duration="1"/>'), 'mediaPresentationDuration="P999Y"')
    assert MAX_SEGMENTS - 2 <= len(found.resources) <= MAX_SEGMENTS
    assert "segments" in found.incomplete


def vimeo(videos, **more):
    audio = {"base_url": "../sound/", "init_segment": "AAAA", "segments": [{"url": "1.m4s"}]}
    playlist = {"clip_id": "c", "base_url": "clip/", "video": videos, "audio": [audio]}
    return references("playlist.json", json.dumps(playlist), "application/json", **more)


def test_vimeos_playlist_gives_every_rendition_that_fits_and_the_sound():
    upright = {"width": 1080, "height": 1920, "init_segment_url": "init.mp4", "index_segment": "index.mp4"}
    videos = [
        {"width": 640, "height": 360, "base_url": "360/", "segments": [{"url": "a.mp4?range=0-9"}, {"url": 1}, None]},
        {"width": 3840, "height": 2160, "segments": [{"url": "huge.mp4"}]},
        upright,
    ]
    found = vimeo(videos)
    assert names(found.resources) == ["clip/360/a.mp4?range=0-9", "clip/init.mp4", "clip/index.mp4", "sound/1.m4s"]
    assert found.is_set and all(resource.media for resource in found.resources)
    assert names(vimeo(videos[1:2]).resources) == ["clip/huge.mp4", "sound/1.m4s"]


def test_a_vimeo_playlist_that_broke_off_is_reported():
    assert references("playlist.json", '{"clip_id": "c", "base_url": "", "video": [', "application/json").incomplete
