"""Crawls as a bag for deposit, in BagIt 1.0 (RFC 8493).

Each file is hashed as it is copied, and a WARC file's digest compared with the ledger's, so the manifest vouches
for what was captured and not merely for what lay on the disk.
"""

import hashlib
import io
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from .. import __version__
from ..archive.index import sorted_lines
from ..archive.sealing import sync_file
from ..ledger import crawls, descriptions
from ..ledger.descriptions import Description
from ..ledger.queries import archived
from ..ledger.queries.hidden import Hidden
from ..model.errors import UsageError
from ..report.catalogue import REPORTS
from ..report.formats import write_csv
from ..report.open_crawl import OpenCrawl
from ..report.packing import Packer

_REPORTS_OF_CRAWL = ("summary", "seeds", "gaps", "review")
# The names that the standard reserves for some Dublin Core elements.
_RESERVED = {
    "publisher": "Source-Organization",
    "description": "External-Description",
    "identifier": "External-Identifier",
}


def export_bag(open_crawls: Iterable[tuple[str, OpenCrawl]], target: Path, *, every_crawl: bool = False) -> bool:
    """Each crawl comes with the folder for its reports. Tells whether the bag holds private pages."""
    is_private, about = False, Description()
    with _drafted(target) as folder:
        bag = _Bag(folder)
        packer = Packer(lambda name, chunks, _: bag.add(f"data/archive/{name}", chunks))

        def index_lines() -> Iterator[str]:
            nonlocal is_private, about
            for reports, opened in open_crawls:
                crawl_ids = archived.kept_crawls(opened.ledger) if every_crawl else [opened.crawl.id]
                yield from (line for line, _ in packer.pack(opened, crawl_ids, Hidden(opened.ledger, ())))
                _add_reports(bag, f"data/{reports}", opened, crawl_ids)
                is_private |= any(archived.was_signed_in(opened.ledger, each) for each in crawl_ids)
                about = about or {"title": [opened.crawl.name]} | descriptions.of_collection(opened.ledger)

        bag.add("data/indexes/index.cdxj", sorted_lines(index_lines(), folder))
        if not packer.names:
            raise UsageError("There is nothing archived to export.")
        bag.finish(about)
    return is_private


def _add_reports(bag: "_Bag", reports: str, opened: OpenCrawl, crawl_ids: Sequence[int]) -> None:
    about = {"collection": descriptions.of_collection(opened.ledger), "seeds": descriptions.of_seeds(opened.ledger)}
    bag.add(f"{reports}/about.json", [json.dumps(about, indent=2, ensure_ascii=False).encode()])
    _add_report(bag, reports, opened, "withheld")
    for crawl_id in crawl_ids:
        of_crawl = replace(opened, crawl=crawls.chosen(opened.ledger, crawl_id))
        for name in _REPORTS_OF_CRAWL:
            _add_report(bag, f"{reports}/crawl-{crawl_id}", of_crawl, name)


def _add_report(bag: "_Bag", reports: str, opened: OpenCrawl, name: str) -> None:
    with tempfile.TemporaryFile() as file, io.TextIOWrapper(file, "utf-8", "replace", newline="") as text:
        write_csv(REPORTS[name].rows(opened), REPORTS[name].columns, text)
        text.flush()
        file.seek(0)
        bag.add(f"{reports}/{name}.csv", file)


@contextmanager
def _drafted(target: Path) -> Iterator[Path]:
    """A folder that takes the target's name once it is whole."""
    target = target.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{target} exists already. Give --to a new folder for the bag.")
    draft = target.with_name(f".export-{uuid4().hex}")
    draft.mkdir(parents=True)
    try:
        yield draft
        draft.replace(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


class _Bag:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._digests: dict[str, str] = {}

    def add(self, path: str, chunks: Iterable[bytes]) -> str:
        (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256()
        with (self._folder / path).open("xb") as file:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
            file.flush()
            sync_file(file.fileno())
        self._digests[path] = digest.hexdigest()
        return self._digests[path]

    def finish(self, about: Description) -> None:
        payload, self._digests = self._digests, {}
        size = sum((self._folder / path).stat().st_size for path in payload)
        facts = [
            ("Bag-Software-Agent", f"browsercrawl {__version__}"),
            ("Bagging-Date", f"{datetime.now(UTC):%Y-%m-%d}"),
            ("Payload-Oxum", f"{size}.{len(payload)}"),
            *((_RESERVED.get(name, f"DC-{name.title()}"), text) for name, texts in about.items() for text in texts),
        ]
        self.add("bagit.txt", [b"BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n"])
        self.add("bag-info.txt", [f"{label}: {' '.join(text.split())}\n".encode() for label, text in facts])
        self.add("manifest-sha256.txt", _manifest(payload))
        self.add("tagmanifest-sha256.txt", _manifest(self._digests))


def _manifest(digests: dict[str, str]) -> list[bytes]:
    return [f"{digest}  {path}\n".encode() for path, digest in sorted(digests.items())]
