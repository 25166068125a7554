"""`[[textures]]`: each image in a picture format or a GPU format, scaled and with mipmaps."""

import math
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from pipeline import AssetError, Project, Rule, Table
from pipeline.formats.images import MAX_SIDE, read_image
from pipeline.formats.textures import Encoding, with_encoding_keys

Side = Annotated[int, Meta(ge=1, le=MAX_SIDE)]

# The kinds whose images are pages, which other files of theirs name and measure.
PAGED = {
    "atlas": "Set `format`, `mipmaps` or `scales` in the [[atlas]] table instead.",
    "fonts": "Leave its pages out of this table.",
}


@with_encoding_keys()
class Textures(Table):
    max_size: Side | None = None
    power_of_two: bool = False
    multiple_of: Side | None = None
    svg_size: Side | None = None

    def __post_init__(self) -> None:
        self.encoding()
        if self.power_of_two and self.multiple_of:
            raise ValueError("choose one of power_of_two and multiple_of")
        if self.max_size and self.max_size < (self.multiple_of or 1):
            raise ValueError("max_size is less than multiple_of")

    def encoding(self) -> Encoding:
        return Encoding.of(self)

    def rounded(self, side: int) -> int:
        """The nearest length that the table allows."""
        limit = self.max_size or 2 * side + MAX_SIDE
        if self.power_of_two:
            return 1 << min(round(math.log2(side)), limit.bit_length() - 1)
        step = self.multiple_of or 1
        return step * max(1, min((side + step // 2) // step, limit // step))


def rules(project: Project) -> list[Rule]:
    planned = []
    for table in project.tables("textures", Textures):
        extension = table.encoding().extension
        for path in project.glob(table.files):
            planned.append(Rule(inputs=[path], outputs=[project.built_path(path, extension)], table=table))
            _warn_of_page(project, table, path)
    return planned


def _warn_of_page(project: Project, table: Textures, path: Path) -> None:
    kind, extension = project.made_by(path), table.encoding().extension
    may_scale = table.max_size or table.power_of_two or table.multiple_of
    if kind in PAGED and (path.suffix != extension or may_scale):
        problem = f"this converts pages of [[{kind}]], whose other files still describe the originals"
        warning = project.error(table, problem, key="files")
        project.warn(warning.message, warning.path, warning.line, PAGED[kind])


def generate(rule: Rule) -> None:
    from pipeline.pictures.pixels import fit, is_opaque

    table, source = rule.settings(Textures), rule.inputs[0]
    encoding = table.encoding()
    image = read_image(source, table.svg_size)
    width, height = map(table.rounded, fit(image.size, table.max_size or max(image.size)))

    if encoding.format.startswith("bc") and (width % 4 or height % 4) and table.multiple_of is None:
        problem = (
            f"Direct3D 11, WebGL and WebGPU refuse {encoding.format} at {width}x{height}, not a multiple of 4"
        )
        remedy = "Set multiple_of = 4 to scale it, or multiple_of = 1 to keep this size."
        rule.warn(problem, source, remedy=remedy)
    loses_alpha = encoding.format == "jpeg" or (encoding.format == "bc1" and not encoding.alpha_is_opacity)
    if loses_alpha and not is_opaque(image):
        rule.warn(
            f"{encoding.format} drops this image's alpha", source, remedy="Choose webp, png, bc3 or bc7."
        )

    try:
        rule.outputs[0].write_bytes(encoding.encode(image, (width, height), rule))
    except AssetError as error:
        raise AssetError(error.message, source, remedy=error.remedy) from None
