"""Cubes: from a panorama, a cross or a strip, and filtered for lighting."""

import dataclasses
from pathlib import Path

from PIL import Image

from pipeline import AssetError
from pipeline.formats.textures import Encoding
from pipeline.formats.textures.float_levels import make_float_levels
from pipeline.formats.textures.strips import on_all_cores
from pipeline.formats.textures.texture import CUBE, Picture, Stack, cropped
from pipeline.pictures import cubes, floats
from pipeline.pictures.lighting import Sky

# By a picture's columns and rows of faces, the column and the row of each face.
UPRIGHT_CROSS = 3, 4
LAYOUTS = {
    (4, 3): [(2, 1), (0, 1), (1, 0), (1, 2), (1, 1), (3, 1)],
    UPRIGHT_CROSS: [(2, 1), (0, 1), (1, 0), (1, 2), (1, 1), (1, 3)],
    (6, 1): [(face, 0) for face in range(6)],
    (1, 6): [(0, face) for face in range(6)],
}
FORMS = (
    "A cube comes from a 2:1 panorama, a 4:3 or 3:4 cross, a 6:1 or 1:6 strip, or six square files whose\n"
    "names end in px, nx, py, ny, pz, nz, in posx to negz, or in right, left, top, bottom, front, back."
)


def face_size(path: Path, source: Stack) -> int:
    """The side at which a face has as much detail as the source."""
    width, height = source.size
    if source.shape.faces == 6:
        if width == height:
            return width
    elif width == 2 * height:
        return max(1, width // 4)
    elif layout := _layout(source):
        return width // layout[0]
    raise AssetError(f"a picture of {width}x{height} does not make a cube", path, remedy=FORMS)


def as_cube(source: Stack, side: int, encoding: Encoding) -> Stack:
    """Faces that have to be worked out get this side; those that are there keep theirs."""
    if source.shape.faces == 6:
        return source
    picture = source.levels[0][0]
    if not (layout := _layout(source)):
        panorama = cubes.thinned(floats.to_floats(picture, encoding.is_colour), side)
        return Stack(CUBE, [on_all_cores(lambda face: cubes.face_of(panorama, face, side), range(6))])
    side = source.size[0] // layout[0]
    faces = [cropped(picture, cell, (side, side)) for cell in LAYOUTS[layout]]
    if layout == UPRIGHT_CROSS:  # it unfolds over the floor, so the back is upside down
        back = faces[5]
        faces[5] = back.rotate(180) if isinstance(back, Image.Image) else back[::-1, ::-1]
    return Stack(CUBE, [faces])


def _layout(source: Stack) -> tuple[int, int] | None:
    width, height = source.size
    return next(((across, down) for across, down in LAYOUTS if width * down == height * across), None)


def specular(source: Stack, side: int, most_levels: int | None, encoding: Encoding) -> Stack:
    """Roughness rises evenly, from 0 at the first level to 1 at the last."""
    count = min(side.bit_length(), most_levels or side)
    alone = dataclasses.replace(encoding, mipmaps=False)
    sharp: list[Picture] = [make_float_levels([face], (side, side), alone)[0][0] for face in source.levels[0]]
    skies = _skies(sharp, encoding)
    levels = [sharp]
    for level in range(1, count):
        levels.append([face for sky in skies for face in sky.reflected(level / (count - 1), side >> level)])
    return Stack(source.shape, levels)


def diffuse(source: Stack, side: int, encoding: Encoding) -> Stack:
    skies = _skies(source.levels[0], encoding)
    return Stack(source.shape, [[face for sky in skies for face in sky.reflected(1, side)]])


def _skies(faces: list[Picture], encoding: Encoding) -> list[Sky]:
    """One for each cube of an array."""
    light = [floats.to_floats(face, encoding.is_colour) for face in faces]
    return [Sky(light[first : first + 6]) for first in range(0, len(light), 6)]
