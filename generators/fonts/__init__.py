"""`[[fonts]]`: a bitmap or distance-field font for each size, or a subset of the outlines."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline import Project, Rule

from .settings import Fonts

if TYPE_CHECKING:
    from .typeface import Typeface


def rules(project: Project) -> list[Rule]:
    planned = []
    for table in project.tables("fonts", Fonts):
        texts = project.glob(table.characters_from)
        for path in project.glob(table.files):
            built = project.built_path(path)
            if table.is_subset:
                outputs, pages = [built.with_name(f"{built.stem}{table.suffix}.{table.format}")], []
            else:
                names = [_name(built, table, size) for size in table.each_size]
                outputs = [built.with_name(f"{name}.{each}") for name in names for each in table.each_format]
                pages = [built.with_name(f"{name}_*.png") for name in names]
            planned.append(
                Rule(inputs=[path], reads=texts, outputs=outputs, output_patterns=pages, table=table)
            )
    return planned


def _name(font: Path, table: Fonts, size: int) -> str:
    stem = re.sub(r'["=*\n\r]', "_", font.stem)  # BMFont text has no way to quote these
    return f"{stem}{table.suffix}{'-sdf' * table.sdf}-{size}"


def generate(rule: Rule) -> None:
    from .characters import choose_characters
    from .typeface import Typeface

    table = rule.settings(Fonts)
    typeface = Typeface(rule.inputs[0], table.axes)
    characters = choose_characters(rule, table, typeface)
    if table.is_subset:
        from .subset import subset

        rule.outputs[0].write_bytes(subset(typeface, characters, table))
    else:
        _write_bitmaps(rule, table, typeface, characters)


def _write_bitmaps(rule: Rule, table: Fonts, typeface: "Typeface", characters: str) -> None:
    from freetype import FT_Exception

    from pipeline.formats.textures import Encoding

    from .bmfont import describe, page_name
    from .glyphs import Rasteriser
    from .kerning import kerning_pairs
    from .pages import make_pages

    kerning = kerning_pairs(typeface, characters) if table.kerning else {}
    rasteriser = None
    for size, output in zip(table.each_size, rule.outputs[:: len(table.each_format)], strict=True):
        try:
            rasteriser = rasteriser or Rasteriser(typeface, table)
            pages = make_pages(rasteriser, characters, size)
        except FT_Exception as error:
            raise typeface.damaged(str(error).removeprefix("FT_Exception:").strip(" ()")) from None
        if (grid := rasteriser.grid) and size % grid:
            problem = f"this pixel font is drawn at size {grid}, so at {size} its strokes are uneven"
            remedy = f"Choose sizes such as {grid} and {2 * grid}, or set antialias = true."
            rule.warn(problem, typeface.path, remedy=remedy)

        for number, image in enumerate(pages.images):
            output.with_name(page_name(output.stem, number)).write_bytes(Encoding("png").encode(image))
        description = describe(output.stem, pages, kerning, table)
        for each in table.each_format:
            text = description.as_xml() if each == "xml" else description.as_text()
            output.with_suffix(f".{each}").write_bytes(text)
