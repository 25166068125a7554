"""From a rule's inputs to the written pack."""

import gc
import posixpath
from pathlib import Path

from pipeline import Rule
from pipeline.pack import BlobKind, Pack

from .settings import PackTable

KINDS = {
    f".{kind}": kind for kind in (BlobKind.PNG, BlobKind.OGG, BlobKind.WAV, BlobKind.TTF, BlobKind.WOFF2)
}


def build_pack(rule: Rule, table: PackTable) -> None:
    files, sprites, scenes = (_by_key(rule, role) for role in PackTable.takes)
    pack = Pack()
    for key, path in files.items():
        pack.blob_put(key, KINDS.get(posixpath.splitext(key)[1].lower(), BlobKind.BYTES), path)
    # Nearly all of a pack's many records live to the end, so looking for garbage among them is time lost.
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        if sprites or scenes:
            # Pillow and numpy take longer to load than a pack of plain files takes to build.
            from .scenes import add_sprites_and_scenes

            add_sprites_and_scenes(rule, table, pack, sprites, scenes)
        stem = rule.outputs[0].parent / posixpath.basename(table.name)
        pack.write(stem, single=table.single, hashed=table.hashed, compression=table.compression)
    finally:
        gc.set_threshold(*thresholds)


def _by_key(rule: Rule, role: str) -> dict[str, Path]:
    paths = (rule.inputs[index] for index in rule.params[role])
    return dict(sorted((rule.key(path), path) for path in paths))
