"""Refuses records that can be stored, but would mislead a game or make it read past a buffer."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from .contents import Contents
from .errors import PackError
from .layout import STAMP
from .records import Blob, BlobKind, Cell, Layer, LayerKind, Object, PageInfo, Seq

BlobUse = tuple[str, str, int, int]  # a blob's key, "page" or a `LayerKind`, and the columns and rows in it


def misfit(record: object, pages: Mapping[str, PageInfo], blobs: Mapping[str, Blob]) -> str:
    """What is wrong with a record's sizes, if anything. The writer and the reader both ask."""
    match record:
        case Cell():
            page = pages[record.page]
            if record.x + record.w > page.w or record.y + record.h > page.h:
                return f"the cell '{record.key}' reaches outside its page '{page.name}'"
        case Seq(cells=[]):
            return f"the sequence '{record.name}' has no cells"
        case Seq() if len(record.durations) not in (0, len(record.cells)):
            return f"the sequence '{record.name}' needs one duration for each cell, or none"
        case PageInfo() | Layer() if record.blob:
            return _blob_misfit(blob_use(record), blobs)
    return ""


def blob_use(record: PageInfo | Layer) -> BlobUse:
    if isinstance(record, PageInfo):
        return record.blob, "page", record.w, record.h
    return record.blob, str(record.kind), record.columns, record.rows


def _blob_misfit(use: BlobUse, blobs: Mapping[str, Blob]) -> str:
    key, kind, columns, rows = use
    blob = blobs[key]
    if kind == "page" and blob.kind == BlobKind.RGBA and blob.size < columns * rows * 4:
        return f"the blob '{key}' is too small for {columns} x {rows} RGBA pixels"
    if kind in (LayerKind.TILES, LayerKind.INTEGERS) and blob.size < columns * rows * 4:
        return f"the blob '{key}' is too small for {columns} x {rows} values"
    if kind == LayerKind.STAMPS and blob.size % STAMP.size:
        return f"the blob '{key}' does not hold a whole number of stamps"
    return ""


def check_records(pack: Contents) -> None:
    """All that can be refused before a blob is read. Expects every reference to have been checked."""
    pages = {page.name: page for page in pack.pages}
    _refuse(misfit(record, pages, {}) for record in (*pack.cells, *pack.seqs))
    for seq in pack.seqs:
        if not seq.durations and not 0 < seq.fps < math.inf:
            raise PackError(f"the sequence '{seq.name}' needs an fps above 0")
    anims = Counter((anim.definition, anim.action, str(anim.facing)) for anim in pack.anims)
    for (definition, action, facing), count in anims.items():
        if count > 1:
            raise PackError(f"'{definition}' has two animations for '{action}' facing '{facing}'")
    for shape in pack.objects:
        if isinstance(shape, Object) and not shape.scene:
            raise PackError(f"the object '{shape.name}' names no scene")


def check_sizes(uses: Iterable[BlobUse], blobs: Mapping[str, Blob]) -> None:
    _refuse(_blob_misfit(use, blobs) for use in uses)


def _refuse(problems: Iterable[str]) -> None:
    for problem in filter(None, problems):
        raise PackError(problem)
