"""Other tools' files, and a search through everything that a folder holds."""

import base64
import gzip
import hashlib
import io
import sqlite3
import uuid
import zipfile
import zlib
from contextlib import closing, suppress

import brotlicffi


def sha1(body):
    return f"sha1:{base64.b32encode(hashlib.sha1(body).digest()).decode()}"


def record(kind, url, block, date="2014-05-01T10:00:00Z", **fields):
    """As WARC 1.0. Underscores in a field's name become hyphens."""
    named = {"Type": kind, "Target-URI": url, "Date": date, "Record-ID": f"<urn:uuid:{uuid.uuid4()}>"}
    named |= {name.replace("_", "-"): value for name, value in fields.items()}
    head = "".join(f"WARC-{name}: {value}\r\n" for name, value in named.items())
    media_type = f"application/http; msgtype={'request' if kind == 'request' else 'response'}"
    return (
        f"WARC/1.0\r\n{head}Content-Type: {media_type}\r\nContent-Length: {len(block)}\r\n\r\n".encode()
        + block
        + b"\r\n\r\n"
    )


def head(media_type, *more, status="200 OK"):
    return "".join(f"{line}\r\n" for line in (f"HTTP/1.1 {status}", f"Content-Type: {media_type}", *more, "")).encode()


def response(url, body, media_type="text/html", *, chunked=False, **fields):
    body = body.encode() if isinstance(body, str) else body
    if chunked:
        block = head(media_type, "Transfer-Encoding: chunked") + b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    else:
        block = head(media_type, f"Content-Length: {len(body)}") + body
    return record("response", url, block, Payload_Digest=sha1(body), **fields)


def compressed(*records):
    return b"".join(map(gzip.compress, records))


def files_holding(folder, *needles):
    """Also what is compressed in WARC files, packages and the ledger's columns."""
    wanted = [needle.encode() if isinstance(needle, str) else needle for needle in needles]
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [path.name for path in files if any(each in form for form in _forms_of(path) for each in wanted)]


def packed_values(ledger_file):
    """Each binary value of a ledger that Brotli can unpack, with what it holds."""
    with closing(sqlite3.connect(ledger_file)) as ledger:
        names = ledger.execute("select name from sqlite_master where type = 'table' and sql not like 'CREATE VIRTUAL%'")
        values = [
            value for (name,) in names.fetchall() for row in ledger.execute(f'select * from "{name}"') for value in row
        ]
    for value in values:
        if isinstance(value, bytes):
            with suppress(brotlicffi.error):
                yield value, brotlicffi.decompress(value)


def _forms_of(path):
    content = path.read_bytes() if path.exists() else b""  # a log of SQLite's goes when its reader closes
    yield from _unpacked(content)
    if path.suffix == ".sqlite":
        yield from (text for _, text in packed_values(path))


def _unpacked(content):
    yield content
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as package:
            for name in package.namelist():
                yield from _unpacked(package.read(name))
    while content.startswith(b"\x1f\x8b"):
        inflater = zlib.decompressobj(31)
        yield inflater.decompress(content)
        content = inflater.unused_data
