"""Which family a link belongs to. That depends on its URL, and on how it differs from the page that holds it."""

from collections.abc import Collection
from typing import NamedTuple

from ...ledger import appraisals, families, judgements
from ...ledger.appraisals import Novelty
from ...ledger.database import Ledger
from ...ledger.families import FamilyKind
from ...ledger.judgements import Judgement
from ...model.judgement import Kind, Via
from ...model.urls import origin_of
from ...scope.parameters import Parameter
from .shapes import Pattern, Shape, shape_of

_NESTING = r"(?:/[^/?#]*)*?/(?!\d+/)([^/?#]+)/(?:[^/?#]*/)*?\1(?:[/?#]|$)"


class Filing(NamedTuple):
    kind: FamilyKind
    pattern: Pattern  # its text is the family's key
    suspect: bool  # nothing vouches for the link, so there may be no end of its kind
    is_nofollow: bool = False

    @property
    def is_doubtful(self) -> bool:
        return self.suspect or self.is_nofollow or self.kind == FamilyKind.FILTERS


class Filer:
    """Files the links of one page."""

    def __init__(
        self, ledger: Ledger, page: Judgement, nofollow: Collection[str] = (), *, is_appraised: bool = True
    ) -> None:
        self._nofollow = nofollow
        self._ledger = ledger
        self._seed_id = page.seed_id
        self._page = shape_of(page.url)
        self._family = families.get(ledger, page.family_id)
        self._kind = self._family.kind if self._family else FamilyKind.SHAPE
        appraisal = appraisals.get(ledger, page.seed_id, page.url_id)
        self._is_view = False
        if appraisal and page.kind == Kind.PAGE:
            self.is_fruitful = appraisal.is_fruitful
            self._is_view = self._kind == FamilyKind.FILTERS or self._shows_known_rows(appraisal.novelty)
        else:  # a redirect, a feed or a sitemap is as good as the pages that link to it
            self.is_fruitful = is_appraised and (not page.suspect or bool(appraisal and appraisal.led))

    def file(self, url: str, via: str) -> Filing:
        return self._file(url, via)._replace(is_nofollow=url in self._nofollow)

    def _file(self, url: str, via: str) -> Filing:
        link, suspect = shape_of(url), not self.is_fruitful
        if via == Via.SITEMAP:
            return by_shape(url, suspect=False)
        if suspect and self._is_stray(link):
            return self._among_strays(link)
        if link.parameters and link.path != self._page.path and self._exports_page(link):
            return _among_exports(link)
        is_redirected_filter = via == Via.REDIRECT and self._kind == FamilyKind.FILTERS and link.path == self._page.path
        if link.parameters and (via == Via.FORM or is_redirected_filter):
            return _among_filters(link)
        if len(link.parameters) < 2:
            is_filter = suspect and link.parameters and link.path == self._page.path and not link.is_numbered
            is_filter = is_filter and self._is_view and not link.parameters[0].is_token
            return _among_filters(link) if is_filter else by_shape(url, suspect=suspect)
        if link.path == self._page.path:
            return self._asking_again(link, suspect)
        is_filter = not link.is_dated and has_plain_address(self._ledger, self._seed_id, link)
        return _among_filters(link, suspect=suspect) if is_filter else by_shape(url, suspect=suspect)

    def _shows_known_rows(self, novelty: Novelty) -> bool:
        """Unlike one of many records, which may all say the same and still have a file each."""
        return novelty is Novelty.LIST or (novelty is Novelty.COPY and not self._page.is_numbered)

    def _exports_page(self, link: Shape) -> bool:
        """Whether the link offers a list in another format."""
        if not (link.extension and self._is_view):
            return False
        return link.is_namesake_of(self._page) or (bool(self._page.parameters) and link.repeats(self._page))

    def _asking_again(self, link: Shape, suspect: bool) -> Filing:
        """For a link that asks its own page's address with several parameters."""
        page, is_step = self._page, link.is_step_from(self._page)
        if self._kind == FamilyKind.VARIANTS and self._family and is_step and link.names == page.names:
            return Filing(FamilyKind.VARIANTS, Pattern(self._family.key, self._family.rule), suspect)
        if self._kind in (FamilyKind.FILTERS, FamilyKind.VARIANTS):
            is_next_page = is_step and not suspect and not link.is_dated  # of a list that has been worth having
            return _among_variants(link, page, suspect=False) if is_next_page else _among_filters(link)
        asks_no_more = set(link.names) <= set(page.names) and len(link.names) <= len(page.names)
        if asks_no_more or not page.names or (is_step and link.is_dated):
            return by_shape(link.url, suspect=suspect)
        if link.is_dated:
            return _among_filters(link, suspect=suspect)
        return _among_filters(link) if suspect else _among_variants(link, page, suspect=False)

    def _is_stray(self, link: Shape) -> bool:
        has_shape = link.parameters or link.has_variable_path or link.is_next_to(self._page)
        return link.nests or not (has_shape or self._has_yielded(link))

    def _has_yielded(self, link: Shape) -> bool:
        family = families.with_key(self._ledger, self._seed_id, link.pattern.text)
        return bool(family and family.finds)

    def _among_strays(self, link: Shape) -> Filing:
        if self._family and self._kind == FamilyKind.STRAYS:
            return Filing(FamilyKind.STRAYS, Pattern(self._family.key, self._family.rule), True)
        source = self._family.key if self._family else self._page.pattern.text
        return Filing(FamilyKind.STRAYS, Pattern(f"links on {source}", rule_for_strays([link.url])), True)


