"""Cells on pages, grouped so that a scene fetches few pictures that it does not show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import cast

import numpy as np
import xxhash
from PIL import Image

from pipeline.pack import BlobKind, Box, Cell, PageInfo, Point, Property, PropertyKind
from pipeline.pack.blocks import Stored, store
from pipeline.pictures.pixels import premultiply
from pipeline.sprites.batches import map_parts
from pipeline.sprites.frames import Frame
from pipeline.sprites.pages import Layout, Page
from pipeline.sprites.sheet import Sheet

from .draft import ORIGIN, Draft
from .images import boxes_of, cut_blocks


def add_pages(draft: Draft, layout: Layout) -> dict[str, Page]:
    """Returns them by the keys of their blobs, which are still empty."""
    pack, cells_of, by_key = draft.pack, draft.pack.cells_shown(), {}
    named = _named_by_properties(draft, cells_of)
    for group, keys in _groups(draft, cells_of, named).items():
        # Each picture that goes onto a page, and the cells in it, whose x and y count from its corner.
        pictures = [*_frames(draft, keys), *_blocks(draft, keys, layout)]
        cells_in = {frame.name: cells for frame, cells in pictures}
        pages = 0
        for sheet in _sheets(draft, [frame for frame, _ in pictures], layout):
            names = [f"{group}/{pages + number}" for number in range(len(sheet.pages))]
            pages += len(names)
            for name, page in zip(names, sheet.pages, strict=True):
                pack.pages.append(PageInfo(name, *page.size, blob=f"page/{name}"))
                pack.blob_put(f"page/{name}", BlobKind.RGBA, b"")
                by_key[f"page/{name}"] = page
            for picture, (number, x, y, _) in sheet.places.items():
                for cell in cells_in[picture]:
                    cell.page, cell.x, cell.y = names[number], cell.x + x, cell.y + y
                pack.cells += cells_in[picture]
    page_of = {cell.key: cell.page for cell in pack.cells}
    for scene in pack.scenes:
        files, cells = named[scene.name]
        scene.blobs = sorted(files | {f"page/{page_of[cell]}" for cell in cells})
    return by_key


def stored_page(page: Page, compression: str) -> Stored:
    texels = page.texels().view("<u4")
    # Only pixels that are neither opaque nor blank change, and most pages have few.
    changing = (texels < 0xFF000000) & (texels != 0)
    if some := texels[changing].tobytes():
        multiplied = premultiply(Image.frombytes("RGBA", (len(some) // 4, 1), some))
        texels[changing] = np.frombuffer(multiplied.tobytes(), "<u4")
    return store(texels.tobytes(), compression)


def _frames(draft: Draft, keys: list[str]) -> Iterator[tuple[Frame, list[Cell]]]:
    """The cells of sprites get their boxes later, since those depend on pixels."""
    frames = {key: draft.frames[key] for key in keys if key in draft.frames}
    images = {
        key: (each.pixels, each.offset) for key, each in frames.items() if key not in draft.sprite_frames
    }
    boxes = map_parts(draft.part, boxes_of, images)
    for key, frame in frames.items():
        origin = Point(*frame.pivot) if frame.pivot else ORIGIN
        measures = (*frame.pixels.size, origin, Point(*frame.offset), *frame.size)
        yield frame, [Cell(key, "", 0, 0, *measures, cast("list[Box]", boxes.get(key, [])))]


def _blocks(draft: Draft, keys: list[str], layout: Layout) -> Iterator[tuple[Frame, list[Cell]]]:
    by_image = defaultdict(list)
    for key in keys:
        if key in draft.cuts:
            image, (x, y, w, h) = draft.cuts[key]
            by_image[image].append((y, x, w, h, key))
    for image, cuts in sorted(by_image.items()):
        cuts.sort()  # so that the order in which maps use tiles changes no page
        parts = np.array([(x, y, w, h) for y, x, w, h, _ in cuts], np.int64)
        for number, (pixels, tiles) in enumerate(draft.part(cut_blocks, draft.images[image], parts, layout)):
            cells = []
            for index, x, y, boxes in tiles:
                _, _, w, h, key = cuts[index]
                cells.append(Cell(key, "", x, y, w, h, boxes=cast("list[Box]", boxes)))
            name = f"{image}#block {number}"
            yield Frame(name, name, Path(), pixels.size, pixels), cells


def _sheets(draft: Draft, frames: list[Frame], layout: Layout) -> Iterator[Sheet]:
    """A picture that is too large for a page, such as a backdrop, is a page by itself."""
    room = layout.max_size - 2 * layout.extrude
    if small := [frame for frame in frames if max(frame.pixels.size) <= room]:
        yield Sheet(small, [], layout, draft.part)
    for frame in frames:
        if (side := max(frame.pixels.size)) > room:
            yield Sheet([frame], [], replace(layout, max_size=side, extrude=0))


def _named_by_properties(draft: Draft, cells_of: dict[str, set[str]]) -> dict[str, tuple[set[str], set[str]]]:
    """For each scene, the blobs and cells that its properties name: its music, and what it spawns."""
    pack, file = draft.pack, PropertyKind.FILE
    naming = {name: each.properties for name, each in draft.defs.items() if each.properties}
    holders: Iterable[tuple[str, list[Property]]] = chain(
        ((scene.name, scene.properties) for scene in pack.scenes),
        ((each.scene, each.properties) for each in pack.layers),
        draft.objects_files.items(),
        ((each.scene, each.properties) for each in pack.placed),
        ((layer.scene, naming[tile]) for layer in pack.layers for tile in naming.keys() & layer.tiles),
    )
    named: dict[str, tuple[set[str], set[str]]] = {scene.name: (set(), set()) for scene in pack.scenes}
    for scene, properties in holders:
        for each in properties:
            if each.kind == file:
                files, cells = named[scene]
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
) -> dict[str, list[str]]:
    """The cells that share pages, by the name of those pages: all that the same scenes use."""
    shown = {scene: set[str]() for scene in named}
    used_by = {scene: set(cells) for scene, (_, cells) in named.items()}
    for each in draft.pack.placed:
        shown[each.scene].add(each.definition)
    for layer in draft.pack.layers:
        shown[layer.scene].update(layer.tiles)
        used_by[layer.scene].update([layer.cell] if layer.cell else [])

    # The used tiles of one image stay together, so that a layer is drawn from one texture.
    unit_of = {key: key for key in sorted(draft.frames)} | {key: cut[0] for key, cut in draft.cuts.items()}
    scenes_of = defaultdict(list)
    for scene, cells in sorted(used_by.items()):
        cells.update(*map(cells_of.__getitem__, shown[scene]))
        for unit in set(map(unit_of.__getitem__, cells)):
            scenes_of[unit].append(scene)
    names = {unit: _group_name(scenes) for unit, scenes in scenes_of.items()}

    used = set[str]().union(*used_by.values())
    groups = defaultdict(list)
    for key, unit in unit_of.items():
        unused = "sprites" if key in draft.sprite_frames else "spare"
        groups[names[unit] if key in used else unused].append(key)
    return groups


def _group_name(scenes: list[str]) -> str:
    if len(scenes) == 1:
        return f"scene/{scenes[0]}"
    return f"shared/{xxhash.xxh3_64_hexdigest(chr(0).join(scenes).encode())}"
