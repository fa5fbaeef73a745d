"""What a signed-in page's markup shows about which of its links would change something."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..model.http import Body, Response
from ..model.page import DomSnapshot
from ..model.urls import normalize
from ..scope.tokens import Field, Tokens, is_named_token
from .decoding import decoded, html_text
from .document import Document, parse
from .limits import MAX_HTML_SIZE

# A script would ask first, or send them by another method.
_GUARDED = (
    "a[href][onclick*='confirm' i],a[href][data-confirm],a[href][data-turbo-confirm],"
    "a[href][data-method]:not([data-method=get i]),a[href][data-turbo-method]:not([data-turbo-method=get i])"
)


@dataclass(frozen=True)
class Marks:
    tokens: Tokens
    guarded_links: frozenset[str]


def read_marks(
    url: str, response: Response, body: Body, snapshots: Sequence[DomSnapshot], session_values: Sequence[str]
) -> Marks:
    """`session_values` are those of the seed's cookies and local storage."""
    documents = [parse(html_text(response, decoded(response, body, MAX_HTML_SIZE).data)[1], url)]
    room = MAX_HTML_SIZE
    for snapshot in dict.fromkeys(snapshots):
        if (room := room - len(snapshot.html)) >= 0:
            documents.append(parse(snapshot.html, normalize(snapshot.base) or url, follow_base=False))
    fields = [field for document in documents for field in _hidden_fields(document)]
    links = [link for document in documents for link in _links(document, "a[href]")]
    guarded = {target for document in documents for target, _ in _links(document, _GUARDED)}
    return Marks(Tokens.of_page(url, fields, links, session_values), frozenset(guarded - {url}))


def _hidden_fields(document: Document) -> Iterator[Field]:
    for node in document.tree.css("input[type=hidden i][value]"):
        yield node.attributes.get("name") or node.attributes.get("id") or "", node.attributes["value"] or ""
    for node in document.tree.css("meta[name][content]"):
        field = node.attributes["name"] or "", node.attributes["content"] or ""
        if is_named_token(*field):
            yield field


def _links(document: Document, selector: str) -> Iterator[tuple[str, str]]:
    for node in document.tree.css(selector):
        if target := normalize(node.attributes["href"] or "", document.base):
            yield target, node.text(strip=True)[:200]
