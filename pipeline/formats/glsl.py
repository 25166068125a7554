"""The GLSL preprocessor: it resolves includes, removes comments and splits stages.

Macros and conditions are left to the compiler, which alone knows its own macros.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeline.errors import AssetError
from pipeline.formats import glsl_file
from pipeline.formats.glsl_file import Line, Outline
from pipeline.graphs import reachable

MAX_DEPTH = 100

_OPENS = ("if", "ifdef", "ifndef")
_CONTINUES = ("elif", "else")
# Drivers refuse these extensions, and resolved includes no longer need them.
_INCLUDE_EXTENSION = re.compile(r"GL_(GOOGLE_include_directive|ARB_shading_language_include)\b")
# Conditions whose value is the same for every GLSL compiler. Files shared with C++ test the second.
_NEVER = re.compile(r"if0|(ifdef|ifdefined)\(?__cplusplus\)?")
_ALWAYS = re.compile(r"if1|(ifndef|if!defined)\(?__cplusplus\)?")


@dataclass
class Shader:
    """One stage, ready for a compiler."""

    files: list[Path]  # in a compiler's message, "2:14" is line 14 of files[2]
    version: str = ""  # such as "330 core"
    lines: list[Line] = field(default_factory=list)

    def text(self, version: str = "") -> str:
        """The source, with `#version` on the first line as WebGL demands, and each line at its own number."""
        version = version or self.version
        out = [f"#version {version}"] if version else []
        # Before GLSL 3.30, `#line` numbers its own line and not the next.
        lag = 1 if re.match(r"1[1-5]0\b", version) else 0
        numbers = {path: number for number, path in enumerate(self.files)}
        file, number = self.files[0], len(out) + 1
        adrift = False
        renumbered = 0  # how many of the open conditions hold a `#line`, which the compiler may skip
        depth = 0
        for line in self.lines:
            if not adrift and line.path == file and line.number >= number:
                out += [""] * (line.number - number)
            elif not line.text:
                continue
            else:
                out.append(f"#line {line.number - lag} {numbers[line.path]}")
                renumbered = depth
            out.append(line.text)
            file, number = line.path, line.number + 1
            adrift = line.directive in (*_CONTINUES, "endif") and 0 < depth <= renumbered
            depth += (line.directive in _OPENS) - (line.directive == "endif")
            renumbered = min(renumbered, depth)
        return "\n".join(out) + "\n"


def preprocess(
    path: Path, folders: Sequence[Path], depends_on: Callable[[Path], object], home: Path | None = None
) -> dict[str, Shader]:
    """The stages of a file by name ("vertex"), or the one stage "" if it has no `#shader` lines.

    Includes are looked for beside the including file, then in `folders`. `depends_on` is told of each place
    tried, because a file that appears there later would change the result. `home` stands in for `path` in
    that search: another rule's output includes what a source with its key would.
    """
    shaders = {}
    for stage, lines in glsl_file.split_stages(glsl_file.read_lines(path)).items():
        expansion = _Expansion(Shader([path]), home or path, folders, depends_on)
        expansion.add(_File(path, lines, 0), [])
        shaders[stage] = expansion.shader
    return shaders


def search_folders(source: Path, include_dirs: Sequence[str]) -> tuple[Path, ...]:
    """A table's `include_dirs`, then the source folder, so that a key names an include from anywhere."""
    return (*(source / folder for folder in include_dirs), source)


def _places(name: str, beside: Path, folders: Sequence[Path]) -> Iterator[Path]:
    for folder in folders if name.startswith("/") else (beside, *folders):
        yield Path(os.path.normpath(folder / name.lstrip("/")))


class _File:
    def __init__(self, path: Path, lines: list[Line], number: int) -> None:
        self.path, self.lines = path, lines
        self.guard, self.inside = _guard(lines)
        self.once = not self.guard and any(map(_is_pragma_once, lines))
        if self.once:
            self.guard = f"INCLUDED_FILE_{number}"


@dataclass(eq=False)
class _Branch:
    """One branch of an open `#if`."""

    skipped: bool
    settled: bool  # this branch or an earlier one is always taken


