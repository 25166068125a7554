"""What a cell's text means: the type that the user gave its column, or else the one that its cells share."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import repeat
from typing import Any

import msgspec

from pipeline.errors import warn
from pipeline.formats.documents.values import HEXADECIMAL, INTEGER, REAL
from pipeline.formats.sheets import Sheet, folded

from .settings import INTEGERS, SCALARS, Data, say_which

MAX_DIGITS = 400
TRUTHS = {"true": True, "false": False}
DECLARED_TRUTHS = {**TRUTHS, "yes": True, "no": False, "y": True, "n": False, "1": True, "0": False}
# Numbers that can be read in two ways, or that were formatted for the eye: 1,5  1 234  (5)  5-
FORMATTED = re.compile(r"[-+−(]?\d++(?:[.,'\s]\d{3})*(?:[.,]\d+)?[-)]?")
FORMULA_ERROR = re.compile(r"\0#(?:N/A|(?:DIV/0|REF|VALUE|NUM|NULL|SPILL|ERROR)!|NAME\?)\0")
# In a column whose cells are joined by NULs, the cells that nobody would mean as text.
PLAIN_NUMBER = re.compile(r"\0 *+-?(?:0|[1-9][0-9]*+)(?:[.,][0-9]++)? *+(?=\0)")
GROUPED = {mark: re.compile(rf"\0 *+[-+−]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}} *+(?=\0)") for mark in ".,"}
WITH_COMMA = re.compile(r"\0 *+[-+−]?[0-9]*+,[0-9]++(?:[eE][-+]?[0-9]++)? *+(?=\0)")
# Digits that are more likely a code or a colour than an amount: 007, 000080, 800e00.
CODE_LIKE = re.compile(r"\0 *+(?:0[0-9]++|(?=\w{6} *+\0)[0-9]++[eE][0-9]++) *+(?=\0)")
PLAIN_TRUTH = re.compile(r"\0 *+(?:true|True|TRUE|false|False|FALSE) *+(?=\0)")


def number(text: str, decimal: str = ".") -> int | float | None:
    if not (text := text.strip().replace("−", "-")):
        return None
    if len(text) > MAX_DIGITS:
        raise ValueError("is too long for a number")
    if decimal == ",":
        text = text.translate({ord(","): ".", ord("."): ","})
    if INTEGER.fullmatch(text):
        return int(text)
    if HEXADECIMAL.fullmatch(text):
        return int(text, 16)
    if REAL.fullmatch(text) and math.isfinite(value := float(text)):
        return value
    raise ValueError("is not a number")


def truth(text: str, words: dict[str, bool]) -> bool | None:
    if text.strip() and folded(text) not in words:
        raise ValueError("is not true or false")
    return words.get(folded(text))


def as_type(value: Any, kind: str, decimal: str = ".") -> Any:
    """A value from any format as one of `SCALARS`. A ValueError completes the sentence "The value ..."."""
    if kind == "string":
        return str(value).lower() if type(value) is bool else str(value)
    if kind == "bool":
        return truth(str(value), DECLARED_TRUTHS)
    if type(value) not in (int, float) and (value := number(str(value), decimal)) is None:
        return None
    if kind in INTEGERS:
        allowed = INTEGERS[kind]
        if value % 1:
            raise ValueError("is not a whole number")
        if int(value) not in allowed:
            raise ValueError(f"does not fit in {kind}, which holds {allowed[0]} to {allowed[-1]}")
        return int(value)
    smallest, largest = (1e-45, 3.4028235e38) if kind == "float" else (0, 1.7976931348623157e308)
    if 0 < abs(value) < smallest or largest < abs(value) < math.inf:
        raise ValueError(f"does not fit in a {kind}")
    return float(value)


def typed_columns(sheet: Sheet, settings: Data) -> dict[str, Sequence[Any]]:
    """Each column's values. An empty cell is "" among text and None among anything else."""
    texts = {name: "\0" + "\0".join(cells) + "\0" for name, cells in sheet.columns.items()}
    decimals = _decimal_marks(sheet, texts, settings)
    columns = {name: _typed(sheet, name, texts[name], decimals[name], settings) for name in sheet.columns}
    _refuse_totals(sheet, columns)
    return columns


