"""Moves staged files into place and removes outputs, comparing each with the ledger first."""

import contextlib
import errno
import os
import shutil
import stat
import threading
from collections.abc import Iterable
from typing import NamedTuple

from pipeline.files.folders import Folders
from pipeline.files.names import folder_of
from pipeline.files.tree import Tree
from pipeline.publish.ledger import Entry, Ledger
from pipeline.publish.trash import Trash
from pipeline.system.files import insist, is_link, remove_tree

# Where a file rests on an output folder's own volume, if staging is on another.
PARTIAL = ".doit-assets-partial"
NOT_A_FILE = "not a file"


class Finished(NamedTuple):
    path: str  # in staging; empty if the output already has these bytes
    name: str
    content: str  # its hash


class Publisher:
    def __init__(self, folders: Folders, ledger: Ledger, tree: Tree) -> None:
        self.trash = Trash(folders)
        self.lock = threading.RLock()
        self._folders = folders
        self._ledger = ledger
        self._tree = tree
        self._path = folders.path
        self.ready: set[str] = set()  # folders known to exist, and to be no links
        self._empty: set[str] = set()  # those just made, in which nothing need be looked for

    def discard_unfinished(self) -> None:
        """Remove what this build or a killed one left in staging."""
        remove_tree(self._path(self._folders.staging), ignore_errors=True)
        for folder in self._folders.outputs:
            with contextlib.suppress(OSError):
                os.remove(self._path(f"{folder}/{PARTIAL}"))

    def publish(self, job: str, files: list[Finished]) -> list[str]:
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
                    if present and not (entry and entry.owns(present)):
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
                self._tree.wrote(file.name, file.content)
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
                present = self.content(name) if folder_of(name) in reachable else ""
                if (entry := self._ledger.get(name)) and entry.owns(present):
                    insist(os.remove, self._path(name))
                    removed.append(name)
                elif present and present != NOT_A_FILE:
                    self.trash.take(name)
                    removed.append(name)
                self._tree.forget([name])
            for folder in reachable:
                self.prune(folder)
            self._ledger.update(forgotten)
            return removed

    def prune(self, folder: str) -> None:
        """Remove a folder below an output folder if it is empty, and so on upwards."""
        while folder not in self._folders.outputs:
            try:
                os.rmdir(self._path(folder))
            except FileNotFoundError:
                pass
            except OSError:
                return
            self.ready.discard(folder)
            folder = folder_of(folder)

    def content(self, name: str) -> str:
        """The hash of the file at an output's place, whose folder is made; "" if there is none."""
        if folder_of(name) in self._empty:
            return ""
        try:
            mode = os.lstat(self._path(name)).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return ""
        return self._tree.look(name)[1] if stat.S_ISREG(mode) else NOT_A_FILE

    def make_folder(self, folder: str) -> None:
        with self.lock:
            if folder in self.ready:
                return
            path = self._path(folder)
            if folder not in self._folders.outputs:
                parent = folder_of(folder)
                self.make_folder(parent)
                self._empty.discard(parent)
                if is_link(path) or os.path.isfile(path):
                    self.trash.take(folder)
            if not os.path.isdir(path):
                os.makedirs(path, exist_ok=True)
                self._empty.add(folder)
            self.ready.add(folder)

    def _move(self, file: Finished) -> None:
        try:
            insist(os.replace, file.path, self._path(file.name))
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            partial = self._path(f"{self._folders.output_folder(file.name)}/{PARTIAL}")
            shutil.copy(file.path, partial)
            os.remove(file.path)
            insist(os.replace, partial, self._path(file.name))


def _folders_of(names: Iterable[str]) -> set[str]:
    return set(map(folder_of, names))
