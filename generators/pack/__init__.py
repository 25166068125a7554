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

    packs = project.by_name(project.tables("pack", PackTable, references))
    return [_rule(project, files, tables) for tables in packs]


def _rule(project: Project, files: MapFiles, tables: list[PackTable]) -> Rule:
    first = tables[0]
    chosen = {role: project.glob_all(tables, role) for role in PackTable.takes}
    of_worlds = [files.maps_of_worlds(project.glob(table.scenes), table.scenes) for table in tables]
    chosen["scenes"] = list(dict.fromkeys(chain(chosen["scenes"], *of_worlds)))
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
