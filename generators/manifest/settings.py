"""The `[[manifest]]` table."""

from typing import ClassVar

from pipeline import Table
from pipeline.table import output_name


class Manifest(Table, kw_only=True):
    name: str = "manifest"
    hashed: bool = False
    bundles: dict[str, list[str] | str] = {}

    ships: ClassVar[tuple[str, ...]] = ("files",)

    def __post_init__(self) -> None:
        self.name = output_name(self.name)


def keeps_its_name(key: str) -> bool:
    """A pack's reader finds its files by their names, and the pack has its own `hashed`."""
    return key.endswith(".store")
