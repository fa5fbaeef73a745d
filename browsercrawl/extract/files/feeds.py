"""The entries of an RSS, Atom or JSON feed, with their enclosures.

An entry's comments, categories and id are left: they are other views of what its link leads to.
"""

import io

from ..found import Found, Place

_ENTRY_RELATIONS = ("alternate", "enclosure")
_FEED_RELATIONS = ("alternate", "next", "prev-archive")  # the last two page it, by RFC 5005


def read_feed(url: str, data: bytes, content_type: str, found: Found) -> None:
    import feedparser

    # Without a charset, feedparser would take text/xml for ASCII, as no browser does.
    headers = {
        "content-location": url,
        "content-type": content_type if "charset" in content_type else "application/xml",
    }
    # As a stream, because feedparser would take bytes for the name of a file.
    feed = feedparser.parse(
        io.BytesIO(data), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
    )
    if feed.bozo and not feed.version:
        found.fell_short("the feed is malformed")
    place = Place(url)
    for holder, relations in (feed.feed, _FEED_RELATIONS), *((entry, _ENTRY_RELATIONS) for entry in feed.entries):
        links = [link.get("href") for link in holder.get("links", ()) if link.get("rel") in relations]
        for reference in holder.get("link"), *links, *(media.get("url") for media in holder.get("media_content", ())):
            found.link(reference or None, place)


def read_json_feed(url: str, feed: object, found: Found) -> None:
    if not isinstance(feed, dict):
        return
    references = [feed.get("home_page_url"), feed.get("next_url")]
    for item in _objects(feed.get("items")):
        references += [item.get("url"), *(file.get("url") for file in _objects(item.get("attachments")))]
    for reference in references:
        if isinstance(reference, str):
            found.link(reference, Place(url))


def _objects(values: object) -> list[dict[str, object]]:
    return [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []
