"""What a profile decides about the browser."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class BrowserSettings:
    executable: str | None = None
    viewport: tuple[int, int] = (1280, 720)
    locale: str = "en-US"
    page_timeout: float = 90
    explore: bool = True
    screenshots: bool = False
    scripts: tuple[Path, ...] = ()
    sandbox: bool = True
    agent_suffix: str = "browsercrawl"
