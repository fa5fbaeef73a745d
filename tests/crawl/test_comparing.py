"""What a page adds to those before it."""

import calendar
import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.crawl.traps.comparing import Comparison
from browsercrawl.ledger.appraisals import Novelty
from fixtures.content import page, words
from tests.extract.samples import study

SITE = "https://example.org"
TOKENS = [hashlib.md5(bytes(number)).hexdigest() for number in range(2)]


def novelties(*pages, is_variant=False, may_add_label=False, is_filtered=False):
    """Of pages given as a path and markup, in turn."""
    known, found = {}, []
    for number, (path, markup) in enumerate(pages):
        comparison = Comparison(study(page(markup), rules=None, url=SITE + path).hints.fingerprint, known)
        found.append(comparison.novelty(is_variant=is_variant, may_add_label=may_add_label, is_filtered=is_filtered))
        known = dict.fromkeys(comparison.unknown_pieces(), number) | known
    return found


def table(*rows):
    return "<table>" + "".join("<tr><td>" + "<td>".join(map(str, row)) for row in rows) + "</table>"


@pytest.mark.parametrize(
    ("first", "second", "novelty"),
    [
        ("<p>One<p>Two", "<p>Two<p>One", Novelty.LIST),
        ("<h1>Ferry</h1><p>Open", "<li><a href=/7>Bug 7: Ferry</a> Open<li>The ferry is…", Novelty.LIST),
        (table(("Ann", 17), ("Bo", 40), ("Cy", 90)), table(("Cy", 90), ("Ann", 17)), Novelty.ALIKE),
        (table(("Ann", "red", 17), ("Bo", "blue", 40)), table(("Ann", 17), ("Bo", 40)), Novelty.ALIKE),
        ("Page 1 of the archive", "Page 2 of the archive", Novelty.ALIKE),
        ("Showing 1 to 20", "Showing 3 to 22", Novelty.ALIKE),
        (f"Session {TOKENS[0]}", f"Session {TOKENS[1]}", Novelty.ALIKE),
        ("Shop > Tea", "Shop > Tea > Milk > Tea", Novelty.ALIKE),
        ("Montag, 13. März 2024", "Freitag, 17. Oktober 1999", Novelty.ALIKE),
        ("Events on the 6th of May", "Events on the 21st of June", Novelty.ALIKE),
        ("2024年7月 予定なし", "2031年12月 予定なし", Novelty.ALIKE),
        ("<select><option>Red</select>", "<p>Red", Novelty.ALIKE),
        (*(f'<time datetime="2024-05-03T09:00">{n} minutes</time> ago' for n in (37, 38)), Novelty.ALIKE),
        (*(f'<abbr title="05/03/2024 09:13 PM">{n} hours</abbr> ago' for n in (7, 9)), Novelty.ALIKE),
        ("<p>Chart", "<p>Chart<svg><desc>Made with Plotter 2.3</desc></svg>", Novelty.ALIKE),
        (*(f'<time datetime="2024-05-03">{time}</time>' for time in ("100:15", "120:45")), Novelty.FIGURES),
        (*(f"<abbr title='measured 2024-05-01'>{n}</abbr>" for n in (37, 38)), Novelty.FIGURES),
        ("Turnout: 512", "Turnout: 730", Novelty.FIGURES),
        (table(("Ann", 17), ("Bo", 40)), table(("Bo", 17)), Novelty.FIGURES),
        ("<p>For<p>10<p>Against<p>20", "<p>For<p>20<p>Against<p>10", Novelty.FIGURES),
        ("No events", "Concert", Novelty.NEW),
        ("<img src=/scans/1.png>", "<img src=/scans/2.png>", Novelty.NEW),
        ("<iframe src=//tube.test/ferry></iframe>", "<iframe src=//tube.test/tram></iframe>", Novelty.NEW),
        ("<a href=//a.test/ferry>Site</a>", "<a href=//a.test/tram>Site</a>", Novelty.NEW),
        ("<a href=//a.test/>Share</a>", "<a href=//a.test/?u=example.org/shop/tea/milk/tea/>Share</a>", Novelty.ALIKE),
        ("<img src=logo.png>", "<img src=logo.png>", Novelty.ALIKE),
    ],
)
def test_how_a_second_page_differs(first, second, novelty):
    paths = f"/shop/tea/?n=1&s={TOKENS[0]}", f"/shop/tea/milk/tea/?n=2&s={TOKENS[1]}"
    assert novelties((paths[0], first), (paths[1], second))[1] == novelty


