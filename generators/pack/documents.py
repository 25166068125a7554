"""What the readers of both editors' files share: JSON, checked types and colours."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from pipeline import AssetError
from pipeline.formats import syntax
from pipeline.formats.placeholders import refuse_placeholder
from pipeline.formats.text import read_text

T = TypeVar("T")

# The bounds lie far beyond any real map, and refuse NaN.
Number = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
Whole = Annotated[int, msgspec.Meta(ge=-(2**24), le=2**24)]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**24)]
Size = Annotated[int, msgspec.Meta(ge=1, le=2**16)]
Integer = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
Unsigned = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
Colour = Annotated[str, msgspec.Meta(pattern=r"^(#?([0-9a-fA-F]{2})?[0-9a-fA-F]{6})?\Z")]

SAVE_AGAIN = "Open the file in its editor and save it again."


def document_text(path: Path) -> str:
    refuse_placeholder(path)
    return read_text(path)


def parse_json(text: str, path: Path) -> dict[str, Any]:
    document = syntax.parse_json(text, path, SAVE_AGAIN)
    if r"\u0000" in text.replace("\\\\", ""):
        raise AssetError(
            "a text in this file holds a NUL, which ends text in a pack", path, remedy="Remove it."
        )
    return document if isinstance(document, dict) else {}


@contextmanager
def checking(path: Path) -> Iterator[None]:
    """Report a value of the wrong type, endless nesting or a lack of memory as a fault of this file."""
    try:
        yield
    except msgspec.ValidationError as error:
        raise AssetError(f"the file holds an invalid value: {error}", path, remedy=SAVE_AGAIN) from None
    except RecursionError:
        raise AssetError("the file is nested too deeply", path, remedy=SAVE_AGAIN) from None
    except MemoryError as error:
        traceback.clear_frames(error.__traceback__)  # or there is none left to say so
        raise AssetError("there is not enough memory for this file", path, remedy="Split it.") from None


def typed(document: object, kind: type[T], path: Path) -> T:
    """The document as `kind`. Numbers may be text, as they are in XML."""
    try:
        return msgspec.convert(document, kind, strict=False)
    except Exception:
        with checking(path):  # only now, as entering it costs more than converting a small object
            raise


def rgba(colour: str | None, default: int = 0) -> int:
    """An editor's `#RRGGBB` or `#AARRGGBB` as 0xRRGGBBAA."""
    if not colour:
        return default
    digits = colour.removeprefix("#").rjust(8, "f")
    return int(digits[2:] + digits[:2], 16)
