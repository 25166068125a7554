"""The tiles that no scene uses: a pack of their own for each tileset, so that no game reads them at boot."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.pack import BlobKind, Pack, Point
from pipeline.pack.blocks import Stored, store
from pipeline.sprites.batches import just_call
from pipeline.sprites.frames import Pixels
from pipeline.sprites.pages import Layout

from .draft import Draft
from .pages import add_pages, stored_page
from .tilesets import Tiles


class _Unused(NamedTuple):
    """All of a tileset but the tiles in `used`."""

    name: str
    content: bytes
    place: Point
    used: NDArray[np.int64]


def add_spare_tiles(draft: Draft, tilesets: list[Tiles], layout: Layout, compression: str) -> None:
    """Tilesets with the same images share one pack, which is stored once under all their keys."""
    sharing = defaultdict(list)
    for tiles in tilesets:
        sharing[tuple(sorted(set(tiles.images())))].append(tiles)
    for names, some in sharing.items():
        images = {name: draft.images[name] for name in names}
        unused = [
            _Unused(each.name, each.content, each.place, np.array(sorted(each.defined), np.int64))
            for each in some
        ]
        if stored := draft.part(_spare_pack, unused, images, draft.trim, layout, compression):
            for tiles in some:
                draft.pack.blob_put(f"spare/{tiles.name}", BlobKind.BYTES, stored)


def _spare_pack(
    tilesets: list[_Unused], images: dict[str, Pixels], trim: int | None, layout: Layout, compression: str
) -> Stored | None:
    draft = Draft(Pack(), just_call, trim)
    draft.images = images
    for name, content, place, used in tilesets:
        Tiles(draft, name, content, place).define_all_but(set(used.tolist()))
    if not draft.defs:
        return None
    for key, page in add_pages(draft, layout).items():
        draft.pack.sources[key] = BlobKind.RGBA, partial(stored_page, page, compression)
    return store(draft.pack.to_bytes(compression=compression), compression)
