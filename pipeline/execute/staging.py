"""The folder in which a rule writes its outputs."""

import os
import stat
from pathlib import Path

from pipeline.errors import AssetError
from pipeline.files.folders import Folders
from pipeline.files.names import as_key, is_below
from pipeline.files.tree import Tree
from pipeline.plan.jobs import Job
from pipeline.rule import AnyPath
from pipeline.system.files import insist, remove_tree
from pipeline.trace import Output


class Staging:
    def __init__(self, job: Job, folders: Folders, folder: str) -> None:
        self.folders = folders
        self.origins: dict[str, str] = {}
        self.inputs: dict[str, tuple[int, ...]] = {}
        self.reused: dict[str, Output] = {}
        self._job = job
        self._folder, self._start = folder, f"{folder}/"
        hidden = any(is_below(name, folders.intermediate) for name in job.outputs + job.patterns)
        self._areas = {
            "built": folders.intermediate if hidden else folders.built,
            "generated": folders.generated,
        }
        self._declared = {name: self._path(name) for name in job.outputs}

    def prepare(self) -> list[str]:
        """Returns the paths for the declared outputs."""
        parents = {os.path.dirname(path) for path in self._declared.values()}
        for parent in parents - _empty(self.folders.absolute(self._folder), parents):
            os.makedirs(parent, exist_ok=True)
        return list(self._declared.values())

    def stage(self, path: AnyPath) -> str:
        name = self.final_name(path)
        if self.folders.output_folder(name) == self.folders.built:
            name = self._areas["built"] + name.removeprefix(self.folders.built)
        if not (name in self._declared or self._job.may_write(as_key(name))):
            remedy = "Give stage() the output's whole path, such as rule.output_patterns[0].with_name(...)."
            raise AssetError(f"{name} matches none of the rule's output_patterns", remedy=remedy)
        staged = self._path(name)
        if not os.path.isdir(folder := os.path.dirname(staged)):
            os.makedirs(folder, exist_ok=True)
        return staged

    def scratch(self) -> Path:
        path = Path(self.folders.absolute(f"{self._folder}/scratch"))
        if not os.path.isdir(path):
            os.makedirs(path, exist_ok=True)
        return path

    def final_name(self, path: AnyPath) -> str:
        """For a staged file, the name that it will have."""
        name = self.folders.name(path)
        if not name.startswith(self._start):
            return name
        area, _, key = name.removeprefix(self._start).partition("/")
        return f"{self._areas[area]}/{key}" if area in self._areas else name

    def output_name(self, path: AnyPath) -> str:
        name = self.final_name(path)
        return name if name in self._declared else as_key(name)

    def collect(self, unclosed: set[str]) -> dict[str, Output]:
        """Hash what the rule wrote."""
        matched = dict.fromkeys(self.reused.keys() - self._declared.keys(), "")
        for folder, _, files in os.walk(self.folders.absolute(self._folder)) if self._job.patterns else ():
            for path in (os.path.join(folder, file) for file in files):
                if (name := self.output_name(path)) not in self._declared and self._job.may_write(name):
                    matched[name] = path
        tree = Tree(self.folders.root)
        outputs = {
            name: self.reused.get(name) or self._output(name, path, unclosed, tree)
            for name, path in [*self._declared.items(), *sorted(matched.items())]
        }
        for name in self.inputs.keys() & outputs.keys():
            outputs[name] = outputs[name]._replace(inputs=self.inputs[name])
        return outputs

    def _output(self, name: str, path: str, unclosed: set[str], tree: Tree) -> Output:
        if path in unclosed:
            raise AssetError(f"the rule left its output {name} open", remedy="Close it, or use `with`.")
        try:
            status = os.lstat(path)
        except FileNotFoundError:
            remedy = "Write each of rule.outputs in generate()."
            raise AssetError(f"the rule did not write its output {name}", remedy=remedy) from None
        if not stat.S_ISREG(status.st_mode) or status.st_nlink > 1:
            raise AssetError(f"the output {name} is a folder or a link", remedy="Write or copy a file.")
        if not status.st_mode & stat.S_IWUSR:  # copied from a read-only source
            os.chmod(path, status.st_mode | stat.S_IWUSR)
        content = tree.read(path)[1]
        if not path.isascii():  # it may be in another Unicode form than its name
            os.makedirs(os.path.dirname(self._path(name)), exist_ok=True)
            os.replace(path, self._path(name))
        return Output(
            content, status.st_size, bool(status.st_mode & stat.S_IXUSR), self.origins.get(name, "")
        )

    def _path(self, name: str) -> str:
        return os.path.normpath(self.folders.staged(self._folder, name))


def _empty(folder: str, keep: set[str]) -> set[str]:
    """Remove what the last rule left. Making a folder costs more than a small rule, so those in use stay."""
    try:
        entries, kept = list(os.scandir(folder)), {folder}
    except FileNotFoundError:
        return set()
    for entry in entries:
        if not entry.is_dir(follow_symlinks=False):
            insist(os.remove, entry.path)
        elif any(f"{each}{os.sep}".startswith(entry.path + os.sep) for each in keep):
            kept |= _empty(entry.path, keep)
        else:
            remove_tree(entry.path)
    return kept