class _Expansion:
    """One stage, while its includes are put in place."""

    def __init__(
        self, shader: Shader, home: Path, folders: Sequence[Path], depends_on: Callable[[Path], object]
    ) -> None:
        self.shader = shader
        self.home = home
        self.folders = folders
        self.depends_on = depends_on
        self.branches: list[_Branch] = []
        self.found: dict[tuple[Path, str], _File] = {}
        # For each guard, the branches inside which it is known to be defined.
        self.guards: dict[str, list[_Branch]] = {}
        self.line_count = self.size = 0

    def add(self, file: _File, parents: list[Path]) -> None:
        path, lines, inside, guard = file.path, file.lines, file.inside, file.guard
        # Inside a condition, only the compiler can tell whether an earlier copy counted.
        wrap = file.once and bool(self.branches or guard in self.guards)
        if guard:
            self.guards[guard] = self.branches.copy()
        if wrap:
            self.shader.lines.append(Line(path, 1, f"#ifndef {guard}", "ifndef"))
            self.shader.lines.append(Line(path, 2, f"#define {guard}"))
        self.shader.lines += lines[: inside.start]
        for line in lines[inside]:
            if not line.directive or self.follow(line, [*parents, path]):
                self.shader.lines.append(line)
        self.shader.lines += lines[inside.stop :]
        if wrap:
            self.shader.lines.append(Line(path, lines[-1].number + 1, "#endif", "endif"))

    def follow(self, line: Line, parents: list[Path]) -> bool:
        """Act on a directive, and say whether it stays in the text."""
        if line.directive == "include":
            if not any(branch.skipped for branch in self.branches):
                self.include(line, parents)
            return False
        if line.directive == "version" and not self.branches:
            # Included files often carry a version for their editor's sake.
            if len(parents) == 1 or not self.shader.version:
                self.shader.version = line.argument
            return False
        if line.directive == "shader":
            raise AssetError(
                "#shader in an included file", line.path, line.number, "Move it to the main file."
            )
        if line.directive in _OPENS:
            if len(self.branches) == MAX_DEPTH:
                raise AssetError(f"conditions nest more than {MAX_DEPTH} deep", line.path, line.number)
            condition = line.directive + "".join(line.argument.split())
            self.branches.append(
                _Branch(bool(_NEVER.fullmatch(condition)), bool(_ALWAYS.fullmatch(condition)))
            )
        elif line.directive in _CONTINUES and self.branches:
            self.branches[-1] = _Branch(self.branches[-1].settled, self.branches[-1].settled)
        elif line.directive == "endif":
            del self.branches[-1:]
        elif line.directive == "undef":
            self.guards.pop(line.argument, None)
        elif line.directive == "extension":
            return not _INCLUDE_EXTENSION.match(line.argument)
        return not _is_pragma_once(line)

    def include(self, line: Line, parents: list[Path]) -> None:
        includer = self.home if line.path == self.shader.files[0] else line.path
        wanted = includer.parent, glsl_file.included_name(line)
        if wanted not in self.found:
            path = self.find(*wanted, line)
            if path not in self.shader.files:
                self.shader.files.append(path)
            self.found[wanted] = _File(path, glsl_file.read_lines(path), self.shader.files.index(path))
        file = self.found[wanted]
        path = file.path
        known = self.guards.get(file.guard)
        if known is not None and known == self.branches[: len(known)]:
            return
        self.line_count += len(file.lines)
        self.size += sum(len(each.text) for each in file.lines)
        if self.line_count > glsl_file.MAX_LINES or self.size > glsl_file.MAX_BYTES:
            raise glsl_file.too_large(line.path, line.number)
        if path in parents and not file.guard:
            cycle = " -> ".join(each.name for each in [*parents[parents.index(path) :], path])
            remedy = f"Remove one of these includes, or put `#pragma once` in {path.name}."
            raise AssetError(f"the includes form a cycle: {cycle}", line.path, line.number, remedy)
        if len(parents) > MAX_DEPTH:
            raise AssetError(f"includes nest more than {MAX_DEPTH} deep", line.path, line.number)
        self.add(file, parents)

    def find(self, beside: Path, name: str, line: Line) -> Path:
        for place in _places(name, beside, self.folders):
            self.depends_on(place)
            if os.path.isfile(place):
                return place
        remedy = (
            "It is looked for beside this file, in `include_dirs`, then in the source folder.\n"
            "Another rule's output cannot be included: generate the whole shader, or use `defines`."
        )
        raise AssetError(f"cannot find the included file '{name}'", line.path, line.number, remedy)


def _is_pragma_once(line: Line) -> bool:
    return line.directive == "pragma" and line.argument == "once"


def _guard(lines: list[Line]) -> tuple[str, slice]:
    """The macro of an `#ifndef` and `#define` that enclose the whole file, and the lines inside them."""
    code = [index for index, line in enumerate(lines) if line.text]
    if len(code) > 2:
        test, definition = lines[code[0]], lines[code[1]]
        if (test.directive, definition.directive, test.argument) == ("ifndef", "define", definition.argument):
            depth = 0
            for index in code:
                directive = lines[index].directive
                depth += (directive in _OPENS) - (directive == "endif")
                if depth == 0 and index == code[-1]:
                    return test.argument, slice(code[1] + 1, index)
                if depth == 0 or (depth == 1 and directive in _CONTINUES):
                    break
    return "", slice(0, len(lines))


class Outlines:
    """What planning can learn of shaders without parsing them again. `remember` is the project's."""

    def __init__(
        self, remember: Callable[..., Any], outline: Callable[[Path], Outline] = glsl_file.outline
    ) -> None:
        self._remember = remember
        self._outline = outline
        self._includes: dict[tuple[Path, tuple[Path, ...]], list[Path]] = {}

    def of(self, path: Path) -> Any:
        """The file's outline, or None if it is damaged or not built yet; its rule reports what is wrong."""
        try:
            return self._remember(self._outline, path)
        except AssetError:
            return None

    def included_by(self, path: Path, folders: tuple[Path, ...]) -> list[Path]:
        """All the files that `path` includes, directly or not, under any condition."""
        return sorted(reachable(self._direct(path, folders), lambda each: self._direct(each, folders)))

    def _direct(self, path: Path, folders: tuple[Path, ...]) -> list[Path]:
        if (path, folders) not in self._includes:
            outline = self.of(path)
            names = outline["includes"] if outline else []
            places = (
                next(filter(os.path.isfile, _places(name, path.parent, folders)), None) for name in names
            )
            self._includes[path, folders] = [place for place in places if place]
        return self._includes[path, folders]