def test_a_page_that_calls_itself_a_copy_needs_more_than_a_label():
    pages = ("/a", "<p>Text"), ("/a?reply=1", "<p>Text<p>Reply to Ann"), ("/a?reply=2", f"<p>{words(1)}")
    assert novelties(*pages, may_add_label=True)[1:] == [Novelty.ALIKE, Novelty.NEW]


def test_a_filtered_list_has_new_figures_only_in_its_rows():
    def listed(count, *rows):
        return "/a", f"<p>{count} results<p><a href=?c=7>Red</a> ({count + 5})" + table(*rows)

    ann, bo, cy = (f"<a href=/{name}>{name}</a>" for name in ("ann", "bo", "cy"))
    pages = listed(48, (ann, 17), (bo, 40)), listed(31, (bo, 40)), listed(48, (ann, 17), (cy, 90))
    assert novelties(*pages, is_variant=True)[1:] == [Novelty.LIST, Novelty.FIGURES]


@pytest.mark.parametrize(
    ("markup", "is_barren"),
    [
        ("<h2>13 check-ins that change a file</h2>", True),
        ("<h2>Spring concert</h2><h2>Autumn fair</h2>", False),
        ("<p>Collected on alternate weeks", False),
    ],
)
def test_only_a_filtered_list_may_word_its_heading_anew(markup, is_barren):
    pages = ("/log", "<p>Rows"), ("/log?y=ci&n=5", f"{markup}<p>Rows")
    assert novelties(*pages, is_variant=True, is_filtered=True)[1].is_barren == is_barren
    assert novelties(*pages, is_variant=True)[1] is Novelty.NEW


def ticket(number, *cells, query=""):
    return "<tr><td>" + "<td>".join([*map(str, cells), f"<a href='/t{number}{query}'>{words(number, 3)}</a>"])


@pytest.mark.parametrize(
    ("rows", "novelty"),
    [
        (ticket(8, 40, "open", query="?back=sorted") + ticket(7, 17, "open", query="?back=sorted"), Novelty.LIST),
        (ticket(8, 8, 40) + ticket(7, 7, 17), Novelty.LIST),
        ("<tr><th colspan=3>open Ann 61" + ticket(8, 40) + "<tr><th colspan=3>open Bo" + ticket(7, 17), Novelty.LIST),
        ("<tr><td colspan=3>open: 12<tr><th>open<th>open" + ticket(8, 40) + ticket(7, 17), Novelty.LIST),
        (ticket(8, 17) + ticket(7, 40), Novelty.FIGURES),
        (ticket(8, 40) + f"<tr><td colspan=3>{words('abstract', 30)}" + ticket(7, 17), Novelty.NEW),
        (f"<tr><td colspan=3>{'<br>'.join(words(n, 4) for n in range(20, 32))}" + ticket(8) + ticket(7), Novelty.NEW),
        ("<tr><td colspan=3>Closed today<tr><td>open<td>open", Novelty.NEW),
    ],
    ids=["other columns", "a column of ids", "groups", "column names", "other figures", "abstract", "poem", "notice"],
)
def test_a_list_s_rows_are_known_by_the_pages_that_they_lead_to(rows, novelty):
    first = ticket(7, "open", 17) + ticket(8, "open", 40)
    assert novelties(("/list", f"<table>{first}"), ("/list?view=a", f"<table>{rows}"), is_variant=True)[1] == novelty


def test_a_sentence_keeps_its_figures_wherever_it_stands():
    sentence = f"{words('minutes', 30)} 730"
    assert novelties(("/a", sentence), ("/b", table(("", sentence))))[1].is_barren


def test_month_grids_with_week_numbers_beside_a_sidebar_with_figures_are_barren():
    def month(number):
        year, month = 2000 + number // 12, number % 12 + 1
        weeks = calendar.Calendar().monthdatescalendar(year, month)
        grid = table(*([week[0].isocalendar().week, *(day.day for day in week)] for week in weeks))
        sidebar = f"<p>News (117)<p>Call 123 456<p>{year - 2} to {year + 2}"
        return f"/events?y={year}&m={month}", f"<h1>{calendar.month_name[month]} {year}</h1>{grid}{sidebar}"

    assert all(each.is_barren for each in novelties(*map(month, range(80)))[1:])


@given(st.text("a1 \t\n.-:/年²٣é<>", max_size=40), st.text("a1/?=%9", max_size=30))
def test_a_page_adds_nothing_to_itself(text, path):
    assert novelties(*[(f"/{path}", text)] * 2)[1] == Novelty.ALIKE
