import pytest

from browsercrawl.extract.text.file_content import may_be_document, study_file
from fixtures.content import image
from fixtures.documents import docx, odt, pdf, pptx, xlsx
from tests.extract.samples import HOME, served

UNTYPED = "application/octet-stream"


def read(name, content, type=UNTYPED):
    answer = served(content, type)
    assert may_be_document(HOME + name, *answer)
    return study_file(HOME + name, *answer)


@pytest.mark.parametrize(
    ("name", "content", "type", "text"),
    [
        ("a.pdf", pdf("Tides turn"), "application/pdf", "Tides turn"),
        ("download?id=1", docx("Café 図書館"), UNTYPED, "Café 図書館"),
        ("misnamed.doc", pptx("A slide"), "application/msword", "A slide"),
        ("a.xlsx", xlsx("North", "12"), "application/zip", "North\t12"),
        ("a.rtf", rb"{\rtf1\ansi Caf\'e9}", "text/rtf", "Café"),
        ("notes", "a <b>\n  Café".encode("latin-1"), "text/plain; charset=latin1", "a <b>\n  Café"),
        ("a.csv", "a;Café".encode("utf-16"), "application/vnd.ms-excel", "a;Café"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_text_of_each_format(name, content, type, text):
    found = read(name, content, type)
    assert (found.content.text, found.failure) == (text, None)


def test_markdown_has_the_structure_and_no_script():
    links = '<a x:href="b.pdf">plan</a> <a x:href="javascript:f()">&lt;i&gt;</a>'
    content = read("a.odt", odt(f"<h>Minutes</h><list><list-item><p>{links}</p></list-item></list>")).content
    assert (content.title, content.markdown) == ("Minutes", f"# Minutes\n\n- [plan]({HOME}b.pdf) \\<i\\>")


def test_the_title_is_the_documents_own_or_else_its_name():
    assert [read("caf%C3%A9.pdf", pdf("a", title)).content.title for title in ("Own", "")] == ["Own", "café.pdf"]


@pytest.mark.parametrize(
    ("name", "content"), [("a.pdf", pdf("a")[:60]), ("a.docx", docx("a")[:-200])], ids=["pdf", "docx"]
)
def test_a_damaged_document_says_so(name, content):
    found = read(name, content)
    assert found.content is None
    assert found.failure


def test_other_files_have_no_text():
    assert read("download", image(1), "text/plain") == (None, None)
    assert not may_be_document(HOME + "a.zip", *served(docx("a"), UNTYPED))


def test_a_long_text_is_cut_and_says_so():
    found = read("a.txt", b"line\n" * 1_100_000, "text/plain")
    assert 4_900_000 < len(found.content.text) < 5_000_000
    assert "5,000,000" in found.failure
