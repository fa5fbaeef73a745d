"""Extraction as a crawl needs it: whatever goes wrong in reading one document costs no more than that document."""

import logging
import time
from collections.abc import Callable
from typing import Any, TypeVar

from ...extract.pool import DEADLINE_SECONDS, ExtractionFailed, Extractor
from ...model.errors import UsageError

log = logging.getLogger(__name__)
T = TypeVar("T")


class ForgivingExtractor(Extractor):
    async def run(self, function: Callable[..., T], *args: Any, deadline: float = DEADLINE_SECONDS) -> T:
        started = time.monotonic()
        try:
            return await self._attempt(function, args, deadline)
        except ExtractionFailed:
            if time.monotonic() - started >= deadline:
                raise
        return await self._attempt(function, args, deadline)  # the process may have been killed for another's sake

    async def _attempt(self, function: Callable[..., T], args: tuple[Any, ...], deadline: float) -> T:
        try:
            return await super().run(function, *args, deadline=deadline)
        except (ExtractionFailed, UsageError, OSError):
            raise
        except Exception as error:  # raising would stop every resume at this same document
            log.info("Reading a document failed", exc_info=True)
            raise ExtractionFailed(f"the reader failed with {type(error).__name__}") from error
