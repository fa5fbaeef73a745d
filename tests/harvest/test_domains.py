import pytest
from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.harvest.domains import add_domains, configure_domain, import_domains, remove_domains
from browsercrawl.harvest.names import front_pages, parse_domain
from browsercrawl.ledger.selection import Window
from browsercrawl.model.errors import UsageError
from browsercrawl.model.urls import normalize
from tests.harvest.support import Harvester

CLEAN = ["bbc.co.uk", "example.org", "xn--bcher-kva.de"]


def names(registry, *window):
    return [row["domain"] for row in registry.domains(Window(*window))]


def imported(registry, path, content):
    path.write_bytes(content)
    problems = []
    return import_domains(registry, path, lambda line, text: problems.append((line, text))), problems


def test_a_domain_is_found_by_either_form_of_its_name(registry, tmp_path):
    imported(registry, tmp_path / "list.txt", "\n".join(CLEAN).encode())
    for text in "BÜCH", "xn--b":
        assert [row["domain"] for row in registry.domains(text=text)] == ["xn--bcher-kva.de"]


@pytest.mark.parametrize(
    ("typed", "domain"),
    [
        ("WWW.Example.ORG.", "example.org"),
        ("https://news.bbc.co.uk:8443/sport?x=1", "bbc.co.uk"),
        ("Bücher.de", "xn--bcher-kva.de"),
        ("bu\u0308cher。de", "xn--bcher-kva.de"),
        ("*.example.org", "example.org"),
        ("me.github.io", "me.github.io"),
        ("a.b.unknown", "b.unknown"),
        ("http://192.0.2.7/x", "192.0.2.7"),
        ("[2001:DB8::1]", "2001:db8::1"),
        ("intranet", "intranet"),
    ],
)
def test_a_name_reduces_to_its_domain(typed, domain):
    assert parse_domain(typed) == domain


@pytest.mark.parametrize(
    "typed", ["", "a b.org", "a..org", "-a.org", "me@a.org", "42", "ftp://a.org", "a" * 64 + ".org", "a.org/ www.b.org"]
)
def test_what_is_no_domain_is_refused(typed):
    with pytest.raises(ValueError, match=r"domain"):
        parse_domain(typed)


@given(st.text("ab9-_.:/ü[] X", max_size=14))
def test_a_domain_is_its_own_domain_and_has_valid_front_pages(typed):
    try:
        domain = parse_domain(typed)
    except ValueError:
        return
    assert parse_domain(domain) == domain
    assert all(normalize(url) == url for url in front_pages(domain))


def test_front_pages_are_tried_secure_first_and_never_leave_the_domain():
    assert front_pages("a.org") == ("https://a.org/", "https://www.a.org/", "http://a.org/", "http://www.a.org/")
    assert front_pages("192.0.2.7") == ("https://192.0.2.7/", "http://192.0.2.7/")


@pytest.mark.parametrize(
    "content",
    [
        b"example.org\nbbc.co.uk\nxn--bcher-kva.de",
        "# ours\r\nEXAMPLE.org\r\n\r\nhttps://www.bbc.co.uk/news\r\nbücher.de\r\nexample.org\r\n".encode("utf-8-sig"),
        "Owner;Domain Name\r\nA;example.org\r\n;\r\nB;bbc.co.uk\r\nC;Bücher.de\r\n".encode("utf-8-sig"),
        "Domain\tSince\nexample.org\t2001\nbbc.co.uk\t1996\nbücher.de\t2004\n".encode("utf-16"),
        '1,example.org,"A, Inc"\n2,bbc.co.uk,B\n3,bücher.de,C\n'.encode(),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(registry, tmp_path, content):
    added, problems = imported(registry, tmp_path / "list.csv", content)
    assert (added, problems, names(registry)) == ((3, 0, 0), [], CLEAN)


def test_bad_lines_are_listed_and_the_rest_is_kept(registry, tmp_path):
    add_domains(registry, ["a.org"])
    added, problems = imported(registry, tmp_path / "list.txt", b"a.org\nme@b.org\nTotal\nb\xfccher.de\nc.org\n")
    assert (added, [line for line, _ in problems], names(registry)) == ((1, 1, 3), [2, 3, 4], ["a.org", "c.org"])
    assert "UTF-8" in problems[2][1]


def test_a_second_domain_on_a_line_is_not_lost_silently(registry, tmp_path):
    _, problems = imported(registry, tmp_path / "list.csv", b"a.org\nb.org,c.org\n")
    assert "c.org" in problems[0][1]


def test_a_refused_command_changes_nothing(registry, tmp_path):
    with pytest.raises(UsageError, match="not a domain"):
        add_domains(registry, ["a.org", "b c"])
    with pytest.raises(UsageError, match="holds no domain"):
        imported(registry, tmp_path / "empty.txt", b"\n")
    add_domains(registry, ["b.org", "c.org"])
    with pytest.raises(UsageError, match=r"no domain a\.org"):
        remove_domains(registry, ["b.org", "a.org"])
    assert (names(registry), names(registry, 1, 5)) == (["b.org", "c.org"], ["c.org"])


def test_an_alias_always_stands_for_a_domain_that_is_harvested(registry):
    add_domains(registry, ["a.org", "b.org", "c.org"])
    configure_domain(registry, "b.org", alias_of="www.A.org")
    for name, target in ("a.org", "a.org"), ("c.org", "b.org"), ("a.org", "c.org"), ("c.org", "d.org"):
        with pytest.raises(UsageError):
            configure_domain(registry, name, alias_of=target)
    assert remove_domains(registry, ["a.org"]) == ["b.org"]
    assert [row["alias_of"] for row in registry.domains()] == [None, None]


def test_the_commands_keep_what_is_not_given(tmp_path):
    run = Harvester(tmp_path)
    assert "no registry" in run("domains", "list", code=2).stderr
    run("domains", "add", "a.org")
    run("domains", "set", "A.org", "--max-bytes", "1.5 MB", "--max-objects", "7")
    run("domains", "set", "a.org", "--max-objects", "-1")
    assert "--max-bytes" in run("domains", "set", "a.org", "--max-bytes", "lots", code=2).stderr
    assert [(row["max_bytes"], row["max_objects"]) for row in run.rows("domains", "list")] == [(1_500_000, None)]
