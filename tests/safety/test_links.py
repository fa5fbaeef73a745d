import pytest

from browsercrawl.model.judgement import Via
from browsercrawl.model.urls import normalize
from browsercrawl.scope.judge import SeedScope
from browsercrawl.scope.rules import Condition

SITE = "https://example.org/"
LOGOUTS = """logout Account/LogOff users/sign_out wp-login.php?action=logout&n=1 ?logout=1 logout.do;jsessionid=1
    index.php?title=Special:UserLogout #/log-out déconnexion cerrar-sesión konto/abmelden ログアウト выйти çıkış-yap
    index.php?route=account/logout doLogout ?@action=logout ?tx_login[logintype]=logout"""
COMMANDS = """posts/5/delete item?action=remove cart/add/7 ?add-to-cart=7 news/delete/7 Posts/Delete/5 unsubscribe?u=9
    unsubscribe/9f3c1a7be204 unsubscribe?email=a@b.test cart?add-to-cart=8&_wpnonce=ab12cd34ef beitrag/5/löschen
    checkout/cart/add/uenc/x/product/123/ cart?add=1&id_product=7 ?route=checkout/cart/add&product_id=4 deletePost?id=5
    basket.php?action=add&id=7 ?mode=delete&p=7 posts/7/vote/up posts/7/like"""
WRITES = """bills/123/vote roll.cfm?session=1&vote=231 wiki/Spezial:Abmelden people/sign_out
    unsubscribe/abc buy-now
    beitrag/löschen de/newsletter/abmelden Account/Delete posts/my-trip/unpublish
    index.php?title=X&action=rollback&from=U doku.php?id=start&do=zorblat themes.php?sesskey=abcdefghij
    plugins?disable=7 @@mail-controlpanel abmeldung/hund salir/restaurantes exhibitions/log-out elections/2024/vote
    wp-admin/ wp-admin/post-new.php Admin/Users admin.php doku.php?do=admin posts/5/edit wiki/Wiki/edit
    index.php?title=X&action=edit activity?show_news=1&submit=Apply list.aspx?year=2024&btnSubmit=Go
    index.php/Special:Preferences index.php?title=Special:Preferences user/settings file.pdf?action=zap"""
HARMLESS = """blog/how-to-logout-safely icons/logout.png js/logout.js search?q=logout login?next=/logout ?logout=0
    catalogoutlet blog/why-we-delete-old-posts deleted-scenes img/delete.svg search?q=buy index.php/Louisiana_Purchase
    index.php/Cancel_culture index.php?title=Cancel_culture&action=history index.php?title=Purchase wiki/Delete
    wiki/Edit issues?submitter=ann search?q=submit
    index.php/Purchase 2019/05/cancel-culture/ 2019/05/trash/ news/cancel-culture?page=2 tag/vote author/admin/page/2/
    index.php/User:Admin index.php/Settings about/administration doku.php?id=remove wp-admin/css/site.css
    list?pageToken=CkEKF2RhdGE search?query=mutation+(gene) search?query=mutation blog/sign-off 2019/05/vote/
    wiki/Vote?oldid=123 tag/delete?paged=2"""


def verdicts(path):
    scopes = (SeedScope(SITE), SeedScope(SITE, signed_in=True))
    return [scope.judge_link(normalize(SITE + path), depth=1).verdict for scope in scopes]


@pytest.mark.parametrize("path", LOGOUTS.split())
def test_logouts_are_never_followed_or_loaded(path):
    assert verdicts(path) == ["blocked", "blocked"]
    assert SeedScope(SITE).judge_embed(normalize(SITE + path)).rule == "logout link"


@pytest.mark.parametrize("path", [*WRITES.split(), "wiki/Logout", "buergerservice/hund/abmelden"])
def test_what_can_do_harm_only_when_signed_in(path):
    assert verdicts(path) == ["followed", "blocked"]


@pytest.mark.parametrize(
    "path",
    [
        "graphql?query=mutation{star(id:1)}",
        "graphql?query=%23why%0Aquery A{a} mutation B($c:ID){b}&operationName=B",
        "posts/7?_method=DELETE",
        *COMMANDS.split(),
        "wiki?action=revert&rev=3&token=1a2b3c4d",
    ],
)
def test_what_can_do_harm_to_anyone(path):
    assert verdicts(path) == ["blocked", "blocked"]


def test_allow_admits_what_it_matches_but_no_logout():
    scope = SeedScope(SITE, signed_in=True, allow=[Condition("contains", "/admin/reports/")])

    def outcome(path, via=Via.LINK):
        return scope.judge_link(SITE + path, depth=1, via=via).outcome

    assert outcome("admin/reports/7?token=1a2b3c4d") == outcome("admin/reports/7", Via.ACTION) == "queued"
    assert outcome("admin/users/") == outcome("plain", Via.ACTION) == outcome("admin/", Via.REDIRECT) == "refused"
    assert outcome("admin/reports/logout") == "blocked"


@pytest.mark.parametrize("path", HARMLESS.split())
def test_pages_that_merely_mention_an_action_survive(path):
    assert verdicts(path) == ["followed", "followed"]
