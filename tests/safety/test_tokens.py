"""A token is known by what its page does with it, whatever it is called."""

import random
import string

import pytest

from browsercrawl.extract.detect.signed_in import read_marks
from browsercrawl.model.http import Body, Response
from browsercrawl.safety.tokens import Tokens, masked, may_be_token

SITE = "https://example.org/"
A, B, C = "9f3c1a7be204", "47d0c2e9ab51", "c81e728d9d4c"


def marks_of(markup, path="", session_values=()):
    response = Response(200, (("Content-Type", "text/html"),))
    return read_marks(SITE + path, response, Body(len(markup), "", markup.encode()), (), session_values)


def link(path, text="x"):
    return f'<a href="/{path}">{text}</a>'


@pytest.mark.parametrize(
    ("path", "rest"),
    [
        (f"go?item=7&k={A}", ""),
        (f"go?{A}", ""),
        (f"#/go?k={A}", ""),
        (f"go/{A}/item", f"<input type=hidden name=zk value={A}>"),
        (f"go?id={A}", f"<meta name=csrf-token content={A}>"),
        (f"picture.png?k={A}", f"<input type=hidden name=zk value={A}>"),
        (f"go/7/{A}", ""),
        (f"red/{A}", link(f"green/{A}") + link(f"blue/{A}")),
        ("go?item=7&k=4820175533", link(f"go?item=8&k={A}")),
        (f"go?k={A}", link(f"go?k={B}")),  # the same words, so the value is not what they stand for
        (f"go/{C}", ""),  # a cookie's value
    ],
)
def test_a_token_is_noticed(path, rest):
    assert marks_of(link(path) + rest, session_values=[C]).tokens.in_url(SITE + path)


@pytest.mark.parametrize(
    ("path", "rest"),
    [
        (f"doc/{A}", ""),
        (f"doc?id={A}", f"<input type=hidden name=id value={A}>"),
        (f"doc?d={A}", link(f"doc?d={B}", "Minutes")),
        (f"doc/{A}", f"<input type=hidden name=d value={A}><input type=hidden name=d value={B}>"),
        (f"files?project={C}&tab=2", f"<input type=hidden name=project value={C}>"),  # the page's own subject
        (f"list?cursor={A}", ""),
        (f"picture.png?v={A}", ""),
        ("index.php?title=Harbour_Point_2020&oldid=123456789&from=2019-05-01T10:00:00Z&q=JavaScript", ""),
    ],
)
def test_what_names_content_is_no_token(path, rest):
    assert not marks_of(link(path) + rest, f"projects/{C}").tokens.in_url(SITE + path)


def test_links_that_a_script_guards_are_marked():
    markup = """<a href=/a onclick="return confirm('?')">a</a><a href=/b data-method=POST>b</a>
        <a href=/c data-method=get>c</a><a href=/d>Show</a><a href=/d data-method=delete data-confirm=?>Delete</a>
        <a href=/e data-remote=true>Show</a><a href=/e data-method=post>Reset</a><a href=/f>Se déconnecter</a>"""
    assert marks_of(markup).guarded_links == {f"{SITE}a", f"{SITE}b", f"{SITE}e", f"{SITE}f"}


@pytest.mark.parametrize(
    ("alphabet", "length"), [("0123456789abcdef", 32), (string.ascii_letters + string.digits + "-_", 43)]
)
def test_usual_tokens_look_random(alphabet, length):
    chance = random.Random(1)
    assert sum(may_be_token("".join(chance.choices(alphabet, k=length))) for _ in range(1000)) >= 998


def test_a_page_without_evidence_still_suspects_random_values():
    assert Tokens().in_url(f"{SITE}go?k={A}")


def test_tokens_are_masked_in_text():
    line = f"Failed: {SITE}go/{A}?item=7&k={B}%2B%5C&nonce=123456 from {SITE}plain?page=2"
    assert masked(line) == f"Failed: {SITE}go/…?item=7&k=…&nonce=… from {SITE}plain?page=2"
