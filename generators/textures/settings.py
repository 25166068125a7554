"""The `[[textures]]` table."""

import math
from typing import Annotated, Literal

from msgspec import Meta

from pipeline import Table
from pipeline.formats.images import MAX_SIDE
from pipeline.formats.textures import Encoding, with_encoding_keys

MAX_LAYERS = 2048  # Direct3D's limit, for volumes too
MAX_TABLE_SIDE = 1024

Side = Annotated[int, Meta(ge=1, le=MAX_SIDE)]
Channel = Literal["r", "g", "b", "a"]


@with_encoding_keys()
class Textures(Table):
    type: Literal["2d", "cube", "array", "3d"] | None = None  # by default, the source's
    layers: Annotated[int, Meta(ge=1, le=MAX_LAYERS)] | None = None
    channels: dict[Channel, str | float] = {}
    suffix: str = ""
    srgb: bool | None = None
    flip_green: bool = False
    clip: bool = False
    levels: Annotated[int, Meta(ge=1)] | None = None
    prefilter: Literal["specular", "diffuse"] | None = None
    brdf_lut: Annotated[int, Meta(ge=1, le=MAX_TABLE_SIDE)] | None = None
    max_size: Side | None = None
    power_of_two: bool = False
    multiple_of: Side | None = None
    svg_size: Side | None = None

    def __post_init__(self) -> None:
        is_flat = self.type in (None, "2d")
        if not (is_flat or Encoding.of(self, mipmaps=False).for_gpu):
            raise ValueError(f'a picture file cannot hold type = "{self.type}"; choose a GPU format')
        if self.prefilter and self.type != "cube":
            raise ValueError('prefilter is for type = "cube"')
        encoding = self.encoding()
        if self.power_of_two and self.multiple_of:
            raise ValueError("choose one of power_of_two and multiple_of")
        if self.max_size and self.max_size < (self.multiple_of or 1):
            raise ValueError("max_size is less than multiple_of")
        if self.layers and self.type not in ("array", "3d"):
            raise ValueError('layers is for type = "array" and type = "3d"')
        if self.levels and not encoding.mipmaps:
            raise ValueError('levels needs mipmaps = true or prefilter = "specular"')
        if {*self.suffix} & {*'/*?:"<>|\\'} or not self.suffix.isprintable():
            raise ValueError(f'suffix must be part of a file\'s name, such as "_small", not {self.suffix!r}')
        if self.channels:
            self._check_channels(is_flat)

    def _check_channels(self, is_flat: bool) -> None:
        if not is_flat:
            raise ValueError(f'channels makes flat textures, not type = "{self.type}"')
        if not self.endings() or "" in self.endings():
            raise ValueError('channels needs the ending of a file\'s name, as in { r = "_ao", g = 1 }')
        if not all(0 <= value <= 1 for value in self.channels.values() if not isinstance(value, str)):
            raise ValueError("a constant in channels goes from 0 to 1")

    def encoding(self, is_linear: bool = False) -> Encoding:
        """Unless `srgb` is given, packed channels are data, and so is a source that says it `is_linear`."""
        srgb = not (self.channels or is_linear) if self.srgb is None else self.srgb
        return Encoding.of(self, srgb=srgb, **{"mipmaps": True} if self.prefilter == "specular" else {})

    def moves_pixels(self) -> bool:
        """Whether a picture may come out at another size, or upside down."""
        return bool(self.max_size or self.power_of_two or self.multiple_of or self.encoding().flip)

    def endings(self) -> list[str]:
        """Of the files that `channels` names, each once."""
        return list(
            dict.fromkeys(split_choice(each)[0] for each in self.channels.values() if isinstance(each, str))
        )

    def rounded(self, side: int) -> int:
        """The nearest length that the table allows."""
        limit = self.max_size or 2 * side + MAX_SIDE
        if self.power_of_two:
            return 1 << min(round(math.log2(side)), limit.bit_length() - 1)
        step = self.multiple_of or 1
        return step * max(1, min((side + step // 2) // step, limit // step))


def split_choice(choice: str) -> tuple[str, str]:
    """A file's ending in lower case, and the channel to take from it if it says one: "_normal:g"."""
    ending, colon, letter = choice.lower().rpartition(":")
    if colon and letter not in ("r", "g", "b", "a"):
        raise ValueError(f"in channels, {choice!r} must end in :r, :g, :b or :a")
    return (ending, letter) if colon else (letter, "")
