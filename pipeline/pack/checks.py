"""Refuses records that can be stored, but would mislead a game or make it read past a buffer."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from .contents import Contents
from .errors import PackError
from .layout import STAMP
from .records import Blob, BlobKind, Cell, Layer, LayerKind, PageInfo, Seq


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
        case PageInfo():
            blob = blobs[record.blob]
            if blob.kind == BlobKind.RGBA and blob.size < record.w * record.h * 4:
                return f"the blob '{blob.key}' is too small for {record.w} x {record.h} RGBA pixels"
        case Layer(kind=LayerKind.TILES | LayerKind.INTEGERS) if record.blob:
            if blobs[record.blob].size < record.columns * record.rows * 4:
                return f"the blob '{record.blob}' is too small for {record.columns} x {record.rows} values"
        case Layer(kind=LayerKind.STAMPS) if record.blob:
            if blobs[record.blob].size % STAMP.size:
                return f"the blob '{record.blob}' does not hold a whole number of stamps"
    return ""


def check_records(pack: Contents) -> None:
    """All that can be refused before a blob is read. Expects every reference to have been checked."""
    _refuse_misfits([*pack.cells, *pack.seqs], {page.name: page for page in pack.pages}, {})
    for seq in pack.seqs:
        if not seq.durations and not 0 < seq.fps < math.inf:
            raise PackError(f"the sequence '{seq.name}' needs an fps above 0")
    anims = Counter((anim.definition, anim.action, str(anim.facing)) for anim in pack.anims)
    for (definition, action, facing), count in anims.items():
        if count > 1:
            raise PackError(f"'{definition}' has two animations for '{action}' facing '{facing}'")
    for shape in pack.objects:
        if not shape.scene:
            raise PackError(f"the object '{shape.name}' names no scene")


def check_sizes(pack: Contents, blobs: Mapping[str, Blob]) -> None:
    _refuse_misfits([*pack.pages, *pack.layers], {}, blobs)


def _refuse_misfits(
    records: Iterable[object], pages: Mapping[str, PageInfo], blobs: Mapping[str, Blob]
) -> None:
    for record in records:
        if problem := misfit(record, pages, blobs):
            raise PackError(problem)
