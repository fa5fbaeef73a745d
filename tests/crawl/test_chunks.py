from types import SimpleNamespace

import pytest

from browsercrawl.crawl.worker.chunks import send_in_chunks
from browsercrawl.model.http import Request, Response, header
from browsercrawl.network.failures import FetchFailure
from tests.loops import run

URL = "https://cdn.test/film"
LEASE = SimpleNamespace(url=URL, headers=(("Range", "bytes=0-9"),))
FILM = bytes(range(25))


class Answer:
    def __init__(self, status, body, **headers):
        self.response = Response(status, tuple((name.replace("_", "-"), value) for name, value in headers.items()))
        self._body = body

    async def read(self):
        piece, self._body = self._body[:4], self._body[4:]
        return piece

    def close(self):
        pass


def part(first, last, film=FILM, **headers):
    last = min(last, len(film) - 1)
    return Answer(206, film[first : last + 1], content_range=f"bytes {first}-{last}/{len(film)}", **headers)


def download(answer, *headers):
    """The response, its body, and the ranges that the server was asked for."""
    asked = []

    async def send(request):
        asked.append(header(request.headers, "range").removeprefix("bytes="))
        return answer(*map(int, filter(None, asked[-1].split("-"))))

    async def read():
        stream, body = await send_in_chunks(send, Request("GET", URL, headers), LEASE), b""
        while piece := await stream.read():
            body += piece
        return stream.response, body, asked

    return run(read())


def test_chunks_make_one_whole_answer():
    response, body, asked = download(part)
    assert (response.status, response.headers) == (200, (("Content-Length", "25"),))
    assert (body, asked) == (FILM, ["0-9", "10-19", "20-29"])


def test_the_rest_of_a_file_comes_in_chunks_too():
    response, body, asked = download(part, ("Range", "bytes=7-"))
    assert (response.status, header(response.headers, "content-range")) == (206, "bytes 7-24/25")
    assert (body, asked) == (FILM[7:], ["7-16", "17-26"])


def test_a_server_may_send_less_than_a_chunk_or_ignore_ranges():
    assert download(lambda first, _: part(first, first + 2))[1] == FILM
    assert download(lambda *_: Answer(200, FILM))[1:] == (FILM, ["0-9"])


def test_a_file_of_untold_length_is_asked_for_whole():
    def answer(*asked):
        return Answer(206, FILM[:10], content_range="bytes 0-9/*") if asked else Answer(200, FILM)

    assert download(answer)[1:] == (FILM, ["0-9", ""])


@pytest.mark.parametrize(
    "second",
    [
        Answer(403, b""),
        Answer(200, FILM),
        part(9, 19),
        part(10, 19, FILM * 2),
        part(10, 19, etag='"other"'),
        Answer(206, FILM[10:15], content_range="bytes 10-19/25"),
    ],
)
def test_a_chunk_that_does_not_continue_the_file_breaks_it_off(second):
    with pytest.raises(FetchFailure):
        download(lambda first, last: second if first == 10 else part(first, last))
