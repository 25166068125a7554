"""What assets.toml and the command line ask for."""

import os
import re
from collections.abc import Mapping

import msgspec

from pipeline.errors import AssetError, suggest
from pipeline.files.folders import Folders
from pipeline.files.names import is_below
from pipeline.settings.budgets import Terms, read_budgets
from pipeline.settings.cache import CacheSettings, read_cache_settings
from pipeline.settings.cluster import ClusterSettings, read_cluster_settings
from pipeline.settings.document import Document, Place
from pipeline.settings.options import Option, Options, switch


class ProjectSettings(msgspec.Struct, forbid_unknown_fields=True):
    source: str = "assets/source"
    built: str = "assets/built"
    generated: str = "source/generated"
    ignore: list[str] = []
    sweep: bool | None = None
    strict: bool = False


class MirrorSettings(msgspec.Struct, forbid_unknown_fields=True):
    extensions: list[str] | None = None
    also: list[str] = []


# The tables that are the engine's own, not an asset kind's.
ENGINE_TABLES: dict[str, object] = {
    "project": ProjectSettings,
    "options": dict[str, Option],
    "mirror": MirrorSettings,
    "cache": CacheSettings,
    "cluster": ClusterSettings,
    "budgets": dict[str, str | int | Terms | list[Terms]],
}


class Settings:
    def __init__(self, root: str, variables: Mapping[str, str], caller: str) -> None:
        """`variables` are the `name=value` arguments; folders among them are relative to `caller`."""
        self.variables = dict(variables)
        self.caller = caller
        self.document = document = Document(root)
        self.options = Options(document, variables)
        project = document.convert(document.tables.get("project", {}), ProjectSettings, Place("project"))
        self.mirror = document.convert(document.tables.get("mirror", {}), MirrorSettings, Place("mirror"))
        self.ignore = project.ignore
        usual = {key: self._expand(key, getattr(project, key)) for key in ("source", "built", "generated")}
        given = {key: self._given(key) for key in usual.keys() & variables.keys()}
        self.folders = Folders(root, **usual | given)
        # How assets.toml names each output folder; "" where the command line does.
        self.templates = {
            getattr(self.folders, key): "" if key in given else getattr(project, key)
            for key in ("built", "generated")
        }
        self.declared_templates = (project.built, project.generated)
        # A build that goes elsewhere must not take what lies in the usual output folders for input.
        self.usual_outputs = [self.folders.name(usual[key]) for key in ("built", "generated")]
        self.folders.refuse_overlaps()
        self.cache = read_cache_settings(document, self.folders)
        self.cluster = read_cluster_settings(document)
        self.budgets = read_budgets(document, self.options)
        self.strict = self._switch("strict", project.strict)
        # `sweep = true` vouches for the folder named beside it, not for one that the command line names.
        vouched = project.sweep and "built" not in variables
        ours = project.sweep is not False and is_below(self.folders.built, "assets/built")
        self.sweep = self._switch("sweep", vouched or ours)

    def _expand(self, key: str, template: str) -> str:
        def value_of(field: re.Match[str]) -> str:
            if field[1] not in self.options.values:
                remedy = suggest(field[1], self.options.values)
                raise self.document.error(Place("project"), f"there is no option '{field[1]}'", remedy, key)
            return self.options.values[field[1]]

        return os.path.expanduser(re.sub(r"\{([^{}]*)\}", value_of, template.replace("\\", "/")))

    def _given(self, key: str) -> str:
        if not self.variables[key]:
            raise AssetError(f"{key}= names no folder", remedy=f"Write {key}=DIR.")
        return os.path.join(self.caller, os.path.expanduser(self.variables[key]))

    def _switch(self, key: str, default: bool) -> bool:
        return switch(f"'{key}'", self.variables.get(key, str(default)))
