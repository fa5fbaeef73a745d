"""What a page says about itself, and the fields that a profile asks for."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from ...model.errors import UsageError
from ...model.http import Response, header
from ...scope.processing import split_field
from ..found import Place

MAX_JSON_LD_DEPTH = 50
_URL_ATTRIBUTES = ("href", "src", "poster", "data-src")
_AUTHORS = ("author", "dc.creator", "dcterms.creator", "citation_author")
_DATES = ("article:published_time", "datepublished", "date", "dc.date", "dcterms.date", "citation_publication_date")


def title_of(tree: LexborHTMLParser) -> str:
    for selector in "title:not(svg title)", "h1":
        if (node := tree.css_first(selector)) and (title := _words(node)):
            return title[:1000]
    return ""


def named_values(tree: LexborHTMLParser) -> dict[str, str]:
    """The first content of each <meta>, by its name in lower case."""
    values: dict[str, str] = {}
    for node in tree.css("meta[content]"):
        attributes = node.attributes
        for key in "property", "name", "itemprop", "http-equiv":
            if (name := attributes.get(key)) and (content := (attributes["content"] or "").strip()):
                values.setdefault(name.lower(), content)
    return values


def language_of(tree: LexborHTMLParser, named: Mapping[str, str], response: Response) -> str:
    """The language that the page or its server declares, or an empty string."""
    root = tree.root.attributes if tree.root else {}
    declared = (
        root.get("lang")
        or root.get("xml:lang")
        or named.get("content-language")
        or header(response.headers, "content-language")
        or _first(named, "og:locale", "dc.language")
    )
    return (declared or "").partition(",")[0].strip().replace("_", "-")


def metadata_of(tree: LexborHTMLParser, named: Mapping[str, str], place: Place) -> dict[str, Any]:
    """Only the keys for which the page has a value."""
    json_ld = list(_json_ld(tree))
    things = _things(json_ld)
    byline = tree.css_first("[rel~=author]:not(link),[itemprop=author]:not(meta,link)")
    time = tree.css_first("time[datetime][itemprop=datePublished],article time[datetime],main time[datetime]")
    canonical = tree.css_first("link[rel~=canonical i][href]:not(svg *)")
    metadata = {
        "canonical": canonical and place.resolve(canonical.attributes["href"] or ""),
        "description": _first(named, "description", "og:description", "twitter:description")
        or _stated(things, "description"),
        "author": _first(named, *_AUTHORS)
        or _stated(things, "author")
        or (byline and _words(byline))
        or named.get("article:author"),
        "date": _first(named, *_DATES) or _stated(things, "datePublished") or (time and time.attributes["datetime"]),
        "open_graph": {name[3:]: value for name, value in named.items() if name.startswith("og:")},
        "json_ld": json_ld,
    }
    return {key: value for key, value in metadata.items() if value}


def declares_article(metadata: Mapping[str, Any]) -> bool:
    """Whether Open Graph or schema.org calls the page an article or a post."""
    return any(kind.endswith(("article", "blogposting")) for kind in _declared_types(metadata))


def declares_discussion(metadata: Mapping[str, Any]) -> bool:
    return any(kind.endswith(("discussionforumposting", "qapage")) for kind in _declared_types(metadata))


def _declared_types(metadata: Mapping[str, Any]) -> list[str]:
    types = [metadata.get("open_graph", {}).get("type", "")]
    types += (kind for thing in _things(metadata.get("json_ld", [])) for kind in _as_list(thing.get("@type")))
    return [str(kind).lower() for kind in types]


def fields_of(tree: LexborHTMLParser, rules: Mapping[str, str], place: Place) -> dict[str, str | None]:
    """The text, or the attribute after @, of each selector's first match. URLs are made absolute."""
    fields: dict[str, str | None] = {}
    for name, rule in rules.items():
        selector, attribute = split_field(rule)
        try:
            matches = tree.css(selector)
        except SelectolaxError:
            raise UsageError(f"process.fields.{name}: {selector!r} is not a CSS selector.") from None
        if not attribute:
            fields[name] = _field_text(matches[0]) if matches else None
            continue
        attribute = attribute.lower()
        value = next((node.attributes[attribute] or "" for node in matches if attribute in node.attributes), None)
        fields[name] = (value and attribute in _URL_ATTRIBUTES and place.resolve(value)) or value
    return fields


def _field_text(node: LexborNode) -> str:
    if node.tag == "meta":
        return node.attributes.get("content") or ""
    if node.first_child and node.tag not in ("script", "style"):
        node = node.clone()
        for inner in reversed(node.css("script,style,noscript")):
            inner.decompose()
        for inner in node.css("br,p,div,li,td,th,dt,dd,h1,h2,h3,h4,h5,h6"):
            if inner.mem_id != node.mem_id:
                inner.insert_before(" ")
                inner.insert_after(" ")
    return _words(node)


def _words(node: LexborNode) -> str:
    return " ".join(node.text().split())


def _first(named: Mapping[str, str], *names: str) -> str | None:
    return next((named[name] for name in names if name in named), None)


def _json_ld(tree: LexborHTMLParser) -> Iterator[dict[str, Any]]:
    for node in tree.css("script[type='application/ld+json' i]"):
        try:
            value = json.loads(node.text(), strict=False, parse_constant=lambda _: None)
            json.dumps(value, ensure_ascii=False, allow_nan=False).encode()  # else no export could hold it
        except (ValueError, RecursionError):
            continue
        if _is_shallow(value, MAX_JSON_LD_DEPTH):
            yield from (block for block in _as_list(value) if isinstance(block, dict))


def _things(json_ld: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [thing for block in json_ld for thing in _as_list(block.get("@graph", block)) if isinstance(thing, dict)]


def _is_shallow(value: object, room: int) -> bool:
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return room > 0 and all(_is_shallow(member, room - 1) for member in members)


def _stated(things: list[dict[str, Any]], key: str) -> str | None:
    for thing in things:
        values = (value.get("name") if isinstance(value, dict) else value for value in _as_list(thing.get(key)))
        if names := [value for value in values if isinstance(value, str) and value]:
            return ", ".join(names)
    return None


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
