"""Plays a WebSocket's transcript to a tab, in the server's place."""

import asyncio
import base64
import json
from typing import Any

from wsproto import ConnectionType, WSConnection
from wsproto.events import AcceptConnection, BytesMessage, Message, Request, TextMessage


class SocketPlayer(asyncio.WriteTransport):
    """Both ends of one connection. A message gets the answers that the same one got, or else the next in turn."""

    def __init__(self, transcript: bytes, number: int) -> None:
        """`number` counts the page's earlier connections to this address."""
        super().__init__()
        events = [json.loads(line) for line in transcript.splitlines()]
        connections = list(dict.fromkeys(event["connection"] for event in events))
        chosen = connections[min(number, len(connections) - 1)]
        self._events: list[dict[str, Any]] = [event for event in events if event["connection"] == chosen]
        self._next = 0
        self._server = WSConnection(ConnectionType.SERVER)
        self._message = b""
        self._output: asyncio.Queue[bytes] = asyncio.Queue()
        self.transport = self

    async def read(self, size: int) -> bytes:
        return await self._output.get()

    def write(self, data: bytes | bytearray | memoryview) -> None:
        self._server.receive_data(bytes(data))
        for event in self._server.events():
            if isinstance(event, Request):
                protocol = self._events[0].get("protocol")
                self._output.put_nowait(
                    self._server.send(AcceptConnection(protocol if protocol in event.subprotocols else None))
                )
                self._play_after(0)
            elif isinstance(event, Message):
                self._message += event.data.encode() if isinstance(event.data, str) else event.data
                if event.message_finished:
                    self._answer(self._message)
                    self._message = b""

    async def drain(self) -> None:
        """Nothing waits to be sent."""

    def abort(self) -> None:
        self._output.put_nowait(b"")

    def _answer(self, message: bytes) -> None:
        same = (n for n, event in enumerate(self._events) if event["event"] == "sent" and _data_of(event) == message)
        self._play_after(min(same, key=lambda n: n < self._next, default=self._next))

    def _play_after(self, position: int) -> None:
        position += 1
        while position < len(self._events) and (event := self._events[position])["event"] == "received":
            message = TextMessage(event["text"]) if "text" in event else BytesMessage(bytearray(_data_of(event)))
            self._output.put_nowait(self._server.send(message))
            position += 1
        self._next = max(self._next, position)


def _data_of(event: dict[str, Any]) -> bytes:
    return str(event["text"]).encode() if "text" in event else base64.b64decode(event.get("base64", ""))
