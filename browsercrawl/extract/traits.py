"""What a page tells the frontier about itself, apart from its links."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ..model.filetypes import names_file
from ..model.http import Response
from ..model.urls import extension_of, path_of
from ..scope.blocks import blocks_of, squeezed
from ..scope.novelty import Traits
from .found import Place, References
from .marks import platforms_of

_ABSOLUTE = ("/", "http:", "https:", "data:", "#", "?")
_WORD = re.compile(r"[^\W\d_]+")
_COUNT = re.compile(r"[(\[]\d[\d.,]*[)\]]$")


class TraitReader:
    """Reads the markup before the text is taken from it, which changes the tree."""

    def __init__(self, url: str, response: Response, tree: LexborHTMLParser, place: Place) -> None:
        self._url = url
        self._place = place
        self._platforms = platforms_of(url, response, tree)
        stated = [node.attributes.get("content") or "" for node in tree.css("meta[name=robots i]")]
        stated += [value for name, value in response.headers if name.lower() == "x-robots-tag"]
        self._directives = set(re.split(r"[\s,]+", ",".join(stated).lower()))
        self._canonical = next(self._targets(tree, "link[rel~=canonical i]"), None)
        self._nofollow = frozenset(self._targets(tree, "a[rel~=nofollow i]"))
        forms = tree.css("form:not([method=post i])")
        self._actions = {path_of(place.resolve(form.attributes.get("action") or "") or url) for form in forms}
        self._offered = set(self._targets(tree, "a[href], link[href]")) if forms else set()
        self._filters = set(self._filter_lines(tree))
        # A frame's address stands for its content. It is read like text, since share buttons put the page's URL there.
        frames = (node.attributes.get("src") or "" for node in tree.css("iframe[src], frame[src], embed[src]"))
        self._frames = [" ".join(unquote(each).split()) for each in frames if not each.startswith("data:")]
        # Under a link that nests, a relative picture has a new address on every page.
        written = (node.attributes.get("src") or node.attributes.get("href") for node in tree.css("[src],a[href]"))
        self._relative = {place.resolve(each): each for each in written if each and not each.startswith(_ABSOLUTE)}

    def traits(self, title: str, text: str, references: References) -> Traits:
        named = [*(each.url for each in references.resources), *(each.url for each in references.links)]
        # A calendar offers each of its months as a file, and a list each of its views, so queries do not count.
        files = [
            self._relative.get(url, path_of(url)).partition("?")[0]
            for url in named
            if names_file(url) and extension_of(url) != "ics"
        ]
        is_closed = not self._directives.isdisjoint({"nofollow", "none"})
        return Traits(
            blocks_of(self._url, title, "\n".join([text, *self._frames]), files, self._filters),
            self._platforms,
            canonical=None if self._canonical == self._url else self._canonical,
            noindex=not self._directives.isdisjoint({"noindex", "none"}),
            nofollow=frozenset(link.url for link in references.links) if is_closed else self._nofollow,
            guesses=frozenset(
                url for url in named if "?" in url and url not in self._offered and path_of(url) in self._actions
            ),
        )

    def _targets(self, tree: LexborHTMLParser, selector: str) -> Iterator[str]:
        return filter(None, (self._place.resolve(node.attributes.get("href") or "") for node in tree.css(selector)))

    def _filter_lines(self, tree: LexborHTMLParser) -> Iterator[str]:
        """Lines that offer to narrow this page down, and say how much that would leave."""
        holders: dict[int, tuple[LexborNode, list[str]]] = {}
        for node in tree.css("a[href]:not(td a), option, label"):
            if node.parent and (node.tag != "a" or self._narrows(node.attributes.get("href") or "")):
                text = node.text()
                holders.setdefault(node.parent.mem_id, (node.parent, []))[1].append(text)
                if _COUNT.search(squeezed(text)):
                    yield squeezed(text)
        for holder, texts in holders.values():
            text, offered = squeezed(holder.text()), squeezed("".join(texts))
            has_count = text != offered or _COUNT.search(text) or holder.css_first(":is(a, label) > *")
            if (
                has_count
                and holder.css_first("a, input")
                and "".join(_WORD.findall(text)) == "".join(_WORD.findall(offered))
            ):
                yield text

    def _narrows(self, reference: str) -> bool:
        url, own = self._place.resolve(reference), path_of(self._url)
        if not url or url == self._url:
            return False
        return path_of(url) == own or (own != "/" and path_of(url).startswith(own.rstrip("/") + "/"))
