"""What a robots.txt allows this crawler (RFC 9309)."""

import re

from protego import Protego

from ..model.urls import without_fragment

TOKEN = "browsercrawl"
MAX_SIZE = 500 * 1024
MAX_CRAWL_DELAY = 60.0

_AGENT_LINE = re.compile(r"(?:^|(?<=[\r\n]))[ \t]*user[- ]?agent[ \t]*[: ][ \t]*([^\s#:][^\r\n#]*)", re.IGNORECASE)


class Robots:
    def __init__(self, text: str) -> None:
        self._rules = Protego.parse(_AGENT_LINE.sub(_by_product_token, text))
        delay = self._rules.crawl_delay(TOKEN) or 0.0
        self.crawl_delay: float = min(delay, MAX_CRAWL_DELAY) if delay > 0 else 0.0
        self.sitemaps: list[str] = list(dict.fromkeys(self._rules.sitemaps))  # as written, so perhaps relative

    @classmethod
    def parse(cls, body: bytes) -> "Robots":
        if len(body) > MAX_SIZE:  # half a rule would say something else than the whole
            body = body[: max(body.rfind(end, 0, MAX_SIZE + 1) for end in (b"\n", b"\r")) + 1]
        return cls(body.decode("utf-8-sig", errors="replace"))

    def allows(self, url: str) -> bool:
        return bool(self._rules.can_fetch(without_fragment(url), TOKEN))


def _by_product_token(line: re.Match[str]) -> str:
    """The parser would apply a group for `browser` to us, and pass over one for `browsercrawl/1.0`."""
    name = re.split(r"[^a-z_*-]", line[1].lower())[0]
    return f"User-agent: {'*' if name == '*' else TOKEN if name.strip('*') == TOKEN else 'another'}"


ALLOW_ALL = Robots("")
