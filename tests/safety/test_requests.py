"""Which requests are sent, by their trigger and by what they say. No browser is needed to tell."""

from dataclasses import replace
from pathlib import Path

import pytest

from browsercrawl.model.http import Request
from browsercrawl.model.policy import Trigger
from browsercrawl.safety.policy import RequestPolicy
from browsercrawl.safety.rules import RULES
from browsercrawl.safety.session import Session

SITE = "https://site.test"
TOKEN = "9f3c1a7be204"
SESSION = Session(frozenset({"site.test"}), allows=lambda url: "/vouched" in url)
STATE = "__VIEWSTATE=dDwtMTI3OTMzNDM4NDs7Pg&ctl00$Newsletter$Email="
MULTIPART = '--b\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n--b--\r\n'


def policy_for(trigger, session=None):
    policy = RequestPolicy(f"{SITE}/", session)
    policy.expect(trigger)
    return policy


def is_sent(policy, line, body="", headers=()):
    method, path = line.split(" ", 1)
    request = Request(method, path if "://" in path else SITE + path, headers, body.encode("latin-1"))
    return not policy.admit(request).refusal


def held(path, body):
    return {"method": "POST", "url": SITE + path, "body": body, "unprompted": False, "declined": False}


@pytest.mark.parametrize(
    ("trigger", "line", "body", "as_anyone", "signed_in"),
    [
        (Trigger.PAGE, "POST /feed", "kind=1", True, True),
        (Trigger.PAGE, "POST /api", f"action=options&change=a&k={TOKEN}", True, False),
        (Trigger.PAGE, "POST /api", f"action=get_rows&k={TOKEN}", True, True),
        (Trigger.PAGE, "POST /api", '{"query": "mutation { seen }"}', True, False),
        (Trigger.PAGE, "POST /orders/list", "", True, True),
        (Trigger.PAGE, "POST /list/add", "", True, False),
        (Trigger.CONTROL, "POST /search/7/pin", "", True, False),
        (Trigger.PAGE, f"GET /rows?k={TOKEN}", "", True, True),
        (Trigger.PAGE, "GET /graphql?query=mutation{a}", "", False, False),
        (Trigger.USER_SCRIPT, "POST /save", "id=7", True, True),
        (Trigger.USER_SCRIPT, "DELETE /vouched", "", False, False),
        (Trigger.SCROLLING, "POST /timings", "topic=7", True, False),
        (Trigger.SCROLLING, "POST /rows", "tag=a&offset=20", True, True),
        (Trigger.CONSENT, "POST /consent/save", "all=1", True, False),
        (Trigger.PLAYING, "POST /player", "\xff\x01", False, False),
        (Trigger.PAGING, "POST /rows", f"page=2&k={TOKEN}", True, False),
        (Trigger.PAGING, "POST /rows", f"cursor={TOKEN}", True, True),
        (Trigger.PAGING, "POST /rows", "page=2&_method=delete", False, False),
        (Trigger.PAGING, "POST /api", "mutation { a }", False, False),
        (Trigger.PAGING, "POST /api", MULTIPART.format("query", "mutation { a }"), False, False),
        (Trigger.PAGING, "POST /", f"__EVENTTARGET=ctl00$Pager$ctl02&{STATE}", True, True),
        (Trigger.PAGING, "POST /", f"__EVENTTARGET=ctl00$Wizard$Save&{STATE}", False, False),
        (Trigger.EXPANDING, "POST /ajax", "action=closed-postboxes&closed=a&page=dashboard", False, False),
        (Trigger.CONTROL, "POST /", f"__EVENTTARGET=ctl00$Grid&__EVENTARGUMENT=Page$3&{STATE}", True, True),
        (Trigger.CONTROL, "POST /", f"__EVENTTARGET=ctl00$Grid&__EVENTARGUMENT=Delete$3&page=2&{STATE}", False, False),
        (Trigger.CONTROL, "POST /api", '{"page": "/news", "item": 7}', False, False),
        (Trigger.CONTROL, "POST /api", '{"page": 2, "item": 7}', True, False),
        (Trigger.CONTROL, "POST /api", '{"variables": {"after": "abc", "limit": 9}}', True, True),
        (Trigger.CONTROL, "POST /api", f'{{"query": "{{ a }}", "variables": {{"k": "{TOKEN}"}}}}', True, True),
        (Trigger.CONTROL, "POST /api", '[{"query": "{ a }"}, {"query": "mutation { b }"}]', False, False),
        (Trigger.CONTROL, "POST /ajax", "action=add_to_wishlist&page=2", False, False),
        (Trigger.CONTROL, "POST /ajax", "action=load_more_posts", True, True),
        (Trigger.CONTROL, "POST /api", "[" * 5000, False, False),
        (Trigger.CONTROL, "POST /vouched", f"k={TOKEN}", False, True),
        (Trigger.CONTROL, f"GET /plugins?name=a&k={TOKEN}", "", True, False),
        (Trigger.CONTROL, f"GET https://cdn.test/tile?k={TOKEN}", "", True, True),
        (Trigger.CONTROL, "GET /posts/7/like", "", False, False),
        (Trigger.CONTROL, "GET /cart/add?id=1", "", False, False),
        (Trigger.CONTROL, "GET /?add-to-cart=7", "", False, False),
        (Trigger.CONTROL, "GET /posts/7/likes", "", True, True),
        (Trigger.CONTROL, "GET /news/how-to-vote", "", True, True),
        (Trigger.PAGING, "POST /poll/7", "a=2", False, False),
        (Trigger.PAGING, "POST /poll/7", "answer=2&page=12", False, False),
        (Trigger.PLAYING, "POST /poll/7", "a=2", False, False),
        (Trigger.DISMISSING, "POST /poll/7", "a=1", False, False),
        (Trigger.DISMISSING, "POST /age-check", "a=1", True, False),
        (Trigger.CONSENT, "POST /choice", "all=1", True, False),
        (Trigger.CONTROL, "POST https://video.test/v1/player", f'{{"like": 0, "token": "{TOKEN}"}}', True, True),
        (Trigger.CONTROL, "POST /poll", "poll=7&option=2&page=1", False, False),
        (Trigger.DISMISSING, "POST /newsletter/subscribe", "privacy=1", False, False),
        (Trigger.SCROLLING, "POST /cart/add", "id=7", False, False),
        (Trigger.PAGING, "POST /api/book/search", "q=a&page=2", True, True),
        (Trigger.PAGE, "POST /api/documents.list", f"collection={TOKEN}", True, True),
        (Trigger.LINK, "POST /rows", "page=2", False, False),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_is_sent(trigger, line, body, as_anyone, signed_in):
    assert [is_sent(policy_for(trigger, session), line, body) for session in (None, SESSION)] == [as_anyone, signed_in]


def test_a_permit_covers_one_request():
    policy = policy_for(Trigger.CONTROL)
    policy.expect(Trigger.PAGING)
    assert policy.permit(held("/feed", "kind=a"))
    assert not is_sent(policy, "POST /list", "kind=a")
    assert is_sent(policy, "POST /feed", MULTIPART.format("kind", "a"))
    assert not is_sent(policy, "POST /feed", "kind=a")


def test_what_was_refused_stays_refused_and_on_record():
    policy = RequestPolicy(f"{SITE}/")
    for trigger in Trigger.CONTROL, Trigger.PAGING, Trigger.PAGE:
        policy.expect(trigger)
        assert not policy.permit(held("/rpc", "k=7"))
    assert [(request.url, request.body) for request, _ in policy.held_back] == [(f"{SITE}/rpc", b"k=7")]


def test_a_late_request_is_not_put_down_to_scrolling():
    policy = policy_for(Trigger.SCROLLING, SESSION)
    assert is_sent(policy, f"GET /rows?k={TOKEN}")
    policy.expect(Trigger.CONTROL)
    policy.expect(Trigger.SCROLLING)
    assert not is_sent(policy, f"GET /switch?k={TOKEN}")


def test_headers_are_judged_too():
    token = (("X-CSRF-Token", TOKEN),)
    assert not is_sent(policy_for(Trigger.CONTROL, SESSION), "GET /plugins/7", headers=token)
    assert is_sent(policy_for(Trigger.PAGING, SESSION), "GET /rows/2", headers=token)
    assert not is_sent(policy_for(Trigger.PAGE), "POST /rows", headers=(("X-HTTP-Method-Override", "PUT"),))


def test_a_link_that_is_refused_is_refused_by_any_route():
    session = replace(SESSION, guarded_links={f"{SITE}/my/key"})
    assert not any(
        is_sent(policy_for(trigger, session), "GET /my/key") for trigger in (Trigger.PAGE, Trigger.EXPANDING)
    )
    assert not is_sent(policy_for(Trigger.PAGE), "GET /posts/7/delete", headers=(("Sec-Purpose", "prefetch"),))


def test_the_manual_explains_every_rule():
    manual = (Path(__file__).parents[2] / "docs" / "safety.md").read_text()
    assert not [rule.name for rule in RULES if f"`{rule.name}`" not in manual]


def test_a_filter_may_add_fields_to_the_page_s_own_post():
    policy = policy_for(Trigger.PAGE)
    assert is_sent(policy, "POST /index", "name=new&facet=year")
    assert is_sent(policy, "POST /item", "id=7")
    policy.expect(Trigger.CONTROL)
    assert is_sent(policy, "POST /index", "name=old&facet=year&only=2020")
    assert not is_sent(policy, "POST /item", "id=7&pinned=1")
