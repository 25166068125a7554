"""The chunks of an Aseprite file, after docs/ase-file-specs.md in Aseprite's repository."""

import struct
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipeline.errors import AssetError, warn
from pipeline.formats.placeholders import refuse_placeholder

from .blending import MODES
from .document import Cel, Document, Frame, Grid, Layer, Slice, Tag, Tileset, damaged

MAX_PIXELS = 8192 * 8192  # in the canvas, a cel or a tileset
MAX_WORK = 1 << 30  # pixels in all frames, cels and slices together
MAX_DEPTH = 100  # groups within groups

# Chunks that change no pixel: old palettes beside a new one, a reference layer's exact bounds, the names of
# other files, selections, paths and user data.
_NOT_DRAWN = {0x0004, 0x0011, 0x2006, 0x2008, 0x2016, 0x2017, 0x2020}


class _Bytes:
    """Little-endian fields, one after the other."""

    def __init__(self, data: bytes, path: Path) -> None:
        self.data, self.path, self.position = data, path, 0

    def take(self, size: int) -> bytes:
        if not 0 <= size <= len(self.data) - self.position:
            raise damaged(self.path, "it is cut short")
        self.position += size
        return self.data[self.position - size : self.position]

    def part(self, size: int) -> "_Bytes":
        return _Bytes(self.take(size), self.path)

    def rest(self) -> bytes:
        return self.take(len(self.data) - self.position)

    def fields(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self.take(struct.calcsize(f"<{layout}")))

    def text(self) -> str:
        return self.take(*self.fields("H")).decode(errors="replace")


def read_aseprite(path: Path) -> Document:
    refuse_placeholder(path)
    return parse_aseprite(path.read_bytes(), path)


