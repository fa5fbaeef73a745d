import pytest
import regex
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from browsercrawl.scope.regexes import check_regex, required_text

PIECES = [*"aabb/.|()?*+^$[]{}", r"\.", r"\d", r"\x61", r"\1", "{2}", "{0,1}", "{,2}", "[ab]", "[]a]", "(?:", "(?i)"]
PIECES += ["(?!", "(?<=", "{e<=1}", "[[:alpha:]]", "(?#", r"\(", "[(]", "[|]"]


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from(PIECES), max_size=6).map("".join), st.lists(st.text("abA/.1(]{", max_size=5), min_size=8)
)
def test_the_shortcut_never_hides_a_match(pattern, texts):
    try:
        compiled = regex.compile(pattern)
    except regex.error:
        assume(False)
    assert all(required_text(pattern) in text for text in texts if compiled.search(text))


@pytest.mark.parametrize(
    ("pattern", "text"),
    [(r"/print/\d+\.html$", "/print/"), ("pages?/", "page"), ("a|b", ""), ("(?i)news", ""), ("x(a|b)yz", "yz")],
)
def test_required_text(pattern, text):
    assert required_text(pattern) == text


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("(a|aa)+$", "backtracks"), ("((a{999}){999}){999}", "counted repeats"), ("(a", "missing"), ("*.pdf", r"\.\*")],
)
def test_refusals(pattern, cause, monkeypatch):
    monkeypatch.setattr("browsercrawl.scope.regexes.TIME_LIMIT", 0.05)
    with pytest.raises(ValueError, match=cause):
        check_regex(pattern)


@pytest.mark.parametrize("pattern", [r"^.*?(/.+?/).*?\1.*$|^.*?/(.+?/)\2.*$", r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-\w{12}"])
def test_archivists_usual_regexes_pass(pattern):
    assert check_regex(pattern) == pattern
