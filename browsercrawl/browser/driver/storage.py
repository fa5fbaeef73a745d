"""Empties a tab's storage between pages, so that each page asks for all that a first visitor's browser would."""

from collections.abc import Sequence
from typing import Any

from .frames import Frame, Frames, Message

DATABASES = "indexeddb,cache_storage,file_systems"


class TabStorage:
    def __init__(self, frames: Frames, origins: Sequence[dict[str, Any]]) -> None:
        """`origins` is a signed-in seed's local storage, in the form of Playwright's saved state. That is kept."""
        self._frames = frames
        self._saved = {origin["origin"]: origin["localStorage"] for origin in origins}

    async def clear(self, users: Sequence[tuple[Frame, Message]]) -> bool:
        """`users` are the messages of `scripts/storage.js`. Returns False if only a new tab would be clean."""
        uses = {(use["origin"], use["store"]) for _, use in users}
        for frame, use in users:
            origin, store = use["origin"], use["store"]
            if store == "databases" or (origin, store) not in uses:
                continue
            if await self._frames.ask(frame, "clearStorage", saved=self._saved.get(origin, [])):
                uses.remove((origin, store))
        for origin, store in uses:
            # Without a frame of its origin, session storage is out of reach, and local storage can only go whole.
            if store == "session" or (store == "local" and origin in self._saved):
                return False
            if origin != "null":
                types = DATABASES if store == "databases" else "local_storage"
                await self._frames.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": types})
        return True
