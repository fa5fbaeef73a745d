import json

import pytest

from browsercrawl.model.errors import UsageError
from browsercrawl.model.page import Cookie
from browsercrawl.profile.auth import load_credentials
from browsercrawl.profile.profile import Auth

COOKIES = (
    "# Netscape HTTP Cookie File\n\n"
    "A.test\tTRUE\t/\tTRUE\t1900000000\tsid\tsecret one\n"
    "#HttpOnly_a.test\tFALSE\t/app\tFALSE\t0\tempty\t\n"
)


@pytest.mark.parametrize("saved", [COOKIES, "\ufeff" + COOKIES.replace("\n", "\r\n"), COOKIES.replace("\t", "    ")])
def test_cookies_txt(tmp_path, saved):
    (tmp_path / "cookies.txt").write_bytes(saved.encode())
    credentials = load_credentials(Auth(cookies=tmp_path / "cookies.txt"))
    assert credentials.cookies == (
        Cookie("sid", "secret one", ".a.test", "/", 1_900_000_000, secure=True),
        Cookie("empty", "", "a.test", "/app", http_only=True),
    )
    assert "secret" not in repr(credentials)


def test_a_saved_state_and_an_extensions_export(tmp_path):
    cookie = {"name": "a", "value": "b", "domain": "a.test", "httpOnly": True, "sameSite": "lax"}
    origins = [{"origin": "https://a.test", "localStorage": [{"name": "token", "value": "t"}]}]
    (tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie | {"expires": -1}], "origins": origins}))
    (tmp_path / "export.json").write_text(json.dumps([cookie | {"expirationDate": 5}]))
    credentials = load_credentials(Auth(state=tmp_path / "state.json", cookies=tmp_path / "export.json"))
    assert credentials.cookies == tuple(Cookie("a", "b", "a.test", "/", end, False, True, "Lax") for end in (-1, 5))
    assert credentials.origins == origins


@pytest.mark.parametrize(
    ("key", "content", "message"),
    [
        ("cookies", "\nsid=secret", ":2: not a cookie"),
        ("cookies", "a.test\tTRUE\t/\tTRUE\t0\tsid\tsecret;x", "semicolon"),
        ("cookies", "# nothing", "no cookies"),
        ("state", '{"cookies": [secret', ":1: not a browser state"),
        ("state", '{"cookies": [{"value": "secret"}]}', "not a browser state"),
        ("state", '{"cookies": [{"name": "a", "value": "secret\\r\\nX: y", "domain": "a"}]}', "control character"),
        ("cookies", '[{"name": "a", "value": "secret",}]', ":1: not a list of cookies.*not valid JSON.*export them"),
        ("cookies", '[{"name": "a", "value": "secret"}]', "not a list of cookies: an entry has no `domain`"),
        ("state", "{}", "no cookies"),
    ],
)
def test_refusals_keep_the_secret(tmp_path, key, content, message):
    (tmp_path / "file").write_text(content)
    with pytest.raises(UsageError, match=message) as raised:
        load_credentials(Auth(**{key: tmp_path / "file"}))
    assert "secret" not in str(raised.value).replace(str(tmp_path), "")


def test_basic_authentication(monkeypatch):
    auth = Auth(user="me", password_env="SITE_PASSWORD")
    monkeypatch.setenv("SITE_PASSWORD", "pé")
    assert load_credentials(auth).authorization == "Basic bWU6cMOp"
    monkeypatch.delenv("SITE_PASSWORD")
    with pytest.raises(UsageError, match="is not set"):
        load_credentials(auth)


def test_an_exported_cookie_that_chromium_would_drop_loses_only_its_same_site(tmp_path):
    cookie = {"name": "a", "value": "b", "domain": "a.test", "sameSite": "no_restriction"}
    (tmp_path / "export.json").write_text(json.dumps([cookie, cookie | {"name": "c", "secure": True}]))
    assert [each.same_site for each in load_credentials(Auth(cookies=tmp_path / "export.json")).cookies] == ["", "None"]
