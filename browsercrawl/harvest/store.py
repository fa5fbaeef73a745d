"""Moving a job between machines that share no disk, through a folder or an object store.

A checkpoint is a copy of the ledger, written in one step after all the WARC files that it names. Any checkpoint is
therefore whole, whichever attempt at the job wrote it, and a file that none names is simply never read.
"""

import posixpath
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import fsspec

from ..archive.sealing import open_name, sync_file, sync_folder
from ..crawl.store.collection import LOG_NAME
from ..crawl.store.indexes import rewrite_index
from ..ledger import stages, warcs
from ..ledger.database import LEDGER_NAME, Ledger, open_ledger
from ..model.errors import CannotContinue, UsageError

_ATOMIC_PUTS = {"s3", "gs", "abfs"}  # an object appears whole or not at all, and a move would copy it


class Store:
    """Keys are laid out like a registry's paths."""

    def __init__(self, url: str) -> None:
        self.url = url
        try:
            self._files, self._root = fsspec.url_to_fs(url, use_listings_cache=False, skip_instance_cache=True)
        except (ImportError, ValueError) as error:
            raise UsageError(f"Cannot use the store {url}: {error}. Give a folder, or s3://BUCKET/PREFIX.") from None
        protocol = self._files.protocol
        self._atomic = bool(_ATOMIC_PUTS & ({protocol} if isinstance(protocol, str) else set(protocol)))

    def probe(self) -> None:
        """Try all that a job will need, before any job is under way."""
        key = f".probe-{secrets.token_hex(4)}"
        self.touch(key)
        try:
            self.size(key)
        finally:
            self.remove(key)
        try:
            self.size(key)
        except CannotContinue as error:  # S3 says that a key is missing only to those who may list the bucket
            raise CannotContinue(f"{error} Allow listing it too (on S3, s3:ListBucket).") from error

    def size(self, key: str) -> int | None:
        with self._trouble(), suppress(FileNotFoundError):
            return int(self._files.size(self._at(key)))
        return None

    def put(self, source: Path, key: str) -> None:
        target = self._at(key)
        with self._trouble():
            if self._atomic:
                self._files.put_file(str(source), target)
                return
            draft = f"{target}.{secrets.token_hex(4)}.part"
            self._files.makedirs(posixpath.dirname(target), exist_ok=True)
            self._files.put_file(str(source), draft)
            self._files.mv(draft, target)

    def touch(self, key: str) -> None:
        with self._trouble():
            if not self._atomic:
                self._files.makedirs(posixpath.dirname(self._at(key)), exist_ok=True)
            self._files.pipe_file(self._at(key), b"\n")

    def get(self, key: str, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.part")
        with self._trouble():
            self._files.get_file(self._at(key), str(draft))
        with draft.open("rb") as file:
            sync_file(file.fileno())
        draft.replace(target)
        sync_folder(target.parent)

    def remove(self, key: str) -> None:
        with self._trouble(), suppress(FileNotFoundError):
            self._files.rm_file(self._at(key))

    def _at(self, key: str) -> str:
        return posixpath.join(self._root, key)

    @contextmanager
    def _trouble(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each kind of store raises its own library's errors
            raise CannotContinue(f"Cannot use the store {self.url}: {str(error) or type(error).__name__}.") from error


@dataclass(frozen=True)
class Shipment:
    """One job's stay in a store. The token keeps apart the checkpoints of earlier stays and other registries."""

    store: str
    path: PurePosixPath
    token: str
    checkpoint_seconds: float = 0

    def key(self, relative: str) -> str:
        key = posixpath.normpath(self.path / relative)
        if key.startswith(("..", "/")):
            raise CannotContinue(f"The ledger of {self.path} names {relative}, which lies outside the registry.")
        return key

    @property
    def marker(self) -> str:
        """Shows a node that the store it sees is the driver's, and not a folder of its own with the same path."""
        return self.key(f"marker-{self.token}")

    def checkpoint(self, *, final: bool) -> str:
        """The last has its own name, so that an attempt that was only thought lost cannot overwrite it."""
        return self.key(f"{'final' if final else 'checkpoint'}-{self.token}.sqlite")


class Shipper:
    """Sends and fetches one job's files. `root` stands for the registry's folder."""

    def __init__(self, shipment: Shipment, root: Path) -> None:
        self._shipment = shipment
        self._store = Store(shipment.store)
        self._root = root
        self._folder = root / shipment.path
        self._sent: set[str] = set()
        self._sending = threading.Lock()  # a crawl may end while a checkpoint is on its way
        self._draft = self._folder / ".checkpoint" / LEDGER_NAME

    def dispatch(self) -> None:
        """Put the job in the store, with whatever it has so far."""
        self._store.touch(self._shipment.marker)
        if (self._folder / LEDGER_NAME).exists():
            self.send_at_rest(final=False)

    def send_at_rest(self, *, final: bool) -> None:
        """For a job that is not running."""
        with self._sending:
            with closing(open_ledger(self._folder)) as ledger:
                self.copy_ledger(ledger)
            self._send(final)

    def copy_ledger(self, ledger: Ledger) -> None:
        shutil.rmtree(self._draft.parent, ignore_errors=True)
        self._draft.parent.mkdir()
        stages.copy(ledger, self._draft)

    def send_checkpoint(self) -> None:
        """Ship what `copy_ledger` saw."""
        with self._sending:
            self._send(final=False)

    def _send(self, final: bool) -> None:
        for key, warc in self._named_by_draft():
            if key not in self._sent and self._store.size(key) != warc.length:
                self._send_warc(self._root / key, key)
            self._sent.add(key)
        if (log := self._folder / LOG_NAME).exists():
            shutil.copy(log, self._draft.parent)  # the log itself grows meanwhile
            self._store.put(self._draft.with_name(LOG_NAME), self._shipment.key(LOG_NAME))
        self._store.put(self._draft, self._shipment.checkpoint(final=final))
        shutil.rmtree(self._draft.parent)

    def is_dispatched(self) -> bool:
        return self._store.size(self._shipment.marker) is not None

    def fetch(self) -> None:
        """Make the job's folder what its latest checkpoint says, if it has one. The ledger comes last."""
        if not self.is_dispatched():
            raise CannotContinue(
                f"The store {self._store.url} lacks {self._shipment.marker}. "
                "Every node must see the same folder or bucket there: give one as --store."
            )
        keys = [self._shipment.checkpoint(final=final) for final in (True, False)]
        if not (checkpoint := next((key for key in keys if self._store.size(key) is not None), None)):
            return
        shutil.rmtree(self._draft.parent, ignore_errors=True)
        self._store.get(checkpoint, self._draft)
        for key, warc in self._named_by_draft():
            path = self._root / key
            if not path.exists():
                self._store.get(key, path)
            if not warc.inherited:
                with closing(open_ledger(self._draft.parent)) as ledger:
                    rewrite_index(self._folder, ledger, warc)
            self._sent.add(key)
        if self._store.size(log := self._shipment.key(LOG_NAME)) is not None:
            self._store.get(log, self._folder / LOG_NAME)
        for leftover in "-wal", "-shm":
            (self._folder / f"{LEDGER_NAME}{leftover}").unlink(missing_ok=True)
        self._draft.replace(self._folder / LEDGER_NAME)
        shutil.rmtree(self._draft.parent)
        sync_folder(self._folder)

    def clear(self) -> None:
        for key in self._shipment.checkpoint(final=True), self._shipment.checkpoint(final=False), self._shipment.marker:
            self._store.remove(key)

    def _named_by_draft(self) -> list[tuple[str, warcs.Warc]]:
        with closing(open_ledger(self._draft.parent)) as ledger:
            return [(self._shipment.key(warc.path), warc) for warc in warcs.every(ledger) if warc.length]

    def _send_warc(self, path: Path, key: str) -> None:
        """A large body's own file is whole once the ledger has its length, though it may not have its name yet."""
        if open_name(path).exists():
            with suppress(CannotContinue):
                return self._store.put(open_name(path), key)
        return self._store.put(path, key)
