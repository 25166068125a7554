"""`[[fonts]]`: a bitmap or distance-field font for each size, or a subset of the outlines."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline import Project, Rule

from .settings import Fonts

if TYPE_CHECKING:
    from .font import Font


def rules(project: Project) -> list[Rule]:
    planned = []
    for table in project.tables("fonts", Fonts):
        texts = _texts_by_suffix(project, table)
        fallbacks = _in_listed_order(project, table.fallback)
        for path in project.glob(table.files):
            fonts = [path, *(each for each in fallbacks if each != path)]
            planned += [_rule(project, table, fonts, suffix, each) for suffix, each in texts.items()]
    return planned


def _texts_by_suffix(project: Project, table: Fonts) -> dict[str, list[Path]]:
    """With `per_language`, each built file is one language's, and the sources are every language's."""
    texts = project.glob(table.characters_from)
    if not table.per_language:
        return {table.suffix: texts}
    shared = [path for path in texts if not project.made_by(path)]
    found: dict[str, list[Path]] = {}
    for path in filter(project.made_by, texts):
        language = path.parent.parent.name if path.parent.name == "LC_MESSAGES" else path.stem
        found.setdefault(f"{table.suffix}-{language}", [*shared]).append(path)
    return found


def _in_listed_order(project: Project, globs: list[str]) -> list[Path]:
    matched = project.glob(globs)
    listed = (path for glob in globs if not glob.startswith("!") for path in project.glob(glob))
    return [path for path in dict.fromkeys(listed) if path in matched]


def _rule(project: Project, table: Fonts, fonts: list[Path], suffix: str, texts: list[Path]) -> Rule:
    built = project.built_path(fonts[0])
    if table.is_subset:
        names = [built.stem + suffix, *(f"{built.stem}{suffix}-{each.stem}" for each in fonts[1:])]
        pages = []
    else:
        stem = re.sub(r'["=*\n\r]', "_", built.stem + suffix)  # BMFont text has no way to quote these
        stem += f"-{table.field_type}" * bool(table.field_type)
        names = [f"{stem}-{size}" for size in table.each_size]
        pages = [built.with_name(f"{name}_*.png") for name in names]
    outputs = [built.with_name(f"{name}.{each}") for name in names for each in table.each_format]
    params = {"is_translation": [project.made_by(path) == "strings" for path in texts]}
    return Rule(inputs=fonts, reads=texts, outputs=outputs, output_patterns=pages, params=params, table=table)


def generate(rule: Rule) -> None:
    """All work on a font is in parts, so a text edit that changes no character does not even open it."""
    from .characters import choose_characters
    from .font import Font

    table = rule.settings(Fonts)
    fonts = [Font(path, table.axes, is_fallback=number > 0) for number, path in enumerate(rule.inputs)]
    shares = choose_characters(rule, table, fonts)
    if table.is_subset:
        for font, characters, output in zip(fonts, shares, rule.outputs, strict=True):
            output.write_bytes(rule.part(_subset, font, characters, table))
        return
    names = [output.stem for output in rule.outputs[:: len(table.each_format)]]
    for name, content in rule.part(_bitmaps, rule, fonts, shares, names, table).items():
        rule.outputs[0].with_name(name).write_bytes(content)


def _subset(font: "Font", characters: str, table: Fonts) -> bytes:
    from .subset import subset

    return subset(font.typeface, characters, table)


def _bitmaps(
    rule: Rule, fonts: list["Font"], shares: list[str], names: list[str], table: Fonts
) -> dict[str, bytes]:
    from .bitmaps import bitmap_files

    return bitmap_files(rule, list(zip(fonts, shares, strict=True)), names, table)
