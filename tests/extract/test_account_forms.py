import pytest

from browsercrawl.extract.detect.account_forms import (
    asks_for_password,
    asks_only_who_you_are,
    is_only_a_form,
    saves_settings,
)
from browsercrawl.extract.html.document import parse
from fixtures.content import words

URL = "https://site.test/here"
KNOWN = "<label>Name <input name=n value=Ada></label><label>Mail <input type=email name=m value=a@b.test></label>"
SWITCHES = "<label><input type=checkbox checked> Notify</label>" * 3
MENUS = "<select><option selected>2020<option>2021</select>" * 3


def form(fields, action="", style=""):
    return f'<form method=post action="{action}" style="{style}">{fields}<button>Go</button></form>'


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (f"<nav>{words(1, 400)}</nav>{form(KNOWN)}", True),
        (form(SWITCHES, "/options"), True),
        (form("<input type=password name=a><input type=password name=b>"), True),
        (f"A photo{form(KNOWN + '<textarea></textarea>', '/comments')}", False),
        (f"A ticket{form(KNOWN + SWITCHES, style='display: none')}", False),
        (form(KNOWN + words(1, 400)), False),  # a framework's form around a whole article
        (form(MENUS), False),
        (form("<input type=radio checked>" * 2 + "<input name=quantity value=1>"), False),
        (form("<input name=n><input type=radio name=r>"), False),
    ],
)
def test_a_settings_page_is_mostly_a_form_with_stored_values(markup, expected):
    assert saves_settings(parse(markup, URL), URL) is expected


def test_sign_in_pages_are_told_from_other_forms():
    def signs(markup):
        return asks_for_password(parse(markup, URL)), asks_only_who_you_are(parse(markup, URL))

    assert signs(form("<input name=user><input type=password>")) == (True, False)
    assert signs(form("<input type=email><input type=checkbox>")) == (False, True)
    assert signs(form("<input type=password>", style="display: none")) == (False, False)
    assert signs(words(1, 400) + form("<input type=email>")) == (False, False)
    assert signs(form("<input type=password><input type=password>")) == (False, False)


def test_a_ticket_that_is_shown_as_a_form_is_content():
    ticket = "https://site.test/issue7"
    assert not saves_settings(parse(form(KNOWN + "<textarea></textarea>"), ticket), ticket)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (form("<select name=language></select><select name=zone></select>"), True),
        (f"A note{form('<textarea name=comment></textarea>')}", False),
        (form("<input name=mail>", "/newsletter"), False),
        (form(f"<input type=checkbox name=ids>{words(1, 9)}" * 20), False),
    ],
)
def test_a_page_that_is_only_a_form(markup, expected):
    assert is_only_a_form(parse(markup, URL), URL) is expected


def test_an_address_that_names_a_task_counts_only_for_a_page_without_content():
    url = "https://site.test/manage-things"
    pages = words(1, 9), words(1, 400), "<video></video>", words(1, 400) + form("<input name=alias>")
    assert [is_only_a_form(parse(markup, url), url) for markup in pages] == [True, False, False, True]
