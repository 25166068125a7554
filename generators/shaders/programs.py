"""Planning: which of a table's files give which stages, and which stages make one program."""

import os
from collections import Counter, defaultdict
from pathlib import Path

import msgspec

from pipeline import Project
from pipeline.formats import glsl, glsl_file
from pipeline.system.files import relative

from . import languages
from .settings import Shaders
from .stages import name_and_stage, name_and_stage_in_words

COMPILED = ("glsl", "hlsl", "slang")
_ONLY_INCLUDED = (".hlsli", ".fxh", ".slangh", ".h")
# Where the stages are unknown, the usual two are planned, and the rule says what is wrong.
_UNKNOWN = {"vert": "", "frag": ""}


class Source(msgspec.Struct):
    """One file of a program."""

    path: str  # from the project's root
    language: str
    functions: dict[str, str]  # for each stage
    looks_like: str = ""  # the language to blame if it does not compile


Programs = dict[Path, list[Source]]  # by their place in the built folder


class Planner:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._glsl = glsl.Outlines(project.remember, languages.outline_glsl)
        self._slang = glsl.Outlines(project.remember, languages.outline_slang)

    def _outlines(self, table: Shaders, path: Path) -> glsl.Outlines:
        return self._glsl if languages.language_of(path, table.language) == "glsl" else self._slang

    def includes(self, table: Shaders, path: Path) -> list[Path]:
        if languages.language_of(path, table.language) not in COMPILED:
            return []
        folders = glsl.search_folders(self.project.source, table.include_dirs)
        return self._outlines(table, path).included_by(path, folders)

    def relative(self, path: Path) -> str:
        return relative(path, self.project.root)

    def programs(self, table: Shaders, paths: list[Path], included: set[Path]) -> Programs:
        """`included` has the files that any shader includes, which need give nothing themselves."""
        programs: Programs = defaultdict(list)
        unused = []
        for path in paths:
            sources = self._sources(table, path, path in included)
            for name, source in sources.items():
                programs[self.project.built_path(path).with_name(name)].append(source)
            if not sources and path not in included:
                unused.append(path)
        if unused:
            message = "nothing is built from this file: it has no stage, and no shader includes it"
            remedy = "Give it a stage and an entry point, or leave it out of `files` with a `!` glob."
            others = f"\nNor from {', '.join(map(self.project.key, unused[1:]))}." if unused[1:] else ""
            self.project.warn(message, unused[0], remedy=remedy + others)
        return self._with_named(table, programs) if table.programs else programs

    def _sources(self, table: Shaders, path: Path, is_included: bool) -> dict[str, Source]:
        """By their programs' names. There is one, unless two functions are for one stage."""
        title, stage = name_and_stage(path)
        language, name = languages.language_of(path, table.language), self.relative(path)
        if language not in COMPILED:
            return {} if is_included else {title: Source(name, language, _UNKNOWN)}
        outlines = self._outlines(table, path)
        # The plan must not depend on whether another rule's output is there yet.
        if not (own := outlines.of(path) if path.is_relative_to(self.project.source) else None):
            functions = {stage: table.entry_points.get(stage, "main")} if stage else table.entry_points
            return {} if is_included else {title: Source(name, language, functions or _UNKNOWN)}
        others = [each for file in self.includes(table, path) if (each := outlines.of(file))]
        if language == "glsl":
            found = _glsl_functions(own, others, stage, is_included, not path.stat().st_size)
            if found is _UNKNOWN and not own["stages"]:
                title, stage = name_and_stage_in_words(path)
                found = {stage: "main"} if stage else found
            return {title: Source(name, language, found, own["looks_like"])} if found else {}
        if is_included and path.suffix.lower() in _ONLY_INCLUDED:
            return {}
        pairs = _entry_points(own, stage, table)
        if not pairs and not is_included:  # perhaps it only sets macros for a shader that it includes
            pairs = next(filter(None, (_entry_points(each, stage, table) for each in others)), [])
        if not pairs:
            is_library = is_included or path.suffix.lower() in _ONLY_INCLUDED or _is_module(own, path)
            return {} if is_library else {title: Source(name, language, {stage: ""} if stage else _UNKNOWN)}
        counts = Counter(stage for stage, _ in pairs)
        sources: dict[str, Source] = {}
        for stage, function in pairs:
            program = f"{title}.{function}" if counts[stage] > 1 else title
            sources.setdefault(program, Source(name, language, {})).functions[stage] = function
        return sources

    def _with_named(self, table: Shaders, programs: Programs) -> Programs:
        """Add the table's `programs`. A stage on its own that one of them uses is built only there."""
        by_path: dict[str, list[tuple[Path, Source]]] = defaultdict(list)
        for place, sources in programs.items():
            for source in sources:
                by_path[source.path].append((place, source))

        keys = {self.project.key(Path(os.path.normpath(self.project.root / each))): each for each in by_path}

        def find(wanted: str) -> tuple[Path, Source]:
            paths = (
                [keys[wanted]]
                if wanted in keys
                else [keys[key] for key in keys if key.endswith(f"/{wanted}")]
            )
            found = [each for path in paths for each in by_path[path]]
            if len(found) == 1:
                return found[0]
            if len(paths) > 1:
                message, remedy = f"'{wanted}' could be {' or '.join(paths)}", "Write its folder too."
            elif paths:
                message, remedy = f"'{wanted}' has two functions for one stage", "Choose with `entry_points`."
            else:
                message, remedy = f"'{wanted}' is none of this table's shaders", "Match it in `files` too."
            raise self.project.error(table, message, remedy, "programs")

        named: Programs = {}
        used = set()
        for name, files in table.programs.items():
            members = [find(wanted.replace("\\", "/")) for wanted in files]
            place = self.project.built / name if "/" in name else members[-1][0].with_name(name)
            named[place] = [source for _, source in members]
            used |= {place for place, source in members if programs[place] == [source]}
        for place, sources in named.items():
            # Files that have the program's name stay in it, so that none goes missing.
            if place not in used:
                sources += [source for source in programs.get(place, []) if source not in sources]
        kept = {
            place: sources
            for place, sources in programs.items()
            if place not in used or len(sources[0].functions) > 1
        }
        return kept | named


