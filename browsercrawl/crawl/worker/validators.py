"""What a server's headers show about which version of a body it has."""

from email.utils import parsedate_to_datetime

from ...model.http import Response, header


def is_same_version(earlier: Response, later: Response) -> bool:
    """Whether a 206 or 304 contradicts nothing. Many servers send one without comparing what they were asked to."""

    def agrees(name: str) -> bool:
        before, now = (header(each.headers, name).removeprefix("W/") for each in (earlier, later))
        return not now or now == before

    return all(map(agrees, ("etag", "last-modified", "content-encoding")))


def strong_date(response: Response) -> str:
    """Its Last-Modified, unless it was served in that same second, in which it may have changed again."""
    changed = header(response.headers, "last-modified")
    try:
        return (
            changed if parsedate_to_datetime(changed) < parsedate_to_datetime(header(response.headers, "date")) else ""
        )
    except (TypeError, ValueError, OverflowError):
        return ""
