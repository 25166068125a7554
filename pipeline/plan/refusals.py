"""Plans that are refused before anything is written."""

import graphlib
import re
from collections.abc import Iterable

from pipeline.errors import AssetError
from pipeline.files.folders import Folders
from pipeline.files.names import NOT_ON_WINDOWS, fold, folders_above
from pipeline.plan.jobs import MIRROR, Job
from pipeline.system.files import WINDOWS


def refuse_clashes(jobs: list[Job]) -> None:
    """No two outputs may be one file on any system, and no output may be another's folder."""
    names = [name for job in jobs for name in job.outputs]
    folders = folders_above(names)
    if len(set(map(fold, [*names, *folders]))) < len(names) + len(folders):
        Claims(jobs)  # raises
    job_names: set[str] = set()
    for job in jobs:
        if job.name in job_names:
            remedy = "Give each rule a first output or pattern of its own."
            raise AssetError("two rules have this output pattern", job.patterns[0], remedy=remedy)
        job_names.add(job.name)


class Claims:
    """Who writes each output and each folder of outputs. It is slow, but names both sides of a clash."""

    def __init__(self, jobs: list[Job]) -> None:
        self._users: dict[str, tuple[str, bool, str]] = {}
        self._added: set[tuple[str, str]] = set()
        for job in jobs:
            for number, output in enumerate(job.outputs):
                if job.generator == MIRROR or len(job.inputs) == 1:
                    source = job.inputs[number if job.generator == MIRROR else 0]
                    self._claim(output, f"{job.name.partition(':')[0]} from {source}")
                else:
                    self._claim(output, job.name)

    def add(self, job: str, outputs: list[str]) -> None:
        """For what an output pattern matched, which a job may report more than once."""
        for output in outputs:
            if (job, output) not in self._added:
                self._claim(output, job)
                self._added.add((job, output))

    def _claim(self, name: str, writer: str) -> None:
        is_file = True
        while name:
            user = (name, is_file, writer)
            other = self._users.setdefault(fold(name), user)
            if other is not user:
                if is_file or other[1] or other[0] != name:
                    remedy = f"It is written by {writer}, and by {other[2]}.\nRename one, or narrow a glob."
                    raise AssetError(_describe(name, is_file, other), name, remedy=remedy)
                return
            name, is_file = name.rpartition("/")[0], False


def _describe(name: str, is_file: bool, other: tuple[str, bool, str]) -> str:
    if other[0] != name:
        return f"this output differs from {other[0]} only in letter case or Unicode form"
    return "two rules write this output" if is_file and other[1] else "this output is both file and folder"


def in_order(needs: dict[str, list[str]]) -> list[str]:
    """The jobs that need others or are needed, each after those that it needs."""
    try:
        return list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError as error:
        raise cycle(error.args[1]) from None


def cycle(members: Iterable[str]) -> AssetError:
    remedy = "Narrow a `built:` glob, or exclude the other rule's output from it with `!`."
    return AssetError(f"rules use each other's outputs in a cycle: {' -> '.join(members)}", remedy=remedy)


def unportable_names(folders: Folders, outputs: Iterable[str], platform: str) -> list[AssetError]:
    """Warnings for names that the Windows target cannot hold; on a Windows host, an error."""
    if platform != "windows" and not WINDOWS:
        return []
    search = re.compile(NOT_ON_WINDOWS).search
    found = [
        AssetError("Windows cannot hold a file of this name", name, remedy="Rename its source.")
        for name in outputs
        if search(name.removeprefix(f"{folders.output_folder(name)}/"))
    ]
    if found and WINDOWS:
        raise found[0]
    return found
