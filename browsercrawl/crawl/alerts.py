"""Telling people about a crawl that needs them, through the Apprise URLs that `notify_env` names."""

import os

from ..model.errors import UsageError
from ..model.text import printable
from ..safety.tokens import masked


class Alerts:
    """Made before a crawl starts, so that a mistake shows then and not when an alert is lost."""

    def __init__(self, variable: str, collection_name: str) -> None:
        self._name = collection_name
        try:
            import apprise
        except ImportError:
            raise UsageError("`notify_env` needs Apprise. Install it with `pip install apprise`.") from None
        if not (urls := os.environ.get(variable, "").strip()):
            raise UsageError(
                f"The environment variable {variable}, which `notify_env` names, is not set. "
                "Under cron, set it in the crontab."
            )
        self._targets = apprise.Apprise()
        if not (self._targets.add(urls) and self._targets):  # they hold passwords, so they are not quoted
            raise UsageError(f"{variable} must hold Apprise URLs, such as mailtos://USER:PASSWORD@example.org.")

    def send(self, headline: str, lines: list[str]) -> bool:
        """Returns whether every target took it."""
        body = "\n".join(printable(masked(line)) for line in lines)
        title = printable(f"browsercrawl: {self._name}: {headline}")
        return bool(self._targets.notify(body, title, notify_type="failure", body_format="text"))
