"""One drawn character."""

from typing import NamedTuple

from PIL import Image


class Glyph(NamedTuple):
    """Plain data, which is quick to keep between builds."""

    advance: int
    left: int = 0  # from the pen
    top: int = 0  # above the baseline
    size: tuple[int, int] = (0, 0)
    mode: str = "L"  # coverage or distance; "RGBA" for colour or an outline; "RGB" for three distances
    pixels: bytes = b""  # none for a blank
    has_colour: bool = False  # in the font, even if these pixels cannot hold it

    @classmethod
    def of(cls, image: Image.Image, left: int, top: int, advance: int) -> "Glyph":
        return cls(advance, left, top, image.size, image.mode, image.tobytes())

    @classmethod
    def of_ink(cls, image: Image.Image, left: int, top: int, advance: int) -> "Glyph":
        """Without the empty margins."""
        if not (ink := image.getbbox()):
            return cls(advance)
        image = image if ink == (0, 0, *image.size) else image.crop(ink)
        return cls.of(image, left + ink[0], top - ink[1], advance)

    def image(self) -> Image.Image:
        return Image.frombytes(self.mode, self.size, self.pixels)

    def coverage(self) -> Image.Image:
        return self.image().getchannel(self.mode[-1])