def parse_aseprite(data: bytes, path: Path) -> Document:
    file = _Bytes(data, path)
    if file.fields("4xH") != (0xA5E0,):
        remedy = "Give it the extension of its real format, or leave it out of `files`."
        raise AssetError("this is not an Aseprite file", path, remedy=remedy)
    count, width, height, bits, flags, speed, transparent, across, down = file.fields("4HIH8xB5xBB92x")
    if not (count and width and height and bits in (8, 16, 32)):
        raise damaged(path, f"its header says {count} frames of {width}x{height} at {bits} bits")
    if across and down and across != down:
        remedy = "Scale the sprite so in the game, or set its pixel ratio to 1:1 and resize it."
        warn(f"its pixels of {across}:{down} become square", path, remedy=remedy)
    document = Document(path, width, height, bits // 8, transparent, composes_groups=bool(flags & 2))
    reader = _Reader(document, has_opacity=bool(flags & 1))
    reader.limit(width, height, times=count)
    for _ in range(count):
        size, magic, old_chunks, duration, chunks = file.fields("I3H2xI")
        if magic != 0xF1FA:
            raise damaged(path, f"frame {len(document.frames) + 1} is not where it should be")
        reader.frame(file.part(size - 16), chunks or old_chunks, duration or speed)
    for _, keys in document.slices:  # each is looked up in every frame, and may be cut out of it
        area = max((min(key.bounds[2], width) * min(key.bounds[3], height) for key in keys), default=0)
        reader.limit(max(area, 1024), 1, times=count)
    if document.composes_groups:  # each has a canvas of its own
        reader.limit(
            width, height, times=count * sum(layer.group and layer.visible for layer in document.layers)
        )
    document.old = {0x0004, 0x2019} <= reader.kinds
    return document


class _Reader:
    def __init__(self, document: Document, has_opacity: bool) -> None:
        self.document, self.has_opacity = document, has_opacity
        self.branch: list[Layer] = []  # the last layer, and the groups that it is in
        self.kinds: set[int] = set()  # of the chunks so far
        self.work = 0

    def damaged(self, problem: str) -> AssetError:
        return damaged(self.document.path, problem)

    def limit(self, width: int, height: int, times: int = 1) -> None:
        self.work += width * height * times
        if width * height > MAX_PIXELS:
            problem = f"it holds a picture of {width}x{height}, and the limit is {MAX_PIXELS:,} pixels"
        elif self.work > MAX_WORK:
            problem = f"its frames, cels and slices have more than {MAX_WORK:,} pixels in all"
        else:
            return
        raise AssetError(
            problem, self.document.path, remedy="Make it smaller, or split it into several files."
        )

    def frame(self, data: _Bytes, chunks: int, duration: int) -> None:
        frames = self.document.frames
        frames.append(Frame(duration, frames[-1].palette if frames else bytes(1024)))
        for _ in range(chunks):
            size, kind = data.fields("IH")
            chunk = data.part(size - 6)
            self.kinds.add(kind)
            match kind:
                case 0x0004 | 0x0011 if 0x2019 not in self.kinds:
                    self.old_palette(chunk, six_bits=kind == 0x0011)
                case 0x2004:
                    self.layer(chunk)
                case 0x2005:
                    self.cel(chunk)
                case 0x2007:
                    self.profile(chunk)
                case 0x2018:
                    self.tags(chunk)
                case 0x2019:
                    self.palette(chunk)
                case 0x2022:
                    self.slice(chunk)
                case 0x2023:
                    self.tileset(chunk)
                case _ if kind not in _NOT_DRAWN:
                    problem = f"a chunk of type {kind:#06x}, which Aseprite 1.3 does not have, is left out"
                    warn(problem, self.document.path, remedy="Check the result, or export a sheet.")

    def profile(self, chunk: _Bytes) -> None:
        kind, flags, gamma = chunk.fields("HHi8x")
        if kind == 2:
            self.document.profile = chunk.take(*chunk.fields("I"))
        elif flags & 1 and abs(gamma / 65536 - 2.2) > 0.1:
            problem = f"its gamma of {gamma / 65536:.2g} is ignored, and its colours are taken as sRGB"
            warn(problem, self.document.path, remedy="In Sprite Properties, convert it to sRGB.")

    def set_colour(self, index: int, colour: bytes) -> None:
        frame = self.document.frames[-1]
        if index < 256:  # no pixel can name a later one
            frame.palette = frame.palette[: index * 4] + colour + frame.palette[index * 4 + 4 :]

    def old_palette(self, chunk: _Bytes, six_bits: bool) -> None:
        index = 0
        for _ in range(*chunk.fields("H")):
            skip, count = chunk.fields("BB")
            index += skip
            for _ in range(count or 256):
                colour = [(level << 2 | level >> 4) & 255 if six_bits else level for level in chunk.take(3)]
                self.set_colour(index, bytes([*colour, 255]))
                index += 1

    def palette(self, chunk: _Bytes) -> None:
        first, last = chunk.fields("4xII8x")
        for index in range(first, last + 1):
            flags, colour = chunk.fields("H4s")
            self.set_colour(index, colour)
            if flags & 1:
                chunk.text()

    def layer(self, chunk: _Bytes) -> None:
        flags, kind, level, blend, opacity = chunk.fields("3H4xHB3x")
        name = chunk.text()
        if kind > 2 or blend >= len(MODES):
            problem = f"layer {name!r} has a type or a blend mode that Aseprite 1.3 does not have"
            raise AssetError(problem, self.document.path, remedy="Flatten or remove that layer.")
        if level > MAX_DEPTH:
            problem = f"layer {name!r} is more than {MAX_DEPTH} groups deep"
            raise AssetError(problem, self.document.path, remedy="Move it out of some of them.")
        if level > len(self.branch):
            raise self.damaged(f"layer {name!r} is in a group that is not there")
        parent = self.branch[level - 1] if level else None
        background = bool(flags & 8)
        layer = Layer(
            index=len(self.document.layers),
            name=name,
            visible=flags & (1 | 64) == 1 and (not parent or parent.visible),
            hidden=flags & (1 | 64) != 1,
            background=background,
            group=kind == 1,
            blend=list(MODES)[0 if background else blend],
            opacity=opacity if self.has_opacity and not background else 255,
            tileset=chunk.fields("I")[0] if kind == 2 else None,
            parent=parent,
        )
        self.branch[level:] = [layer]
        self.document.layers.append(layer)

    def cel(self, chunk: _Bytes) -> None:
        document = self.document
        index, x, y, opacity, kind, z_index = chunk.fields("HhhBHh5x")
        if index >= len(document.layers):
            raise self.damaged("a cel is on a layer that is not there")
        layer = document.layers[index]
        if kind == 1:
            (link,) = chunk.fields("H")
            if link >= len(document.frames) or index not in document.frames[link].cels:
                raise self.damaged("a cel is linked to one that is not there")
            cel = replace(document.frames[link].cels[index], x=x, y=y, opacity=opacity, z_index=z_index)
        elif kind in (0, 2) and layer.tileset is None:
            width, height = chunk.fields("HH")
            cel = Cel(x, y, opacity, z_index, Grid(width, height, document.depth, chunk.rest(), kind == 2))
        elif kind == 3 and layer.tileset is not None:
            width, height, bits, *masks = chunk.fields("3H4I10x")
            if bits not in (8, 16, 32):
                raise self.damaged(f"its tile numbers have {bits} bits")
            cel = Cel(x, y, opacity, z_index, Grid(width, height, bits // 8, chunk.rest()), tuple(masks))
        else:
            raise self.damaged(f"a cel's type ({kind}) does not suit its layer")
        self.limit(cel.grid.width, cel.grid.height)
        if layer.tileset in document.tilesets:
            tiles = document.tilesets[layer.tileset].tiles
            self.limit(tiles.width, tiles.height)
            self.limit(document.width, document.height)  # which the tiles may cover
        elif layer.tileset is not None:
            remedy = "Convert the tilemap to a normal layer, or keep its tiles in this file."
            raise AssetError("a tilemap's tiles are not in this file", document.path, remedy=remedy)
        document.frames[-1].cels[index] = cel

    def tags(self, chunk: _Bytes) -> None:
        for _ in range(*chunk.fields("H8x")):
            first, last, direction, repeat = chunk.fields("HHBH10x")
            tag = Tag(chunk.text(), first, last, direction in (1, 3), direction in (2, 3), repeat)
            self.document.tags.append(tag)

    def slice(self, chunk: _Bytes) -> None:
        count, flags = chunk.fields("II4x")
        name, keys = chunk.text(), []
        for _ in range(count):
            (frame,), bounds = chunk.fields("I"), chunk.fields("iiII")
            centre = chunk.fields("iiII") if flags & 1 else None
            keys.append(Slice(frame, bounds, centre, chunk.fields("ii") if flags & 2 else None))
        self.document.slices.append((name, sorted(keys, key=lambda key: key.frame)))

    def tileset(self, chunk: _Bytes) -> None:
        number, flags, count, width, height = chunk.fields("3IHH16x")
        name = chunk.text()
        if not (width and height):
            raise self.damaged(f"the tiles of {name!r} have no size")
        if flags & 1:
            chunk.take(8)
        if flags & 2:
            self.limit(width, height * count)
            tiles = Grid(width, height * count, self.document.depth, chunk.take(*chunk.fields("I")))
            self.document.tilesets[number] = Tileset(width, height, tiles, zero_is_empty=bool(flags & 4))
