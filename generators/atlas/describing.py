"""All of an atlas that does not depend on its pixels: where the frames lie, and the files that say so."""

from typing import NamedTuple

from pipeline import AssetError, Rule
from pipeline.sprites.loading import load_sprites
from pipeline.sprites.outlines import Outlines
from pipeline.sprites.pages import Layout, Page
from pipeline.sprites.sheet import Sheet

from .header import c_header
from .libgdx import libgdx_atlas
from .packed import Packed
from .settings import Atlas
from .web import json_hashes, phaser_multiatlas


class Described(NamedTuple):
    pages: list[dict[str, Page]]  # for each scale, by the key of the page's picture
    files: dict[str, bytes]  # by key
    header: bytes
    sources: dict[str, list[int]]  # for each file of a page, the places in `Outlines.files` of what it holds


def describe(rule: Rule, table: Atlas, layout: Layout, by_scale: list[Outlines]) -> Described:
    scales = [_pack(rule, table, layout, *each) for each in zip(table.scales, by_scale, strict=True)]
    header = c_header([packed for packed, _ in scales]).encode() if "c" in table.export else b""
    described = Described([], {}, header, {})
    for packed, source_of in scales:
        described.pages.append({packed.image_key(n): page for n, page in enumerate(packed.sheet.pages)})
        if table.json:
            for page, text in enumerate(json_hashes(packed)):
                described.files[packed.key(".json", page)] = text
        if "libgdx" in table.export:
            described.files[packed.key(".atlas")] = libgdx_atlas(packed).encode()
        if "phaser" in table.export:
            described.files[packed.key(".phaser.json")] = phaser_multiatlas(packed)
        for page, frames in enumerate(packed.by_page()):
            sources = sorted({source_of[frame.name] for frame in frames})
            described.sources.update((packed.key(ending, page), sources) for ending in table.page_endings())
    return described


def _pack(
    rule: Rule, table: Atlas, layout: Layout, scale: float, outlines: Outlines
) -> tuple[Packed, dict[str, int]]:
    """With the place of each frame's file."""
    frames, animations, files = load_sprites(outlines, table)
    if not frames:
        problem = f"the atlas {table.name!r} has no frames"
        raise AssetError(problem, "assets.toml", remedy="Check its `files` and `layers`.")
    sheet = Sheet(frames.values(), animations.values(), layout, rule.part)
    if table.max_pages and len(sheet.pages) > table.max_pages:
        problem = f"the atlas {table.name!r} needs {len(sheet.pages)} pages; `max_pages` is {table.max_pages}"
        raise AssetError(problem, "assets.toml", remedy="Raise it or `max_size`, or take sprites out.")
    source_of = {frame.name: place for place, own in enumerate(files.values()) for frame in own}
    return Packed(table, scale, frames, animations, sheet), source_of
