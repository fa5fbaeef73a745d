"""Reading a screenshot back from a WARC file."""

from pathlib import Path

from .reader import read_resource


def read_screenshot(path: Path, offset: int) -> bytes:
    return read_resource(path, offset, "image/jpeg")
