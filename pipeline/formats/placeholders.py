"""Files that stand where an asset should be."""

from pathlib import Path

from pipeline.errors import AssetError

LFS_START = b"version https://git-lfs.github.com/spec/"


def refuse_placeholder(path: Path, may_be_empty: bool = False) -> None:
    """Say that a file is empty or a Git LFS pointer, before a decoder says something less useful."""
    with path.open("rb") as file:
        start = file.read(64)
    if not (start or may_be_empty):
        raise AssetError("the file is empty", path, remedy="Export or check it out again.")
    if start.startswith(LFS_START):
        raise lfs_pointer(path)


def lfs_pointer(path: Path | str) -> AssetError:
    return AssetError("this is a Git LFS pointer, not the asset", path, remedy="Run `git lfs pull`.")
