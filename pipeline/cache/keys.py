"""What a result is kept under, and which files it may name. Neither depends on where the checkout is."""

import os
import platform
import re
import sys

import msgspec

from pipeline.cache.entries import Damaged, Entry
from pipeline.errors import AssetError
from pipeline.modules import is_built_in
from pipeline.plan import refusals
from pipeline.plan.jobs import Job, Plan
from pipeline.scan.hashes import CHUNK, Hashes, digest
from pipeline.settings.folders import Folders, as_key, fold

# Parts of a path that lead somewhere else than they seem to, on some system.
NOT_A_KEY = r"(?i)(^|/)(\.{0,2}|\.git)(/|$)|[\\:\x00]"
LONGEST_PART, LONGEST_KEY = 255, 1000


class Keys:
    def __init__(self, folders: Folders, hashes: Hashes, product: str, across_hosts: bool) -> None:
        self._folders = folders
        self._hashes = hashes
        # No name of ours starts with two slashes, so these cannot be mistaken for a source.
        self._areas = {
            folders.built: "//built",
            folders.generated: "//generated",
            folders.intermediate: "//intermediate",
        }
        # The same code can give other bytes on another host: line ends, floating point, native libraries.
        host = () if across_hosts else (sys.platform, platform.machine())
        self._setting = (product, sys.version_info[:2], host, folders.source)
        self._roots = {os.fsencode(folders.root.replace("\\", slash)) for slash in ("/", "\\", "\\\\")}
        self._generators: dict[str, str] = {}
        self._makers: tuple[Plan, dict[str, str]] | None = None

    def of(self, job: Job, contents: list[str]) -> str:
        """GENERATOR/RULE, both hashes. `contents` are those of the job's inputs and reads."""
        if job.generator not in self._generators:
            code = "" if is_built_in(job.generator) else self._hashes.of(job.generator)
            self._generators[job.generator] = _hash(self._setting, job.generator, code)
        # A game's own rule is handed these paths whole, and may write any part of them into its outputs.
        spell = self.portable if is_built_in(job.generator) else str
        names = [list(map(spell, each)) for each in (job.inputs, job.reads, job.patterns)]
        names.append(list(map(self.portable, job.outputs)))
        return f"{self._generators[job.generator]}/{_hash(names, contents, job.params, job.settings)}"

    def portable(self, name: str) -> str:
        folder = self._folders.output_folder(name)
        return self._areas[folder] + name[len(folder) :] if folder else name

    def local(self, name: str) -> str:
        for folder, area in self._areas.items():
            if name.startswith(f"{area}/"):
                return folder + name[len(area) :]
        return name

    def names_the_checkout(self, file: str) -> bool:
        """Whether an output holds the root's absolute path, which would be wrong in any other checkout."""
        with open(file, "rb", buffering=0) as output:
            text = b""
            while chunk := output.read(CHUNK):
                text = text[-max(map(len, self._roots)) :] + chunk
                if any(root in text for root in self._roots):
                    return True
        return False

    def outputs(self, entry: Entry, job: Job, plan: Plan) -> list[str]:
        """The files that an entry would write. `Damaged` unless all are the job's own."""
        names = [self.local(output.name) for output in entry.outputs]
        matched = names[len(job.outputs) :]
        if names[: len(job.outputs)] != job.outputs:
            raise Damaged
        if matched:
            if not all(self._may_write(job, plan, name) for name in matched):
                raise Damaged
            try:
                refusals.unportable_names(self._folders, matched, platform="")
                refusals.refuse_clashes([Job(job.name, job.generator, [], names)])
            except AssetError:
                raise Damaged from None
        return names

    def _may_write(self, job: Job, plan: Plan, name: str) -> bool:
        folder = self._folders.output_folder(name)
        key = name.removeprefix(f"{folder}/")
        parts = key.split("/")
        if folder is None or re.search(NOT_A_KEY, key) or key != as_key(key) or len(key) > LONGEST_KEY:
            return False
        if self._makers is None or self._makers[0] is not plan:
            self._makers = (plan, {fold(output): maker for output, maker in plan.makers.items()})
        makers = self._makers[1]
        places = ("/".join([folder, *parts[: depth + 1]]) for depth in range(len(parts)))
        return (
            job.may_write(name)
            and all(len(part.encode()) <= LONGEST_PART for part in parts)
            and all(makers.get(fold(place), job.name) == job.name for place in places)
            and not os.path.isdir(name)
        )


def stays_on_this_machine(name: str) -> bool:
    """Windows would log in to whichever server a path like `//server/share` names, just to look at it."""
    return not re.match(r"[\\/][\\/?]", name) and "\0" not in name


def _hash(*values: object) -> str:
    return digest(msgspec.json.encode(values))
