"""What a visitor could write into and the crawler leaves alone: search boxes, forms and date fields."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ...model.fields import SEARCH_BOX, TYPED
from ...model.reasons import Code, Reason


def leftovers_in(tree: LexborHTMLParser) -> list[Reason]:
    if not tree.css_first("input, select, textarea"):
        return []
    boxes = {box.mem_id for box in tree.css(SEARCH_BOX)}
    found = [Reason(Code.SEARCH_BOX)] if boxes else []
    found += [Reason(Code.FORM_LEFT, names) for form in tree.css("form") if (names := _unfilled(form, boxes))]
    if tree.css_first("input:is([type=date], [type=month], [type=week])"):
        found.append(Reason(Code.DATE_PICKER))
    return found


def _unfilled(form: LexborNode, search_boxes: set[int]) -> str:
    """The names of its first such fields. A GET form's choices are none, since they become links."""
    typed = form.css(f":is({TYPED}):not([type=range], [type=reset])")
    fields = [field for field in typed if field.mem_id not in search_boxes]
    if (form.attributes.get("method") or "").lower() == "post":
        fields += form.css("select, [type=radio], [type=checkbox]")
    names = dict.fromkeys(field.attributes.get("name") or field.id or field.tag or "" for field in fields)
    return ", ".join([*names][:5])[:100]
