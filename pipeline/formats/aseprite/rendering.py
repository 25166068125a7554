"""Drawing a frame of an Aseprite file as Aseprite exports it."""

import numpy as np
from PIL import Image

from pipeline.formats.images import profiles

from .blending import GREY_MODES, MODES, OLD_MODES, Array, blend, times
from .document import Cel, Document, Frame, Grid, Layer

BAND = 1 << 16  # pixels blended at a time, which bounds the memory for the arithmetic


def render_frame(document: Document, number: int, *, as_data: bool = False) -> Image.Image:
    """The visible layers of a frame, counted from 0, as one RGBA image: in sRGB, unless it is data."""
    frame = document.frames[number]
    # What each composed group has to draw, by the group's index; None is the canvas.
    stacks: dict[int | None, set[int]] = {}
    for index in frame.cels:
        layer: Layer | None = document.layers[index]
        while layer and layer.visible:
            parent = layer.parent if document.composes_groups else None
            stacks.setdefault(parent.index if parent else None, set()).add(layer.index)
            layer = parent
    image = Image.fromarray(_draw_stack(document, frame, stacks, None))
    return image if as_data else profiles.to_srgb(document.path, image, document.profile)


def _draw_stack(
    document: Document, frame: Frame, stacks: dict[int | None, set[int]], group: int | None
) -> Array:
    def order(index: int) -> tuple[bool, int, int]:
        z_index = frame.cels[index].z_index if index in frame.cels else 0
        return not document.layers[index].background, index + z_index, z_index

    modes = GREY_MODES if document.depth == 2 else OLD_MODES if document.old else MODES
    canvas = np.zeros((document.height, document.width, 4), np.uint8)
    for index in sorted(stacks.get(group, ()), key=order):
        layer = document.layers[index]
        if layer.group:
            pixels, x, y, opacity = _draw_stack(document, frame, stacks, index), 0, 0, layer.opacity
        elif cel := frame.cels.get(index):
            opacity = times(cel.opacity, layer.opacity)
            if layer.tileset is None:
                pixels, x, y = _colours(document, frame, layer, cel.grid), cel.x, cel.y
            else:
                pixels, x, y = _tilemap(document, frame, layer, cel), max(cel.x, 0), max(cel.y, 0)
        else:
            continue
        pixels = pixels[max(-y, 0) : max(document.height - y, 0), max(-x, 0) : max(document.width - x, 0)]
        if pixels.size:
            target = canvas[max(y, 0) :, max(x, 0) :][: pixels.shape[0], : pixels.shape[1]]
            rows = BAND // pixels.shape[1]
            for top in range(0, len(pixels), rows):
                blend(target[top : top + rows], pixels[top : top + rows], modes[layer.blend], opacity)
    return canvas


def _colours(document: Document, frame: Frame, layer: Layer, grid: Grid) -> Array:
    values = np.frombuffer(grid.unpack(document.path), np.uint8).reshape(grid.height, grid.width, grid.unit)
    if document.depth == 4:
        return values
    if document.depth == 2:
        return values.take([0, 0, 0, 1], axis=2)
    palette = np.frombuffer(frame.palette, np.uint8).reshape(256, 4).copy()
    if not layer.background:
        palette[document.transparent_index] = 0
    return np.asarray(palette[values[..., 0]])


def _tilemap(document: Document, frame: Frame, layer: Layer, cel: Cel) -> Array:
    """The part of a tilemap that is on the canvas."""
    assert layer.tileset is not None
    tileset, grid = document.tilesets[layer.tileset], cel.grid
    width, height = tileset.width, tileset.height
    tiles = _colours(document, frame, layer, tileset.tiles).reshape(-1, height, width, 4)
    cells = np.frombuffer(grid.unpack(document.path), f"<u{grid.unit}").reshape(grid.height, grid.width)
    rows, downs = np.divmod(
        np.arange(max(-cel.y, 0), min(grid.height * height, document.height - cel.y)), height
    )
    columns, across = np.divmod(
        np.arange(max(-cel.x, 0), min(grid.width * width, document.width - cel.x)), width
    )

    pixels = np.zeros((len(rows), len(columns), 4), np.uint8)
    step = BAND // max(len(columns), 1)
    for top in range(0, len(rows), step):
        band, down = cells[rows[top : top + step, None], columns], downs[top : top + step, None]
        number, flip_x, flip_y, diagonal = (band.astype(np.uint32) & mask for mask in cel.tile_masks)
        x, y = np.where(flip_x, width - 1 - across, across), np.where(flip_y, height - 1 - down, down)
        x, y = np.where(diagonal, y, x), np.where(diagonal, x, y)
        drawn = (number >= tileset.zero_is_empty) & (number < len(tiles)) & (x < width) & (y < height)
        pixels[top : top + step][drawn] = tiles[number[drawn], y[drawn], x[drawn]]
    return pixels
