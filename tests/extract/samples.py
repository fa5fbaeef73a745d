import zlib

from browsercrawl.extract.references import references_in
from browsercrawl.extract.study import study_page
from browsercrawl.model.http import Body, Response
from browsercrawl.scope.processing import PROCESS_ALL

HOME = "https://www.site.test/dir/"


def served(content, type="text/html; charset=utf-8", status=200, **headers):
    data = content.encode() if isinstance(content, str) else content
    fields = [("Content-Type", type)] * bool(type) + [(name.replace("_", "-"), v) for name, v in headers.items()]
    return Response(status, tuple(fields)), Body(len(data), "", data)


def study(content, doms=(), rules=PROCESS_ALL, url=HOME + "page", **more):
    return study_page(url, *served(content, **more), doms, rules)


def references(name, content, type, max_height=1080, **more):
    return references_in(HOME + name, *served(content, type, **more), max_height)


def names(found):
    """The URLs of links or resources, relative to HOME."""
    return [item.url.removeprefix(HOME) for item in found]


def gzip_bomb(start=b"", unit=b" "):
    """One gzip member that grows to 3 GB, made by repeating a block that stands alone."""
    packer = zlib.compressobj(9, zlib.DEFLATED, 31)
    head = packer.compress(start) + packer.flush(zlib.Z_FULL_FLUSH)
    block = packer.compress(unit * (3_000_000 // len(unit))) + packer.flush(zlib.Z_FULL_FLUSH)
    return head + block * 1000
