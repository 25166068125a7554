"""A spreadsheet with a column of keys, and a column for each language."""

import re
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from pipeline import AssetError
from pipeline.errors import warn
from pipeline.formats.sheets import Layout, Sheet, read_sheet

from ..catalogue import Catalogue
from ..languages import folded, language_of_column

KEY_TITLES = ("key", "keys", "term", "identifier", "msgid")
TEXT_TITLES = ("text", "value", "string", "translation", "target", "msgstr")
NOTES = re.compile(r"(?i)^[_#?]|comment|note|context|desc|remark|status|length|type|source|^(id|index)$")


def read_table(path: Path, language: str, known: dict[str, str], layout: Layout) -> list[Catalogue]:
    sheet = read_sheet(path, layout)
    titles = list(sheet.columns)
    by_title = {title.lower(): title for title in titles}
    key_title = next((by_title[title] for title in KEY_TITLES if title in by_title), titles[0])
    # "Id" and "No" are also codes of languages.
    others = [title for title in titles if title != key_title and not _is_numbering(sheet.columns[title])]
    columns = {title: code for title in others if (code := language_of_column(title, known))}
    if key_title.lower() != "id" and (code := language_of_column(key_title, known)):
        columns = {key_title: code} | columns  # the texts of the first language are the keys
    if not columns:  # a file for each language
        candidates = [title for title in others if title.lower() in TEXT_TITLES] or others
        if len(candidates) != 1 or not (language or candidates[0].lower() in TEXT_TITLES):
            remedy = 'Name each column by its code, or write as in languages = { Deutsch = "de" }.'
            raise AssetError(f"no column is named after a language: {', '.join(titles)}", path, None, remedy)
        columns = {candidates[0]: ""}
    for title in others:
        if title not in columns and not NOTES.search(title):
            remedy = f'If it is one, write languages = {{ "{title}" = "CODE" }}; if not, name it "_{title}".'
            warn(f"the column '{title}' is no known language, so it is left out", path, remedy=remedy)
    codes = list(map(folded, columns.values()))
    if twice := [title for title, code in columns.items() if codes.count(folded(code)) > 1]:
        raise AssetError(f"the columns {' and '.join(twice)} are one language", path, None, "Rename one.")
    return _catalogues(sheet, key_title, columns)


def _is_numbering(cells: Sequence[str]) -> bool:
    return len(cells) > 0 and all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)


def _catalogues(sheet: Sheet, key_title: str, columns: dict[str, str]) -> list[Catalogue]:
    catalogues = [Catalogue(code) for code in columns.values()]
    in_cells = sheet.path.suffix.lower() != ".xlsx"  # whether a line break in a cell is a line of the file
    breaks = [0, *accumulate("".join(row).count("\n") * in_cells for row in sheet.grid)]
    rows = zip(*(sheet.columns[title] for title in columns), strict=True)
    for row, key, texts in zip(sheet.rows, sheet.columns[key_title], rows, strict=True):
        key, line = key.strip(), row + breaks[row - 1]
        if not any(map(str.strip, texts)) and (not key or key.startswith(("#", "//"))):  # a heading
            continue
        if not key:
            raise sheet.error(row, " has texts but no key", f"Give it one in the column '{key_title}'.")
        for catalogue, text in zip(catalogues, texts, strict=True):
            catalogue.add(key, text, sheet.path, line)
    return catalogues
