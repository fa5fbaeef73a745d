from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.report import diff
from browsercrawl.report.diff import Comparison, marked_words

LINES = st.lists(st.integers(0, 30).map(str), max_size=40)


@given(LINES, LINES, st.sampled_from([4, diff.MOST_PAIRS]))
def test_the_stretches_make_up_both_texts(before, after, most_pairs):
    usual, diff.MOST_PAIRS = diff.MOST_PAIRS, most_pairs
    try:
        stretches = Comparison(None, None, before, after).stretches()
    finally:
        diff.MOST_PAIRS = usual
    assert [before[place] for each in stretches for place in each.before] == before
    assert [after[place] for each in stretches for place in each.after] == after
    for each in stretches:
        assert not each.is_same or [before[place] for place in each.before] == [after[place] for place in each.after]


def test_a_long_text_with_changes_throughout_is_compared_line_by_line():
    before = [f"Line {number}" for number in range(20_000)]
    after = [line if number % 2 else f"{line}!" for number, line in enumerate(before)]
    stretches = Comparison(None, None, before, after).stretches()
    assert sum(len(each.after) for each in stretches if each.is_same) == 10_000


def test_text_without_spaces_is_marked_by_the_character():
    _, after = marked_words("今日は晴れです", "今日は雨です")
    assert after == [("今日は", False), ("雨", True), ("です", False)]
