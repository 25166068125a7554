"""The paths by which one asset names another."""

import os
from pathlib import Path

from pipeline.errors import AssetError


def beside(path: Path, reference: str) -> Path:
    """The file that the one at `path` calls `reference`, which may have been saved on Windows."""
    return Path(os.path.normpath(path.parent / reference.replace("\\", "/")))


def existing(path: Path, reference: str, line: int | None = None) -> Path:
    found = beside(path, reference)
    if not os.path.isfile(found):
        remedy = "Restore that file, or correct the reference; letter case counts."
        raise AssetError(f"this refers to '{reference}', which does not exist", path, line, remedy)
    return found
