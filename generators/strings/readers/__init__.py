"""One reader for each kind of translators' file."""

import re
import unicodedata
from pathlib import Path

from pipeline import AssetError
from pipeline.formats import documents, sheets
from pipeline.formats.placeholders import refuse_placeholder

from ..catalogue import Catalogue, Text
from .nested import read_nested
from .po import read_po
from .properties import read_properties
from .tables import read_table

PO_SUFFIXES = (".po", ".pot")
# Accents, kana's voicing marks and Hangul's letters. NFC of all would also replace rare Han characters.
APART = re.compile(".[\u0300-\u036f\u3099\u309a\u1160-\u11ff]+")


def read_file(path: Path, language: str, known: dict[str, str], layout: sheets.Layout) -> list[Catalogue]:
    """`language` is the one in the file's path, if any. `known` is as for `language_of`."""
    catalogues = _read(path, language, known, layout)
    for texts in (catalogue.texts for catalogue in catalogues):
        if not unicodedata.is_normalized("NFC", "".join(map(str, texts.values()))):
            texts |= {key: _composed(text) for key, text in texts.items()}
    return catalogues


def _composed(text: Text) -> Text:
    """macOS may store an accent apart from its letter, which a bitmap font cannot draw."""
    if isinstance(text, list):
        return [str(_composed(form)) for form in text]
    return APART.sub(lambda found: unicodedata.normalize("NFC", found[0]), text)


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
