"""From an atlas's sources to its files."""

import math
import posixpath
from concurrent.futures import ThreadPoolExecutor
from itertools import starmap
from pathlib import Path

from pipeline import AssetError, Rule
from pipeline.formats.textures import WITHOUT_ALPHA
from pipeline.formats.textures.bands import write_drawing
from pipeline.pictures.pixels import is_opaque
from pipeline.sprites.batches import map_parts
from pipeline.sprites.loading import read_sprites, scaled_sprites
from pipeline.sprites.outlines import Contents, ReadFile, outlines_of
from pipeline.sprites.pages import Layout, Page
from pipeline.system.cores import cores

from .describing import describe
from .settings import Atlas

OPAQUE_FORMATS = (*WITHOUT_ALPHA, "bc1")
# Each export's engine, and the formats that its loader of atlases reads.
ENGINES = {"phaser": ("Phaser", ("png", "webp", "jpeg")), "libgdx": ("libGDX", ("png", "jpeg"))}


def build(rule: Rule, table: Atlas) -> None:
    encoding = table.encoding()
    files = {rule.key(path): path for path in rule.inputs}
    read = read_sprites(files, table, rule.part, as_data=not encoding.srgb)
    layout = _layout(rule, table)
    _warn_of_unreadable_pages(rule, table)
    if encoding.format in OPAQUE_FORMATS:
        map_parts(rule.part, _refuse_transparency, {k: (files[k], read[k]) for k in read}, encoding.format)

    def at(scale: float) -> dict[str, ReadFile]:
        if scale == 1:
            return read
        return scaled_sprites(read, files, table, rule.part, scale, table.filter == "nearest", encoding.srgb)

    outlines, pictures = zip(*(outlines_of(at(scale), files) for scale in table.scales), strict=True)
    described = rule.part(describe, rule, table, layout, list(outlines))

    def output(key: str) -> Path:
        return rule.outputs[0].with_name(posixpath.basename(key))

    for key, content in described.files.items():
        if not rule.reuse(output(key), content):
            output(key).write_bytes(content)
    if described.header:
        rule.outputs[-1].write_bytes(described.header)
    paths = [files[key] for key in read]
    rule.made_from({output(key): [paths[n] for n in places] for key, places in described.sources.items()})

    def write_page(key: str, page: Page) -> None:
        if rule.reuse(output(key), page.digest()):
            return
        if encoding.format in OPAQUE_FORMATS:
            image = page.compose()
            image.putalpha(255)  # or the padding turns black, and darkens the edges beside it
            output(key).write_bytes(encoding.encode(image, rule=rule))
        else:
            output(key).write_bytes(write_drawing(page, encoding, rule))

    pages = {
        key: page.painted(own)
        for of_scale, own in zip(described.pages, pictures, strict=True)
        for key, page in of_scale.items()
    }
    # Encoders use all cores for one page, so a few pages at a time are enough to keep them busy.
    with ThreadPoolExecutor(min(4, cores())) as threads:
        list(threads.map(write_page, pages, pages.values()))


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


def _refuse_transparency(files: list[tuple[Path, ReadFile]], format: str) -> list[bool]:
    """For `map_parts`, which wants a result for each file."""
    for frame in (frame for contents in starmap(Contents.of, files) for frame in contents.frames):
        if not is_opaque(frame.pixels.image()):
            problem = f"{frame.name!r} has transparent pixels, which {format} cannot hold"
            remedy = "Choose a `format` with alpha, such as png, webp, bc7 or astc4x4."
            raise AssetError(problem, frame.path, remedy=remedy)
    return [True] * len(files)
