"""A picture that is drawn a band of rows at a time, so that an edit draws and encodes only its own band."""

from collections.abc import Sequence
from typing import Protocol

from PIL import Image

from pipeline.formats.textures import blocks, png
from pipeline.formats.textures.levels import without_fringes
from pipeline.formats.textures.options import BASIS, FLOATS, Options
from pipeline.formats.textures.strips import on_all_cores
from pipeline.formats.textures.texture import FLAT, Helper, Stack, Texture
from pipeline.formats.textures.writing import container_file, write_texture
from pipeline.pictures.palettes import exactly_indexed
from pipeline.pictures.pixels import Size

STRIPS_IN_A_BAND = png.STRIP_PIXELS // blocks.STRIP_PIXELS  # of blocks; in a PNG, a band is one strip


class Drawing(Protocol):
    """Plain data from which an RGBA picture is made."""

    @property
    def size(self) -> Size: ...

    def compose(self) -> Image.Image: ...

    def has_gaps(self) -> bool:
        """True only if some pixel is transparent."""

    def bands(self, rows: int) -> Sequence["Drawing"]:
        """Of so many rows each, from the top; or itself alone, if that is far less work."""


def write_drawing(drawing: Drawing, options: Options, rule: Helper) -> bytes:
    """The same bytes as `write_texture` gives for the whole picture."""
    width = drawing.size[0]
    rows = blocks.strip_rows(width, options) * STRIPS_IN_A_BAND if options.for_gpu else png.strip_rows(width)
    bands = drawing.bands(rows) if _rows_are_independent(options) and drawing.has_gaps() else [drawing]
    if len(bands) == 1:
        return write_texture(Stack.of(drawing.compose()), drawing.size, options, rule, in_parts=True)
    if options.for_gpu:
        data = b"".join(on_all_cores(lambda band: rule.part(_blocks, rule, band, options), bands))
        return container_file(Texture(options, FLAT, drawing.size, True, [[data]]))

    strips, colours = zip(*on_all_cores(lambda band: rule.part(_deflated, band, options), bands), strict=True)
    files = [png.of_strips(drawing.size, strips)]
    if options.palette is None and all(colours) and len(set().union(*colours)) <= 256:
        indexed = exactly_indexed(_drawn(drawing, options), 256)
        assert indexed
        files.insert(0, png.with_palette(indexed, options, rule))
    return min(files, key=len)


def _rows_are_independent(options: Options) -> bool:
    if options.mipmaps or options.flip or options.palette or options.bleed is not False:
        return False
    return options.format not in ("webp", "jpeg", "r16", *FLOATS, *BASIS)


def _drawn(drawing: Drawing, options: Options) -> Image.Image:
    return without_fringes(drawing.compose(), options)


def _blocks(rule: Helper, band: Drawing, options: Options) -> bytes:
    """Its strips are parts too, since blocks take much longer to encode than to draw."""
    return blocks.encode_blocks(_drawn(band, options), options, True, rule)


def _deflated(band: Drawing, options: Options) -> tuple[png.Deflated, set[object]]:
    """With its colours, unless they are too many for a palette."""
    image = _drawn(band, options)
    return png.deflate(image, 1, png.level_of(options)), {colour for _, colour in image.getcolors(256) or ()}
