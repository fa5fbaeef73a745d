"""The parts of a multipart request body."""

import re
from collections.abc import Iterator

_BOUNDARY = re.compile(r'boundary="?([^";]+)', re.IGNORECASE)
_NAME = re.compile(rb'[; ]name="?([^";\r\n]*)', re.IGNORECASE)


def multipart_fields(content_type: str, body: bytes) -> Iterator[tuple[str, slice]]:
    """Each field's name and where its value lies, so that a value can be replaced and all else stay as it is."""
    if not (boundary := _BOUNDARY.search(content_type)):
        return
    delimiter = b"\r\n--" + boundary[1].encode("latin-1", "replace")
    start = -2
    for part in (b"\r\n" + body).split(delimiter):
        head, gap, _ = part.partition(b"\r\n\r\n")
        if gap and (name := _NAME.search(head)):
            yield name[1].decode(errors="replace"), slice(start + len(head) + len(gap), start + len(part))
        start += len(part) + len(delimiter)
