"""What a page adds to those before it."""

import calendar
import hashlib
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.scope.blocks import blocks_of
from browsercrawl.scope.novelty import Layout, Novelty
from fixtures.content import page, words
from tests.extract.samples import study

SITE = "https://example.org"
TOKENS = [hashlib.md5(bytes(number)).hexdigest() for number in range(2)]


def novelties(*pages, variant=False):
    """Of pages given as a path and markup, in turn."""
    known, found = {}, []
    for number, (path, markup) in enumerate(pages):
        layout = Layout(study(page(markup), rules=None, url=SITE + path).traits.blocks, ())
        found.append(layout.appraise(known, variant=variant and number > 0).novelty)
        known = dict.fromkeys(layout.hashes(), number) | known
    return found


def table(*rows):
    return "<table>" + "".join("<tr><td>" + "<td>".join(map(str, row)) for row in rows) + "</table>"


def facets(red, blue):
    return f'<ul><li><a href="?c=7">Red ({red})</a><li><a href="?c=8">Blue</a> {blue}</ul>'


@pytest.mark.parametrize(
    ("first", "second", "novelty"),
    [
        ("<p>One<p>Two", "<p>Two<p>One", Novelty.NONE),
        (table(("Ann", 17), ("Bo", 40), ("Cy", 90)), table(("Cy", 90), ("Ann", 17)), Novelty.NONE),
        ("Page 1 of the archive", "Page 2 of the archive", Novelty.ECHO),
        (f"Session {TOKENS[0]}", f"Session {TOKENS[1]}", Novelty.ECHO),
        ("Shop > Tea", "Shop > Tea > Milk > Tea", Novelty.ECHO),
        ("Montag, 13. März 2024", "Freitag, 17. Oktober 1999", Novelty.SLIGHT),
        ("Events on the 6th of May", "Events on the 21st of June", Novelty.SLIGHT),
        ("2024年7月 予定なし", "2031年12月 予定なし", Novelty.SLIGHT),
        (facets(12, 30), facets(5, 9), Novelty.SLIGHT),
        ("<p>48 results<p>Ann<p>Bo", "<p>17 results<p>Bo", Novelty.SLIGHT),
        ("Turnout: 512", "Turnout: 730", Novelty.FIGURES),
        ("High water at 04:12", "High water at 05:03", Novelty.FIGURES),
        (table(("Ann", 17), ("Bo", 40)), table(("Bo", 41)), Novelty.FIGURES),
        ("<p>For<p>10<p>Against<p>20", "<p>For<p>20<p>Against<p>10", Novelty.FIGURES),
        ("No events", "Concert", Novelty.NEW),
        ("<img src=/scans/1.png>", "<img src=/scans/2.png>", Novelty.NEW),
        ("<iframe src=//tube.test/ferry></iframe>", "<iframe src=//tube.test/tram></iframe>", Novelty.NEW),
        ("<img src=logo.png>", "<img src=logo.png>", Novelty.NONE),
        ("<a href=/a.csv?sort=1>Data</a>", "<a href=/a.csv?sort=2>Data</a>", Novelty.NONE),
    ],
)
def test_how_a_second_page_differs(first, second, novelty):
    paths = f"/shop/tea/?n=1&s={TOKENS[0]}", f"/shop/tea/milk/tea/?n=2&s={TOKENS[1]}"
    assert novelties((paths[0], first), (paths[1], second))[1] == novelty


def test_a_variant_needs_more_than_a_label():
    pages = ("/a", "<p>Text"), ("/a?reply=1", "<p>Text<p>Reply to Ann"), ("/a?reply=2", f"<p>{words(1)}")
    assert novelties(*pages, variant=True) == [Novelty.NEW, Novelty.SLIGHT, Novelty.NEW]


def test_a_variant_that_hides_a_column_shows_known_rows():
    tables = [("Ann", "red", 17), ("Bo", "blue", 40)], [("Ann", 17), ("Bo", 40)], [("Ann", 40), ("Bo", 17)]
    found = novelties(*(("/a", table(*rows)) for rows in tables), variant=True)
    assert [each.is_barren for each in found] == [False, True, False]


def test_month_grids_beside_a_sidebar_with_figures_are_barren():
    def month(number):
        year, month = 2000 + number // 12, number % 12 + 1
        weeks = [[day.day for day in week] for week in calendar.Calendar().monthdatescalendar(year, month)]
        sidebar = "<p>News (7)<p>Call 12 34 56<p>Copyright 2003"
        return f"/events?y={year}&m={month}", f"<h1>{calendar.month_name[month]} {year}</h1>{table(*weeks)}{sidebar}"

    assert all(each.is_barren for each in novelties(*map(month, range(80)))[1:])


def test_small_figures_stay_new_after_each_has_been_seen():
    def station(number):
        dice = random.Random(number)
        return f"/s/{1000 + number}", table(*((party, 10 + dice.randrange(20)) for party in "ABCDEF"))

    assert not any(each.is_barren for each in novelties(*map(station, range(150))))


@given(st.text("a1 \t\n.-/年²٣é", max_size=40), st.text("a1/?=%9", max_size=30))
def test_a_page_adds_nothing_to_itself(text, path):
    layout = Layout(blocks_of(f"{SITE}/{path}", text[:5], text), ())
    assert layout.appraise(dict.fromkeys(layout.hashes(), 0), variant=False).novelty == Novelty.NONE
