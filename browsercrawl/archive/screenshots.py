"""Reading a screenshot back from a WARC file."""

from contextlib import suppress
from pathlib import Path

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from ..model.errors import CannotContinue
from .reader import open_warc


def read_screenshot(path: Path, offset: int) -> bytes:
    """A JPEG that the crawler took. No picture that a site sent is a resource record."""
    with open_warc(path) as file, suppress(ArchiveLoadFailed, StopIteration):
        file.seek(offset)
        record = next(ArchiveIterator(file, no_record_parse=True))
        if record.rec_type == "resource" and record.content_type == "image/jpeg":
            return bytes(record.raw_stream.read())
    raise CannotContinue(f"{path} has no screenshot at offset {offset}. Restore it from a copy.")
