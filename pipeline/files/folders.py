"""The project's folders, and the names of the paths in them."""

import os
from pathlib import Path

import xxhash

from pipeline.errors import AssetError
from pipeline.files.names import RECORDS, as_key, folder_of
from pipeline.system.files import is_link, paths_below, relative

TRASH = f"{RECORDS}/trash"
BUILT = "built:"  # begins a glob that matches outputs
_address = object.__hash__  # `id` would call the tracer's audit hook each time


class Folders:
    def __init__(self, root: str, source: str, built: str, generated: str) -> None:
        self.root = root
        self.path = paths_below(root)  # of a name
        self._known = [(os.path.join(self.root, ""), "")]
        self._paths: dict[str, Path] = {}  # by name
        self._names: dict[int, str] = {}  # by the address of one of those
        self.source, self.built, self.generated = map(self.name, (source, built, generated))
        for folder in (self.source, self.built, self.generated):
            self._known.append((os.path.join(self.absolute(folder), ""), f"{folder}/"))
        # Rows, memos and intermediate files belong to a pair of output folders.
        self.state = f"{RECORDS}/builds/{self._identity(self.built, self.generated)}"
        self.intermediate = f"{self.state}/intermediate"
        self.staging = f"{self.state}/staging"
        # Longest first, because one output folder may hold another.
        self.outputs = sorted([self.built, self.generated, self.intermediate], key=len, reverse=True)
        self._output_starts = tuple(f"{folder}/" for folder in self.outputs)
        # No name starts with two slashes, so these cannot be mistaken for a source.
        self._areas = {
            self.built: "//built",
            self.generated: "//generated",
            self.intermediate: "//intermediate",
        }

    def name(self, path: str | os.PathLike[str]) -> str:
        if name := self._names.get(_address(path)):
            return name
        absolute = os.fspath(path)
        absolute = (
            os.path.normpath(absolute) if absolute.startswith(self._known[0][0]) else self.absolute(absolute)
        )
        if "\0" in absolute:
            raise AssetError(f"the path {os.fspath(path)!r} has a NUL in it")
        for prefix, replacement in self._known:
            if absolute.startswith(prefix) and absolute != prefix:
                return replacement + absolute[len(prefix) :].replace(os.sep, "/")
        return relative(absolute, self.root)

    def absolute(self, path: str | os.PathLike[str]) -> str:
        return os.path.normpath(os.path.join(self.root, path))

    def native(self, name: str) -> str:
        """`absolute` for a name, which is quicker."""
        return self.absolute(name) if os.sep != "/" or name[:2] == ".." else self.path(name)

    def as_path(self, name: str) -> Path:
        """For generators. Each is kept, as pathlib is slow both to make one and to spell it out again."""
        if (path := self._paths.get(name)) is None:
            path = self._paths.setdefault(name, Path(self.native(name)))
            self._names[_address(path)] = name
        return path

    def output_folder(self, name: str) -> str | None:
        for folder in self.outputs if name.startswith(self._output_starts) else ():
            if name.startswith(f"{folder}/"):
                return folder
        return None

    def portable(self, name: str) -> str:
        """An output's name, spelt alike wherever the output folders are."""
        folder = self.output_folder(name)
        return self._areas[folder] + name[len(folder) :] if folder else name

    def from_portable(self, name: str) -> str:
        for folder, area in self._areas.items():
            if name.startswith(f"{area}/"):
                return folder + name[len(area) :]
        return name

    def staged(self, staging: str, name: str) -> str:
        """An output's path in a rule's staging folder, where outputs lie to each other as they will later."""
        folder = self.output_folder(name) or ""
        area = "generated" if folder == self.generated else "built"
        return self.path(f"{staging}/{area}{name[len(folder) :]}")

    def is_behind_link(self, folder: str) -> bool:
        """Whether someone put a link between an output folder and this folder in it."""
        while folder not in self.outputs:
            if is_link(self.path(folder)):
                return True
            folder = folder_of(folder)
        return False

    def key(self, path: str | os.PathLike[str]) -> str:
        """The path below the source or output folder; for any other file, below the root."""
        return self.key_of(self.name(path))

    def key_of(self, name: str) -> str:
        return as_key(name.removeprefix(f"{self.output_folder(name) or self.source}/"))

    def records_of(self, folder: str) -> str:
        """Where an output folder's ledger and lock are, by whichever link it is reached."""
        return f"{RECORDS}/folders/{self._identity(folder)}"

    def _identity(self, *folders: str) -> str:
        real = [os.path.normcase(self.name(os.path.realpath(self.path(folder)))) for folder in folders]
        return xxhash.xxh3_64_hexdigest(os.fsencode("\0".join(real)))

    def refuse_overlaps(self) -> None:
        remedy = "Give the outputs a folder of their own."
        for role, folder in (("built", self.built), ("generated", self.generated)):
            if self.holds(folder, "."):
                raise AssetError(f"the {role} folder holds the project itself", folder, remedy=remedy)
            for other, what in ((self.source, "the source folder"), (RECORDS, "the pipeline's records")):
                if self.holds(folder, other) or self.holds(other, folder):
                    raise AssetError(f"the {role} folder overlaps {what}, {other}", folder, remedy=remedy)
            if os.path.lexists(self.path(folder)) and not os.path.isdir(self.path(folder)):
                raise AssetError(f"the {role} folder is not a folder", folder, remedy="Move it away.")
        if self.holds(self.built, self.generated) and self.holds(self.generated, self.built):
            raise AssetError("built and generated are the same folder", self.built, remedy=remedy)

    def holds(self, folder: str, name: str) -> bool:
        """Whether `name` is `folder` or lies in it, through links and however the disk treats letter case."""
        outer, inner = (os.path.join(os.path.realpath(self.absolute(each)), "") for each in (folder, name))
        start = inner[: len(outer)]
        if start == outer:
            return True
        alike = start.casefold() == outer.casefold()
        return alike and os.path.exists(start) and os.path.exists(outer) and os.path.samefile(start, outer)
