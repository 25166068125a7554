"""`[[pack]]`: files, sprites and maps in a pack that a game reads by key."""

import contextlib
import functools
import os
from itertools import chain
from pathlib import Path

from pipeline import AssetError, Project, Rule
from pipeline.formats.references import beside

from .references import PROJECT_SUFFIX, SUFFIXES, direct_references, listed_folders
from .settings import PackTable


def rules(project: Project) -> list[Rule]:
    @functools.cache
    def maps_of(globs: tuple[str, ...]) -> set[Path]:
        return set(project.glob(list(globs)))

    def references(table: PackTable, path: Path) -> list[Path]:
        # A map among `files` is stored as it is, so what it refers to still ships.
        is_map = path.suffix.lower() in SUFFIXES and path in maps_of(tuple(table.scenes))
        return list(_referred_to(project, [path])) if is_map else []

    packs: dict[str, list[PackTable]] = {}
    for table in project.tables("pack", PackTable, references):
        packs.setdefault(table.name, []).append(table)
    return [_rule(project, tables) for tables in packs.values()]


def _rule(project: Project, tables: list[PackTable]) -> Rule:
    first = tables[0]
    for table in tables:
        if not (table.files or table.sprites or table.scenes):
            raise project.error(table, "this table packs nothing", "Give it `files`, `sprites` or `scenes`.")
        for key in PackTable.__struct_fields__:
            if key not in (*PackTable.takes, "when") and getattr(table, key) != getattr(first, key):
                problem = f"the tables of the pack '{first.name}' differ in `{key}`"
                raise project.error(table, problem, "Give them all the same value.", key)

    chosen = {
        role: sorted(
            {path for table in tables for path in project.glob(getattr(table, role))}, key=project.key
        )
        for role in PackTable.takes
    }
    parts = _referred_to(project, chosen["scenes"])
    chosen["projects"] = _tiled_projects(project, chosen["scenes"])
    inputs = list(dict.fromkeys(chain(*chosen.values(), parts)))
    index = {path: number for number, path in enumerate(inputs)}

    halves = ["store"] if first.single else ["meta.store"] if first.hashed else ["meta.store", "blobs.store"]
    return Rule(
        inputs=inputs,
        outputs=[project.built / f"{first.name}.{half}" for half in halves],
        output_patterns=[project.built / f"{first.name}.*.blobs.store"] if first.hashed else [],
        params={role: [index[path] for path in paths] for role, paths in chosen.items()},
        table=first,
    )


def _referred_to(project: Project, maps: list[Path]) -> dict[Path, None]:
    """The tilesets, templates, levels and images of these maps. What is wrong is left for the rule to say."""
    found: dict[Path, None] = {}
    waiting = list(maps)
    for path in waiting:
        # What a built file holds is unknown until it is built, and the plan must not depend on that.
        if path.suffix.lower() not in SUFFIXES or path.is_relative_to(project.built):
            continue
        with contextlib.suppress(AssetError):
            for reference in project.remember(direct_references, path):
                if (other := beside(path, reference)) not in found and _will_exist(project, other):
                    found[other] = None
                    waiting.append(other)
    return found


def _tiled_projects(project: Project, scenes: list[Path]) -> list[Path]:
    """A map does not name its project, so take each that lies above one of the maps or lists its folder."""
    found = {path for path in scenes if path.suffix.lower() == PROJECT_SUFFIX}
    folders = {path.parent for path in scenes if path.suffix.lower() in SUFFIXES - {".ldtk", ".ldtkl"}}
    if folders:
        candidates = project.glob(f"**/*{PROJECT_SUFFIX}")
        for above in project.source.parents:
            if above.is_relative_to(project.root):
                candidates += project.glob(f"*{PROJECT_SUFFIX}", below=above)
        for path in candidates:
            covered = [path.parent]
            with contextlib.suppress(AssetError):
                covered += [beside(path, folder) for folder in project.remember(listed_folders, path)]
            if any(folder.is_relative_to(each) for folder in folders for each in covered):
                found.add(path)
    return sorted(found, key=project.key)


def _will_exist(project: Project, path: Path) -> bool:
    if path.is_relative_to(project.built):
        return path in project.glob(f"built:{project.key(path)}")
    return os.path.isfile(path)


def generate(rule: Rule) -> None:
    from .building import build_pack

    build_pack(rule, rule.settings(PackTable))
