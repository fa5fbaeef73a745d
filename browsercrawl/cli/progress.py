"""Showing a crawl as it runs: a live panel on a terminal, and plain lines elsewhere."""

import logging
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from ..crawl.run import Progress
from ..model.text import printable
from ..profile.quantities import format_size
from .console import ProgressLines, say

RATE_SAMPLES = 40
OPEN_PAGES_SHOWN = 8
CELL_WIDTH = 11
PANEL_WIDTH = 6 * (CELL_WIDTH + 1)


class _Notices(logging.Handler):
    def __init__(self, show: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._show = show

    def emit(self, record: logging.LogRecord) -> None:
        self._show(printable(record.getMessage()))


class _Figures:
    def __init__(self) -> None:
        self._recent: deque[Progress] = deque(maxlen=RATE_SAMPLES)

    def of(self, now: Progress) -> list[tuple[str, str]]:
        self._recent.append(now)
        then = self._recent[0]
        rate = (now.pages - then.pages) / max(now.seconds - then.seconds, 1)
        return [
            (f"{now.pages:,}", "page" if now.pages == 1 else "pages"),
            (f"{now.queued:,}", "queued"),
            (format_size(now.bytes), "archived"),
            (f"{rate:.1f}", "pages/s"),
            (str(len(now.open)), "open"),
            (str(timedelta(seconds=int(now.seconds))), "elapsed"),
        ]


@contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    with ExitStack() as stack:
        show, notice = stack.enter_context(_live()) if sys.stderr.isatty() else (_lines(), say)
        stack.enter_context(showing_notices(notice))
        yield show


@contextmanager
def showing_notices(show: Callable[[str], None] = say) -> Iterator[None]:
    logger, handler = logging.getLogger("browsercrawl"), _Notices(show)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def _lines() -> Callable[[Progress], None]:
    figures, lines = _Figures(), ProgressLines()
    return lambda progress: lines.offer(", ".join(f"{value} {label}" for value, label in figures.of(progress)))


@contextmanager
def _live() -> Iterator[tuple[Callable[[Progress], None], Callable[[str], None]]]:
    from rich.columns import Columns
    from rich.console import Console, Group
    from rich.live import Live
    from rich.padding import Padding
    from rich.progress_bar import ProgressBar
    from rich.text import Text

    figures, console = _Figures(), Console(stderr=True, highlight=False)

    def show(progress: Progress) -> None:
        heading = Text.assemble((f"Crawl {progress.crawl}", "bold"), ("  Ctrl-C stops; run again to resume", "dim"))
        # Of what is known so far: it falls back when more links are found.
        known = max(progress.pages + progress.queued, 1)
        bar = ProgressBar(known, progress.pages, PANEL_WIDTH, complete_style="green", finished_style="green")
        # Each figure has a place of its own, so that none moves as another grows.
        cells = [Text.assemble((label, "dim"), "\n", (value, "bold")) for value, label in figures.of(progress)]
        columns = Columns(cells, width=CELL_WIDTH, padding=(0, 1))
        pages = (Text(url, "cyan", no_wrap=True, overflow="ellipsis") for url in progress.open[:OPEN_PAGES_SHOWN])
        live.update(Group(heading, Padding(bar), columns, Text(), *pages), refresh=True)

    with Live(Text("Starting Chromium…", "dim"), console=console, auto_refresh=False, transient=True) as live:
        live.refresh()
        yield show, lambda message: console.print(Text(message, "yellow"))
