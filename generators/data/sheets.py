"""CSV, TSV and xlsx files as named columns of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress, islice
from pathlib import Path

from pipeline import AssetError
from pipeline.formats.text import read_text

from .settings import CODE_PAGES, Data, folded

SUFFIXES = (".csv", ".tsv", ".xlsx")
MAX_CELLS = 5_000_000
MAX_COLUMNS = 16_384  # as in Excel
Grid = list[list[str]]


@dataclass
class Sheet:
    path: Path
    grid: Grid
    text_columns: set[int] = field(default_factory=set)  # where the file itself says that digits are text
    rows: Sequence[int] = ()  # each data row's number, as a spreadsheet shows it
    columns: dict[str, Sequence[str]] = field(default_factory=dict)
    text_names: set[str] = field(default_factory=set)
    decimal: str = "."
    doubtful_points: bool = False  # where semicolons separate, "1.200" may well be a thousand and more

    def line(self, row: int) -> int:
        if self.path.suffix.lower() == ".xlsx":
            return row
        return row + sum(cell.count("\n") for cells in self.grid[: row - 1] for cell in cells)

    def place(self, index: int) -> tuple[str, int]:
        """How to name a data row in a message, and the line that it starts on."""
        return f"row {self.rows[index]}", self.line(self.rows[index])

    def error(self, row: int, problem: str, remedy: str) -> AssetError:
        return AssetError(f"row {row}{problem}", self.path, self.line(row), remedy)


def read_sheet(path: Path, settings: Data) -> Sheet:
    if path.suffix.lower() == ".xlsx":
        from .workbooks import read_workbook

        sheet = read_workbook(path, settings.sheet)
    else:
        sheet = _read_csv(path, settings)
    grid = sheet.grid
    filled = list(compress(range(1, len(grid) + 1), map(str.strip, map("".join, grid))))
    if not filled:
        raise AssetError("the table is empty", path, remedy="Give it at least a row of column names.")
    top = _header_row(grid, filled) if settings.header_row is None else settings.header_row
    if top and top not in filled:
        raise sheet.error(top, " is empty", "Set `header_row` to the row with the column names.")
    sheet.rows = [row for row in filled if row > top]
    header = [name.strip() for name in grid[top - 1]] if top else []
    if settings.header_row is None and all(re.fullmatch(r"[-+\d.]*", name) for name in header):
        raise sheet.error(top, " holds numbers, not column names", "Add names, or set `header_row = 0`.")
    _name_columns(sheet, header, top)
    return sheet


def _read_csv(path: Path, settings: Data) -> Sheet:
    separator, decimal = settings.separator, settings.decimal
    text = read_text(path, settings.encoding, CODE_PAGES)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise AssetError("this is not text: it holds a NUL byte", path, line, "Save it as CSV in UTF-8.")
    if text.startswith("```"):
        raise AssetError("the table is inside a Markdown code fence", path, 1, "Remove the ``` lines.")
    if hint := re.match(r'sep=([^"\n])\n', text):  # for Excel
        separator, text = separator or hint[1], text[hint.end() - 1 :]
    csv.field_size_limit(2**31 - 1)
    # Without a tab, a .tsv file is one column unless its header has another separator.
    tabs = path.suffix.lower() == ".tsv" and ("\t" in text or not re.match(r"\s*+.*[,;]", text))
    separator = separator or ("\t" if tabs else _separator(text[:65536]))
    if text.count(separator) + text.count("\n") > 2 * MAX_CELLS:  # before the cells take their memory
        raise too_large(path)
    reader = csv.reader(io.StringIO(_unpadded(text, separator)), delimiter=separator, strict=True)
    grid: Grid = []
    try:
        grid.extend(reader)
    except csv.Error:
        if separator != "\t":
            remedy = 'Put the whole cell in quotes, and write each quote inside it twice: "say ""hi""".'
            problem = " has a quote that is not closed at the end of its cell"
            raise Sheet(path, grid).error(len(grid) + 1, problem, remedy) from None
        grid = [line.split("\t") for line in text.split("\n")]  # Google Sheets quotes nothing in TSV
    if len(grid) > 2 and text[-1] != "\n" and any(grid[-1]) and len(grid[-1]) < min(map(len, grid[:-1])):
        remedy = "If the row is complete, end it with a line break."
        raise Sheet(path, grid).error(len(grid), " is cut short", remedy)
    return Sheet(path, grid, decimal=decimal or ".", doubtful_points=separator == ";" and not decimal)


