"""The files that planning starts from, and what it has already parsed of them."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pipeline.errors import AssetError
from pipeline.modules import BUILT_INS, PACKAGE
from pipeline.records.log import Log
from pipeline.scan import globs
from pipeline.scan.hashes import Hashes, digest
from pipeline.scan.walk import MAX_DEPTH, Walk
from pipeline.settings import Settings
from pipeline.settings.folders import holds, is_below


def product_digest(hashes: Hashes) -> str:
    """Our own code stands in for our version, which installs from git do not change."""
    parts = []
    for folder in (PACKAGE, BUILT_INS):
        # The folders stay out of the stamp: Python changes them whenever it adds a __pycache__.
        walk = Walk(Hashes())
        walk.folder(folder)
        parts += [hashes.of(walk.files[key]) for key in sorted(walk.files)]
    return digest("".join(parts).encode())


class Sources:
    def __init__(self, settings: Settings, hashes: Hashes) -> None:
        self._folders = folders = settings.folders
        self._hashes = hashes
        self._outputs = {*folders.outputs, *settings.usual_outputs}
        if not os.path.isdir(folders.source):
            remedy = "Run `doit-assets init`, or set `source` under [project] in assets.toml."
            raise AssetError("the source folder does not exist", folders.source, remedy=remedy)
        walk = Walk(hashes, globs.selector(settings.ignore) if settings.ignore else None)
        walk.folder(folders.source)
        self.files = walk.files
        self.keys = sorted(walk.files)
        self._matches: dict[str, list[str]] = {}
        self.links = walk.links
        for link in walk.links:
            for folder in folders.outputs:
                if holds(folder, link) or holds(link, folder):
                    message = f"this link makes the sources overlap the output folder {folder}"
                    raise AssetError(message, link, remedy="Delete it, and chain rules with `built:` globs.")
        self.product = product_digest(hashes)
        self._parsed: Log[tuple[str, str]] = Log(f"{folders.state}/parsed", tuple[str, str], "parsed 1")
        self._used: dict[str, tuple[str, str]] = {}

    def generator_modules(self) -> list[str]:
        own = self.below("generators", "**/*generator.py") if os.path.isdir("generators") else []
        self._hashes.watch("generators")
        among_assets = [self.files[key] for key in self.keys if key.endswith("generator.py")]
        return list(dict.fromkeys([name for _, name in own] + among_assets))

    def matching(self, glob: str) -> list[tuple[str, str]]:
        if glob not in self._matches:  # a table's globs are asked for at least twice
            self._matches[glob] = globs.matching(glob, self.keys)
        return [(key, self.files[key]) for key in self._matches[glob]]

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

        walk = Walk(self._hashes, skip)
        walk.folder(name_of(start), prefix, levels)
        return [(key, walk.files[key]) for key in globs.matching(glob, sorted(walk.files))]

    def remember(
        self, function: Callable[..., Any], path: Path, arguments: tuple[Any, ...], code: str
    ) -> Any:
        if not getattr(function, "__qualname__", "").isidentifier():
            raise TypeError("remember() needs a function from a module's top level; pass it all that it uses")
        name = self._folders.name(path)
        if self._folders.output_folder(name):
            raise AssetError("an output cannot be read while planning", name, remedy="Read it in generate().")
        before = self._hashes.look(name)
        if not before[1]:
            raise AssetError("the file does not exist", name, remedy="Restore it, or stop referring to it.")
        call = json.dumps([function.__module__, function.__qualname__, name, arguments])
        version = digest(f"{before[1]} {code} {self.product}".encode())
        known = self._used.get(call) or self._parsed.entries.get(call)
        if known is None or known[0] != version:
            known = (version, json.dumps(function(path, *arguments)))
        if self._hashes.look(name) == before:
            self._used[call] = known
        return json.loads(known[1])

    def save(self, complete: bool) -> None:
        stored = self._parsed.entries
        new = {call: result for call, result in self._used.items() if stored.get(call) != result}
        self._parsed.offer({**new, **dict.fromkeys(stored.keys() - self._used.keys() if complete else ())})
        self._parsed.compact()
