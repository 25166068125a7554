"""Where files go that are in the way but that the pipeline did not write."""

import os
import shutil
import time

from pipeline.files.folders import TRASH, Folders
from pipeline.system.files import is_link


class Trash:
    def __init__(self, folders: Folders) -> None:
        self.moved: list[tuple[str, str]] = []  # from, to
        self._folders = folders
        self._bin = ""

    def take(self, name: str) -> None:
        folder = self._folders.output_folder(name) or ""
        inside = os.path.basename(folder) + name.removeprefix(folder)
        if not (self._bin and self._is_free(inside)):
            import tempfile

            os.makedirs(trash := self._folders.path(TRASH), exist_ok=True)
            self._bin = tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=trash)
        place = os.path.join(self._bin, inside)
        os.makedirs(os.path.dirname(place), exist_ok=True)
        shutil.move(self._folders.path(name), place)
        self.moved.append((name, place))

    def _is_free(self, inside: str) -> bool:
        taken = os.path.lexists(os.path.join(self._bin, inside))
        while not taken and (inside := os.path.dirname(inside)):
            parent = os.path.join(self._bin, inside)
            taken = is_link(parent) or os.path.isfile(parent)
        return not taken
