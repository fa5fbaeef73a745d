import base64
import json

from browsercrawl.archive.login_state import page_settings
from browsercrawl.model.page import Cookie

PAGE = "https://app.site.test/rota"


def stored(**items):
    origins = [
        {"origin": "https://app.site.test", "localStorage": [{"name": n, "value": v} for n, v in items.items()]},
        {"origin": "https://other.test", "localStorage": [{"name": "elsewhere", "value": "1"}]},
    ]
    return dict(json.loads(page_settings(PAGE, origins, [])["storage"])["local"])


def encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


def test_only_flags_times_and_plain_words_are_kept():
    session = {"token": "abc", "type": "Bearer", "expires": 1900000000, "pin": 4711, "user": {"mail": "a@b.test"}}
    assert stored(login=json.dumps(session), password="hunter", theme="dark", x="Zk39fj2", signedIn="true") == {
        "login": '{"token":"redacted","type":"Bearer","expires":1900000000,"pin":0,"user":{"mail":"redacted"}}',
        "password": "redacted",
        "theme": "dark",
        "x": "redacted",
        "signedIn": "true",
    }


def test_secrets_are_found_in_any_depth_and_as_keys():
    nested = {"password": {"value": "sunshine"}, "privateKey": {"data": [12, 201]}, "9f3kT2x8qLm47Zp0": True}
    assert stored(user=json.dumps(nested), passwd="sunshine", token_v2="sunshine") == {
        "user": '{"password":{"value":"redacted"},"privateKey":{"data":[0,0]},"redacted":true}',
        "passwd": "redacted",
        "token_v2": "redacted",
    }


def test_a_web_token_can_still_be_read_but_not_used():
    token = f"{encoded({'alg': 'HS256'})}.{encoded({'exp': 1900000000, 'sub': 'u-81f2'})}.c2lnbmF0dXJl"
    _, claims, signature = stored(access=token)["access"].split(".")
    assert (claims, signature) == (encoded({"exp": 1900000000, "sub": "redacted"}), "redacted")


def test_only_cookies_that_the_page_could_read_are_named():
    cookies = [
        Cookie("sid", "abc", ".site.test"),
        Cookie("in", "1", "app.site.test"),
        Cookie("hidden", "1", "app.site.test", http_only=True),
        Cookie("foreign", "1", "other.test"),
    ]
    assert page_settings(PAGE, [], cookies) == {"cookies": "sid=redacted;in=1"}
