"""From an atlas's sources to its files."""

import math
import posixpath
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pipeline import AssetError, Rule
from pipeline.formats.textures import WITHOUT_ALPHA
from pipeline.pictures.pixels import is_opaque
from pipeline.sprites.frames import Frame
from pipeline.sprites.loading import load_sprites, scaled_frames
from pipeline.sprites.pages import Layout
from pipeline.sprites.sheet import Sheet
from pipeline.system.cores import cores

from .header import c_header
from .libgdx import libgdx_atlas
from .packed import Packed
from .settings import Atlas
from .web import json_hashes, phaser_multiatlas

OPAQUE_FORMATS = (*WITHOUT_ALPHA, "bc1")
# Each export's engine, and the formats that its loader of atlases reads.
ENGINES = {"phaser": ("Phaser", ("png", "webp", "jpeg")), "libgdx": ("libGDX", ("png", "jpeg"))}


def build(rule: Rule, table: Atlas) -> None:
    encoding = table.encoding()
    files = {rule.key(path): path for path in rule.inputs}
    sprites = load_sprites(files, table, rule.part, as_data=not encoding.srgb)
    if not sprites.frames:
        problem = f"the atlas {table.name!r} has no frames"
        raise AssetError(problem, "assets.toml", remedy="Check its `files` and `layers`.")
    layout, animations = _layout(rule, table), sprites.animations
    _warn_of_unreadable_pages(rule, table)
    if encoding.format in OPAQUE_FORMATS:
        _refuse_transparency(sprites.frames.values(), table)

    def output(name: str) -> Path:
        return rule.outputs[0].with_name(posixpath.basename(name))

    scales = []
    for scale in table.scales:
        frames = sprites.frames
        if scale != 1:
            frames = scaled_frames(frames, table, rule.part, scale, table.filter == "nearest", encoding.srgb)
        sheet = Sheet(frames.values(), animations.values(), layout, rule.part)
        if table.max_pages and len(sheet.pages) > table.max_pages:
            problem = (
                f"the atlas {table.name!r} needs {len(sheet.pages)} pages; `max_pages` is {table.max_pages}"
            )
            raise AssetError(problem, "assets.toml", remedy="Raise it or `max_size`, or take sprites out.")
        scales.append(packed := Packed(table, scale, frames, animations, sheet))
        if table.json:
            for page, text in enumerate(json_hashes(packed)):
                output(packed.key(".json", page)).write_bytes(text)
        if "libgdx" in table.export:
            output(packed.key(".atlas")).write_bytes(libgdx_atlas(packed).encode())
        if "phaser" in table.export:
            output(packed.key(".phaser.json")).write_bytes(phaser_multiatlas(packed))
    if "c" in table.export:
        rule.outputs[-1].write_bytes(c_header(scales).encode())

    def write_page(job: tuple[Packed, int]) -> None:
        packed, page = job
        path = output(packed.image_key(page))
        if rule.reuse(path, packed.sheet.pages[page].digest()):
            return
        image = packed.sheet.pages[page].compose()
        if encoding.format in OPAQUE_FORMATS:
            image.putalpha(255)  # or the padding turns black, and darkens the edges beside it
        path.write_bytes(encoding.encode(image, rule=rule))

    pages = [(each, page) for each in scales for page in range(len(each.sheet.pages))]
    rule.made_from(
        {
            output(key): [frame.path for frame in frames]
            for each in scales
            for page, frames in enumerate(each.by_page())
            for key in (each.image_key(page), each.key(".json", page))
        }
    )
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
    block = 1 if table.encoding().block == (1, 1) else 4  # WebGL and Direct3D want whole blocks
    reach = max(Layout.bleed, block) if table.bleed is True else table.bleed
    return Layout(
        max_size=table.max_size,
        padding=table.padding,
        border=table.border,
        extrude=table.extrude,
        dedupe=table.dedupe,
        whole_animations=table.whole_animations,
        stable=table.stable,
        rotate=table.rotate and not obstacle,
        clockwise="libgdx" not in table.export,
        power_of_two=table.power_of_two,
        square=table.square,
        multiple=math.lcm(table.multiple_of, block),
        align=table.align,
        # The encoder premultiplies, after it has made the mips, and that would erase what is bled.
        bleed=0 if table.premultiply else reach,
    )


def _warn_of_unreadable_pages(rule: Rule, table: Atlas) -> None:
    format = table.encoding().format
    for export, (engine, formats) in ENGINES.items():
        if export in table.export and format not in formats:
            problem = f"{engine} cannot load the {format} pages that the atlas {table.name!r} exports for it"
            remedy = f"Set `format` to {' or '.join(formats)}, or take {export!r} out of `export`."
            rule.warn(problem, "assets.toml", remedy=remedy)


def _refuse_transparency(frames: Iterable[Frame], table: Atlas) -> None:
    for frame in frames:
        if not is_opaque(frame.pixels.image()):
            problem = f"{frame.name!r} has transparent pixels, which {table.encoding().format} cannot hold"
            remedy = "Choose a `format` with alpha, such as png, webp, bc7 or astc4x4."
            raise AssetError(problem, frame.path, remedy=remedy)