def as_rows(columns: dict[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return list(map(dict, map(zip, repeat(list(columns)), zip(*columns.values(), strict=True))))


def _decimal_marks(sheet: Sheet, texts: dict[str, str], settings: Data) -> dict[str, str]:
    """Semicolons separate where the comma is the decimal mark, so there a column may have either."""
    marks: dict[str, str] = dict.fromkeys(texts, settings.decimal or ".")
    if settings.decimal or sheet.separator != ";":
        return marks
    counted = {name: text for name, text in texts.items() if settings.type_of(name) != "string"}
    commas = {name: len(WITH_COMMA.findall(text)) for name, text in counted.items()}
    # One 1,5 shows that 1,200 in the same file is no thousand.
    settled = any(count > len(GROUPED[","].findall(counted[name])) for name, count in commas.items())
    for name, text in counted.items():
        for mark in "." if settled else ".,":
            if (grouped := GROUPED[mark].findall(text)) and len(grouped) == text.count(mark):
                index = next(index for index, cell in enumerate(sheet.columns[name]) if mark in cell)
                remedy = f'Remove the thousands separator, or set decimal = "{mark}" if this is a fraction.'
                raise _bad_cell(sheet, name, index, "can be read in two ways", remedy)
        if commas[name] > text.count("."):
            marks[name] = ","
    return marks


def _typed(sheet: Sheet, name: str, joined: str, decimal: str, settings: Data) -> Sequence[Any]:
    cells = sheet.columns[name]
    kind = settings.type_of(name)
    if kind == "string":
        return cells
    if "#" in joined and (found := FORMULA_ERROR.search(joined)):
        index = joined.count("\0", 0, found.start())
        raise _bad_cell(sheet, name, index, "is a formula's error", "Correct the formula.")
    if kind in SCALARS:
        convert = partial(as_type, kind=kind, decimal=decimal)
        return _declared(sheet, name, convert, "Or change the column's entry in `types`.")
    if folded(name) == "name" or name in sheet.text_names or not any(map(str.strip, cells)):
        return cells
    is_id = folded(name) == folded(settings.id or "id")
    with suppress(ValueError):
        numbers = _numbers(cells, joined, decimal)
        if not (is_id and any(value % 1 for value in filter(None, numbers))):  # 1.1 and 1.10 are two ids
            _warn_of_losses(sheet, name, joined, numbers)
            return numbers
    with suppress(ValueError):
        return list(map(cache(partial(truth, words=TRUTHS)), cells))
    if is_id:
        return list(map(str.strip, cells))
    _refuse_strays(sheet, name, joined, decimal)
    return cells


def _declared(sheet: Sheet, name: str, convert: Callable[[str], Any], otherwise: str) -> list[Any]:
    """Every cell converted, or an error at the first that will not be."""
    values: list[Any] = []
    try:
        values.extend(map(cache(convert), sheet.columns[name]))
    except ValueError as error:
        cell = sheet.columns[name][len(values)].strip()
        remedy = "Correct the cell."
        if FORMATTED.fullmatch(cell) and "not a number" in str(error):
            remedy = 'Write plain digits, with no thousands separator. For decimal commas set decimal = ",".'
        raise _bad_cell(sheet, name, len(values), str(error), f"{remedy}\n{otherwise}") from None
    return values


def _numbers(cells: Sequence[str], joined: str, decimal: str) -> list[Any]:
    # What JSON reads as a number, `number` reads the same way, at a twentieth of the speed.
    if not joined.encode().translate(None, b"\0 +-0123456789eE" + b"." * (decimal == ".")):
        listed = joined.replace("\0", ",").replace(",,", ",null,").replace(",,", ",null,")
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(f"[{listed[1:-1]}]", type=list)
    return list(map(cache(partial(number, decimal=decimal)), cells))


def _warn_of_losses(sheet: Sheet, name: str, joined: str, numbers: list[Any]) -> None:
    """Codes and versions look like numbers, and as numbers they are no longer what was written."""
    cells = sheet.columns[name]
    if code := CODE_LIKE.search(joined):
        index = joined.count("\0", 0, code.start())
        problem = f"becomes the number {numbers[index]}"
    elif ("." in joined or "," in joined) and (twins := _twins(cells, numbers)):
        index, problem = cells.index(twins[1]), f"becomes the same number as {twins[0]!r}"
    else:
        return
    row, line = sheet.place(index)
    warn(f"{row}, column '{name}': {cells[index]!r} {problem}", sheet.path, line, say_which(name))


def _twins(cells: Sequence[str], numbers: list[Any]) -> tuple[str, str] | None:
    """Two fractions that differ only in zeros at their ends, as 1.1 and 1.10 do."""
    values = dict(zip(cells, numbers, strict=True))
    for cell, value in values.items():
        if cell.endswith("0") and value % 1:
            for length in range(len(cell.rstrip("0")), len(cell)):
                if values.get(cell[:length]) == value:
                    return cell[:length], cell
    return None


def _refuse_strays(sheet: Sheet, name: str, joined: str, decimal: str) -> None:
    """One slip in a column of numbers must not quietly turn all of it into text."""
    cells = sheet.columns[name]
    as_text = f'If the column is text, say so: types = {{ "{name}" = "string" }}'
    texts = filter(None, map(str.strip, cells))
    majority = (len(cells) - cells.count("")) // 2 + 1
    if all(FORMATTED.fullmatch(text) or REAL.fullmatch(text) for text in texts) or (
        len(PLAIN_NUMBER.findall(joined)) >= majority
    ):
        _declared(sheet, name, partial(as_type, kind="double", decimal=decimal), as_text)
    if len(PLAIN_TRUTH.findall(joined)) >= majority:
        _declared(sheet, name, partial(truth, words=TRUTHS), as_text)


def _refuse_totals(sheet: Sheet, columns: dict[str, Sequence[Any]]) -> None:
    if len(sheet.rows) < 3 or folded(next(iter(sheet.columns.values()))[-1]).rstrip("s:") not in (
        "total",
        "sum",
    ):
        return
    for *others, last in columns.values():
        if type(last) in (int, float) and last and math.isclose(sum(filter(None, others)), last):
            raise sheet.error(
                sheet.rows[-1], " holds the totals of the rows above", "Move it out of the table."
            )


def _bad_cell(sheet: Sheet, name: str, index: int, problem: str, remedy: str) -> Exception:
    cell = sheet.columns[name][index]
    return sheet.error(sheet.rows[index], f", column '{name}': {cell[:60]!r} {problem}", remedy)
