"""The files in a folder, by key."""

import os
import re
import sys
from collections.abc import Callable

from pipeline.errors import AssetError
from pipeline.files.names import as_key
from pipeline.files.tree import Tree
from pipeline.system.files import is_linked_entry

# What systems and editors leave behind: never an asset.
CLUTTER_NAMES = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__pycache__", "__macosx", "icon\r"}
CLUTTER_STARTS = (".", "~$")
CLUTTER_ENDS = ("~", ".bak", ".tmp", ".swp", ".swo", ".orig", ".blend1", ".blend2", "___jb_tmp___")
MAX_DEPTH = 100


def is_clutter(lower: str) -> bool:
    """For the name of a file or a folder, in lower case. `CLUTTER_ENDS` are for files alone."""
    return lower.startswith(CLUTTER_STARTS) or lower in CLUTTER_NAMES or lower[:1] == lower[-1:] == "#"


class Walk:
    """Follows links. `files` maps each key to the file's name; `links` lists the links that were met."""

    def __init__(self, tree: Tree, skip: Callable[[str], bool] | None = None) -> None:
        self.files: dict[str, str] = {}
        self.links: list[str] = []
        self.folders: set[str] = set()  # those that were listed
        self._tree = tree
        self._skip = skip

    def folder(self, name: str, prefix: str = "", levels: int = MAX_DEPTH) -> None:
        self._visit(name, prefix, levels, ())

    def _visit(self, folder: str, prefix: str, levels: int, above: tuple[str, ...]) -> None:
        if len(above) >= MAX_DEPTH:
            raise AssetError(f"folders nest more than {MAX_DEPTH} deep", folder, remedy="Flatten them.")
        self._tree.watch(folder)
        try:
            entries = list(os.scandir(self._tree.path(folder)))
        except (FileNotFoundError, NotADirectoryError):
            return
        self.folders.add(folder)
        start = "" if folder == "." else f"{folder}/"
        for entry in entries:
            lower = entry.name.lower()
            if is_clutter(lower):
                continue
            name, key = start + entry.name, prefix + entry.name
            if not key.isascii():
                key = self._unicode_key(key, name)
            if self._skip and self._skip(key):
                continue
            if is_linked_entry(entry):
                self._check_link(name, (*above, folder))
            if entry.is_file():
                if not lower.endswith(CLUTTER_ENDS) and self.files.setdefault(key, name) != name:
                    message = f"its name differs from {self.files[key]} only in Unicode form"
                    raise AssetError(message, name, remedy="Rename or delete one of them.")
            elif levels > 1 and entry.is_dir():
                self._visit(name, f"{key}/", levels - 1 if levels < MAX_DEPTH else levels, (*above, folder))

    def _check_link(self, name: str, above: tuple[str, ...]) -> None:
        self.links.append(name)
        path = self._tree.path
        if not os.path.exists(path(name)):
            message = f"this link to {os.readlink(path(name))} is broken, or part of a loop"
            raise AssetError(message, name, remedy="Repair or delete the link.")
        target = os.path.join(os.path.realpath(path(name)), "")
        if any(os.path.join(os.path.realpath(path(each)), "").startswith(target) for each in above):
            raise AssetError("this link makes a loop of folders", name, remedy="Delete the link.")

    @staticmethod
    def _unicode_key(key: str, name: str) -> str:
        if re.search("[\ud800-\udfff]", key):
            encoding = sys.getfilesystemencoding().upper()
            remedy = "Rename it." if encoding == "UTF-8" else "Use a UTF-8 locale, or set PYTHONUTF8=1."
            raise AssetError(f"the file's name is not valid {encoding}", name, remedy=remedy)
        return as_key(key)
