"""The tiles that no scene uses: a pack of their own for each tileset, so that no game reads them at boot."""

import numpy as np
from numpy.typing import NDArray

from pipeline.pack import BlobKind, Pack, Point
from pipeline.pack.blocks import Stored, store
from pipeline.sprites.batches import just_call
from pipeline.sprites.frames import Pixels
from pipeline.sprites.pages import Layout

from .draft import Draft
from .pages import add_pages
from .tilesets import Tiles


def add_spare_tiles(draft: Draft, tiles: Tiles, layout: Layout, compression: str) -> None:
    images = {name: draft.images[name] for name in tiles.images()}
    used = np.array(sorted(tiles.defined), np.int64)
    tileset = tiles.name, tiles.content, tiles.place if tiles.tileset.fits_places else Point()
    if stored := draft.part(_spare_pack, tileset, images, used, draft.trim, layout, compression):
        draft.pack.blob_put(f"spare/{tiles.name}", BlobKind.BYTES, stored)


def _spare_pack(
    tileset: tuple[str, bytes, Point],
    images: dict[str, Pixels],
    used: NDArray[np.int64],
    trim: int | None,
    layout: Layout,
    compression: str,
) -> Stored | None:
    draft = Draft(Pack(), just_call, trim)
    draft.images = images
    Tiles(draft, *tileset).define_all_but(set(used.tolist()))
    if not draft.defs:
        return None
    add_pages(draft, layout, compression)
    return store(draft.pack.to_bytes(compression=compression), compression)
