"""From a rule's inputs to the written pack."""

import gc
import posixpath
from pathlib import Path

from pipeline import Rule
from pipeline.pack import BlobKind, Pack
from pipeline.pack.writer import Writer

from .settings import PackTable

KINDS = {
    f".{kind}": kind for kind in (BlobKind.PNG, BlobKind.OGG, BlobKind.WAV, BlobKind.TTF, BlobKind.WOFF2)
}


def build_pack(rule: Rule, table: PackTable) -> None:
    files, sprites, scenes = (_by_key(rule, role) for role in PackTable.takes)
    pack = Pack()
    for key in files:  # their bytes come last, so that nothing else depends on them
        pack.blob_put(key, KINDS.get(posixpath.splitext(key)[1].lower(), BlobKind.BYTES), b"")
    # Nearly all of a pack's many records live to the end, so looking for garbage among them is time lost.
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        if sprites or scenes:
            # Pillow and numpy take longer to load than a pack of plain files takes to build.
            from .scenes import with_sprites_and_scenes

            writer = with_sprites_and_scenes(rule, table, pack, sprites, scenes)
        else:
            writer = Writer(pack)
        writer.sources |= files
        stem = rule.outputs[0].parent / posixpath.basename(table.name)
        writer.write(stem, table.single, table.hashed, table.compression)
    finally:
        gc.set_threshold(*thresholds)


def _by_key(rule: Rule, role: str) -> dict[str, Path]:
    paths = (rule.inputs[index] for index in rule.params[role])
    return dict(sorted((rule.key(path), path) for path in paths))
