import pytest

from browsercrawl.model.urls import normalize
from browsercrawl.scope.judge import SeedScope

SITE = "https://example.org/"
LOGOUTS = """logout Account/LogOff users/sign_out wp-login.php?action=logout&n=1 ?logout=1 logout.do;jsessionid=1
    index.php?title=Special:UserLogout #/log-out déconnexion cerrar-sesión konto/abmelden ログアウト выйти çıkış-yap
    index.php?route=account/logout doLogout"""
HARMFUL = """posts/5/delete deletePost?id=5 item?action=remove unsubscribe/abc cart/add/7 ?add-to-cart=7 buy-now
    beitrag/löschen de/newsletter/abmelden"""
HARMLESS = """blog/how-to-logout-safely icons/logout.png js/logout.js search?q=logout login?next=/logout ?logout=0
    catalogoutlet blog/why-we-delete-old-posts deleted-scenes img/delete.svg search?q=buy"""


def verdicts(path):
    scopes = (SeedScope(SITE), SeedScope(SITE, signed_in=True))
    return [scope.judge_link(normalize(SITE + path), depth=1).verdict for scope in scopes]


@pytest.mark.parametrize("path", LOGOUTS.split())
def test_logouts_are_never_followed_or_loaded(path):
    assert verdicts(path) == ["blocked", "blocked"]
    assert SeedScope(SITE).judge_embed(normalize(SITE + path)).rule == "logout link"


@pytest.mark.parametrize("path", [*HARMFUL.split(), "wiki/Logout", "buergerservice/hund/abmelden"])
def test_what_can_do_harm_only_when_signed_in(path):
    assert verdicts(path) == ["followed", "blocked"]


@pytest.mark.parametrize("path", HARMLESS.split())
def test_pages_that_merely_mention_an_action_survive(path):
    assert verdicts(path) == ["followed", "followed"]
