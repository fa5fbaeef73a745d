"""The form in which WebSocket messages are archived. `sockets.js` reads it."""

import base64
import hashlib
import json
import re

TRANSCRIPT_TYPE = "application/jsonl"
_SCHEME = re.compile(r"^\w+://(?:www\.)?")


def transcript_uri(page: str, socket: str) -> str:
    """One for each page and each address that it connects to. As in replay, scheme and `www.` do not count.

    It is a digest because replay tools rewrite and loosely match the URLs in an index.
    """
    names = _SCHEME.sub("", page), _SCHEME.sub("", socket.partition("?")[0])
    return f"urn:websocket:{hashlib.sha256(' '.join(names).encode()).hexdigest()}"


def transcript_line(connection: int, seconds: float, event: str, data: str | bytes | None = None, **more: str) -> bytes:
    fields = {"connection": connection, "time": round(seconds, 3), "event": event, **more}
    if data is not None:
        fields |= {"text": data} if isinstance(data, str) else {"base64": base64.b64encode(data).decode()}
    return json.dumps(fields, ensure_ascii=False).encode() + b"\n"
