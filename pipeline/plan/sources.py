"""The files that planning starts from, and what it has already parsed of them."""

import functools
import itertools
import json
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from pipeline.errors import AssetError
from pipeline.files import globs
from pipeline.files.log import Log
from pipeline.files.names import as_key, is_below
from pipeline.files.tree import Tree, digest
from pipeline.files.walk import CLUTTER_ENDS, MAX_DEPTH, Walk, is_clutter
from pipeline.settings import Settings

# Gives a context in which a listener hears what code reads; see execute/tracer.py.
Listening = Callable[[Callable[[str, str], None]], AbstractContextManager[object]]


def could_be_source(settings: Settings, name: str, is_folder: bool) -> bool:
    """Whether a scan of the sources would take in a file or a folder of this name."""
    source = settings.folders.source
    if not f"{name}/".startswith(f"{source}/"):
        return False
    parts = as_key(name[len(source) + 1 :]).split("/")
    if any(is_clutter(part.lower()) for part in parts):
        return False
    if not is_folder and parts[-1].lower().endswith(CLUTTER_ENDS):
        return False
    return not any(map(globs.selector(settings.ignore), itertools.accumulate(parts, "{}/{}".format)))


class Sources:
    def __init__(self, settings: Settings, tree: Tree, listening: Listening) -> None:
        self._settings = settings
        self._folders = folders = settings.folders
        self.tree = tree
        self._outputs = {*folders.outputs, *settings.usual_outputs}
        self.listening = functools.partial(listening, self._hear)
        self.variables: set[str] = set()  # of the environment, that went into the plan
        tree.watch(folders.source)
        if not os.path.isdir(folders.path(folders.source)):
            remedy = "Run `doit-assets init`, or set `source` under [project] in assets.toml."
            raise AssetError("the source folder does not exist", folders.source, remedy=remedy)
        walk = Walk(tree, globs.selector(settings.ignore) if settings.ignore else None)
        walk.folder(folders.source)
        self.files, self._listed = walk.files, walk.folders
        self._keys = globs.Keys(walk.files)
        self.keys = self._keys.sorted
        self.planned_on: set[str] = set()  # the files whose bytes went into the plan
        self.links = walk.links
        for link in walk.links:
            for folder in folders.outputs:
                if folders.holds(folder, link) or folders.holds(link, folder):
                    message = f"this link makes the sources overlap the output folder {folder}"
                    raise AssetError(message, link, remedy="Delete it, and chain rules with `built:` globs.")
        self._used: dict[str, tuple[str, str]] = {}

    @functools.cached_property
    def _parsed(self) -> Log[tuple[str, str]]:
        return Log(self._folders.path(f"{self._folders.state}/parsed"), tuple[str, str], "parsed 1")

    def has(self, name: str) -> bool:
        return self.files.get(self._folders.key_of(name)) == name

    def is_outdated_by(self, name: str) -> bool:
        """Whether this source, or folder of sources, has come or gone since the scan."""
        if not name.startswith(f"{self._folders.source}/") or name in self._listed:
            return False
        is_file = os.path.isfile(path := self.tree.path(name))
        if self.has(name):
            return not is_file
        return (is_file or os.path.isdir(path)) and could_be_source(self._settings, name, not is_file)

    def generator_modules(self) -> list[str]:
        own = self.below("generators", "**/*generator.py")
        among_assets = [self.files[key] for key in self.keys if key.endswith("generator.py")]
        return list(dict.fromkeys([name for _, name in own] + among_assets))

    def matching(self, glob: str) -> list[tuple[str, str]]:
        return [(key, self.files[key]) for key in self._keys.matching(glob)]

    def below(self, folder: str, glob: str) -> list[tuple[str, str]]:
        """Matches in any other folder, walking only where the glob can lead, and never into outputs."""

        def name_of(key: str) -> str:
            return self._folders.name(os.path.join(folder, key))

        start = globs.literal_start(glob).rpartition("/")[0]
        prefix = f"{start}/" if start else ""
        levels = MAX_DEPTH if "**" in glob else glob.removeprefix(prefix).count("/") + 1
        matches = globs.selector([glob])

        def skip(key: str) -> bool:
            # Such as a root's link to a compile_commands.json that is not built yet, which is no concern.
            unwanted = levels < MAX_DEPTH and key.count("/") == glob.count("/") and not matches(key)
            return unwanted or any(is_below(name_of(key), each) for each in self._outputs)

        walk = Walk(self.tree, skip)
        walk.folder(name_of(start), prefix, levels)
        return [(key, walk.files[key]) for key in globs.Keys(walk.files).matching(glob)]

    def remember(
        self, function: Callable[..., Any], path: Path, arguments: tuple[Any, ...], code: Callable[[], str]
    ) -> Any:
        """`code` gives the hashes of the code that has been loaded."""
        if not getattr(function, "__qualname__", "").isidentifier():
            raise TypeError("remember() needs a function from a module's top level; pass it all that it uses")
        name = self._folders.name(path)
        if self._folders.output_folder(name):
            raise AssetError("an output cannot be read while planning", name, remedy="Read it in generate().")
        self.planned_on.add(name)
        before = self.tree.get(name)
        if not before[1]:
            raise AssetError("the file does not exist", name, remedy="Restore it, or stop referring to it.")
        call = json.dumps([function.__module__, function.__qualname__, name, arguments])
        version = digest(f"{before[1]} {(loaded := code())}".encode())
        known = self._used.get(call) or self._parsed.entries.get(call)
        is_new = known is None or known[0] != version
        if known is None or is_new:
            known = (version, json.dumps(function(path, *arguments)))
        # The version knows nothing of a module that the function has only now imported.
        if not is_new or (self.tree.look(name) == before and code() == loaded):
            self._used[call] = known
        return json.loads(known[1])

    def _hear(self, kind: str, subject: str) -> None:
        if kind == "env":
            self.variables.add(subject)
        elif kind in ("file", "argument") or (kind in ("stat", "handed") and not os.path.isdir(subject)):
            self.planned_on.add(name := self._folders.name(subject))
            self.tree.watch(name)

    def save(self, complete: bool) -> None:
        stored = self._parsed.entries
        new = {call: result for call, result in self._used.items() if stored.get(call) != result}
        self._parsed.offer({**new, **dict.fromkeys(stored.keys() - self._used.keys() if complete else ())})
        self._parsed.compact()
