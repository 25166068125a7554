"""What goes with a rule to a worker. It grows until the rule finds there all that it would find here."""

import contextlib
import os
import stat

from pipeline.cluster.messages import File
from pipeline.execute.facts import ABOUT_A_FILE, Facts
from pipeline.execute.recording import SCRIPTS
from pipeline.files.folders import Folders
from pipeline.files.names import RECORDS, folder_of, is_below
from pipeline.files.tree import FOLDER, LFS_POINTER, Tree, digest
from pipeline.store.entries import Blob

# A folder that a rule lists is sent whole, since it will probably read what it finds.
MAX_LISTED_BYTES = 256 << 20
EMPTY = File(digest(b""), 0, False)


class StaysHere(Exception):
    """The rule must run on this machine. It holds the reason, if the user should know it."""

    def __init__(self, *reason: str, failure: str = "") -> None:
        super().__init__(*reason)
        self.failure = failure  # what the rule said, if it failed on a worker


class Supplies:
    def __init__(self, folders: Folders, tree: Tree, facts: Facts) -> None:
        self.files: dict[str, File] = {}  # by portable name
        self.blobs: dict[str, Blob] = {}  # by content
        self.folders: set[str] = set()
        self.variables: dict[str, str | None] = {}
        self.installed: set[str] = set()  # the facts about what the worker must have already
        self._folders = folders
        self._tree = tree
        self._facts = facts

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files.values())

    def state(self) -> object:
        """It changes whenever something is added."""
        return len(self.files), len(self.blobs), self.size, len(self.folders), len(self.variables)

    def add_input(self, name: str, content: str) -> None:
        if os.path.isabs(name):
            raise StaysHere(f"reads {name}, which is on another drive")
        status = os.stat(path := self._folders.path(name))
        file = File(content.removesuffix(LFS_POINTER), status.st_size, bool(status.st_mode & stat.S_IXUSR))
        self.files[self._folders.portable(name)] = file
        self.blobs[file.content] = Blob(file.content, file.size, path)

    def is_of_the_machine(self, fact: str) -> bool:
        """Whether a fact is about something installed, which we cannot send."""
        kind, _, subject = fact.partition(":")
        if kind in ("tool", "program"):
            place = self._facts.program(subject, kind == "tool")
            return place is None or os.path.isabs(place)
        return kind in ("library", "code", "module")

    def add_fact(self, fact: str) -> None:
        """Add what makes a fact about the project or the environment the same on a worker."""
        kind, _, subject = fact.partition(":")
        if kind == "env":
            if not subject:
                raise StaysHere("reads the whole environment")
            self.variables[subject] = os.environ.get(subject)
        elif kind == "link":
            raise StaysHere(f"reads the link {subject}")
        elif kind == "tree":
            self._add_tree(subject)
        elif kind in ABOUT_A_FILE:
            self.add(subject)
            if kind == "file" and subject in self.folders:
                self._add_entries(subject)
        elif place := self._facts.program(subject, kind == "tool"):
            self.add(self._folders.name(place))

    def add(self, name: str) -> None:
        """A file or a folder that the rule did not declare, if it exists."""
        if not (content := self._tree.hash(name)):
            return
        if not self._may_send(name):
            raise StaysHere(f"reads {name} without declaring it, and that is not among the project's sources")
        if content.endswith(FOLDER):
            self.folders.add(name)
        elif self.files.get(name, EMPTY) is EMPTY:
            self.add_input(name, content)
            if (suffix := os.path.splitext(name)[1]) in SCRIPTS:
                self._add_code_in(folder_of(name) or ".", suffix)

    def add_missed(self, kind: str, name: str, is_own: bool) -> None:
        """A module, a package or a program's argument that a worker lacked; see `probes`."""
        is_folder = os.path.isdir(path := self._folders.path(name))
        if kind == "path" and is_folder:
            self.add(name)
            self._add_code_in(name, ".py")
        elif is_folder and is_own and not self._folders.output_folder(f"{name}/"):
            self._add_tree(name)
        elif os.path.isfile(path):
            self.add(name)

    def _add_code_in(self, folder: str, suffix: str) -> None:
        """Code may load what lies beside it, and each file that is missed would cost a trip."""
        for name in self._entries(folder):
            if name.endswith(suffix) and name not in self.files and os.path.isfile(self._folders.path(name)):
                self.add_input(name, self._tree.hash(name))

    def _add_entries(self, folder: str) -> None:
        """A hidden file may be a secret, so it is sent empty until the rule asks for more than its name."""
        paths = {name: self._folders.path(name) for name in self._entries(folder)}
        files = [name for name, path in paths.items() if os.path.isfile(path)]
        if sum(os.path.getsize(paths[name]) for name in files if name not in self.files) > MAX_LISTED_BYTES:
            raise StaysHere(f"lists {folder}, which is too large to send")
        for name, path in paths.items():
            if os.path.isdir(path):
                self.folders.add(name)
            elif os.path.basename(name).startswith(".") or not os.path.isfile(path):
                self.files.setdefault(name, EMPTY)
                self.blobs[EMPTY.content] = Blob(EMPTY.content, 0, b"")
            else:
                self.add(name)

    def _add_tree(self, folder: str) -> None:
        self.add(folder)
        for name in self._facts.below(folder).values():
            self.add(name)

    def _entries(self, folder: str) -> list[str]:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            return [self._folders.name(f"{folder}/{each}") for each in os.listdir(self._folders.path(folder))]
        return []

    def _may_send(self, name: str) -> bool:
        folders = self._folders
        is_inside = not (os.path.isabs(name) or is_below(name, "..")) or is_below(name, folders.source)
        is_ours = folders.output_folder(name) or is_below(name, RECORDS)
        return is_inside and folders.name(name) == name and not is_ours
