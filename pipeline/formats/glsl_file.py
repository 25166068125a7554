"""One GLSL file by itself: its lines without comments, its stages and the names that it includes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypedDict

from pipeline.errors import AssetError, suggest
from pipeline.formats.placeholders import refuse_placeholder
from pipeline.formats.text import read_code

# What may follow `#shader` or `#type`, and the usual extension of a file that holds that stage alone.
STAGES = {
    "vertex": "vert",
    "tess_control": "tesc",
    "tess_evaluation": "tese",
    "geometry": "geom",
    "fragment": "frag",
    "pixel": "frag",
    "compute": "comp",
}
OTHER_EXTENSIONS = {"vs": "vert", "tcs": "tesc", "tes": "tese", "gs": "geom", "fs": "frag"}
OTHER_EXTENSIONS |= {"vsh": "vert", "gsh": "geom", "fsh": "frag"}
EXTENSIONS = {"glsl", "shader", *STAGES.values(), *OTHER_EXTENSIONS}

MAX_BYTES = 16 << 20
MAX_LINES = 500_000

# Quoted text comes first, since "//" in an include's path starts no comment.
_COMMENT = re.compile(r'(?P<quoted>"[^"]*"|^\s*#\s*include\s*<[^>]*>)|//.*|/\*(?:.*?\*/|(?P<open>.*))')
_DIRECTIVE = re.compile(r"\s*#\s*(\w*)\s*(.*)")
_INCLUDED_NAME = re.compile(r'"([^"]+)"|<([^>]+)>')


class Line(NamedTuple):
    path: Path
    number: int
    text: str
    directive: str = ""  # of `#include "a"`: include
    argument: str = ""  # of `#include "a"`: "a"


class Outline(TypedDict):
    """What planning needs to know of a file."""

    stages: list[str]
    includes: list[str]
    has_main: bool


def read_lines(path: Path) -> list[Line]:
    """The lines of a file. A comment becomes a space, and a continued line stands where it began."""
    lines = []
    for number, text in _without_comments(_joined(read_source(path)), path):
        directive = _DIRECTIVE.match(text)
        name, argument = directive.groups() if directive else ("", "")
        lines.append(Line(path, number, text, "shader" if name == "type" else name, argument))
    return lines


def read_source(path: Path) -> str:
    refuse_placeholder(path, may_be_empty=True)
    if path.stat().st_size > MAX_BYTES or (text := read_code(path)).count("\n") > MAX_LINES:
        raise too_large(path)
    if "\0" in text:
        raise AssetError(
            "this is not GLSL text, nor any other shader's",
            path,
            remedy="Leave it out of `files`, or embed it as `raw`.",
        )
    return text


def too_large(path: Path, line: int | None = None) -> AssetError:
    message = f"with its includes, a shader may have {MAX_LINES:,} lines and {MAX_BYTES >> 20} MB at most"
    return AssetError(message, path, line, "Put `#pragma once` in files that are included many times.")


def _joined(text: str) -> Iterator[tuple[int, str]]:
    parts: list[str] = []
    for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            yield number + 1 - len(parts), "".join(parts)
            parts = []
    if parts:
        yield number + 1 - len(parts), "".join(parts)


def _without_comments(lines: Iterator[tuple[int, str]], path: Path) -> Iterator[tuple[int, str]]:
    opened = 0  # the line on which a comment that is still open began
    first, parts = 0, list[str]()

    def replace(found: re.Match[str]) -> str:
        nonlocal opened
        if found["open"] is not None:
            opened = number
        return found["quoted"] or " "

    for number, text in lines:
        if opened:
            _, closed, text = text.partition("*/")
            opened = 0 if closed else opened
        if not parts:
            first, is_directive = number, False
        parts.append(_COMMENT.sub(replace, text) if "/" in text else text)
        # A line break inside a comment does not end a directive.
        is_directive = is_directive or parts[0].lstrip().startswith("#")
        if not (opened and is_directive):
            yield first, "".join(parts).rstrip()
            parts = []
    if opened:
        raise AssetError("this comment never ends", path, opened, "Close it with */.")


def included_name(line: Line) -> str:
    found = _INCLUDED_NAME.fullmatch(line.argument)
    if not found:
        remedy = 'Write `#include "file.glsl"`; a macro cannot stand for the name.'
        raise AssetError("#include needs a name in quotes", line.path, line.number, remedy)
    return (found[1] or found[2]).replace("\\", "/")


def split_stages(lines: list[Line]) -> dict[str, list[Line]]:
    """Each stage's lines, after those that all share. A file with no `#shader` line has the one stage ""."""
    shared: list[Line] = []
    stages: dict[str, list[Line]] = {}
    current = shared
    for line in lines:
        if line.directive != "shader":
            current.append(line)
            continue
        stage = line.argument.lower()
        if stage not in STAGES:
            raise AssetError(
                f"'{stage}' is not a shader stage", line.path, line.number, suggest(stage, STAGES)
            )
        stage = "fragment" if stage == "pixel" else stage
        if stage in stages:
            raise AssetError(f"a second {stage} stage", line.path, line.number, "Move it to another file.")
        current = stages[stage] = shared.copy()
    return stages or {"": shared}


def outline(path: Path) -> Outline:
    return outline_of(read_lines(path))


def outline_of(lines: list[Line]) -> Outline:
    """Mistakes in directives are passed over here, and reported when the file is preprocessed."""
    stages = {line.argument.lower() for line in lines if line.directive == "shader"}
    includes = (line for line in lines if line.directive == "include")
    return {
        "stages": sorted(stages),
        "includes": [included_name(line) for line in includes if _INCLUDED_NAME.fullmatch(line.argument)],
        "has_main": bool(re.search(r"\bvoid\s+main\b", "\n".join(line.text for line in lines))),
    }
