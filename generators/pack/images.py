"""The images that maps use, and the tiles that are cut from them."""

import base64
import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import lz4.block
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops

from pipeline import AssetError
from pipeline.formats.images import decode_image, is_aseprite, read_image
from pipeline.sprites.frames import Pixels
from pipeline.sprites.pages import Layout

from .collision import Box, collision_boxes_of_each
from .documents import SAVE_AGAIN, rgba
from .limits import PIXELS, refuse_above
from .reading import ImageReference, drop

Tiles = NDArray[np.uint8]  # by tile, row, column and channel


class Block(NamedTuple):
    """Tiles in a grid, spaced and extruded, which go onto a page as one picture."""

    pixels: Pixels
    tiles: list[tuple[int, int, int, list[Box]]]  # each tile's number in the request, x, y and boxes


def read_pixels(file: Path, image: ImageReference) -> Pixels:
    """`file` is the image's own, or the one that holds it."""
    if image.reference.startswith("data:"):
        picture = _embedded(file, image.reference)
    else:
        picture = _aseprite(file, image.all_frames) if is_aseprite(file) else read_image(file)
    return Pixels.of(_keyed(picture, rgba(image.transparent)) if image.transparent else picture)


def _embedded(path: Path, uri: str) -> Image.Image:
    try:
        return decode_image(base64.b64decode(uri.partition(",")[2]), path, embedded=True)
    except (ValueError, AssetError):
        raise AssetError("an image inside this file is damaged", path, remedy=SAVE_AGAIN) from None


def _aseprite(path: Path, all_frames: bool) -> Image.Image:
    """Tiled shows the first frame. LDtk shows them all, row by row in the smallest square that holds them."""
    from pipeline.formats.aseprite import read_aseprite, render_frame

    document = read_aseprite(path)
    first, count = render_frame(document, 0), len(document.frames)
    if count > 1 and not all_frames:
        drop("the frames after the first, which Tiled does not show", path, "Export them as one sheet.")
        return first
    side, (w, h) = math.isqrt(count - 1) + 1, first.size
    refuse_above(PIXELS, side * side * w * h, path)
    sheet = Image.new("RGBA", (side * w, side * h))
    for number in range(count):
        sheet.paste(
            render_frame(document, number) if number else first, (number % side * w, number // side * h)
        )
    return sheet


def _keyed(image: Image.Image, colour: int) -> Image.Image:
    """With every pixel of one colour made transparent."""
    differs = Image.new("L", image.size)
    for band, level in zip(image.split(), colour.to_bytes(4)[:3], strict=False):
        differs = ImageChops.lighter(differs, band.point([255 * (value != level) for value in range(256)]))
    return Image.composite(image, Image.new("RGBA", image.size), differs)


def texels(pixels: Pixels) -> NDArray[np.uint8]:
    """By row, column and channel."""
    return np.frombuffer(lz4.block.decompress(pixels.lz4), np.uint8).reshape(*pixels.size[::-1], 4)


def boxes_of(pictures: list[tuple[Pixels, tuple[int, int]]]) -> list[list[Box]]:
    """The collision boxes of trimmed pictures, each given with its offset in the whole picture."""
    found = collision_boxes_of_each([texels(pixels)[..., 3] for pixels, _ in pictures])
    return [
        [(left + x, top + y, w, h) for x, y, w, h in boxes]
        for boxes, (_, (left, top)) in zip(found, pictures, strict=True)
    ]


def crop_all(pixels: Pixels, xs: NDArray[np.int64], ys: NDArray[np.int64], w: int, h: int) -> Tiles:
    """The parts of one size at these corners. What sticks out of the image is transparent."""
    right, below = max(0, int(xs.max()) + w - pixels.size[0]), max(0, int(ys.max()) + h - pixels.size[1])
    whole = texels(pixels).view("u4")[..., 0]
    if right or below:
        whole = np.pad(whole, ((0, below), (0, right)))
    windows = np.lib.stride_tricks.sliding_window_view(whole, (h, w))
    tiles: Tiles = np.ascontiguousarray(windows[ys, xs]).view("u1").reshape(len(xs), h, w, 4)
    return tiles


def cut_blocks(pixels: Pixels, parts: NDArray[np.int64], layout: Layout) -> list[Block]:
    """The rectangles `parts` of an image, as few pictures: placing tiles one by one would take far longer."""
    by_size = defaultdict(list)
    for number, (_, _, w, h) in enumerate(parts.tolist()):
        by_size[w, h].append(number)
    blocks = []
    for (w, h), numbers in by_size.items():
        tiles = crop_all(pixels, parts[numbers, 0], parts[numbers, 1], w, h)
        equal = defaultdict(list)
        for index, tile in enumerate(tiles):
            equal[tile.tobytes()].append(index)
        twins = list(equal.values())
        step_x, step_y = (side + 2 * layout.extrude + layout.padding for side in (w, h))
        across, down = (max(1, (layout.max_size + layout.padding) // step) for step in (step_x, step_y))
        for start in range(0, len(twins), across * down):
            some = twins[start : start + across * down]
            distinct = tiles[[indexes[0] for indexes in some]]
            columns = _columns(len(some), across, down, step_y / step_x)
            places = [
                (numbers[index], place % columns * step_x, place // columns * step_y, boxes)
                for place, boxes in enumerate(collision_boxes_of_each(list(distinct[..., 3])))
                for index in some[place]
            ]
            blocks.append(Block(_grid(distinct, columns, layout), places))
    return blocks


def _columns(count: int, across: int, down: int, aspect: float) -> int:
    """For a grid that is about square, fits `across` by `down`, and leaves few places empty."""
    square = min(across, count, max(math.ceil(math.sqrt(count * aspect)), math.ceil(count / down)))
    return min(range(square, min(across, 2 * square) + 1), key=lambda columns: -count % columns)


def _grid(tiles: Tiles, columns: int, layout: Layout) -> Pixels:
    edge, gap, rows = layout.extrude, layout.padding, math.ceil(len(tiles) / columns)
    spaced = np.pad(tiles.view("u4")[..., 0], ((0, 0), (edge, edge), (edge, edge)), "edge")
    if gap or len(tiles) % columns:
        spaced = np.pad(spaced, ((0, rows * columns - len(tiles)), (0, gap), (0, gap)))
    _, h, w = spaced.shape
    grid = spaced.reshape(rows, columns, h, w).swapaxes(1, 2).reshape(rows * h, columns * w)
    # The page extrudes and pads the whole block, which puts its outermost edges back.
    inner = grid[edge : rows * h - edge - gap, edge : columns * w - edge - gap]
    return Pixels((inner.shape[1], inner.shape[0]), lz4.block.compress(inner.tobytes()))
