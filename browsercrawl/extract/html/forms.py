"""The URLs that a GET form's menus, radio buttons and checkboxes make, one field at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from urllib.parse import parse_qs, urlencode, urlsplit

from selectolax.lexbor import LexborNode

from ...model.judgement import Via
from ...safety.commands import is_command, may_be_command
from ..found import Found, Place
from ..limits import MAX_FORM_URLS

MOST_DEPENDENT_FIELDS = 8  # that one choice may add to a form, as a region adds its towns
_CONTROLS = "input,select,textarea,button"
_TAKES_WRITING = ("password", "file", "email", "textarea")  # such a form sends a message, whatever its method


@dataclass
class _Field:
    name: str
    usual: list[str]  # what is sent while another field is changed
    choices: list[list[str]]
    is_button: bool = False
    sends_form: bool = False  # by a script, and so without a button's value


def read_forms(root: LexborNode, place: Place, found: Found) -> None:
    # A form without an action goes to its document, whatever <base> says. Of a frame, only the base is known.
    url = found.url if root.css_first("base[href]") else place.base
    if not (
        forms := [form for form in root.css("form") if _attribute(form, "method").lower() not in ("post", "dialog")]
    ):
        return
    controls = _controls_by_form(root)
    for form in forms:
        action = found.resolve(_attribute(form, "action").strip() or url, place)
        if not action or not _only_chooses(form, own := controls.get(form.mem_id, [])):
            continue
        name = action, _attribute(form, "id"), _attribute(form, "class")
        if not place.is_explored:
            found.forms[name] = len(own)
        elif len(own) > found.forms.get(name, len(own)) + MOST_DEPENDENT_FIELDS:
            continue  # exploring has left a query builder with all of its filters at once, which nobody would ask for
        queries = _queries(_fields(own, set(parse_qs(urlsplit(url).query))), place.charset)
        for query in islice(queries, MAX_FORM_URLS):
            target = f"{action.partition('#')[0].partition('?')[0]}?{query}"
            may_write = may_be_command(target) or is_command(target, needs_object=False)
            via = Via.ACTION if may_write else Via.FORM if place.via is Via.LINK else place.via
            found.link(target, replace(place, via=via))
        if next(queries, None) is not None:
            found.fell_short(f"a form offers more than the {MAX_FORM_URLS:,} choices that are followed")


def _controls_by_form(root: LexborNode) -> dict[int, list[LexborNode]]:
    named = {form.id: form.mem_id for form in reversed(root.css("form[id]"))}
    around = {control.mem_id: form.mem_id for form in root.css("form") for control in form.css(_CONTROLS)}
    controls: dict[int, list[LexborNode]] = {}
    for control in root.css(_CONTROLS):
        attributes = control.attributes
        owner = named.get(attributes["form"]) if "form" in attributes else around.get(control.mem_id)
        if owner and "disabled" not in attributes:
            controls.setdefault(owner, []).append(control)
    return controls


def _only_chooses(form: LexborNode, controls: list[LexborNode]) -> bool:
    """Whether a visitor could send the form without writing anything."""
    can_be_sent = "action" in form.attributes or "onchange" in form.attributes
    for control in controls:
        kind, attributes = _kind(control), control.attributes
        if kind in _TAKES_WRITING or (attributes.get("formmethod") or "").lower() == "post":
            return False
        if "required" in attributes and kind not in ("select", "radio", "checkbox") and not attributes.get("value"):
            return False
        can_be_sent = can_be_sent or kind in ("submit", "image") or "onchange" in attributes
    return can_be_sent


def _fields(controls: list[LexborNode], asked: set[str]) -> list[_Field]:
    """A choice that only echoes the page's own query, `asked`, is undone, or each result would combine it with more."""
    fields: list[_Field] = []
    radios: dict[str, _Field] = {}
    has_button = False
    for control in controls:
        kind, name, attributes = _kind(control), _attribute(control, "name"), control.attributes
        if kind == "submit" and not has_button:
            has_button = True
            if name:
                fields.append(_Field(name, [_attribute(control, "value")], [], is_button=True))
        elif not name or kind in ("submit", "image", "button", "reset"):
            continue
        elif kind == "select":
            fields.append(_menu(control, name, echoes=name in asked))
        elif kind in ("radio", "checkbox"):
            value = [_attribute(control, "value") if "value" in attributes else "on"]
            is_usual = "checked" in attributes and name not in asked
            if kind == "checkbox":
                fields.append(_Field(name, value, [[]]) if is_usual else _Field(name, [], [value]))
                continue
            if name not in radios:
                fields.append(radios.setdefault(name, _Field(name, value if name in asked else [], [])))
            radios[name].choices.append(value)
            if is_usual:
                radios[name].usual = value
        else:
            fields.append(_Field(name, [_attribute(control, "value")], []))
    return fields


def _menu(select: LexborNode, name: str, *, echoes: bool) -> _Field:
    def values(options: list[LexborNode]) -> list[str]:
        enabled = (option for option in options if "disabled" not in option.attributes)
        return [
            _attribute(each, "value") if "value" in each.attributes else " ".join(each.text().split())
            for each in enabled
        ]

    options = select.css("option")
    selected = [] if echoes else [option for option in options if "selected" in option.attributes]
    if "multiple" in select.attributes:
        usual = values(selected)
    else:
        usual = values(selected[-1:]) if selected else values(options)[:1]
    return _Field(name, usual, [[value] for value in values(options)], sends_form="onchange" in select.attributes)


def _queries(fields: list[_Field], charset: str) -> Iterator[str]:
    encoding = "utf-8" if charset.startswith(("utf", "replacement", "x-user")) else charset
    for changed in fields:
        for choice in changed.choices:
            sent = [field for field in fields if not (field.is_button and changed.sends_form)]
            pairs = [(field.name, value) for field in sent for value in (choice if field is changed else field.usual)]
            # Browsers leave * and escape ~, and Python does the opposite.
            yield urlencode(pairs, safe="*", encoding=encoding, errors="xmlcharrefreplace").replace("~", "%7E")


def _kind(control: LexborNode) -> str:
    if control.tag in ("input", "button"):
        return _attribute(control, "type").lower() or ("text" if control.tag == "input" else "submit")
    return control.tag or ""


def _attribute(node: LexborNode, name: str) -> str:
    return node.attributes.get(name) or ""
