"""Makes each section's model from its values, with the checks that span several keys."""

import os
import re
from collections.abc import Callable, Iterable
from typing import Any

from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from ..scope.limits import Limits
from ..scope.processing import ProcessRules
from ..scope.rules import NO_RULES, Condition, Rules
from .addresses import parse_seed_url
from .places import ABSENT, YamlPlace
from .profile import Auth, ExploreExceptions, ProfileLimits, Seed

Values = dict[str, Any]
_ID_AS_COMMENT = re.compile(r":?[ \t]+(#[^\W\d]\S*)")


def plain(model: Callable[..., Any]) -> Callable[[Values, YamlPlace], Any]:
    return lambda values, _: model(**values)


def rules(values: Values, place: YamlPlace) -> Rules:
    if values.get("crawl_regex") and values.get("crawl_patterns"):
        place.child("crawl_patterns").warn("ignored, negative ones too, because `crawl_regex` replaces them")
    _warn_of_stars(values.get("crawl_patterns", ()), place.child("crawl_patterns"))
    for key in ("block", "expand"):
        _warn_of_stars((text for kind, text in values.get(key, ()) if kind == "contains"), place.child(key))
    return Rules(**values)


def condition(values: Values, place: YamlPlace) -> Any:
    if len(values) > 1:
        raise ValueError("each rule has one of contains, regex or surt. Start the next one with a dash")
    for kind, text in values.items():
        return Condition(kind, text)  # type: ignore[arg-type]
    if not place.filled_keys():
        raise ValueError("this rule is empty. Write it like {contains: /private/}, and quote text that starts with #")
    return ABSENT


def bare_condition(text: str) -> Condition:
    if re.search(r"[\\^$*+|()\[\]]", text) or re.match(r"(?:contains|regex|surt)\b", text):
        raise ValueError(f"say what `{text}` is: {{contains: '…'}}, {{regex: '…'}} or {{surt: '…'}}")
    return Condition("contains", text)


def process(values: Values, place: YamlPlace) -> ProcessRules:
    if values.get("regex") and values.get("patterns"):
        place.child("patterns").warn("ignored, negative ones too, because `regex` replaces them")
    if any("||" in pattern for pattern in values.get("html_patterns", ())):
        place.child("html_patterns").warn("|| is looked for as it stands. For several patterns, write a list")
    _warn_of_stars(values.get("patterns", ()), place.child("patterns"))
    for key, node in place.node.value:
        if key.value == "fields":
            _warn_of_lost_ids(place.at(key, "fields"), node)
    return ProcessRules(**values)


def explore(values: Values, place: YamlPlace) -> ExploreExceptions:
    for key, node in place.node.value:
        if key.value == "except_selectors":
            _warn_of_lost_ids(place.at(key, "except_selectors"), node)
    return ExploreExceptions(**values)


def _warn_of_lost_ids(before: YamlPlace, selectors: Node) -> None:
    """YAML takes ` #price` for a comment, which leaves a selector empty or cuts it short."""
    if isinstance(selectors, MappingNode):
        for key, node in selectors.value:
            _warn_of_lost_ids(before.at(key), node)
    elif isinstance(selectors, SequenceNode):
        for node in selectors.value:
            _warn_of_lost_ids(before.at(node), node)
    elif isinstance(selectors, ScalarNode) and not selectors.style:  # not in quotes
        place = before.at(selectors) if selectors.value else before  # an empty value has no position of its own
        if lost := _ID_AS_COMMENT.match(place.source.text, place.node.end_mark.index):
            place.warn(f"YAML reads `{lost[1]}` as a comment. If it belongs to the selector, put that in quotes")


def _warn_of_stars(texts: Iterable[str], place: YamlPlace) -> None:
    for text in texts:
        if "*" in text:
            place.warn(f"the * in `{text}` is no wildcard here, and matches only a *. Leave it out, or use a regex")


def limits(values: Values, _: YamlPlace) -> ProfileLimits:
    own = {name: values.pop(name) for name in ("pages", "objects", "bytes", "time") if name in values}
    return ProfileLimits(Limits(**own), **values)


def auth(values: Values, place: YamlPlace) -> Any:
    if len({"user", "password_env"} & (place.filled_keys() | set(values))) == 1:
        raise ValueError("`user` and `password_env` go together. Give both")
    if set(values) == {"allow"} and place.filled_keys() <= {"allow"}:
        raise ValueError("`allow` is for a seed that is signed in. Add `state`, `cookies` or `user`")
    if "password_env" in values and values["password_env"] not in os.environ:
        place.child("password_env").warn("this environment variable is not set, and a crawl will need it")
    return Auth(**values) if values else ABSENT


def seed(values: Values, place: YamlPlace) -> Any:
    if "url" not in values:
        if "url" not in place.filled_keys():
            raise ValueError("this seed has no `url`. Start it like `- url: https://example.org/`")
        return ABSENT
    url, fallbacks = values.pop("url")
    own_rules = values.pop("scope", NO_RULES)
    values["tags"] = tuple(dict.fromkeys(values.get("tags", ())))
    values["headers_env"] = tuple(values.get("headers_env", {}).items())
    for name, variable in values["headers_env"]:
        if variable not in os.environ:
            place.child("headers_env").warn(f"the environment variable for {name} is not set, and a crawl will need it")
    return Seed(url, fallbacks=fallbacks, rules=None if own_rules == NO_RULES else own_rules, **values)


def bare_seed(text: str) -> Seed:
    url, fallbacks = parse_seed_url(text)
    return Seed(url, fallbacks=fallbacks)
