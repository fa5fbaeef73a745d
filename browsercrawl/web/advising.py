"""Advice, worked out once and in the background. For a large crawl it takes several previews."""

import threading
from concurrent.futures import Future
from pathlib import Path

from cachetools import LRUCache

from ..ledger import usage
from ..report.advice import Advice, advise
from ..report.open_crawl import OpenCrawl, opening_crawl
from .workspace import profile_at


class Adviser:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._one_at_a_time = threading.Lock()  # each takes much memory
        self._known: LRUCache[object, Future[list[Advice]]] = LRUCache(64)

    def about(self, opened: OpenCrawl, profile: Path) -> Future[list[Advice]]:
        used = usage.get(opened.ledger, opened.crawl.id, usage.CRAWL)
        key = opened.collection, opened.crawl, used, profile, profile.stat().st_mtime_ns
        with self._lock:
            if key not in self._known:
                self._known[key] = Future()
                arguments = self._known[key], opened.collection, opened.crawl.id, profile
                # A daemon, so that Ctrl-C need not wait for it.
                threading.Thread(target=self._work_out, args=arguments, daemon=True).start()
            return self._known[key]

    def _work_out(self, answer: Future[list[Advice]], collection: Path, crawl: int, profile: Path) -> None:
        try:
            with self._one_at_a_time, opening_crawl(collection, crawl) as opened:
                answer.set_result(list(advise(opened, profile_at(profile))))
        except Exception as error:  # raised again in the page that asks
            answer.set_exception(error)
