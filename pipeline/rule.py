"""A rule as a generator writes it: what is made from what."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from pipeline.errors import AssetError, warn
from pipeline.table import Table

if TYPE_CHECKING:
    from subprocess import CompletedProcess

AnyPath = str | os.PathLike[str]
T = TypeVar("T", bound=Table)
R = TypeVar("R")


class Running(Protocol):
    """What a worker lends to the rule that it runs; `Rule` documents each call."""

    def key(self, path: AnyPath) -> str: ...
    def settings(self, kind: type[T]) -> T: ...
    def stage(self, path: AnyPath) -> Path: ...
    def reuse(self, output: AnyPath, content: bytes) -> bool: ...
    def made_from(self, inputs_by_output: Mapping[Path, Iterable[Path]]) -> None: ...
    def part(self, function: Callable[..., R], arguments: tuple[Any, ...]) -> R: ...
    def scratch(self) -> Path: ...
    def tool(self, name: str, install: str) -> list[str]: ...
    def run(self, command: list[str], **details: Any) -> "CompletedProcess[bytes]": ...
    def depends_on(self, path: AnyPath) -> None: ...


class Rule:
    """One step of the build. `rules()` makes it, and `generate()` gets it with staged outputs."""

    def __init__(
        self,
        inputs: Sequence[AnyPath] = (),
        outputs: Sequence[AnyPath] = (),
        params: dict[str, Any] | None = None,
        reads: Sequence[AnyPath] = (),
        output_patterns: Sequence[AnyPath] = (),
        table: Table | None = None,
        hermetic: bool = False,
    ) -> None:
        self.inputs = _paths("inputs", inputs)
        self.outputs = _paths("outputs", outputs)
        self.params = params or {}
        self.reads = _paths("reads", reads)
        self.output_patterns = _paths("output_patterns", output_patterns)
        self.table = table
        self.hermetic = hermetic
        self.running: Running | None = None

    def __repr__(self) -> str:
        return f"Rule(inputs={self.inputs}, outputs={self.outputs}, params={self.params})"

    @property
    def _running(self) -> Running:
        if self.running is None:
            raise AssetError("a rule's methods work only inside generate()")
        return self.running

    def key(self, path: AnyPath) -> str:
        """The key of an input or an output."""
        return self._running.key(path)

    def settings(self, kind: type[T]) -> T:
        """The rule's table, without the keys that only select files."""
        return self._running.settings(kind)

    def stage(self, path: AnyPath) -> Path:
        """Where to write an output that matches one of `output_patterns`."""
        return self._running.stage(path)

    def reuse(self, output: AnyPath, content: bytes) -> bool:
        """Whether the last run made `output` from the same `content`. If so it stays: do not write it."""
        return self._running.reuse(output, content)

    def made_from(self, inputs_by_output: Mapping[Path, Iterable[Path]]) -> None:
        """Tell the report that these outputs hold only some of the inputs."""
        self._running.made_from(inputs_by_output)

    def part(self, function: Callable[..., R], *arguments: Any) -> R:
        """`function(*arguments)`, kept between builds under the function's code and the arguments."""
        return self._running.part(function, arguments)

    def scratch(self) -> Path:
        """A folder for temporary files, removed after the rule."""
        return self._running.scratch()

    def depends_on(self, path: AnyPath) -> None:
        """Run again when this file changes, appears or goes."""
        self._running.depends_on(path)

    def read_depfile(self, path: AnyPath) -> None:
        """Depend on every prerequisite in a Make-style depfile."""
        from pipeline.formats.depfile import prerequisites

        for prerequisite in prerequisites(os.fsdecode(Path(path).read_bytes())):
            self.depends_on(prerequisite)

    def warn(
        self, message: str, path: AnyPath | None = None, line: int | None = None, remedy: str = ""
    ) -> None:
        warn(message, path, line, remedy)

    def tool(self, name: str, install: str = "") -> list[str]:
        """The start of the command that `run` would give. The rule then depends on that tool."""
        return self._running.tool(name, install)

    def run(
        self,
        arguments: Sequence[AnyPath | int | float],
        *,
        input: bytes | None = None,
        cwd: AnyPath | None = None,
        check: bool = True,
        install: str = "",
        timeout: float | None = None,
        env: Mapping[str, str] | None = None,
    ) -> "CompletedProcess[bytes]":
        """Run a tool without a shell. `install` is the remedy for a tool that is missing."""
        if isinstance(arguments, str):
            raise AssetError("run() takes a list, not a string", remedy='Write run(["tool", "argument"]).')
        name, *rest = map(str, arguments)
        subject = self.inputs[0] if self.inputs else None
        try:
            done = self._running.run(
                self.tool(name, install) + rest, given=input, cwd=cwd, env=env, timeout=timeout
            )
        except TimeoutError as error:
            raise AssetError(
                f"{name} did not finish within {timeout:g} s", subject, remedy=str(error)
            ) from None
        if check and done.returncode:
            said = (done.stdout + done.stderr).decode(errors="replace").strip()
            raise AssetError(f"{name} failed with exit code {done.returncode}", subject, remedy=said)
        return done


def _paths(field: str, paths: Iterable[AnyPath]) -> list[Path]:
    if isinstance(paths, str | os.PathLike):
        raise AssetError(f"a rule's {field} must be a list", remedy=f"Write {field}=[path].")
    if isinstance(paths, set | frozenset):  # whose order changes from run to run
        paths = sorted(map(Path, paths))
    return [path if isinstance(path, Path) else Path(path) for path in paths]
