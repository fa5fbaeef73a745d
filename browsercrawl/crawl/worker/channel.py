"""Calls in both directions between the scheduler's process and a worker's, over a private socket pair."""

import asyncio
import itertools
import pickle
import socket
import traceback
from typing import Any, Self

from ...model.errors import CannotContinue, UsageError
from ...tasks import task_group


class ChannelClosed(Exception):
    """The process at the other end is gone."""


class Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._ids = itertools.count()
        self._asked: dict[int, asyncio.Future[Any]] = {}
        self._answering: dict[int, asyncio.Task[None]] = {}
        self.closed = False

    @classmethod
    async def over(cls, end: socket.socket) -> Self:
        return cls(*await asyncio.open_unix_connection(sock=end, limit=1 << 22))

    async def call(self, method: str, *arguments: object) -> Any:
        """Run a method of the other side's target. Cancelling the call cancels it there too."""
        if self.closed:
            raise ChannelClosed
        call_id = next(self._ids)
        answer = self._asked[call_id] = asyncio.get_running_loop().create_future()
        self._send("call", call_id, (method, arguments))
        try:
            return await answer
        except asyncio.CancelledError:
            self._send("cancel", call_id, None)
            raise
        finally:
            del self._asked[call_id]

    def notify(self, method: str, *arguments: object) -> None:
        """Run a plain method of the other side's target, without waiting."""
        self._send("notice", 0, (method, arguments))

    async def serve(self, target: object) -> None:
        """Until the other side closes."""
        async with task_group() as tasks:
            try:
                while True:
                    size = int.from_bytes(await self._reader.readexactly(8))
                    self._receive(tasks, target, *pickle.loads(await self._reader.readexactly(size)))
            except (asyncio.IncompleteReadError, ConnectionError):
                pass
            finally:
                self.close()

    def close(self) -> None:
        self.closed = True
        self._writer.close()
        for task in self._answering.values():
            task.cancel()
        for answer in self._asked.values():
            if not answer.done():
                answer.set_exception(ChannelClosed())

    def _receive(self, tasks: asyncio.TaskGroup, target: object, kind: str, call_id: int, payload: Any) -> None:
        if kind == "call":
            self._answering[call_id] = tasks.create_task(self._answer(target, call_id, *payload))
        elif kind == "notice":
            method, arguments = payload
            getattr(target, method)(*arguments)
        elif kind == "cancel":
            if task := self._answering.pop(call_id, None):
                task.cancel()
        elif (answer := self._asked.get(call_id)) and not answer.done():
            (answer.set_result if kind == "result" else answer.set_exception)(payload)

    async def _answer(self, target: object, call_id: int, method: str, arguments: tuple[object, ...]) -> None:
        try:
            self._send("result", call_id, await getattr(target, method)(*arguments))
        except (CannotContinue, UsageError, OSError) as error:
            self._send("error", call_id, error)
        except Exception:
            self._send("error", call_id, RuntimeError(traceback.format_exc()))
        finally:
            self._answering.pop(call_id, None)

    def _send(self, *message: object) -> None:
        if not self.closed:
            packed = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
            self._writer.write(len(packed).to_bytes(8) + packed)
