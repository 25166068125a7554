"""`[[shaders]]`: GLSL, HLSL and Slang to each API's own form. One rule makes one variant of one program."""

from collections.abc import Iterator

import msgspec

from pipeline import Project, Rule

from .languages import language_of
from .programs import Planner, Programs
from .settings import Shaders
from .stages import ALL_STAGES, PIPELINE


def rules(project: Project) -> list[Rule]:
    planner = Planner(project)
    tables = [
        (table, project.glob(table.files))
        for table in project.tables("shaders", Shaders, references=planner.includes)
    ]
    included = {each for table, paths in tables for path in paths for each in planner.includes(table, path)}
    planned: list[Rule] = []
    for table, paths in tables:
        copied = [path for path in paths if language_of(path, table.language) == "wgsl"]
        planned += [Rule([path], [project.built_path(path)], table=table) for path in copied]
        programs = planner.programs(table, sorted(set(paths) - set(copied)), included)
        planned += _table_rules(project, planner, table, programs)
    return planned


def _table_rules(project: Project, planner: Planner, table: Shaders, programs: Programs) -> Iterator[Rule]:
    stages_of = {
        place: sorted({stage for source in sources for stage in source.functions}, key=ALL_STAGES.index)
        for place, sources in programs.items()
    }
    source_folder = planner.relative(project.source)
    with_vertex = [
        msgspec.to_builtins(sources)
        for place, sources in programs.items()
        if "vert" in stages_of[place] and all(each.path.startswith(f"{source_folder}/") for each in sources)
    ]
    for place, sources in programs.items():
        stages = stages_of[place]
        is_lone_fragment = [stage for stage in stages if stage in (*PIPELINE, "mesh")] == ["frag"]
        for variant in ("", *table.variants):
            name = f"{place.name}.{variant}" if variant else place.name
            outputs = [
                place.with_name(f"{name}.{stage}.{suffix}") for stage in stages for suffix in table.suffixes()
            ]
            if table.header:
                outputs.append(project.generated / place.relative_to(project.built).with_name(f"{name}.h"))
            params = {
                "source": source_folder,
                "sources": msgspec.to_builtins(sources),
                "variant": variant,
                "ios": project.platform == "ios" and "msl" in table.targets,
                "others": with_vertex if is_lone_fragment else None,
            }
            inputs = list(dict.fromkeys(source.path for source in sources))
            yield Rule(inputs=inputs, outputs=outputs, params=params, table=table)


def generate(rule: Rule) -> None:
    from .outputs import copy_wgsl, write_program

    (write_program if rule.params else copy_wgsl)(rule)
