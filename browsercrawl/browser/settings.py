"""What a profile decides about the browser."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..model.judgement import Level, Verdict
from ..profile.profile import ExploreExceptions
from ..scope.rulebook import RuleList, condition_rule


class Screen(NamedTuple):
    width: int
    height: int
    pixel_ratio: int = 2  # as pywb and ReplayWeb.page tell every page


@dataclass(frozen=True)
class BrowserSettings:
    executable: str | None = None
    viewport: tuple[int, int] = (1280, 720)
    locale: str = "en-US"
    page_timeout: float = 90
    explore: bool | ExploreExceptions = True
    screenshots: bool = False
    scripts: tuple[Path, ...] = ()
    sandbox: bool = True
    user_agent: str | None = None
    agent_suffix: str = "browsercrawl"

    @property
    def screen(self) -> Screen:
        return Screen(*self.viewport)

    def explores(self, url: str) -> bool:
        return bool(self.explore) and not self._unexplored_urls.first(url)

    @property
    def unexplored_selector(self) -> str:
        return ", ".join(self._exceptions.except_selectors)

    @property
    def _exceptions(self) -> ExploreExceptions:
        return self.explore if isinstance(self.explore, ExploreExceptions) else ExploreExceptions()

    @cached_property
    def _unexplored_urls(self) -> RuleList:
        key, conditions = "explore.except_urls", self._exceptions.except_urls
        return RuleList(condition_rule(key, each, Verdict.BLOCKED, Level.COLLECTION) for each in conditions)
