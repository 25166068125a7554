"""Texture files: PNG, WebP, JPEG, and GPU formats in KTX2 or DDS.

Importing this package loads no image library, so planning can ask for a file's extension.
PNG, WebP and JPEG need Pillow and zlib-ng; the GPU formats need `doit-assets[textures]`.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from PIL import Image

Format = Literal[
    "png", "webp", "jpeg", "rgba8", "bc1", "bc3", "bc4", "bc5", "bc7", "etc2",
    "astc4x4", "astc5x4", "astc5x5", "astc6x5", "astc6x6", "astc8x5", "astc8x6", "astc8x8",
    "astc10x5", "astc10x6", "astc10x8", "astc10x10", "astc12x10", "astc12x12",
]  # fmt: skip
Container = Literal["ktx2", "dds"]

PICTURES = {"png": ".png", "webp": ".webp", "jpeg": ".jpg"}


@dataclass(frozen=True)
class Encoding:
    """How to store an image. Settings that do not go together raise a ValueError for the user."""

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

    def __post_init__(self) -> None:
        if self.quality is not None and not 0 <= self.quality <= 100:
            raise ValueError("quality goes from 0 to 100")
        if self.alpha_cutoff is not None and not 0 < self.alpha_cutoff < 1:
            raise ValueError("alpha_cutoff lies between 0 and 1")
        if self.mipmaps and not self.for_gpu:
            raise ValueError(f"{self.format} cannot hold mipmaps; choose a GPU format, such as bc7 or rgba8")
        if self.container == "dds" and not self.format.startswith(("bc", "rgba")):
            raise ValueError(f"a DDS file cannot hold {self.format}; it holds the bc formats and rgba8")
        if self.normal_map and self.format == "bc4":
            raise ValueError("bc4 has one channel, too few for a normal map; choose bc5")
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
        if self.format.startswith("astc"):
            width, height = self.format.removeprefix("astc").split("x")
            return int(width), int(height)
        return (4, 4) if self.format.startswith(("bc", "etc")) else (1, 1)

    @property
    def is_colour(self) -> bool:
        """Whether red, green and blue are sRGB. GPUs have no sRGB form of bc4 or bc5."""
        return self.srgb and not self.normal_map and self.format not in ("bc4", "bc5")

    @property
    def alpha_is_opacity(self) -> bool:
        asked = self.premultiply or self.bleed or self.alpha_cutoff is not None
        return (self.is_colour or asked) and not (self.alpha_is_data or self.normal_map)

    def encode(self, image: "Image.Image", size: tuple[int, int] | None = None) -> bytes:
        """The file for an RGBA image with straight alpha, scaled to `size` if that is given.

        A large image is encoded on all cores. One that the format cannot hold raises an AssetError.
        """
        from pipeline.formats.textures.levels import make_levels

        levels = make_levels(image, size or image.size, self)
        if not self.for_gpu:
            from pipeline.formats.textures.pictures import encode_picture

            return encode_picture(levels[0], self)

        from pipeline.formats.textures import blocks, dds, ktx2

        write = dds.write if self.container == "dds" else ktx2.write
        return write(blocks.compress(levels, self))
