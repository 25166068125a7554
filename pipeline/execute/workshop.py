"""One rule at work: its staging folder, and the calls that `Rule` passes on."""

import json
import os
import shutil
import stat
import sys
from pathlib import Path
from typing import TypeVar

import msgspec

from pipeline.errors import AssetError
from pipeline.execute.outcome import Outcome, Part, Staged
from pipeline.execute.reads import Reads
from pipeline.execute.tools import find_tool
from pipeline.plan.jobs import Job
from pipeline.rule import AnyPath, Rule
from pipeline.scan.hashes import Hashes, digest
from pipeline.settings.folders import Folders, as_key, is_below
from pipeline.settings.options import HOST
from pipeline.table import Table

T = TypeVar("T", bound=Table)


class Workshop:
    def __init__(self, job: Job, folders: Folders, folder: str, reads: Reads, parts: dict[str, Part]) -> None:
        self.outcome = Outcome()
        self._job = job
        self._folders = folders
        self._folder = folder
        self._reads = reads
        self._parts = parts
        self._reused: set[str] = set()
        self._log = ""  # of the files that Python tools opened
        hidden = any(is_below(name, folders.intermediate) for name in job.outputs + job.patterns)
        # Staging has the layout of the output folders, so outputs can refer to each other by relative paths.
        self._areas = {"built": folders.intermediate if hidden else folders.built}
        self._areas["generated"] = folders.generated
        self._outputs = {name: self._staged(name) for name in job.outputs}

    def rule(self) -> Rule:
        job, absolute = self._job, self._folders.absolute
        parents = {os.path.dirname(path) for path in self._outputs.values()}
        _empty(absolute(self._folder), parents)
        for parent in parents:
            os.makedirs(parent, exist_ok=True)
        rule = Rule(
            inputs=[absolute(name) for name in job.inputs],
            outputs=list(self._outputs.values()),
            params=json.loads(job.params),
            reads=[absolute(name) for name in job.reads],
            output_patterns=[absolute(name) for name in job.patterns],
        )
        rule.workshop = self
        return rule

    def key(self, path: AnyPath) -> str:
        return self._folders.key(self.final_name(path))

    def settings(self, kind: type[T]) -> T:
        if self._job.settings == "{}":
            raise AssetError("this rule has no table", remedy="Write Rule(..., table=table).")
        return msgspec.convert(json.loads(self._job.settings), kind)

    def stage(self, path: AnyPath) -> Path:
        name = self.final_name(path)
        if self._folders.output_folder(name) == self._folders.built:
            name = self._areas["built"] + name.removeprefix(self._folders.built)
        if not (self._job.may_write(as_key(name)) or name in self._job.outputs):
            remedy = "Give stage() the output's whole path, such as rule.output_patterns[0].with_name(...)."
            raise AssetError(f"{name} matches none of the rule's output_patterns", remedy=remedy)
        staged = Path(self._staged(name))
        staged.parent.mkdir(parents=True, exist_ok=True)
        return staged

    def reuse(self, output: AnyPath, content: bytes) -> bool:
        name = self.final_name(self.stage(output))
        name = name if name in self._outputs else as_key(name)
        self.outcome.origins[name] = origin = digest(content)
        if name in self._parts and self._parts[name].origin == origin:
            self._reused.add(name)
        return name in self._reused

    def scratch(self) -> Path:
        path = Path(self._folders.absolute(f"{self._folder}/scratch"))
        path.mkdir(parents=True, exist_ok=True)
        return path

    def tool(self, name: str, install: str) -> list[str]:
        if os.path.isabs(name) and Path(name).is_relative_to(self._folders.root):
            name = f"./{self._folders.name(name)}"  # in a copy of the checkout, this means the copy's tool
        found = find_tool(name)
        if found is None:
            self.outcome.tools[name] = ""  # a rule that goes on without it must run again once it is there
            remedy = f"{install}\nPut it in tools/{HOST}/, in tools/, or on PATH.".strip()
            raise AssetError(f"the tool '{name}' was not found", remedy=remedy)
        path = os.path.abspath(found)
        if not is_below(self._folders.name(path), self._folders.staging):
            self.outcome.tools.setdefault(name, self._reads.hashes.of(path))
        if not path.endswith(".py"):
            return [path]
        self._log = str(self.scratch().with_name("opened"))
        starter = Path(__file__).with_name("python_tool.py").read_text("utf-8")
        return [sys.executable, "-B", "-P", "-c", starter, self._log, path]

    def note_what_tools_read(self) -> None:
        if os.path.exists(self._log):
            self.outcome.libraries += self._reads.add_logged(self._log)

    def depends_on(self, path: AnyPath) -> None:
        self._reads.add(path)

    def warn(self, warning: AssetError) -> None:
        warning = self.for_user(warning)
        if all(warning.args != known.args for known in self.outcome.warnings):
            self.outcome.warnings.append(warning)

    def for_user(self, problem: AssetError) -> AssetError:
        """A problem with a staged file is one with the output."""
        path = self.final_name(problem.path) if problem.path else self._job.subject
        return AssetError(problem.message, path, problem.line, problem.remedy)

    def final_name(self, path: AnyPath) -> str:
        name = self._folders.name(path)
        area, _, key = name.removeprefix(f"{self._folder}/").partition("/")
        return f"{self._areas[area]}/{key}" if is_below(name, self._folder) and area in self._areas else name

    def collect(self, unclosed: set[str]) -> None:
        """Hash what the rule wrote."""
        written = self._outputs | dict.fromkeys(sorted(self._reused), "")
        for folder, _, files in os.walk(self._folder) if self._job.patterns else ():
            for path in (self._folders.absolute(os.path.join(folder, file)) for file in sorted(files)):
                if self._job.may_write(name := as_key(self.final_name(path))):
                    written[name] = path
        hashes = Hashes()
        for name, path in written.items():
            if name in self._reused:
                self.outcome.outputs.append(Staged("", name, self._parts[name].content))
                continue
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
            self.outcome.outputs.append(Staged(path, name, hashes.read(path)[1]))

    def _staged(self, name: str) -> str:
        folder = self._folders.output_folder(name)
        area = "generated" if folder == self._folders.generated else "built"
        return self._folders.absolute(f"{self._folder}/{area}/{name.removeprefix(f'{folder}/')}")


def _empty(folder: str, keep: set[str]) -> None:
    """Remove what the last rule left. Making a folder costs more than a small rule, so those in use stay."""
    try:
        entries = list(os.scandir(folder))
    except FileNotFoundError:
        return
    for entry in entries:
        if not entry.is_dir(follow_symlinks=False):
            os.remove(entry.path)
        elif any(f"{kept}{os.sep}".startswith(entry.path + os.sep) for kept in keep):
            _empty(entry.path, keep)
        else:
            shutil.rmtree(entry.path)
