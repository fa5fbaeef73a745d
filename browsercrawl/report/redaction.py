"""What must change in each WARC file for some URLs to be absent, and all else to replay as before."""

import re
from collections import defaultdict
from pathlib import Path

from ..archive.index import entry_of
from ..archive.rewriting import Edits, RecordLocation, names_any
from ..archive.sockets import transcript_uri
from ..ledger.queries.hidden import Hidden
from ..ledger.takedowns import covers
from ..ledger.warcs import Warc
from ..model.urls import normalize

# Records about a page, such as its screenshot or its text, are named by Browsertrix's convention.
_ABOUT_A_PAGE = re.compile(r"^urn:[\w-]+:(?=https?:)")


class Redaction:
    """It holds offsets, so it is good until a file is rewritten."""

    def __init__(self, collection: Path, hidden: Hidden) -> None:
        self._collection = collection
        self._hidden = hidden
        self._offsets: dict[int, set[int]] = defaultdict(set)
        self._bodies: dict[int, dict[int, RecordLocation]] = defaultdict(dict)
        for capture in hidden.captures():
            self._offsets[capture.warc_id].add(capture.offset)
        if self._offsets:
            self._add_transcripts()
            for warc_id, offset, path, original_offset in hidden.orphans():
                self._bodies[warc_id][offset] = RecordLocation(collection / path, original_offset)

    def drops_record(self, warc_id: int, offset: int) -> bool:
        return offset in self._offsets.get(warc_id, ())

    def drops_uri(self, uri: str) -> bool:
        url = normalize(_ABOUT_A_PAGE.sub("", uri), keep_fragment=True)
        return url is not None and covers(self._hidden.ranges, url)

    def bodies_for(self, warc: Warc) -> dict[int, RecordLocation]:
        return self._bodies.get(warc.id, {})

    def edits(self, warc: Warc, *, spares_damage: bool = False) -> Edits | None:
        """None if the file can stay as it is. An imported one is read, since the ledger lists only its answers.

        A damaged stretch may hold anything, so a copy goes without it. The only file that has it should keep it.
        """
        offsets, bodies = frozenset(self._offsets.get(warc.id, ())), self.bodies_for(warc)
        may_hold_more = warc.imported and self._hidden.ranges
        if (
            offsets
            or bodies
            or (may_hold_more and warc.unreadable and not spares_damage)
            or (may_hold_more and names_any(self._collection / warc.path, warc.length, self.drops_uri))
        ):
            return Edits(self.drops_uri, offsets, bodies)
        return None

    def _add_transcripts(self) -> None:
        """What a page's WebSockets carried is a part of that page."""
        pages, names = self._hidden.urls().values(), dict[str, set[str]]()
        for warc_id, offset, socket, line in self._hidden.sockets():
            if socket not in names:
                names[socket] = {transcript_uri(page, socket) for page in pages}
            if entry_of(line)["url"] in names[socket]:
                self._offsets[warc_id].add(offset)
