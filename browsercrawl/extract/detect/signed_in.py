"""What a page shows to a signed-in crawl: which links would change something, and whether the login still holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from ...model.http import Body, Response
from ...model.page import RenderedDom
from ...model.phrases import any_of, split
from ...model.urls import normalize, path_of
from ...safety.logouts import logs_out, says_log_out
from ...safety.tokens import Field, Tokens, is_named_token
from ..decoding import decoded, html_text
from ..html.document import Document, parse
from ..limits import MAX_HTML_SIZE
from .account_forms import asks_for_password, asks_only_who_you_are, is_only_a_form, saves_settings

_OTHER_METHOD = "[data-method]:not([data-method=get i]),[data-turbo-method]:not([data-turbo-method=get i])"
_ASKS_FIRST = f"a[href]:is([onclick*='confirm' i],[data-confirm],[data-turbo-confirm]):not({_OTHER_METHOD})"
_SHOWN_LINKS = "a[href]:not([hidden],[style*='display:none' i],[style*='display: none' i])"
# These words only lead to a second look. What that look finds decides.
_SIGNING_IN = any_of(
    """log_in log_on sign_in anmelden einloggen connexion se_connecter iniciar_sesión accedi inloggen entrar zaloguj_się
    logga_in logg_inn log_ind kirjaudu přihlásit giriş_yap ログイン 登录 로그인 войти"""
)
_ASKING_TO_SIGN_IN = any_of("log_in sign_in")  # which also stand within a sentence


class Standing(Enum):
    """What a page shows about its reader's login."""

    SIGNED_IN = auto()  # it offers to sign out
    UNKNOWN = auto()
    OFFERS_SIGN_IN = auto()
    ASKS_WHO_YOU_ARE = auto()  # it is little more than a field for a name or an address
    ASKS_FOR_PASSWORD = auto()
    TURNED_AWAY = auto()  # a redirect or a denial came in its place


@dataclass(frozen=True)
class Marks:
    tokens: Tokens
    guarded_links: frozenset[str]
    standing: Standing
    saves_settings: bool
    is_only_a_form: bool


def read_marks(
    url: str, response: Response, body: Body, doms: Sequence[RenderedDom], session_values: Sequence[str]
) -> Marks:
    """`session_values` are those of the seed's cookies and local storage."""
    documents = [main := parse(html_text(response, decoded(response, body, MAX_HTML_SIZE).data)[1], url)]
    room = MAX_HTML_SIZE
    for dom in dict.fromkeys(doms):
        if (room := room - len(dom.html)) >= 0:
            documents.append(parse(dom.html, normalize(dom.base) or url, follow_base=False))
            main = documents[-1] if dom.is_main else main
    fields = [field for document in documents for field in _hidden_fields(document)]
    links = [link for document in documents for link in _links(document, "a[href]")]
    tokens = Tokens.of_page(url, fields, links, session_values)
    # A link that says "Log out" does so, whatever its address.
    guarded = _guarded_links(documents) | {target for target, text in links if says_log_out(text)}
    return Marks(tokens, guarded - {url}, _standing(main), saves_settings(main, url), is_only_a_form(main, url))


def _guarded_links(documents: Sequence[Document]) -> frozenset[str]:
    def targets(selector: str) -> frozenset[str]:
        return frozenset(target for document in documents for target, _ in _links(document, selector))

    # The address that deletes an item often shows it too, and then the page has an ordinary link to it.
    ordinary = targets(f"a[href]:not({_OTHER_METHOD},[data-remote])")
    return targets(_ASKS_FIRST) | (targets(f"a[href]:is({_OTHER_METHOD})") - ordinary)


def _standing(document: Document) -> Standing:
    links = list(_links(document, _SHOWN_LINKS))
    forms = [normalize(form.attributes["action"] or "", document.base) for form in document.tree.css("form[action]")]
    targets = [*(target for target, _ in links), *filter(None, forms)]
    labels = [split(text) for text in (*(text for _, text in links), *(b.text() for b in document.tree.css("button")))]
    if any(map(_surely_logs_out, targets)) or any(map(says_log_out, labels)):
        return Standing.SIGNED_IN
    if asks_for_password(document):
        return Standing.ASKS_FOR_PASSWORD
    if asks_only_who_you_are(document):
        return Standing.ASKS_WHO_YOU_ARE
    names = [*labels, *(split(path_of(target).rstrip("/").rpartition("/")[2]) for target in targets)]
    is_offered = any(map(_SIGNING_IN.fullmatch, names)) or any(map(_ASKING_TO_SIGN_IN.search, labels))
    return Standing.OFFERS_SIGN_IN if is_offered else Standing.UNKNOWN


def _surely_logs_out(url: str) -> bool:
    """`/abmelden` does, and `/newsletter/abmelden` does not."""
    return logs_out(url, signed_in=path_of(url).strip("/").count("/") == 0)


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