def has_plain_address(ledger: Ledger, seed_id: int, link: Shape) -> bool:
    """Whether the site also links to it without a query, which then only varies what that page shows."""
    return judgements.is_known(ledger, seed_id, origin_of(link.url) + link.path)


def by_shape(url: str, *, suspect: bool) -> Filing:
    return Filing(FamilyKind.SHAPE, shape_of(url).pattern, suspect)


def among_copies(url: str, parameter: Parameter | None, *, suspect: bool) -> Filing:
    """Without a `parameter`, the URL is another spelling of a held one."""
    link = shape_of(url)
    if not parameter:
        return Filing(FamilyKind.COPIES, link.pattern._replace(text=f"other spellings of {link.pattern.text}"), suspect)
    query = link.query_pattern([parameter])
    pattern = Pattern(f"{link.host.text}/**{query.text}", f"{link.host.regex}/[^?]*{query.regex}")
    if not query.text:  # it stands in the path, as ASP.NET's session ids do
        pattern = link.pattern._replace(text=f"copies of {link.pattern.text}")
    return Filing(FamilyKind.COPIES, pattern, suspect or parameter.is_token)  # each page may hand out new tokens


def rule_for_strays(urls: list[str]) -> str:
    """They have no shape in common, so it goes by their nesting, or else by their folder and depth."""
    shapes = [shape_of(url) for url in urls]
    if any(shape.nests for shape in shapes):
        return shapes[0].host.regex + _NESTING
    folders = [shape.path.split("/")[1:-1] for shape in shapes]
    shared = 0
    while all(len(each) > shared and each[shared] == folders[0][shared] for each in folders):
        shared += 1
    start = Pattern.literal("".join(f"/{name}" for name in folders[0][:shared]))
    below = "/[^/?#]+" * (min(map(len, folders)) - shared)
    return f"{shapes[0].host.regex}{start.regex}{below}/{'' if start.text or below else '[^?#]'}"


def _among_filters(link: Shape, *, suspect: bool = True) -> Filing:
    """Lists of the same name in other folders, such as each project's `issues`, take the same filters."""
    name = shape_of(f"{origin_of(link.url)}/{link.path.removesuffix('/').rpartition('/')[2]}?").place
    folders = Pattern("/**", "(?:/[^?]*)?") if link.path != "/" else Pattern("", "")
    return Filing(FamilyKind.FILTERS, Pattern.joined(link.host, folders, name, Pattern("?*", r"/?\?")), suspect)


def _among_exports(link: Shape) -> Filing:
    ending = Pattern.literal(f".{link.extension}?")
    pattern = Pattern.joined(link.host, Pattern("/**", "/[^?]*"), ending, Pattern("*", ""))
    return Filing(FamilyKind.EXPORTS, pattern, True)


def _among_variants(link: Shape, page: Shape, *, suspect: bool) -> Filing:
    names = {each.name for each in page.parameters}
    added = [each for each in link.parameters if each.name not in names] or [
        *set(link.parameters) - set(page.parameters)
    ]
    query = link.query_pattern(added, with_values=True)
    pattern = Pattern.joined(link.host, link.place, query._replace(text=f"?*&{query.text[1:]}"))
    return Filing(FamilyKind.VARIANTS, pattern, suspect)
