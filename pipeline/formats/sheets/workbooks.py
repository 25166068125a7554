"""One sheet of an xlsx workbook, as the text that a CSV file would hold."""

import datetime
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from pipeline.errors import AssetError, suggest
from pipeline.formats.sheets.sheet import MAX_CELLS, Sheet, letters, too_large

DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
MAX_UNPACKED = 256 << 20
FILLED_CELL = re.compile(rb"""c [^<>]{0,80}?\br=["']([A-Z]+)(\d+)["'][^<>/]*>""")
SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]{0,80}>\s*<(?:\w+:)?v>(\d+)""")
UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


def read_workbook(path: Path, wanted: str) -> Sheet:
    try:
        _check_archive(path)
        with path.open("rb") as file:
            rows = _rows(CalamineWorkbook.from_filelike(file), wanted, path)
    except DAMAGE as error:
        remedy = "Save it again as .xlsx, without a password."
        raise AssetError(f"this is not a readable xlsx workbook: {error}", path, remedy=remedy) from None
    sheet = Sheet(path, [[TEXT.get(type(cell), str)(cell) for cell in row] for row in rows])
    for number, row in enumerate(rows, 1):
        for index, cell in enumerate(row):
            if type(cell) is CellError:
                problem = f", column {letters(index)}: the formula gives {cell.value}"
                raise sheet.error(number, problem, "Correct the formula.")
            if type(cell) is str and cell[:1] == "0" and cell[1:2].isdigit():
                sheet.text_columns.add(index)
    return sheet


def _check_archive(path: Path) -> None:
    """Refuse what the reader would allocate gigabytes for, or would take for an empty cell."""
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
        unpacked = sum(part.file_size for part in parts)
        _check_size(unpacked, path)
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
    width: int = sum((letter - 64) * 26**place for place, letter in enumerate(last[:-9:-1]))
    return width * max(map(int, rows))


def _rows(workbook: CalamineWorkbook, wanted: str, path: Path) -> list[list[Any]]:
    if wanted and wanted not in workbook.sheet_names:
        raise AssetError(f"there is no sheet '{wanted}'", path, remedy=suggest(wanted, workbook.sheet_names))
    names = [wanted] * bool(wanted) or [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    filled = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in filled if sheet.width > 1] or filled  # one column beside a table is notes
    if len(tables) > 1:
        message = f"several sheets hold a table: {', '.join(sheet.name for sheet in tables)}"
        raise AssetError(message, path, remedy=f'Choose one, as in `sheet = "{tables[0].name}"`.')
    return tables[0].to_python(skip_empty_area=False, preserve_errors=True) if tables else []


TEXT: dict[type, Any] = {
    # A spreadsheet shows and exports 15 digits, so that =1.1*100 is 110 and not 110.00000000000001.
    float: lambda number: repr(number).removesuffix(".0") if number.is_integer() else f"{number:.15g}",
    bool: lambda truth: "true" if truth else "false",
    datetime.datetime: datetime.datetime.isoformat,
}
