"""The files that come with a table's maps. Planning asks this; what is wrong is left for the rule to say."""

import contextlib
import functools
import os
from itertools import chain
from pathlib import Path

from pipeline import AssetError, Project
from pipeline.formats.references import beside
from pipeline.graphs import reachable

from .references import PROJECT_SUFFIX, SUFFIXES, direct_references, listed_folders
from .worlds import WORLD_SUFFIX, files_of, names_beside, places_in

TILED_MAPS = (".tmx", ".tmj", ".xml", ".json")


class MapFiles:
    def __init__(self, project: Project) -> None:
        self.project = project
        # Most maps name the same few files.
        self._named_by = functools.cache(self._find_named_by)
        self._resolved: dict[tuple[str, str], Path | None] = {}

    def referred_to(self, maps: list[Path]) -> list[Path]:
        """The tilesets, templates, levels and images of these maps."""
        return sorted(reachable(chain(*map(self._named_by, maps)), self._named_by), key=str)

    def maps_of_worlds(self, scenes: list[Path], globs: list[str]) -> list[Path]:
        """The maps of the worlds among `scenes`, less those that `globs` exclude."""
        worlds = [path for path in scenes if path.suffix.lower() == WORLD_SUFFIX and self._is_source(path)]
        if not worlds:
            return []
        excluded = set(self.project.glob([glob[1:] for glob in globs if glob.startswith("!")]))
        return [
            path
            for world in worlds
            for path in self._placed_by(world, _tiled_maps(self.project.glob("*", below=world.parent)))
            if path not in excluded and self._will_exist(path)
        ]

    def worlds_around(self, scenes: list[Path]) -> list[Path]:
        """A map does not name its world, so take each that places one of them, unless `scenes` has one."""
        maps = _tiled_maps(scenes)
        if not maps or any(path.suffix.lower() == WORLD_SUFFIX for path in scenes):
            return []
        worlds, known = self.project.glob(f"**/*{WORLD_SUFFIX}"), set(maps)
        return [world for world in worlds if not known.isdisjoint(self._placed_by(world, maps))]

    def tiled_projects(self, scenes: list[Path]) -> list[Path]:
        """A map does not name its project, so take each that lies above a map or lists its folder."""
        project = self.project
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

    def _placed_by(self, world: Path, maps: list[Path]) -> list[Path]:
        try:
            return list(files_of(world, self.project.remember(places_in, world, names_beside(world, maps))))
        except AssetError:
            return []

    def _find_named_by(self, path: Path) -> list[Path]:
        if path.suffix.lower() not in SUFFIXES or not self._is_source(path):
            return []
        try:
            references = self.project.remember(direct_references, path)
        except AssetError:
            return []
        folder = os.path.dirname(path)
        for reference in references:
            if (folder, reference) not in self._resolved:
                other = beside(path, reference)
                self._resolved[folder, reference] = other if self._will_exist(other) else None
        return list(filter(None, (self._resolved[folder, reference] for reference in references)))

    def _is_source(self, path: Path) -> bool:
        """What a built file holds is unknown until it is built, and the plan must not depend on that."""
        return not path.is_relative_to(self.project.built)

    def _will_exist(self, path: Path) -> bool:
        if self._is_source(path):
            return os.path.isfile(path)
        return path in self.project.glob(f"built:{self.project.key(path)}")


def _tiled_maps(files: list[Path]) -> list[Path]:
    return [path for path in files if path.suffix.lower() in TILED_MAPS]
