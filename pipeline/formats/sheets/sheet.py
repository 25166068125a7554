"""A table as named columns of text, and how its file is laid out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.errors import AssetError

MAX_CELLS = 5_000_000
MAX_COLUMNS = 16_384  # as in Excel
Grid = list[list[str]]
Cell = tuple[int, int]  # a row and a column, from 0


@dataclass(frozen=True)
class Layout:
    """What the user says about a file. The defaults leave it to the reader."""

    sheet: str = ""
    header_row: int | None = None
    separator: str = ""
    encoding: str = ""


@dataclass
class Sheet:
    path: Path
    grid: Grid
    text_columns: set[int] = field(default_factory=set)  # where the file itself says that digits are text
    rows: Sequence[int] = ()  # each data row's number, as a spreadsheet shows it
    columns: dict[str, Sequence[str]] = field(default_factory=dict)
    text_names: set[str] = field(default_factory=set)
    separator: str = ""  # of a CSV file
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)  # the first and the last of each range

    def line(self, row: int) -> int:
        if self.path.suffix.lower() == ".xlsx":
            return row
        return row + sum(cell.count("\n") for cells in self.grid[: row - 1] for cell in cells)

    def place(self, index: int) -> tuple[str, int]:
        """How to name a data row in a message, and the line that it starts on."""
        return f"row {self.rows[index]}", self.line(self.rows[index])

    def error(self, row: int, problem: str, remedy: str) -> AssetError:
        return AssetError(f"row {row}{problem}", self.path, self.line(row), remedy)


def folded(name: str) -> str:
    """A column's or a field's name as it is matched."""
    return name.strip().casefold()


def letters(index: int) -> str:
    """A column as spreadsheets name it: A, B, ..., AA."""
    return (letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def too_large(path: Path) -> AssetError:
    remedy = "Delete stray cells far from the table, or split it."
    message = f"the table spans more than {MAX_CELLS:,} cells or {MAX_COLUMNS:,} columns"
    return AssetError(message, path, remedy=remedy)
