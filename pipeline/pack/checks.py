"""Refuses records that can be stored, but would mislead a game or make it read past a buffer."""

import math
from collections import Counter
from collections.abc import Mapping

from .contents import Pack
from .errors import PackError
from .layout import type_of
from .records import Blob, BlobKind, LayerKind, Stamp


def check_records(pack: Pack) -> None:
    """Expects every reference to have been checked."""
    pages = {page.name: page for page in pack.pages}
    for cell in pack.cells:
        page = pages[cell.page]
        if cell.x + cell.w > page.w or cell.y + cell.h > page.h:
            raise PackError(f"the cell '{cell.key}' reaches outside its page '{page.name}'")
    for seq in pack.seqs:
        if not seq.cells:
            raise PackError(f"the sequence '{seq.name}' has no cells")
        if seq.durations and len(seq.durations) != len(seq.cells):
            raise PackError(f"the sequence '{seq.name}' needs one duration for each cell, or none")
        if not seq.durations and not 0 < seq.fps < math.inf:
            raise PackError(f"the sequence '{seq.name}' needs an fps above 0")
    anims = Counter((anim.definition, anim.action, str(anim.facing)) for anim in pack.anims)
    for (definition, action, facing), count in anims.items():
        if count > 1:
            raise PackError(f"'{definition}' has two animations for '{action}' facing '{facing}'")
    for shape in pack.objects:
        if not shape.scene:
            raise PackError(f"the object '{shape.name}' names no scene")


def check_sizes(pack: Pack, blobs: Mapping[str, Blob]) -> None:
    for page in pack.pages:
        blob = blobs[page.blob]
        if blob.kind == BlobKind.RGBA and blob.size < page.w * page.h * 4:
            raise PackError(f"the blob '{blob.key}' is too small for {page.w} x {page.h} RGBA pixels")
    for layer in pack.layers:
        size = blobs[layer.blob].size if layer.blob else None
        if size is None:
            continue
        if layer.kind in (LayerKind.TILES, LayerKind.INTEGERS) and size < layer.columns * layer.rows * 4:
            raise PackError(f"the blob '{layer.blob}' is too small for {layer.columns} x {layer.rows} values")
        if layer.kind == LayerKind.STAMPS and size % type_of(Stamp).size:
            raise PackError(f"the blob '{layer.blob}' does not hold a whole number of stamps")
