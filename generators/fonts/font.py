"""A font as the argument of a rule's parts."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from .typeface import Typeface


class Font(msgspec.Struct, dict=True):
    """Only the fields count in a part's key. The file is opened once, by the first part that runs."""

    path: Path
    axes: dict[str, float]
    is_fallback: bool

    @cached_property
    def typeface(self) -> "Typeface":
        from .typeface import Typeface

        return Typeface(self.path, self.axes, self.is_fallback)


def repertoire(font: Font) -> tuple[str, str]:
    """The characters that the font has, and the variation selectors that it heeds."""
    return font.typeface.characters, font.typeface.selectors
