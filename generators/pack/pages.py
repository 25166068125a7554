"""Cells on pages, grouped so that a scene fetches few pictures that it does not show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import xxhash

from pipeline.pack import BlobKind, Box, Cell, PageInfo, Point, Property, PropertyKind
from pipeline.sprites import Frame, Layout, Sheet

from .collision import collision_boxes
from .draft import Draft


def add_pages(draft: Draft, layout: Layout) -> None:
    pack, page_of = draft.pack, {}
    cells_of = pack.cells_shown()
    named = _named_by_properties(draft, cells_of)
    for group, frames in _groups(draft, cells_of, named).items():
        pages = 0
        for sheet in _sheets(frames, layout):
            names = [f"{group}/{pages + number}" for number in range(len(sheet.sizes))]
            pages += len(names)
            for number, name in enumerate(names):
                pack.pages.append(PageInfo(name, *sheet.sizes[number], blob=f"page/{name}"))
                pack.blob_put(f"page/{name}", BlobKind.RGBA, partial(_pixels, sheet, number))
            for key, place in sheet.places.items():
                page_of[key] = names[place.page]
                pack.cells.append(_cell(draft.frames[key], names[place.page], place.x, place.y))
    for scene in pack.scenes:
        files, cells = named[scene.name]
        scene.blobs = sorted(files | {f"page/{page_of[cell]}" for cell in cells})


def _pixels(sheet: Sheet, number: int) -> bytes:
    return sheet.compose(number).tobytes()


def _cell(frame: Frame, page: str, x: int, y: int) -> Cell:
    left, top = frame.offset
    boxes = collision_boxes(np.asarray(frame.image.getchannel("A")))
    cell = Cell(frame.name, page, x, y, *frame.image.size, Point(*frame.pivot or (0, 0)), Point(left, top))
    cell.full_w, cell.full_h = frame.size
    cell.boxes = [Box(left + x, top + y, w, h) for x, y, w, h in boxes]
    return cell


def _sheets(frames: list[Frame], layout: Layout) -> Iterator[Sheet]:
    """A picture that is too large for a page, such as a backdrop, is a page by itself."""
    room = layout.max_size - 2 * layout.extrude
    if small := [frame for frame in frames if max(frame.image.size) <= room]:
        yield Sheet(small, [], layout)
    for frame in frames:
        if (side := max(frame.image.size)) > room:
            yield Sheet([frame], [], replace(layout, max_size=side, extrude=0))


def _named_by_properties(draft: Draft, cells_of: dict[str, set[str]]) -> dict[str, tuple[set[str], set[str]]]:
    """For each scene, the blobs and cells that its properties name: its music, and what it spawns."""
    pack = draft.pack
    holders: Iterable[tuple[str, list[Property]]] = chain(
        ((scene.name, scene.properties) for scene in pack.scenes),
        ((each.scene, each.properties) for each in pack.layers),
        ((each.scene, each.properties) for each in pack.objects),
        ((each.scene, each.properties) for each in pack.placed),
        ((layer.scene, draft.defs[tile].properties) for layer in pack.layers for tile in layer.tiles),
    )
    named: dict[str, tuple[set[str], set[str]]] = {scene.name: (set(), set()) for scene in pack.scenes}
    for scene, properties in holders:
        files, cells = named[scene]
        for each in properties:
            if each.kind == PropertyKind.FILE:
                if each.text in pack.sources:
                    files.add(each.text)
                # An instance's own sprite is needed only where the instance is.
                if each.name != "sprite" and (sprite := draft.sprite_files.get(each.text)):
                    cells |= cells_of[sprite.name]
    for scene, definitions in draft.mentioned.items():
        named[scene][1].update(*(cells_of[name] for name in definitions))
    return named


def _groups(
    draft: Draft, cells_of: dict[str, set[str]], named: dict[str, tuple[set[str], set[str]]]
) -> dict[str, list[Frame]]:
    """The frames that share pages, by the name of those pages: all that the same scenes use."""
    shown = {(each.scene, each.definition) for each in draft.pack.placed}
    shown |= {(layer.scene, tile) for layer in draft.pack.layers for tile in layer.tiles}
    uses = {(scene, cell) for scene, definition in shown for cell in cells_of[definition]}
    uses |= {(layer.scene, layer.cell) for layer in draft.pack.layers if layer.cell}
    uses |= {(scene, cell) for scene, (_, cells) in named.items() for cell in cells}

    # The used tiles of one image stay together, so that a layer is drawn from one texture.
    scenes_of = defaultdict(set)
    for scene, cell in uses:
        scenes_of[draft.sheet_of.get(cell, cell)].add(scene)
    names = {unit: _group_name(sorted(scenes)) for unit, scenes in scenes_of.items()}

    used = {cell for _, cell in uses}
    free = {cell for name in draft.sprites for cell in cells_of[name]}
    groups = defaultdict(list)
    for key, frame in draft.frames.items():
        if key in used:
            groups[names[draft.sheet_of.get(key, key)]].append(frame)
        else:
            groups["sprites" if key in free else "spare"].append(frame)
    return groups


def _group_name(scenes: list[str]) -> str:
    if len(scenes) == 1:
        return f"scene/{scenes[0]}"
    return f"shared/{xxhash.xxh3_64_hexdigest(chr(0).join(scenes).encode())}"
