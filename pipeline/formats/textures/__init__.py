"""Texture files: PNG, WebP, JPEG, and GPU block formats in KTX2 or DDS.

Importing this package loads no image library, so planning can ask for a file's extension.
PNG, WebP and JPEG need Pillow and zlib-ng; the block formats need `doit-assets[textures]`.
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

    def __post_init__(self) -> None:
        if self.quality is not None and not 0 <= self.quality <= 100:
            raise ValueError("quality goes from 0 to 100")
        if self.mipmaps and self.format in PICTURES:
            raise ValueError(f"{self.format} cannot hold mipmaps; choose a GPU format, such as bc7 or rgba8")
        if self.container == "dds" and not self.format.startswith(("bc", "rgba")):
            raise ValueError(f"a DDS file cannot hold {self.format}; it holds the bc formats and rgba8")

    @property
    def extension(self) -> str:
        """With its dot: ".png", ".webp", ".jpg", ".ktx2" or ".dds"."""
        return PICTURES.get(self.format, f".{self.container}")

    def encode(self, image: "Image.Image") -> bytes:
        """The file for an RGBA image with straight alpha. A large image is encoded on all cores."""
        from pipeline.formats.pixels import premultiply
        from pipeline.formats.textures.pictures import encode_picture

        return encode_picture(premultiply(image) if self.premultiply else image, self)
