"""What a rule can find out besides its inputs, each as `KIND:SUBJECT` with a value that changes when it does.

| kind | subject | value |
| file | a name | the hash of a file's bytes, or of the names in a folder |
| stat | a name that was only tested for | the same for a file; "/" for any folder |
| link | a symbolic link | where it leads |
| tree | a folder | a hash of all the files below it but logs |
| env | a variable; "" for the list of them | the hash of its value |
| tool, program | what `rule.run` or `subprocess` was given | the hash of the file that would start |
| library | a distribution | its version |
| code | a module of the pipeline | the hash of all that it could import |

The value of what does not exist is "".
"""

import contextlib
import functools
import os
import sys

from pipeline.files.tree import FOLDER, Tree, hash_of
from pipeline.files.variables import variable_hash
from pipeline.files.walk import Walk
from pipeline.own_code import Code
from pipeline.system.programs import find_program

ABOUT_A_FILE = ("file", "stat")


class Facts:
    """The values here and now. Workers record them, and the engine and the cache compare with them."""

    def __init__(self, tree: Tree, environment: dict[str, str] | None = None) -> None:
        """A worker gives the `environment` that it started with: what a rule sets there is its own doing."""
        self._environment = environment
        self.code = Code(tree)
        self.variables: set[str] = set()  # those that were asked for
        self.values: dict[str, str] = {}  # of the kinds that rest on many files, which are slow to find
        self.files: set[str] = set()  # those whose bytes went into them
        self._programs: dict[tuple[str, bool], str | None] = {}
        self._tree = tree
        self._search_path = sys.path[:]

    def __call__(self, fact: str) -> str:
        kind, _, subject = fact.partition(":")
        if kind in ABOUT_A_FILE:
            content = self._tree.hash(subject)
            return FOLDER if kind == "stat" and content.endswith(FOLDER) else content
        if fact not in self.values:
            self.values[fact] = self._find(kind, subject)
        return self.values[fact]

    def program(self, name: str, as_tool: bool) -> str | None:
        def locate(place: str) -> str:
            self._tree.watch(place)  # a program that appears there later would win
            return self._tree.path(place)

        if os.path.dirname(name) or (name, as_tool) not in self._programs:
            self._programs[name, as_tool] = find_program(name, locate, as_tool)
        return self._programs[name, as_tool]

    def below(self, folder: str) -> dict[str, str]:
        """The names of the files that make up a `tree`, by their keys."""
        walk = Walk(self._tree, lambda key: key.endswith(".log") or self._is_bad_link(f"{folder}/{key}"))
        walk.folder(folder)
        return walk.files

    def _find(self, kind: str, subject: str) -> str:
        if kind == "env":
            self.variables.add(subject)
            return variable_hash(subject, self._environment)
        if kind in ("tool", "program"):
            place = self.program(subject, kind == "tool")
            return self._hash(place) if place else ""
        if kind == "tree":
            return hash_of(sorted((key, self._hash(name)) for key, name in self.below(subject).items()))
        if kind == "link":
            self._hash(subject)  # for the stamp and the watcher, which see that another file is behind it
            return os.readlink(path) if os.path.islink(path := self._tree.path(subject)) else ""
        if kind == "library":
            return self._versions.get(subject, "")
        return self.code.of(subject) if kind == "code" else "unknown"

    def forget(self) -> None:
        """Libraries and our own code stay as this process has loaded them."""
        self.values, self.files, self._programs = {}, set(), {}

    def _hash(self, name: str) -> str:
        self.files.add(name)
        return self._tree.hash(name)

    def _is_bad_link(self, name: str) -> bool:
        """A tool's folder is not ours to find fault with, and may well hold a broken link or a loop."""
        if not os.path.islink(path := self._tree.path(name)):
            return False
        place, target = (os.path.join(os.path.realpath(each), "") for each in (os.path.dirname(path), path))
        return not os.path.exists(path) or place.startswith(target)

    @functools.cached_property
    def _versions(self) -> dict[str, str]:
        """From the names of the `.dist-info` folders. importlib.metadata takes 50 ms to say this."""
        versions: dict[str, str] = {}
        for folder in filter(None, reversed(self._search_path)):
            with contextlib.suppress(OSError):
                if found := sorted(name for name in os.listdir(folder) if name.endswith(".dist-info")):
                    self._tree.watch(folder)
                    versions.update(name.removesuffix(".dist-info").partition("-")[::2] for name in found)
        return versions
