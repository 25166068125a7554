"""`[[pack]]`: files, sprites and maps in a pack that a game reads by key."""

import functools
from itertools import chain
from pathlib import Path

from pipeline import Project, Rule

from .map_files import MapFiles
from .references import SUFFIXES
from .settings import PackTable
from .worlds import WORLD_SUFFIX


def rules(project: Project) -> list[Rule]:
    files = MapFiles(project)

    @functools.cache
    def maps_of(globs: tuple[str, ...]) -> set[Path]:
        return set(project.glob(list(globs)))

    def references(table: PackTable, path: Path) -> list[Path]:
        # A map among `files` is stored as it is, so what it refers to still ships.
        if path.suffix.lower() not in (*SUFFIXES, WORLD_SUFFIX) or path not in maps_of(tuple(table.scenes)):
            return []
        maps = files.maps_of_worlds([path], table.scenes)
        return [*maps, *files.referred_to([path, *maps])]

    packs: dict[str, list[PackTable]] = {}
    for table in project.tables("pack", PackTable, references):
        packs.setdefault(table.name, []).append(table)
    return [_rule(project, files, tables) for tables in packs.values()]


def _rule(project: Project, files: MapFiles, tables: list[PackTable]) -> Rule:
    first = tables[0]
    for table in tables:
        if not (table.files or table.sprites or table.scenes):
            raise project.error(table, "this table packs nothing", "Give it `files`, `sprites` or `scenes`.")
        for key in PackTable.__struct_fields__:
            if key not in (*PackTable.takes, "when") and getattr(table, key) != getattr(first, key):
                problem = f"the tables of the pack '{first.name}' differ in `{key}`"
                raise project.error(table, problem, "Give them all the same value.", key)

    found = {role: [project.glob(getattr(table, role)) for table in tables] for role in PackTable.takes}
    for table, scenes in zip(tables, found["scenes"], strict=True):
        scenes += files.maps_of_worlds(scenes, table.scenes)
    chosen = {role: list(dict.fromkeys(chain(*lists))) for role, lists in found.items()}
    chosen["projects"] = files.tiled_projects(chosen["scenes"])
    inputs = list(dict.fromkeys(chain(*chosen.values(), files.referred_to(chosen["scenes"]))))
    index = {path: number for number, path in enumerate(inputs)}

    halves = ["store"] if first.single else ["meta.store"] if first.hashed else ["meta.store", "blobs.store"]
    return Rule(
        inputs=inputs,
        reads=files.worlds_around(chosen["scenes"]),
        outputs=[project.built / f"{first.name}.{half}" for half in halves],
        output_patterns=[project.built / f"{first.name}.*.blobs.store"] if first.hashed else [],
        params={role: [index[path] for path in paths] for role, paths in chosen.items()},
        table=first,
    )


def generate(rule: Rule) -> None:
    from .building import build_pack

    build_pack(rule, rule.settings(PackTable))
