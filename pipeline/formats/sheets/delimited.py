"""CSV and TSV files as rows of text."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path

from pipeline.errors import AssetError
from pipeline.formats.sheets.sheet import MAX_CELLS, Grid, Layout, Sheet, too_large
from pipeline.formats.text import CODE_PAGES, CONFLICT_MIDDLE, conflict_error, read_text


def read_csv(path: Path, layout: Layout) -> Sheet:
    separator = layout.separator
    text = read_text(path, layout.encoding, CODE_PAGES)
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
    if [CONFLICT_MIDDLE] in grid and max(map(len, grid)) > 1:  # all that is left of a merge
        raise conflict_error(path, Sheet(path, grid).line(grid.index([CONFLICT_MIDDLE]) + 1))
    return Sheet(path, grid, separator=separator)


def _separator(start: str) -> str:
    """The separator that gives most of the first rows one width; between equals, the greater width."""

    def score(separator: str) -> tuple[int, int]:
        if separator not in start:
            return 0, 0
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
