"""One sheet of an xlsx workbook, as the text that a CSV file would hold."""

import datetime
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from pipeline import AssetError
from pipeline.errors import suggest

from .sheets import MAX_CELLS, Sheet, letters, too_large

DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
MAX_UNPACKED = 256 << 20
FILLED_CELL = re.compile(rb'c [^<>]{0,80}?\br="([A-Z]+)(\d+)"[^<>/]*>')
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
        if sum(part.file_size for part in parts) > MAX_UNPACKED:
            raise too_large(path)
        for part in parts:
            xml = archive.read(part) if "worksheets/" in part.filename else b""
            width = height = 0
            if cells := FILLED_CELL.findall(xml):
                last = max({column for column, _ in cells}, key=lambda column: (len(column), column))
                width = sum((letter - 64) * 26**place for place, letter in enumerate(last[:-9:-1]))
                height = max(map(int, {row for _, row in cells}))
            if width * height > MAX_CELLS:
                raise too_large(path)
            if b"<f" in xml and (formula := UNCALCULATED.search(xml)):
                message = f"the formula in cell {formula[1].decode()} was never calculated"
                raise AssetError(message, path, remedy="Open the workbook in a spreadsheet and save it.")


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
    float: lambda number: repr(number).removesuffix(".0"),
    bool: lambda truth: "true" if truth else "false",
    datetime.datetime: datetime.datetime.isoformat,
}
