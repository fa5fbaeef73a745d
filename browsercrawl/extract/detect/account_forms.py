"""Pages that are a form for the account, and no content: those that sign in, and those that save settings."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ...model.fields import SEARCH_BOX
from ...model.urls import normalize, path_of
from ...safety.administration import names_a_task
from ..html.document import Document

# A label and two lines of help. A page that says more than this for each field has content of its own.
CHARACTERS_A_FIELD = 250
_SHORT_PAGE = 3 * CHARACTERS_A_FIELD
_NOT_CONTENT = (
    "script,style,template,noscript,svg,option,nav,aside,header,footer,[role=navigation],[role=banner],"
    "[role=contentinfo],[aria-hidden=true],dialog:not([open]),"
    "[hidden],[style*='display:none' i],[style*='display: none' i]"
)
_FIELDS = (
    "select,textarea,input:not([type=hidden i],[type=submit i],[type=button i],[type=reset i],[type=image i]"
    ",[readonly],[disabled])"
)
_BUTTONS = "button:not([type=button i],[type=reset i]),input[type=submit i],input[type=image i]"
_IDENTITY = (
    "input:is([type=email i],[autocomplete*=username i],[autocomplete=one-time-code i],[name*=user i],[name*=login i],"
    "[name*=identifier i],[name*=mail i])"
)
_MEDIA = "img,picture,video,audio,iframe,object,embed"
_PASSWORD = "input[type=password i]"


def asks_for_password(document: Document) -> bool:
    """In order to sign in. A form for choosing a password asks for it twice, or says that it wants a new one."""
    if not document.tree.css_first(_PASSWORD):
        return False
    tree, asks = _content_of(document), f'{_PASSWORD}:not([autocomplete="new-password" i])'
    forms = [form for form in tree.css("form") if form.css_first(_PASSWORD)] or tree.css("html")
    return any(len(form.css(_PASSWORD)) == 1 and form.css_first(asks) for form in forms)


def asks_only_who_you_are(document: Document) -> bool:
    """As the first step of signing in does, or a page that mails a link."""
    if not document.tree.css_first(_IDENTITY):
        return False
    content = _content_of(document)
    typed = [field for field in _fields_in(content) if field.attributes.get("type") not in ("checkbox", "radio")]
    return len(typed) == 1 and typed[0].css_matches(_IDENTITY) and _length_of(content) <= _SHORT_PAGE


def saves_settings(document: Document, url: str) -> bool:
    """Whether the page is mostly forms that show what the site has stored, and post it back."""
    if not document.tree.css_first("form[method=post i]"):
        return False
    content = _content_of(document)
    forms = _submittable_forms(content)
    fields = sum(len(_fields_in(form)) for form in forms)
    is_mostly_forms = _length_of(content) <= fields * CHARACTERS_A_FIELD
    return is_mostly_forms and any(_shows_stored_values(form, document.base, url) for form in forms)


def is_only_a_form(document: Document, url: str) -> bool:
    """Whether the page is mostly a form that posts to the page itself or to its folder, filled in or not.

    Where the address names a task, any such form counts. So does a page that says next to nothing, since a script
    may draw its form.
    """
    if not (names_a_task(url) or document.tree.css_first("form[method=post i]")):
        return False
    content, path = _content_of(document), path_of(url)
    if content.css_first("input[name=__VIEWSTATE]"):
        return False  # Web Forms puts every page into a form
    forms = [
        form
        for form in _submittable_forms(content)
        if _action_path(form, document.base, url) in (path, path.rpartition("/")[0]) and not _takes_a_comment(form)
    ]
    if forms and names_a_task(url):
        return True
    names = {field.attributes.get("name") for form in forms for field in _fields_in(form)}  # a list's boxes share one
    most = _SHORT_PAGE if names_a_task(url) else len(names) * CHARACTERS_A_FIELD
    return most > 0 and _length_of(content) <= most and not content.css_first(_MEDIA)


def _submittable_forms(content: LexborHTMLParser) -> list[LexborNode]:
    return [form for form in content.css("form[method=post i]") if form.css_first(_BUTTONS)]


def _action_path(form: LexborNode, base: str, url: str) -> str | None:
    action = normalize(form.attributes.get("action") or url, base)
    return path_of(action) if action else None


def _takes_a_comment(form: LexborNode) -> bool:
    """Room for a text, and at most a name, an address and one more field."""
    return len(_fields_in(form)) <= 4 and not all(map(_has_value, form.css("textarea")))


def _shows_stored_values(form: LexborNode, base: str, url: str) -> bool:
    """A comment form knows the reader's name and address too, but it posts elsewhere."""
    if len(form.css(_PASSWORD)) > 1:
        return True
    is_numbered = any(character.isdigit() for character in url.split("/", 3)[3])
    if is_numbered and not all(map(_has_value, form.css("textarea"))):
        return False  # trackers show a ticket as a form, with room for the next comment
    stored = sum(map(_has_value, _fields_in(form)))
    return stored > 2 or (stored > 1 and _action_path(form, base, url) == path_of(url))


def _has_value(field: LexborNode) -> bool:
    """Menus, radio buttons, numbers and dates have one in any filter or order form, and so do not count."""
    if field.tag == "textarea":
        return bool(field.text(strip=True))
    if (type := (field.attributes.get("type") or "").lower()) in ("checkbox", "radio"):
        return type == "checkbox" and "checked" in field.attributes
    return any(character.isalpha() for character in field.attributes.get("value") or "")


def _fields_in(node: LexborNode | LexborHTMLParser) -> list[LexborNode]:
    search_boxes = {box.mem_id for box in node.css(SEARCH_BOX)}
    return [field for field in node.css(_FIELDS) if field.mem_id not in search_boxes]


def _content_of(document: Document) -> LexborHTMLParser:
    tree = document.tree.clone()
    for node in reversed(tree.css(f"body :is({_NOT_CONTENT})")):
        node.decompose()
    return tree


def _length_of(content: LexborHTMLParser) -> int:
    """What stands in a text area is a field's value, and not the page's own words."""
    written = sum(len(" ".join(area.text().split())) for area in content.css("textarea"))
    return len(" ".join(content.body.text().split())) - written if content.body else 0
