"""The keys in the built folder whose bytes have changed, for the games that listen."""

import secrets
import threading
from collections.abc import Iterator

from pipeline.engine.engine import Engine
from pipeline.errors import AssetError
from pipeline.files.folders import Folders


class Feed:
    """Each batch of changes has a number, so a listener needs no queue: only the last number that it had."""

    def __init__(self, engine: Engine, file: str | None) -> None:
        self.folders = engine.folders
        self._file = file
        self._contents = _contents(engine)
        self.packs = _packs(self._contents)
        self.errors: list[str] | None = None  # of the last build; None until the first has ended
        self._changed_in = dict.fromkeys(self._contents, 0)
        self._number = 0
        self._watcher = secrets.token_hex(4)
        self._news = threading.Condition()
        if file:
            _refuse_inside(engine.folders, file)
            open(file, "ab").close()

    def update(self, engine: Engine) -> None:
        """The ledger is what we go by, so the work of a `doit` in another terminal is told of too."""
        self.folders = engine.folders
        before, now = self._contents, _contents(engine)
        self._contents = now
        keys = sorted(
            [key for key, content in now.items() if before.get(key) != content] + list(before.keys() - now)
        )
        if not keys:
            return
        self.packs = _packs(now)
        with self._news:
            self._number += 1
            self._changed_in.update(dict.fromkeys(keys, self._number))
            self._news.notify_all()
        if self._file:
            with open(self._file, "ab") as file:
                file.write("".join(f"{key}\n" for key in keys if "\n" not in key).encode())

    def listen(self, last_id: str | None, patience: float) -> Iterator[tuple[str, list[str]]]:
        """An id and keys: first those missed since `last_id`, then each batch, or none after `patience`."""
        watcher, _, number = (last_id or "").partition("-")
        if last_id is None:
            had = self._number
        else:  # the listener of an earlier watcher may have missed anything
            had = int(number[:18]) if watcher == self._watcher and number.isdecimal() else -1
        wait = 0.0
        while True:
            with self._news:
                if had == self._number:
                    self._news.wait(wait)
                keys = sorted(key for key, batch in self._changed_in.items() if batch > had)
                had = self._number
            yield f"{self._watcher}-{had}", keys
            wait = patience


def _contents(engine: Engine) -> dict[str, str]:
    return {key: entry.content for key, entry in engine.records.ledger.shipped.items()}


def _packs(contents: dict[str, str]) -> dict[str, str]:
    """The hash of each file that a pack is opened by. It changes with any of the pack's blobs."""
    keys = sorted(key for key in contents if key.endswith(".store") and not key.endswith(".blobs.store"))
    return {key: contents[key] for key in keys}


def _refuse_inside(folders: Folders, file: str) -> None:
    for role, folder in (("source", folders.source), ("built", folders.built)):
        if folders.holds(folder, file):
            raise AssetError(
                f"the file of changed keys is in the {role} folder", file, remedy="Name another place."
            )
