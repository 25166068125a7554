"""`[[shaders]]`: GLSL to SPIR-V, GLSL, ESSL, HLSL and MSL. One rule makes one variant of one program."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pipeline import AssetError, Project, Rule
from pipeline.formats import glsl, glsl_file

from .settings import Shaders
from .stages import ALL_STAGES, PIPELINE, name_and_stage


def rules(project: Project) -> list[Rule]:
    outlines = glsl.Outlines(project.remember)

    def includes(table: Shaders, path: Path) -> list[Path]:
        return outlines.included_by(path, glsl.search_folders(project.source, table.include_dirs))

    planned: list[Rule] = []
    for table in project.tables("shaders", Shaders, references=includes):
        included = {path: includes(table, path) for path in project.glob(table.files)}
        planned += _table_rules(project, table, _programs(project, included, outlines))
    return planned


def _programs(
    project: Project, included: dict[Path, list[Path]], outlines: glsl.Outlines
) -> dict[Path, dict[Path, list[str]]]:
    """Each program's files and their stages, by its place in the built folder. Includes are left out."""
    all_included = {path for paths in included.values() for path in paths}
    programs: dict[Path, dict[Path, list[str]]] = defaultdict(dict)
    for path in included:
        name, stage = name_and_stage(path)
        # The plan must not depend on whether another rule's output is there yet.
        outline = outlines.of(path) if path.is_relative_to(project.source) else None
        marked = outline["stages"] if outline else []
        has_main = any((each := outlines.of(file)) and each["has_main"] for file in [path, *included[path]])
        if path in all_included and not (has_main and (stage or marked)):
            continue
        if outline and not (stage or marked or has_main) and path.stat().st_size:
            continue
        # Where the stages are unknown, the usual two are planned, and the rule says what is wrong.
        if marked and all(each in glsl_file.STAGES for each in marked):
            stages = [glsl_file.STAGES[each] for each in marked]
        else:
            stages = [stage] if stage else ["vert", "frag"]
        programs[project.built_path(path).with_name(name)][path] = stages
    return programs


def _table_rules(
    project: Project, table: Shaders, programs: dict[Path, dict[Path, list[str]]]
) -> Iterator[Rule]:
    def relative(path: Path) -> str:
        return Path(os.path.relpath(path, project.root)).as_posix()

    stages_of = {
        place: sorted({stage for stages in files.values() for stage in stages}, key=ALL_STAGES.index)
        for place, files in programs.items()
    }
    with_vertex = [
        [relative(path) for path in files]
        for place, files in programs.items()
        if "vert" in stages_of[place] and all(path.is_relative_to(project.source) for path in files)
    ]
    for place, stages in stages_of.items():
        for variant in ("", *table.variants):
            name = f"{place.name}.{variant}" if variant else place.name
            outputs = [
                place.with_name(f"{name}.{stage}.{suffix}") for stage in stages for suffix in table.suffixes()
            ]
            params = {
                "source": relative(project.source),
                "stages": stages,
                "variant": variant,
                "ios": project.platform == "ios" and "msl" in table.targets,
                "others": with_vertex if [stage for stage in stages if stage in PIPELINE] == ["frag"] else [],
            }
            yield Rule(inputs=list(programs[place]), outputs=outputs, params=params, table=table)


def generate(rule: Rule) -> None:
    from .compiler import Compiler

    compiler = Compiler(rule)
    sources = compiler.read(rule.inputs)
    if list(sources) != rule.params["stages"]:
        remedy = "Generate a file for each stage, or one with a vertex and a fragment stage."
        raise AssetError("these stages could not be known before the build", rule.inputs[0], remedy=remedy)
    groups: dict[str, dict[str, glsl.Shader]] = defaultdict(dict)
    for stage, source in sources.items():
        groups["pipeline" if stage in PIPELINE else stage][stage] = source
    results = {name: data for group in groups.values() for name, data in compiler.translate(group).items()}
    for output in rule.outputs:
        *_, stage, suffix = output.name.split(".")
        output.write_bytes(results[stage, suffix])
