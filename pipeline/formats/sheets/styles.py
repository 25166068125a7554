"""The cells of a workbook whose style makes them dates. The library that reads values gives no styles."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from pipeline.formats.sheets import dates


class DateCell(NamedTuple):
    row: int  # both from 0
    column: int
    days: float
    code: str  # the number format
    from_1904: bool


def date_cells(archive: ZipFile, sheet_name: str) -> Iterator[DateCell]:
    book_part = next(part for kind, part in _links(archive, "").values() if kind == "officeDocument")
    links = _links(archive, book_part)
    codes = {
        style: code
        for kind, part in links.values()
        if kind == "styles"
        for style, code in _number_formats(_parse(archive, part))
        if dates.is_date(code)
    }
    if not codes:
        return
    book = _parse(archive, book_part)
    from_1904 = any(each.get("date1904") in ("1", "true") for each in book.iterfind("{*}workbookPr"))
    sheet = next(each for each in book.iterfind("{*}sheets/{*}sheet") if each.get("name") == sheet_name)
    link = next(value for name, value in sheet.items() if name.endswith("}id"))
    for row, column, cell in _cells(archive, links[link][1]):
        code = codes.get(cell.get("s", "0"))
        if code and cell.get("t", "n") == "n" and (value := cell.findtext("{*}v")):
            yield DateCell(row, column, float(value), code, from_1904)


def _number_formats(styles: ElementTree.Element) -> Iterator[tuple[str, str]]:
    codes = {str(number): code for number, code in dates.BUILT_IN.items()}
    for each in styles.iterfind("{*}numFmts/{*}numFmt"):
        codes[each.get("numFmtId", "")] = each.get("formatCode", "")
    for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        yield str(index), codes.get(style.get("numFmtId", "0"), "")


def _cells(archive: ZipFile, part: str) -> Iterator[tuple[int, int, ElementTree.Element]]:
    """A row or a cell that has no address follows the one before it."""
    row = 0
    with archive.open(_entry(archive, part)) as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag.rpartition("}")[2] == "row":
                row, column = int(element.get("r", row + 1)), 0
                for cell in element:
                    column = column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
                    yield row - 1, column - 1, cell
                element.clear()


def column_number(letters: str) -> int:
    """1 for A, 27 for AA."""
    number = 0
    for letter in letters[-8:]:
        number = number * 26 + ord(letter) - 64
    return number


def _links(archive: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and the name of each part that this one refers to, by the link's id."""
    folder, name = posixpath.split(part)
    return {
        link.get("Id", ""): (
            posixpath.basename(link.get("Type", "")),
            posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/"),
        )
        for link in _parse(archive, posixpath.join(folder, "_rels", f"{name}.rels"))
    }


def _parse(archive: ZipFile, part: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(_entry(archive, part)))


def _entry(archive: ZipFile, part: str) -> str:
    """The names of parts ignore letter case."""
    return {name.lower().replace("\\", "/"): name for name in archive.namelist()}[part.lower()]
