"""Moves staged files into place and removes outputs, comparing each with the ledger first."""

import contextlib
import errno
import os
import shutil
import stat
import threading
import time
from collections.abc import Callable, Iterable

from pipeline.execute.outcome import Staged
from pipeline.publish.ledger import Entry, Ledger
from pipeline.publish.trash import Trash
from pipeline.scan.hashes import Hashes
from pipeline.settings.folders import Folders, is_link

# Where a file rests on an output folder's own volume, if staging is on another.
PARTIAL = ".doit-assets-partial"
NOT_A_FILE = "not a file"


class Publisher:
    def __init__(self, folders: Folders, ledger: Ledger, hashes: Hashes) -> None:
        self.trash = Trash(folders)
        self.lock = threading.RLock()
        self._folders = folders
        self._ledger = ledger
        self._hashes = hashes
        self._ready: set[str] = set()  # folders known to exist, and to be no links
        self._empty: set[str] = set()  # those just made, in which nothing need be looked for

    def discard_unfinished(self) -> None:
        """Remove what this build or a killed one left in staging."""
        shutil.rmtree(self._folders.staging, ignore_errors=True)
        for folder in self._folders.outputs:
            with contextlib.suppress(OSError):
                os.remove(f"{folder}/{PARTIAL}")

    def publish(self, job: str, files: list[Staged]) -> list[str]:
        """Returns the outputs that changed. One that has the right bytes already keeps its mtime."""
        with self.lock:
            entries, moves = {}, []
            folders = _folders_of(file.name for file in files)
            for folder in sorted(folders):
                self.make_folder(folder)
            for file in files:
                present = self.content(file.name)
                entry = self._ledger.get(file.name)
                if present != file.content and file.path:
                    if present and not _is_ours(entry, present):
                        self.trash.take(file.name)
                        present = ""
                    entries[file.name] = Entry(job, file.content, present)
                    moves.append(file)
                elif entry is None or entry[:2] != (job, file.content):
                    entries[file.name] = Entry(job, file.content, "")
            self._empty -= folders
            self._ledger.update(entries)
            for file in moves:
                self._move(file)
                self._hashes.wrote(file.name, file.content)
            return [file.name for file in moves]

    def remove(self, names: Iterable[str]) -> list[str]:
        """Returns those that were there. Folders that this leaves empty go too."""
        with self.lock:
            removed, forgotten = [], dict.fromkeys(names)
            # Whatever lies behind a link that someone put in the output folder is not ours.
            reachable = {
                folder for folder in _folders_of(forgotten) if not self._folders.is_behind_link(folder)
            }
            for name in forgotten:
                present = self.content(name) if name.rpartition("/")[0] in reachable else ""
                if _is_ours(self._ledger.get(name), present):
                    _insist(os.remove, name)
                    removed.append(name)
                elif present and present != NOT_A_FILE:
                    self.trash.take(name)
                    removed.append(name)
                self._hashes.seen.pop(name, None)
            for folder in reachable:
                self.prune(folder)
            self._ledger.update(forgotten)
            return removed

    def prune(self, folder: str) -> None:
        """Remove a folder below an output folder if it is empty, and so on upwards."""
        while folder not in self._folders.outputs:
            try:
                os.rmdir(folder)
            except FileNotFoundError:
                pass
            except OSError:
                return
            self._ready.discard(folder)
            folder = folder.rpartition("/")[0]

    def content(self, name: str) -> str:
        """The hash of the file at an output's place, whose folder is made; "" if there is none."""
        if name.rpartition("/")[0] in self._empty:
            return ""
        try:
            mode = os.lstat(name).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return ""
        return self._hashes.of(name) if stat.S_ISREG(mode) else NOT_A_FILE

    def make_folder(self, folder: str) -> None:
        with self.lock:
            if folder in self._ready:
                return
            if folder not in self._folders.outputs:
                parent = folder.rpartition("/")[0]
                self.make_folder(parent)
                self._empty.discard(parent)
                if is_link(folder) or os.path.isfile(folder):
                    self.trash.take(folder)
            if not os.path.isdir(folder):
                os.makedirs(folder, exist_ok=True)
                self._empty.add(folder)
            self._ready.add(folder)

    def _move(self, file: Staged) -> None:
        try:
            _insist(os.replace, file.path, file.name)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            partial = f"{self._folders.output_folder(file.name)}/{PARTIAL}"
            shutil.copy(file.path, partial)
            os.remove(file.path)
            _insist(os.replace, partial, file.name)


def _folders_of(names: Iterable[str]) -> set[str]:
    return {name.rpartition("/")[0] for name in names}


def _is_ours(entry: Entry | None, content: str) -> bool:
    return bool(entry and content and content in (entry.content, entry.replaced))


def _insist(operation: Callable[..., None], *names: str) -> None:
    """On Windows a virus scanner, an indexer or the running game may hold a file for a moment."""
    for pause in (0.01, 0.05, 0.2, 0.5, 1) if os.name == "nt" else ():
        try:
            return operation(*names)
        except PermissionError:
            time.sleep(pause)
            with contextlib.suppress(OSError):
                os.chmod(names[-1], stat.S_IWRITE)  # a read-only file cannot be replaced there
    return operation(*names)
