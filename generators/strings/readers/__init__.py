"""One reader for each kind of translators' file."""

from pathlib import Path

from pipeline import AssetError
from pipeline.formats import documents, sheets
from pipeline.formats.placeholders import refuse_placeholder

from ..catalogue import Catalogue
from .characters import tidy_characters
from .nested import read_nested
from .po import read_po
from .properties import read_properties
from .tables import read_table

PO_SUFFIXES = (".po", ".pot")


def read_file(
    path: Path, language: str, known: dict[str, str], layout: sheets.Layout, is_for_c: bool
) -> list[Catalogue]:
    """`language` is the one in the file's path, if any. `known` is as for `language_of`."""
    catalogues = _read(path, language, known, layout)
    for catalogue in catalogues:
        tidy_characters(catalogue, path, is_for_c)
    return catalogues


def _read(path: Path, language: str, known: dict[str, str], layout: sheets.Layout) -> list[Catalogue]:
    suffix = path.suffix.lower()
    refuse_placeholder(path, may_be_empty=suffix in (".po", ".properties"))  # not translated yet
    if suffix in PO_SUFFIXES:
        return [read_po(path, layout.encoding)]
    if suffix == ".properties":
        return [read_properties(path, layout.encoding)]
    if suffix in sheets.SUFFIXES:
        return read_table(path, language, known, layout)
    if suffix in documents.SUFFIXES:
        return read_nested(path, language, known, layout.encoding)
    suffixes = ", ".join([*PO_SUFFIXES, ".properties", *sheets.SUFFIXES, *documents.SUFFIXES])
    raise AssetError(f"[[strings]] reads only {suffixes}", path, remedy="Narrow its `files`.")
