"""What one file may expand to. A few bytes of a map can stand for gigabytes, and are refused early."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from pipeline import AssetError


class Limit(NamedTuple):
    most: int
    what: str
    remedy: str


TAGS = Limit(1 << 20, "XML elements", "Save its tile layers as CSV or Base64, or split it.")
PLACES = Limit(1 << 27, "places in its layers", "Split it into several maps.")
TILES = Limit(1 << 18, "tiles in its tilesets", "Check the size of the tiles, or split the tileset.")
PIXELS = Limit(1 << 27, "pixels in its tiles", "Check the size of the tiles, or split the tileset.")
VALUES = Limit(1 << 21, "properties and points, with those it inherits", "Split it into several files.")


def refuse_above(limit: Limit, amount: int, path: Path) -> None:
    if amount > limit.most:
        raise AssetError(f"the file has more than {limit.most:,} {limit.what}", path, remedy=limit.remedy)


class Tally:
    def __init__(self) -> None:
        self._counted: Counter[tuple[Limit, Path]] = Counter()

    def add(self, limit: Limit, amount: int, path: Path) -> None:
        self._counted[limit, path] += amount
        refuse_above(limit, self._counted[limit, path], path)
