"""The choices of how to store a picture. Every table that writes textures takes its keys from here."""

from dataclasses import dataclass, field
from typing import Literal

Format = Literal[
    "png", "webp", "jpeg", "r8", "rg8", "rgba8", "r16", "rgba16f", "rgb9e5",
    "bc1", "bc3", "bc4", "bc5", "bc6h", "bc7", "etc2", "uastc", "etc1s",
    "astc4x4", "astc5x4", "astc5x5", "astc6x5", "astc6x6", "astc8x5", "astc8x6", "astc8x8",
    "astc10x5", "astc10x6", "astc10x8", "astc10x10", "astc12x10", "astc12x12",
]  # fmt: skip
Container = Literal["ktx2", "dds"]

PICTURES = {"png": ".png", "webp": ".webp", "jpeg": ".jpg"}
BASIS = ("uastc", "etc1s")
DATA_ONLY = ("r8", "rg8", "r16", "bc4", "bc5")  # GPUs cannot be counted on to decode sRGB from these
# The least and the greatest value of each floating-point format.
RANGES = {"rgba16f": (-65504, 65504), "rgb9e5": (0, 65408), "bc6h": (0, 65504)}
FLOATS = tuple(RANGES)
ONE_CHANNEL = ("r8", "r16", "bc4")
WITHOUT_ALPHA = ("jpeg", "rgb9e5", "bc6h", *DATA_ONLY)


@dataclass(frozen=True)
class Options:
    """Settings that do not go together raise a ValueError for the user."""

    format: Format = "png"
    container: Container = "ktx2"  # of the GPU formats
    quality: int | None = None  # 0 to 100, or the format's default
    mipmaps: bool = False
    srgb: bool = True  # false: the channels are data
    normal_map: bool = False
    premultiply: bool = False
    alpha_is_data: bool = False  # such as roughness, beside a colour
    alpha_cutoff: float | None = None  # where the game's shader discards
    bleed: bool | None = None  # by default, in the GPU formats
    # The most colours in a PNG. 0 is no palette; None, a table's default, is one that loses nothing.
    palette: int | None = field(default=0, metadata={"key_default": None})
    zstd: int | None = None  # the level of a KTX2 file's supercompression; 0 for none
    flip: bool = False  # the bottom row first

    def __post_init__(self) -> None:
        if self.quality is not None and not 0 <= self.quality <= 100:
            raise ValueError("quality goes from 0 to 100")
        if self.alpha_cutoff is not None and not 0 < self.alpha_cutoff < 1:
            raise ValueError("alpha_cutoff lies between 0 and 1")
        if self.palette and not 2 <= self.palette <= 256:
            raise ValueError("palette goes from 2 to 256 colours, or is 0 for none")
        if self.zstd is not None and not 0 <= self.zstd <= 22:
            raise ValueError("zstd is a level from 1 to 22, or 0 for none")
        if self.palette and self.format != "png":
            raise ValueError(f"palette is for png, not for {self.format}")
        if self.zstd and (self.extension != ".ktx2" or self.format == "etc1s"):
            raise ValueError("zstd is for KTX2 files, except etc1s, which is compressed already")
        if self.mipmaps and not self.for_gpu:
            raise ValueError(f"{self.format} cannot hold mipmaps; choose a GPU format, such as bc7 or rgba8")
        if self.container == "dds" and not self.format.startswith(("bc", "r")):
            problem = f"a DDS file cannot hold {self.format}; it holds the bc formats and uncompressed ones"
            raise ValueError(problem)
        if self.format in (*FLOATS, "r16") and (self.bleed or self.alpha_cutoff):
            raise ValueError(f"bleed and alpha_cutoff are for formats of 8 bits, not for {self.format}")
        if self.normal_map and self.format in ONE_CHANNEL:
            raise ValueError(f"{self.format} has one channel, too few for a normal map; choose bc5 or rg8")
        if (self.normal_map or self.alpha_is_data) and (self.premultiply or self.bleed):
            raise ValueError("premultiply and bleed are for opacity, not for normal_map or alpha_is_data")

    @property
    def extension(self) -> str:
        """With its dot: ".png", ".webp", ".jpg", ".ktx2" or ".dds"."""
        return PICTURES.get(self.format, f".{self.container}")

    @property
    def for_gpu(self) -> bool:
        return self.format not in PICTURES

    @property
    def block(self) -> tuple[int, int]:
        """The width and height of the pixels that are stored together."""
        return block_of(self.format)

    @property
    def is_colour(self) -> bool:
        """Whether red, green and blue are light: sRGB, or linear in a floating-point format."""
        return self.srgb and not self.normal_map and self.format not in DATA_ONLY

    @property
    def is_srgb(self) -> bool:
        return self.is_colour and self.format not in FLOATS

    @property
    def alpha_is_opacity(self) -> bool:
        asked = self.premultiply or self.bleed or self.alpha_cutoff is not None
        return (self.is_colour or asked) and not (self.alpha_is_data or self.normal_map)


def block_of(format: str) -> tuple[int, int]:
    if format.startswith("astc"):
        width, height = format.removeprefix("astc").split("x")
        return int(width), int(height)
    return (4, 4) if format.startswith(("bc", "etc", "uastc")) else (1, 1)
