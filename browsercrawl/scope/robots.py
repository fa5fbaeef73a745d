"""What a robots.txt allows this crawler (RFC 9309)."""

import re
from functools import partial

from protego import Protego

from ..model.urls import without_fragment

TOKEN = "browsercrawl"
MAX_SIZE = 500 * 1024
MAX_CRAWL_DELAY = 60.0

_AGENT_LINE = re.compile(r"(?:^|(?<=[\r\n]))[ \t]*user[- ]?agent[ \t]*[: ][ \t]*([^\s#:][^\r\n#]*)", re.IGNORECASE)


class Robots:
    """Every group that names the crawler is obeyed, by `TOKEN` or by `name`. If none does, the one for `*` is."""

    def __init__(self, text: str, name: str = TOKEN) -> None:
        agents = _AGENT_LINE.findall(text)
        named = [each for each in {TOKEN, name.lower()} if any(_names(agent, each) for agent in agents)]
        self._rules = [Protego.parse(_AGENT_LINE.sub(partial(_as_token, each), text)) for each in named or [TOKEN]]
        delay = max(rules.crawl_delay(TOKEN) or 0.0 for rules in self._rules)
        self.crawl_delay: float = min(delay, MAX_CRAWL_DELAY) if delay > 0 else 0.0
        self.sitemaps: list[str] = list(dict.fromkeys(self._rules[0].sitemaps))  # as written, so perhaps relative

    @classmethod
    def parse(cls, body: bytes, name: str = TOKEN) -> "Robots":
        if len(body) > MAX_SIZE:  # half a rule would say something else than the whole
            body = body[: max(body.rfind(end, 0, MAX_SIZE + 1) for end in (b"\n", b"\r")) + 1]
        return cls(body.decode("utf-8-sig", errors="replace"), name)

    def allows(self, url: str) -> bool:
        return all(rules.can_fetch(without_fragment(url), TOKEN) for rules in self._rules)


def _names(agent: str, name: str) -> bool:
    """The parser would apply a group for `browser` to us, and pass over one for `browsercrawl/1.0`."""
    return re.match(rf"\**{re.escape(name)}(?![a-z_-])", agent.lower()) is not None


def _as_token(name: str, line: re.Match[str]) -> str:
    is_for_all = re.match(r"\*(?![a-z_*-])", line[1].lower())
    return f"User-agent: {'*' if is_for_all else TOKEN if _names(line[1], name) else 'another'}"


ALLOW_ALL = Robots("")
