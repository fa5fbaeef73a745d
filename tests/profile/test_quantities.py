import pytest
from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.profile.quantities import format_duration, format_size, parse_count, parse_duration, parse_size


@pytest.mark.parametrize(
    ("parse", "typed", "value"),
    [
        *(
            (parse_size, typed, 500_000_000)
            for typed in ("500MB", "500 mb", 500_000_000, "500,000,000", "0,5 GB", "5e8")
        ),
        (parse_size, "1.5 GiB", 1_610_612_736),
        (parse_size, "1.1\u00a0gigabytes", 1_100_000_000),
        (parse_size, -1, None),
        (parse_size, "0", 0),
        *((parse_duration, typed, 5400) for typed in ("5400", "1h30m", "1 hour 30 mins", "1.5H", "01:30:00")),
        (parse_duration, "500ms", 0.5),
        (parse_duration, ".5", 0.5),
        (parse_duration, "-1", None),
        *((parse_count, typed, 10_000) for typed in ("10000", "10,000", "10.000", "10 000", "10_000", "10000.0")),
        (parse_count, "010", 10),
    ],
)
def test_typed_forms(parse, typed, value):
    assert parse(typed) == value


@pytest.mark.parametrize(
    ("parse", "typed", "cause"),
    [
        (parse_size, "1,500 MB", "could mean 1500 or 1.500"),
        (parse_size, "1.5", "whole number"),
        (parse_size, "5 parsecs", "not a size"),
        (parse_size, "-2", "not a size"),
        (parse_size, "1e30", "too large"),
        (parse_duration, "1:30", "not a duration"),
        (parse_duration, "1h 30", "not a duration"),
        (parse_duration, "2 months", "not a duration"),
        (parse_count, "true", "not a count"),
        (parse_count, "1 2", "not a number"),
    ],
)
def test_refusals(parse, typed, cause):
    with pytest.raises(ValueError, match=cause):
        parse(typed)


def test_formats():
    assert [format_size(n) for n in (0, 999, 1500, 999_999, None)] == ["0 B", "999 B", "1.5 kB", "1 MB", "unlimited"]
    assert [format_duration(n) for n in (0, 0.25, 59.9, 3725)] == ["0s", "0.25s", "1m", "1h 2m 5s"]


@given(st.integers(0, 10**8))
def test_what_is_printed_can_be_read(number):
    assert parse_duration(format_duration(number)) == number
    assert parse_size(format_size(number)) == pytest.approx(number, rel=0.05)