def _glsl_functions(
    own: languages.Outline, others: list[languages.Outline], stage: str | None, is_included: bool, empty: bool
) -> dict[str, str]:
    marked = own["stages"]
    has_main = any(each["has_main"] for each in [own, *others])
    if is_included and not (has_main and (stage or marked)):
        return {}
    if marked and all(each in glsl_file.STAGES for each in marked):
        return {glsl_file.STAGES[each]: "main" for each in marked}
    if stage:
        return {stage: "main"}
    return _UNKNOWN if marked or has_main or empty or own["looks_like"] else {}


def _entry_points(outline: languages.Outline, named: str | None, table: Shaders) -> list[tuple[str, str]]:
    """Stages and their functions. `named` is the stage in the file's name."""
    chosen = {stage: name for stage, name in table.entry_points.items() if name in outline["functions"]}
    marked = outline["entry_points"]
    if ["", "main"] in marked:  # then `numthreads` on another function is a leftover
        marked = [[stage, name] for stage, name in marked if stage or name == "main"]
    pairs = list(chosen.items())
    for stage, name in marked:
        if (stage := stage or named or "comp") not in chosen and name not in chosen.values():
            pairs.append((stage, name))
    has_main = "main" in outline["functions"] and not any(stage and name == "main" for stage, name in marked)
    if named and named not in dict(pairs) and has_main:
        pairs.append((named, "main"))
    # A file that is named for a stage gives that one alone, though it may hold the others' functions too.
    return [each for each in pairs if each[0] == named] or pairs


def _is_module(outline: languages.Outline, path: Path) -> bool:
    """Whether a file without entry points looks like a library, and not like a shader that lacks a stage."""
    suspects = (name for name in outline["functions"] if "main" in name.lower() or name in ("VS", "PS", "CS"))
    return bool(path.stat().st_size) and not (name_and_stage(path)[1] or any(suspects))
