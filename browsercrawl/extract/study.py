"""Everything that is read from one page: its served source, and its DOMs if it was rendered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..model.errors import UsageError
from ..model.http import Body, Response, header
from ..model.judgement import Link, Resource, Via
from ..model.page import Content, RenderedDom
from ..model.reasons import Reason
from ..model.urls import domain_of, host_of, normalize, without_fragment
from ..scope.processing import ProcessRules
from .decoding import decoded, html_text, too_large
from .detect.hints import CrawlHints, hints_of
from .detect.leftovers import leftovers_in
from .found import Found, Place
from .html.attributes import parse_refresh
from .html.document import Document, parse, xml_as_html
from .html.markup import read_headers, read_markup
from .limits import MAX_HTML_SIZE, MAX_TEXT_LENGTH
from .media.players import players_among
from .text.content import before_wiping, page_content
from .text.metadata import title_of
from .text.seen import readable_body, seen_document
from .text.visible import open_shadow_roots, text_of
from .worker import cpu_limit

MAX_TEXT_SECONDS = 20  # of CPU; well before the pool ends the process, which would lose the links too
QUICK_REFRESH_SECONDS = 5  # a slower refresh leaves time to read the page, so it is only a link
_PLAYS = (
    "video:not([src]):not(:has(source)),video[src^='blob:'],audio[src^='blob:'],"
    "meta[property^='og:video'],meta[name='twitter:player']"
)


@dataclass
class Study:
    links: list[Link]
    resources: list[Resource]
    redirect: str | None  # a quick refresh to another URL
    title: str
    text: str  # all that is visible
    hints: CrawlHints
    content: Content | None
    unprocessed_by: str | None  # the rule that kept it from being processed
    players: list[str]  # page or frame URLs that look like a video platform's
    leftovers: list[Reason]  # what it offers to write in
    incomplete: str | None  # the limit that was hit
    text_failure: str | None  # what the text extractor raised; the links are whole all the same


def study_page(
    url: str, response: Response, body: Body, doms: Sequence[RenderedDom], rules: ProcessRules | None
) -> Study:
    """With no `rules`, the page is not processed."""
    found = Found(url)
    source, charset, document = read_source(url, response, body, found)
    redirect = _quick_refresh(url, response, document, charset)
    rendered, served = source, document
    main, leftovers = _read_doms(url, doms, charset, found)
    if main:
        rendered, document = main
    refusal = None
    if rules:
        refusal = _refusal(url, response, rules, rendered if rules.html_source == "rendered" else source)

    # What follows changes the tree, step by step, into its main content.
    tree = document.tree
    open_shadow_roots(tree)
    title = title_of(tree)
    hints = hints_of(url, response, document, served, charset)
    leftovers += leftovers_in(tree)
    players = players_among(url, tree.css_first(_PLAYS) is not None, list(found.frames))
    text, content, text_failure = "", None, None
    try:
        with cpu_limit(MAX_TEXT_SECONDS):
            seen = seen_document(doms) or document
            if rules and not refusal:
                text, content = page_content(document, seen, title, response, rules.fields, charset)
                if main and (whole := before_wiping(source, rendered, url, text)):
                    title = title_of(whole.tree)
                    text, content = page_content(whole, whole, title, response, rules.fields, charset)
            elif visible := readable_body(seen):
                text = text_of(visible)[:MAX_TEXT_LENGTH]
    except UsageError:
        raise
    except Exception as error:  # whatever defeats the extractor must not cost the page its links
        text_failure = f"{type(error).__name__}: {error}"[:200]

    references = found.references()
    return Study(
        links=[link for link in references.links if link.url != redirect],
        resources=references.resources,
        redirect=redirect,
        title=title,
        text=text,
        hints=hints,
        content=content,
        unprocessed_by=refusal,
        players=players,
        leftovers=leftovers,
        incomplete=found.incomplete,
        text_failure=text_failure,
    )


def will_process_source(url: str, response: Response, body: Body, rules: ProcessRules) -> bool:
    """Whether the page is processed, or only rendering can tell."""
    if not rules.html_patterns or rules.html_source == "rendered":
        return not _refusal(url, response, rules, None)
    return not _refusal(url, response, rules, html_text(response, decoded(response, body, MAX_HTML_SIZE).data)[1])


def read_source(url: str, response: Response, body: Body, found: Found) -> tuple[str, str, Document]:
    """Add what the headers and markup name to `found`, and give the source's text, charset and tree."""
    data, problem = decoded(response, body, MAX_HTML_SIZE)
    found.fell_short(problem)
    charset, source = html_text(response, data)
    document = parse(xml_as_html(source) if response.media_type.endswith("xml") else source, url)
    read_headers(response, Place(url), found)
    read_markup(document, Place(url, charset), found)
    return source, charset, document


def _read_doms(
    url: str, doms: Sequence[RenderedDom], charset: str, found: Found
) -> tuple[tuple[str, Document] | None, list[Reason]]:
    """Add what they name to `found`. Gives the main one's markup and tree, and the frames' leftovers."""
    main = None
    leftovers: list[Reason] = []
    room = MAX_HTML_SIZE
    for dom in sorted(dict.fromkeys(doms), key=lambda each: (each.is_explored, not each.is_main)):
        if not dom.is_main and (room := room - len(dom.html)) < 0:
            found.fell_short(too_large(MAX_HTML_SIZE))
            continue  # the main one may be yet to come
        address = normalize(dom.url) or url
        here, there = host_of(url), host_of(address)
        foreign = not dom.is_main and here != there and domain_of(here) != domain_of(there)
        document = parse(dom.html, normalize(dom.base) or address, follow_base=False)
        place = Place(document.base, charset if here == there else "utf-8", is_explored=dom.is_explored)
        if foreign:
            place = replace(place, via=Via.FOREIGN_FRAME, frame=address)
        read_markup(document, place, found)
        if dom.is_main:
            main = dom.html, document
        elif address != url:
            found.frames[address] = None
            leftovers += leftovers_in(document.tree)
    return main, leftovers


def _quick_refresh(url: str, response: Response, source: Document, charset: str) -> str | None:
    declared = [(header(response.headers, "refresh"), Place(url))]
    for node in source.tree.css("meta[http-equiv=refresh i]"):
        declared.append((node.attributes.get("content") or "", Place(source.base, charset)))
    refreshes = [(refresh, place) for value, place in declared if (refresh := parse_refresh(value))]
    if not refreshes:
        return None
    (delay, reference), place = min(refreshes, key=lambda pair: pair[0][0])
    target = place.resolve(reference) if reference and delay <= QUICK_REFRESH_SECONDS else None
    return None if target in (url, without_fragment(url)) else target


def _refusal(url: str, response: Response, rules: ProcessRules, html: str | None) -> str | None:
    if not 200 <= response.status < 300:
        return f"status {response.status}: only 2xx pages are processed"
    return rules.refusal_by_url(url) or (None if html is None else rules.refusal_by_html(html))