def _separator(start: str) -> str:
    """The separator that gives most of the first rows one width; between equals, the greater width."""

    def score(separator: str) -> tuple[int, int]:
        rows = csv.reader(io.StringIO(start), delimiter=separator, skipinitialspace=True)
        widths = Counter(len(row) for row in islice(rows, 50) if row)
        first = next(iter(widths), 0)
        # A separator that the first row lacks is only text, unless that row is a title above many others.
        fits = [(n, width) for width, n in widths.items() if width > 1 and (first > 1 or n > widths[1])]
        return max(fits, default=(0, 0))

    # A bar often joins a list inside a cell, so it counts only where the first line has one.
    return max(",;\t" + "|" * ("|" in start.partition("\n")[0]), key=score)


def _unpadded(text: str, separator: str) -> str:
    """Where the header has a space beside each separator, the file is aligned by hand: drop that padding."""
    header = re.sub(r'"[^"]*"', "x", text[:65536].lstrip().partition("\n")[0])
    mark = re.escape(separator)
    if separator not in header or re.search(rf"[^ ]{mark}[^ ]", header):
        return text
    cell = rf' *+("(?:[^"]|"")*+"|(?: *+[^ {mark}\n]++)*+) *+({mark}|\n|\Z)?'
    return re.sub(cell, r"\1\2", text)


def _header_row(grid: Grid, filled: list[int]) -> int:
    """The first row that holds anything, unless lone cells and then an empty row make a title."""
    for row in filled:
        if sum(bool(cell.strip()) for cell in grid[row - 1]) > 1:
            return row if row - 1 not in filled else filled[0]
    return filled[0]


def _name_columns(sheet: Sheet, header: list[str], top: int) -> None:
    rows = [sheet.grid[row - 1] for row in sheet.rows]
    widths = set(map(len, rows))
    width = max(widths | {len(header)})
    if width * len(rows) > MAX_CELLS or width > MAX_COLUMNS:
        raise too_large(sheet.path)
    if widths != {width}:
        rows = [row + [""] * (width - len(row)) for row in rows]
    header = header + [""] * (width - len(header))
    for index, cells in enumerate(zip(*rows, strict=True) if rows else [()] * width):
        name = header[index]
        if not name and not any(map(str.strip, cells)):
            continue
        if not top:
            name = letters(index)
        elif not name and not sheet.columns:  # as in Godot's translations and pandas' exports
            name = "index" if "id" in map(folded, header) else "id"
        elif not name:
            row, cell = next(pair for pair in zip(sheet.rows, cells, strict=True) if pair[1].strip())
            problem = f", column {letters(index)}: {cell[:60]!r} has no column name above it in row {top}"
            remedy = (
                "Name the column, or put a cell that holds the separator in quotes.\n"
                f"If row {top} is a title, set `header_row` to the row with the column names."
            )
            raise sheet.error(row, problem, remedy)
        if name in sheet.columns:
            raise sheet.error(top, f" has two columns named '{name}'", "Rename one of them.")
        sheet.columns[name] = cells
        if index in sheet.text_columns:
            sheet.text_names.add(name)


def letters(index: int) -> str:
    """A column as spreadsheets name it: A, B, ..., AA."""
    return (letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def too_large(path: Path) -> AssetError:
    remedy = "Delete stray cells far from the table, or split it."
    message = f"the table spans more than {MAX_CELLS:,} cells or {MAX_COLUMNS:,} columns"
    return AssetError(message, path, remedy=remedy)
