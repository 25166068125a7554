"""`[cache]`, and the environment variables through which one machine departs from it."""

import os
import re
from typing import Annotated, Any

import msgspec

from pipeline.errors import AssetError
from pipeline.files.folders import Folders
from pipeline.files.names import RECORDS
from pipeline.settings.document import Document, Place
from pipeline.settings.options import switch
from pipeline.settings.sizes import parse_size

PLACE = Place("cache")
VARIABLE = "DOIT_ASSETS_CACHE_"


class CacheSettings(msgspec.Struct, forbid_unknown_fields=True):
    enabled: bool = True
    folder: Annotated[str, msgspec.Meta(min_length=1)] = f"{RECORDS}/cache"
    max_size: str | int = "5 GB"
    shared: str = ""
    write: bool = False
    across_hosts: bool = False
    timeout: Annotated[float, msgspec.Meta(gt=0, le=3600)] = 5
    storage_options: dict[str, Any] = {}

    @property
    def limit(self) -> int:
        return parse_size(self.max_size)


def read_cache_settings(document: Document, folders: Folders) -> CacheSettings:
    settings = document.convert(document.tables.get("cache", {}), CacheSettings, PLACE)
    for key in ("enabled", "write", "folder", "shared", "max_size"):
        variable = VARIABLE + key.upper()
        given = os.environ.get(variable)
        try:
            if given or (given is not None and key == "shared"):
                setattr(settings, key, switch("it", given) if key in ("enabled", "write") else given)
            if key == "max_size":
                parse_size(settings.max_size)
            elif key in ("folder", "shared"):
                setattr(settings, key, _place(getattr(settings, key), folders, local=key == "folder"))
        except AssetError as error:
            if given:
                raise AssetError(f"{variable}: {error.message}", remedy=error.remedy) from None
            raise document.error(PLACE, f"[cache] {key}: {error.message}", error.remedy, key) from None
    return settings


def _place(place: str, folders: Folders, local: bool) -> str:
    """A URL as it is, and a folder as an absolute path."""
    if place in ("", f"{RECORDS}/cache"):
        return place and folders.absolute(place)
    if re.match(r"(?!file://)[\w:+-]+://", place):
        if local:
            raise AssetError("this must be a folder on this machine", remedy="A URL belongs in `shared`.")
        return place
    path = folders.absolute(os.path.expanduser(re.sub(r"^file://(/(?=\w:))?", "", place)))
    for folder in (folders.source, folders.built, folders.generated):
        if folders.holds(folder, path):
            raise AssetError(f"a cache cannot lie in {folder}", remedy="Give it a folder of its own.")
    return path
