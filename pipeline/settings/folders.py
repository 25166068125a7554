"""The project's folders, and the one spelling of a path that the engine uses.

A *name* is a path relative to the root, with `/`. The root is the working directory, so a name opens as
it is, and records made of names survive a move of the checkout.
"""

import os
import stat
import unicodedata
from collections.abc import Iterable

import xxhash

from pipeline.errors import AssetError

RECORDS = ".doit-assets"
TRASH = f"{RECORDS}/trash"
BUILT = "built:"  # begins a glob that matches outputs
JUNCTION = 0xA0000003
# Windows opens a device for some of these, drops the last character of others, and refuses the rest.
NOT_ON_WINDOWS = r'(?i)[<>:"|?*\\\x00-\x1f]|[. ](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d) *(\.|/|$)'


def is_below(name: str, folder: str) -> bool:
    """Whether `name` is `folder` or lies in it."""
    return f"{name}/".startswith(f"{folder}/")


def folders_above(names: Iterable[str]) -> set[str]:
    """Every folder that holds one of these, at any depth."""
    folders = {name.rpartition("/")[0] for name in names}
    for folder in list(folders):
        while (folder := folder.rpartition("/")[0]) and folder not in folders:
            folders.add(folder)
    return folders


def is_link(path: str) -> bool:
    """`os.path.islink` misses Windows' junctions."""
    try:
        status = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == JUNCTION


def as_key(path: str) -> str:
    return path if path.isascii() else unicodedata.normalize("NFC", path)


def fold(name: str) -> str:
    """The same text for all names that are one file on Windows or macOS."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


class Folders:
    def __init__(self, source: str, built: str, generated: str) -> None:
        self.root = os.getcwd()
        self._known = [(os.path.join(self.root, ""), "")]
        self.source, self.built, self.generated = map(self.name, (source, built, generated))
        for folder in (self.source, self.built, self.generated):
            self._known.append((os.path.join(self.absolute(folder), ""), f"{folder}/"))
        # Rows, memos and intermediate files belong to a pair of output folders.
        self.state = f"{RECORDS}/builds/{self._identity(self.built, self.generated)}"
        self.intermediate = f"{self.state}/intermediate"
        self.staging = f"{self.state}/staging"
        # Longest first, because one output folder may hold another.
        self.outputs = sorted([self.built, self.generated, self.intermediate], key=len, reverse=True)

    def name(self, path: str | os.PathLike[str]) -> str:
        absolute = self.absolute(path)
        if "\0" in absolute:
            raise AssetError(f"the path {os.fspath(path)!r} has a NUL in it")
        for prefix, replacement in self._known:
            if absolute.startswith(prefix) and absolute != prefix:
                return replacement + absolute[len(prefix) :].replace(os.sep, "/")
        try:
            return os.path.relpath(absolute, self.root).replace(os.sep, "/")
        except ValueError:  # another drive
            return absolute.replace(os.sep, "/")

    def absolute(self, path: str | os.PathLike[str]) -> str:
        return os.path.normpath(os.path.join(self.root, path))

    def output_folder(self, name: str) -> str | None:
        for folder in self.outputs:
            if name.startswith(f"{folder}/"):
                return folder
        return None

    def is_behind_link(self, folder: str) -> bool:
        """Whether someone put a link between an output folder and this folder in it."""
        while folder not in self.outputs:
            if is_link(folder):
                return True
            folder = folder.rpartition("/")[0]
        return False

    def key(self, path: str | os.PathLike[str]) -> str:
        """The path below the source or output folder; for any other file, below the root."""
        name = self.name(path)
        return as_key(name.removeprefix(f"{self.output_folder(name) or self.source}/"))

    def records_of(self, folder: str) -> str:
        """Where an output folder's ledger and lock are, by whichever link it is reached."""
        return f"{RECORDS}/folders/{self._identity(folder)}"

    def _identity(self, *folders: str) -> str:
        real = [os.path.normcase(self.name(os.path.realpath(folder))) for folder in folders]
        return xxhash.xxh3_64_hexdigest(os.fsencode("\0".join(real)))

    def refuse_overlaps(self) -> None:
        remedy = "Give the outputs a folder of their own."
        for role, folder in (("built", self.built), ("generated", self.generated)):
            if holds(folder, "."):
                raise AssetError(f"the {role} folder holds the project itself", folder, remedy=remedy)
            for other, what in ((self.source, "the source folder"), (RECORDS, "the pipeline's records")):
                if holds(folder, other) or holds(other, folder):
                    raise AssetError(f"the {role} folder overlaps {what}, {other}", folder, remedy=remedy)
            if os.path.lexists(folder) and not os.path.isdir(folder):
                raise AssetError(f"the {role} folder is not a folder", folder, remedy="Move it away.")
        if holds(self.built, self.generated) and holds(self.generated, self.built):
            raise AssetError("built and generated are the same folder", self.built, remedy=remedy)


def holds(folder: str, path: str) -> bool:
    """Whether `path` is `folder` or lies in it, through links and however the disk treats letter case."""
    outer, inner = os.path.realpath(folder), os.path.realpath(path)
    start = os.path.join(inner, "")[: len(os.path.join(outer, ""))]
    if start == os.path.join(outer, ""):
        return True
    alike = start.casefold() == os.path.join(outer, "").casefold()
    return alike and os.path.exists(start) and os.path.exists(outer) and os.path.samefile(start, outer)
