"""Our index keys against those by which pywb looks a request up."""

import json
import random
import subprocess
import sys

from browsercrawl.archive.keys import request_query, url_key, with_request
from browsercrawl.model.http import Request
from browsercrawl.model.urls import normalize

PYWB_KEYS = """
import io, json, sys
from pywb.utils.canonicalize import canonicalize
from pywb.warcserver.inputrequest import MethodQueryCanonicalizer
for line in sys.stdin:
    url, kind, body = json.loads(line)
    if kind:
        data = body.encode()
        url = MethodQueryCanonicalizer("POST", kind, len(data), io.BytesIO(data)).append_query(url)
    print(canonicalize(url))
"""
HOSTS = [
    *("example.org", "www.example.org", "WWW2.Example.ORG", "www.www.example.org", "wwwx.example.org", "localhost"),
    *("a.b.example.co.uk:8080", "example.org:443", "example.org:80", "bücher.example", "example.org.", "a_b.example"),
    *("192.0.2.7", "192.0.2.7:81", "[2001:db8::1]", "[2001:db8::1]:8443", "123.example", "www.example"),
]
PIECES = [
    *(
        "a",
        "B",
        "index.html",
        "2024",
        "",
        ".",
        "..",
        "é",
        "日本",
        "%41",
        "%2F",
        "%2f",
        "%25",
        "%2541",
        "%",
        "%zz",
        "%20",
    ),
    *("a b", "a+b", "a;b=c", "~x", "(x)", "[x]", "{x}", "a|b", "^", "*", "'", '"', "@", ":", ",", "%23", "%3F", "%26"),
    *("%00", "%0A", "%ff", "%2e%2e", "=", f"(S({'a1' * 12}))", "page.aspx", f";jsessionid={'A1' * 16}", "\\", "`", "$"),
]
NAMES = ["a", "b", "A", "q", "a[]", "a.b", "a-", "é", "", "PHPSESSID", "sid", "jsessionid", "cfid", "cftoken", "utm_x"]


def some_url(chance):
    path = "/".join("".join(chance.choices(PIECES, k=chance.randint(1, 2))) for _ in range(chance.randint(0, 4)))
    values = ["", "=", f"={'a1' * 16}", *(f"={piece}" for piece in PIECES)]
    query = "&".join(chance.choice(NAMES) + chance.choice(values) for _ in range(chance.randint(0, 4)))
    return normalize(f"{chance.choice(['http', 'https'])}://{chance.choice(HOSTS)}/{path}{'?' * bool(query)}{query}")


def some_value(chance, depth=0):
    if depth < 2 and (not depth or chance.random() < 0.3):
        members = [some_value(chance, depth + 1) for _ in range(chance.randint(0, 3))]
        return members if depth and chance.random() < 0.5 else {chance.choice(NAMES): member for member in members}
    return chance.choice([True, False, None, 0, 17, -2.5, *PIECES])


def some_body(chance):
    form = "&".join(f"{chance.choice(NAMES)}={chance.choice(PIECES)}" for _ in range(chance.randint(0, 3)))
    as_json = json.dumps(some_value(chance))
    return chance.choice(
        [
            ("application/x-www-form-urlencoded", form),
            ("application/json", as_json),
            ("text/plain;charset=UTF-8", chance.choice([as_json, form])),
            ("application/octet-stream", form),
        ]
    )


def our_key(url, kind, body):
    request = Request("POST", url, (("Content-Type", kind),), body.encode())
    return url_key(with_request(url, "POST", request_query(request)) if kind else url)


def test_keys_agree_with_pywb():
    chance = random.Random(6)
    requests = [(some_url(chance), "", "") for _ in range(5000)]
    requests += [(some_url(chance), *some_body(chance)) for _ in range(1000)]
    lines = "\n".join(map(json.dumps, requests))
    done = subprocess.run([sys.executable, "-c", PYWB_KEYS], input=lines, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    pairs = zip(requests, done.stdout.splitlines(), strict=True)
    assert [(request, our_key(*request), theirs) for request, theirs in pairs if our_key(*request) != theirs] == []
