"""CSV, TSV and xlsx files as named columns of text."""

import re
from itertools import compress
from pathlib import Path

from pipeline.errors import AssetError, warn
from pipeline.formats.sheets.delimited import read_csv
from pipeline.formats.sheets.sheet import (
    MAX_CELLS,
    MAX_COLUMNS,
    Grid,
    Layout,
    Sheet,
    folded,
    letters,
    too_large,
)

__all__ = ["SUFFIXES", "Layout", "Sheet", "folded", "read_sheet"]

SUFFIXES = (".csv", ".tsv", ".xlsx")


def read_sheet(path: Path, layout: Layout) -> Sheet:
    if path.suffix.lower() == ".xlsx":
        from pipeline.formats.sheets.workbooks import read_workbook

        sheet = read_workbook(path, layout.sheet)
    else:
        sheet = read_csv(path, layout)
    grid = sheet.grid
    filled = list(compress(range(1, len(grid) + 1), map(str.strip, map("".join, grid))))
    if not filled:
        raise AssetError("the table is empty", path, remedy="Give it at least a row of column names.")
    top = _header_row(grid, filled) if layout.header_row is None else layout.header_row
    if top and top not in filled:
        raise sheet.error(top, " is empty", "Set `header_row` to the row with the column names.")
    sheet.rows = [row for row in filled if row > top]
    header = [name.strip() for name in grid[top - 1]] if top else []
    if layout.header_row is None and all(re.fullmatch(r"[-+\d.]*", name) for name in header):
        raise sheet.error(top, " holds numbers, not column names", "Add names, or set `header_row = 0`.")
    _name_columns(sheet, header, top)
    _warn_of_merged_cells(sheet, top)
    return sheet


def _warn_of_merged_cells(sheet: Sheet, top: int) -> None:
    """Whether the value is meant for each cell of the range, or for one, only its author knows."""
    ranges = sorted(
        (first, last)
        for first, last in sheet.merged
        if last[0] + 1 >= top and first[0] < len(sheet.grid) and any(sheet.grid[first[0]][first[1] :][:1])
    )
    if ranges:
        name = ":".join(f"{letters(column)}{row + 1}" for row, column in ranges[0])
        others = f" (as are {len(ranges) - 1} more ranges)" * (len(ranges) > 1)
        message = f"the cells {name} are merged{others}, so only the first has the value"
        warn(message, sheet.path, ranges[0][0][0] + 1, "Unmerge them, and fill in each cell that needs it.")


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
