"""One rule at work: its staging folder, and the calls that `Rule` passes on."""

import json
import os
import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from pipeline.errors import AssetError
from pipeline.execute.facts import Facts
from pipeline.execute.recording import SETTINGS, Recording
from pipeline.execute.staging import Staging
from pipeline.execute.tool_runs import run_tool
from pipeline.execute.tracer import Tracer
from pipeline.files.names import is_below
from pipeline.files.tree import digest
from pipeline.rule import AnyPath, Rule
from pipeline.system.programs import HOST, command_for, find_program
from pipeline.table import Table
from pipeline.trace import Request

T = TypeVar("T", bound=Table)
R = TypeVar("R")
Part = Callable[[Callable[..., R], tuple[Any, ...]], R]


class RunningRule:
    def __init__(
        self,
        request: Request,
        staging: Staging,
        recording: Recording,
        tracer: Tracer,
        facts: Facts,
        status: int,
        call_part: Part[Any],
    ) -> None:
        self._call_part = call_part
        self.timed_out = self._has_scratch = False
        self._request = request
        self._job = request.job
        self._folders = staging.folders
        self._staging = staging
        self._recording = recording
        self._tracer = tracer
        self._facts = facts
        self._status = status

    def rule(self) -> Rule:
        job, as_path = self._job, self._folders.as_path
        rule = Rule(
            inputs=list(map(as_path, job.inputs)),
            outputs=self._staging.prepare(),
            params=json.loads(job.params),
            reads=list(map(as_path, job.reads)),
            output_patterns=list(map(as_path, job.patterns)),
        )
        rule.running = self
        return rule

    def key(self, path: AnyPath) -> str:
        return self._folders.key_of(self._staging.final_name(path))

    def settings(self, kind: type[T]) -> T:
        if self._job.settings == "{}":
            raise AssetError("this rule has no table", remedy="Write Rule(..., table=table).")
        self._recording.add(SETTINGS)
        return msgspec.convert(json.loads(self._job.settings), kind)

    def stage(self, path: AnyPath) -> Path:
        return Path(self._stage(path))

    def reuse(self, output: AnyPath, content: bytes) -> bool:
        name, last, origin = self._staging.output_name(output), self._request.reusable, digest(content)
        if not (last and name in last.outputs and last.outputs[name].origin == origin):
            name = self._staging.output_name(self._stage(output))  # which also checks it and makes its folder
            self._staging.origins[name] = origin
        if not (last and name in last.outputs and last.outputs[name].origin == origin):
            return False
        self._recording.use_made_file(name)
        if not self._staging.reused:
            self._recording.take_over(last)  # it still depends on all that the last run used to make it
        self._staging.reused[name] = last.outputs[name]
        return True

    def made_from(self, inputs_by_output: Mapping[Path, Iterable[Path]]) -> None:
        places = {name: place for place, name in enumerate(dict.fromkeys(self._job.inputs))}
        for output, inputs in inputs_by_output.items():
            held = {places[name] for name in map(self._folders.name, inputs) if name in places}
            self._staging.inputs[self._staging.output_name(output)] = tuple(sorted(held))

    def part(self, function: Callable[..., R], arguments: tuple[Any, ...]) -> R:
        result: R = self._call_part(function, tuple(map(self._for_a_part, arguments)))
        return result

    def scratch(self) -> Path:
        with self._tracer.paused():
            folder = self._staging.scratch()
        if self._recording.open_sections() and not self._has_scratch:
            self._recording.parts_scratch = os.path.join(folder, "")
        else:
            self._has_scratch, self._recording.parts_scratch = True, None
        return folder

    def tool(self, name: str, install: str) -> list[str]:
        folders = self._folders
        if self._tracer.own_search_path():  # on which the engine would not find it by its name
            with self._tracer.paused():
                name = find_program(name, folders.absolute, as_tool=True) or name
        if os.path.isabs(name) and Path(name).is_relative_to(folders.root):
            name = f"./{folders.name(name)}"  # in a copy of the checkout, this means the copy's tool
        with self._tracer.paused():
            # A rule that goes on without it must run again once it is there.
            if not is_below(folders.name(name), folders.staging):
                self._recording.add(f"tool:{name}")
            found = self._facts.program(name, as_tool=True)
        if found is None:
            remedy = f"{install}\nPut it in tools/{HOST}/, in tools/, or on PATH.".strip()
            raise AssetError(f"the tool '{name}' was not found", remedy=remedy)
        self._recording.tool_paths.add(path := folders.absolute(found))
        return command_for(path, lambda: self.tool("node", f"{name} is a script for Node.js: install that."))

    def run(self, command: list[str], **details: Any) -> "subprocess.CompletedProcess[bytes]":
        try:
            return run_tool(command, self._status, **details)
        except TimeoutError:
            self.timed_out = True
            raise

    def depends_on(self, path: AnyPath) -> None:
        with self._tracer.paused():
            self._recording.depend_on(os.path.abspath(path))
        self._recording.named_folders = None

    def _stage(self, path: AnyPath) -> str:
        with self._tracer.paused():
            self._recording.use_made_file(staged := self._staging.stage(path))
        return staged

    def _for_a_part(self, argument: Any) -> Any:
        return RuleInPart(self, self._recording, argument.params) if isinstance(argument, Rule) else argument


class RuleInPart(Rule):
    """A part sees none of the rule's lists of files, and depends on its params only if it reads them."""

    def __init__(self, running: RunningRule, recording: Recording, params: dict[str, Any]) -> None:
        super().__init__()
        del self.params
        self.running, self._recording, self._params = running, recording, params

    def __getattr__(self, name: str) -> Any:
        if name != "params":
            raise AttributeError(name)
        self._recording.add(SETTINGS)
        return self._params
