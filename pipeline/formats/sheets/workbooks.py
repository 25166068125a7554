"""One sheet of an xlsx workbook, as the text that a CSV file would hold."""

import datetime
import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from pipeline.errors import AssetError, suggest, warn
from pipeline.formats.sheets import dates
from pipeline.formats.sheets.sheet import MAX_CELLS, Sheet, letters, too_large
from pipeline.formats.sheets.styles import DateCell, column_number, date_cells

DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    LookupError,
    ParseError,
)
MAX_UNPACKED = 256 << 20
FILLED_CELL = re.compile(rb"""c [^<>]{0,80}?\br=["']([A-Z]+)(\d+)["'][^<>/]*>""")
SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]{0,80}>\s*<(?:\w+:)?v>(\d+)""")
UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


def read_workbook(path: Path, wanted: str) -> Sheet:
    try:
        with _unpacked(path) as file, zipfile.ZipFile(file) as archive:
            _check_archive(archive, path)
            file.seek(0)
            table = _table(CalamineWorkbook.from_filelike(file), wanted, path)
            if table is None:
                return Sheet(path, [])
            rows: list[list[Any]] = table.to_python(skip_empty_area=False, preserve_errors=True)
            sheet = Sheet(path, [[TEXT.get(type(cell), str)(cell) for cell in row] for row in rows])
            sheet.merged = table.merged_cell_ranges
            for date in date_cells(archive, table.name):
                _show_date(sheet, date)
    except DAMAGE as error:
        raise _unreadable(path, error) from None
    for number, cells in enumerate(rows, 1):
        for index, cell in enumerate(cells):
            if type(cell) is CellError:
                problem = f", column {letters(index)}: the formula gives {cell.value}"
                raise sheet.error(number, problem, "Correct the formula.")
            if type(cell) is str and cell[:1] == "0" and cell[1:2].isdigit():
                sheet.text_columns.add(index)
    return sheet


def _unreadable(path: Path, error: Exception) -> AssetError:
    remedy = "Save it again as .xlsx, without a password."
    with path.open("rb") as file:
        if file.read(4) == b"\xd0\xcf\x11\xe0":
            return AssetError(
                "this workbook has a password, or is in the older xls format", path, None, remedy
            )
    return AssetError(f"this is not a readable xlsx workbook: {error}", path, remedy=remedy)


def _show_date(sheet: Sheet, cell: DateCell) -> None:
    code, column = cell.code, letters(cell.column)
    if dates.is_foreign(code):
        code = dates.in_iso(code)
        message = f"column {column} shows dates in another language or calendar, so they become {code}"
        warn(message, sheet.path, remedy="Give the cells a format of digits, or make them text.")
    try:
        sheet.grid[cell.row][cell.column] = dates.shown(cell.days, code, cell.from_1904)
    except OverflowError:
        problem = f", column {column}: {cell.days:.15g} has the format of a date, but is beyond the calendar"
        raise sheet.error(cell.row + 1, problem, "Give the cell the format of a number.") from None
    sheet.text_columns.add(cell.column)


def _unpacked(path: Path) -> io.BytesIO:
    """The XML parts in an archive of our own: the reader refuses the ZIP headers that some tools write."""
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        parts = {
            part.filename: part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))
        }
        _check_size(sum(part.file_size for part in parts.values()), path)
        for name, part in parts.items():
            copy.writestr(name, archive.read(part))
    return file


def _check_archive(archive: zipfile.ZipFile, path: Path) -> None:
    """Refuse what the reader would allocate gigabytes for, or would take for an empty cell."""
    parts = archive.infolist()
    unpacked = sum(part.file_size for part in parts)
    shared = b"".join(archive.read(part) for part in parts if "sharedstrings" in part.filename.lower())
    if shared.count(b"si>") > 2 * MAX_CELLS:
        raise too_large(path)
    lengths = dict(enumerate(map(len, re.split(rb"</(?:\w+:)?si>", shared))))
    cells = 0
    for xml in (archive.read(part) for part in parts if "worksheets/" in part.filename):
        filled = xml.count(b"</c>") + xml.count(b":c>")
        cells += filled if filled > MAX_CELLS else max(filled, _area(xml))
        if cells > MAX_CELLS:
            raise too_large(path)
        # The reader copies a shared text into each cell that refers to it.
        unpacked += sum(lengths.get(int(cell[1]), 0) for cell in SHARED_TEXT.finditer(xml))
        _check_size(unpacked, path)
        if b"<f" in xml and (formula := UNCALCULATED.search(xml)):
            message = f"the formula in cell {formula[1].decode()} was never calculated"
            raise AssetError(message, path, remedy="Open the workbook in a spreadsheet and save it.")


def _check_size(unpacked: int, path: Path) -> None:
    if unpacked > MAX_UNPACKED:
        raise AssetError(
            f"the workbook unpacks to more than {MAX_UNPACKED >> 20} MB", path, remedy="Split it."
        )


def _area(xml: bytes) -> int:
    """The cells from A1 to the last row and the last column that hold anything."""
    columns, rows = {b""}, {b"0"}
    for cell in FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        rows.add(cell[2])
    last = max(columns, key=lambda column: (len(column), column))
    return column_number(last.decode()) * max(map(int, rows))


def _table(workbook: CalamineWorkbook, wanted: str, path: Path) -> CalamineSheet | None:
    if wanted and wanted not in workbook.sheet_names:
        raise AssetError(f"there is no sheet '{wanted}'", path, remedy=suggest(wanted, workbook.sheet_names))
    names = [wanted] * bool(wanted) or [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=True) for name in names]
    filled = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in filled if sheet.width > 1] or filled  # one column beside a table is notes
    if len(tables) > 1:
        message = f"several sheets hold a table: {', '.join(sheet.name for sheet in tables)}"
        raise AssetError(message, path, remedy=f'Choose one, as in `sheet = "{tables[0].name}"`.')
    return tables[0] if tables else None


TEXT: dict[type, Any] = {
    # A spreadsheet shows and exports 15 digits, so that =1.1*100 is 110 and not 110.00000000000001.
    float: lambda number: repr(number).removesuffix(".0") if number.is_integer() else f"{number:.15g}",
    bool: lambda truth: "true" if truth else "false",
    datetime.datetime: datetime.datetime.isoformat,
}
