"""From an atlas's sources to its files."""

import math
import posixpath
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import xxhash

from pipeline import AssetError, Rule
from pipeline.formats.textures import PICTURES
from pipeline.pictures.pixels import is_opaque
from pipeline.sprites import Layout, Sheet
from pipeline.system.cores import cores

from .header import c_header
from .libgdx import libgdx_atlas
from .packed import Packed
from .settings import Atlas
from .sources import Sources
from .web import json_hashes, phaser_multiatlas

OPAQUE_FORMATS = ("jpeg", "bc1", "bc4", "bc5")


def build(rule: Rule, table: Atlas) -> None:
    sources, layout = Sources(rule, table), _layout(rule, table)
    if table.format in OPAQUE_FORMATS:
        _refuse_transparency(sources, table)

    def output(name: str) -> Path:
        return rule.outputs[0].with_name(posixpath.basename(name))

    scales = []
    for scale in table.scales:
        frames, animations = sources.at(scale)
        sheet = Sheet(frames.values(), animations.values(), layout)
        if table.max_pages and len(sheet.sizes) > table.max_pages:
            problem = (
                f"the atlas {table.name!r} needs {len(sheet.sizes)} pages; `max_pages` is {table.max_pages}"
            )
            raise AssetError(problem, "assets.toml", remedy="Raise it or `max_size`, or take sprites out.")
        scales.append(packed := Packed(table, scale, frames, animations, sheet))
        if table.json:
            for page, text in enumerate(json_hashes(packed)):
                output(table.file_name(scale, ".json", page)).write_bytes(text)
        if "libgdx" in table.export:
            output(table.file_name(scale, ".atlas")).write_bytes(libgdx_atlas(packed).encode())
        if "phaser" in table.export:
            output(table.file_name(scale, ".phaser.json")).write_bytes(phaser_multiatlas(packed))
    if "c" in table.export:
        rule.outputs[-1].write_bytes(c_header(scales).encode())

    def write_page(job: tuple[Packed, int]) -> None:
        packed, page = job
        image = packed.sheet.compose(page)
        if table.format in OPAQUE_FORMATS:
            image.putalpha(255)  # or the padding turns black, and darkens the edges beside it
        path = output(packed.image_key(page))
        if not rule.reuse(path, b"%dx%d" % image.size + xxhash.xxh3_128_digest(image.tobytes())):
            path.write_bytes(table.encoding().encode(image))

    pages = [(each, page) for each in scales for page in range(len(each.sheet.sizes))]
    # Encoders use all cores for one page, so a few pages at a time are enough to keep them busy.
    with ThreadPoolExecutor(min(4, cores())) as threads:
        list(threads.map(write_page, pages))


def _layout(rule: Rule, table: Atlas) -> Layout:
    obstacle = None
    if "phaser" in table.export:
        obstacle = "Phaser cannot draw rotated frames", "Remove `rotate`."
    elif "libgdx" in table.export and table.json:
        obstacle = (
            "libGDX and the JSON form turn frames opposite ways",
            "Set `json = false`, or remove `rotate`.",
        )
    if table.rotate and obstacle:
        rule.warn(
            f"the atlas {table.name!r} is not rotated: {obstacle[0]}", "assets.toml", remedy=obstacle[1]
        )
    block = 1 if table.format in (*PICTURES, "rgba8") else 4  # WebGL and Direct3D want whole blocks
    reach = max(Layout.bleed, block) if table.bleed is True else table.bleed
    return Layout(
        max_size=table.max_size,
        padding=table.padding,
        border=table.border,
        extrude=table.extrude,
        dedupe=table.dedupe,
        whole_animations=table.whole_animations,
        rotate=table.rotate and not obstacle,
        clockwise="libgdx" not in table.export,
        power_of_two=table.power_of_two,
        square=table.square,
        multiple=math.lcm(table.multiple_of, block),
        align=table.align,
        # The encoder premultiplies, after it has made the mips, and that would erase what is bled.
        bleed=0 if table.premultiply else reach,
    )


def _refuse_transparency(sources: Sources, table: Atlas) -> None:
    for frame in sources.frames.values():
        if not is_opaque(frame.image):
            problem = f"{frame.name!r} has transparent pixels, which {table.format} cannot hold"
            remedy = "Choose a `format` with alpha, such as png, webp, bc7 or astc4x4."
            raise AssetError(problem, frame.path, remedy=remedy)
