"""What a sheet shows either arrives, or a warning names it."""

import io
import json

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tests.game import Game

MOMENT = 45323 + (15 * 3600 + 4 * 60 + 5.25) / 86400  # Thursday 1 February 2024, 15:04:05.25
# A cell's number, its format, and what a spreadsheet shows.
SHOWN = [
    (1.5, "[h]:mm:ss", "36:00:00"),
    (1.5, "h:mm", "12:00"),
    (-0.0625, "[hh]:mm", "-01:30"),
    (90 / 86400, "mm:ss", "01:30"),
    (90.26 / 86400, "m:ss.0", "1:30.3"),
    (2 / 24, "[mm]:ss", "120:00"),
    (2 / 24, "[s]", "7200"),
    (59.7 / 86400, "h:mm:ss", "0:01:00"),
    (0, "h:mm AM/PM", "12:00 AM"),
    (MOMENT, "h:mm:ss AM/PM", "3:04:05 PM"),
    (MOMENT, "dd/mm/yyyy", "01/02/2024"),
    (MOMENT, "DD.MM.YY", "01.02.24"),
    (MOMENT, "yyyy\\-mm\\-dd\\Thh:mm:ss.000", "2024-02-01T15:04:05.250"),
    (MOMENT, "[$-409]dddd, mmmm d;@", "Thursday, February 1"),
    (MOMENT, "d-mmm-yy", "1-Feb-24"),
    (MOMENT, 'yyyy"年"m"月"d"日"', "2024年2月1日"),
    (MOMENT, "[$-407]d.m.yyyy", "1.2.2024"),
    (MOMENT, "mm-dd-yy", "2024-02-01"),  # openpyxl's name for the date of the reader's region
    (MOMENT, "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "2024-02-01"),
    (1, "yyyy-mm-dd", "1900-01-01"),
    (61, "yyyy-mm-dd", "1900-03-01"),
    (3, '0 "days"', "3"),
    (3, "[Red]0.0E+00", "3"),
]


def workbook(rows, formats=(), merged=(), epoch=None):
    book = openpyxl.Workbook()
    book.epoch = epoch or book.epoch
    for row in rows:
        book.active.append(row)
    for row, code in enumerate(formats, 2):
        book.active.cell(row, 2).number_format = code
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(file := io.BytesIO())
    return file.getvalue()


def dated(cases, **how):
    rows = [["id", "when"], *([f"r{row}", case[0]] for row, case in enumerate(cases))]
    return workbook(rows, [case[1] for case in cases], **how)


WARNED = {
    "colours.csv": (
        "id,c\na,112233\nb,000080\n",
        ":3: warning: row 3, column 'c': '000080' becomes the number 80",
    ),
    "exponent.csv": ("c\n112233\n800e00\n", ":3: warning: row 3, column 'c': '800e00' becomes the number"),
    "versions.csv": (
        "v\n1.10\n1.2\n1.1\n",
        ":2: warning: row 2, column 'v': '1.10' becomes the same number as",
    ),
    "commas.csv": ("id;v\na;1,1\nb;1,10\n", ":3: warning: row 3, column 'v': '1,10' becomes the same"),
    "texts.xlsx": (workbook([["v"], ["1.1"], ["1.10"]]), ":3: warning: row 3, column 'v': '1.10' becomes"),
    "padded.yaml": ("a: 1\ncolour: 000080\n", ":2: warning: 'colour': 000080 becomes the number 80"),
    "twins.yaml": ("- v: 1.1\n- v: 1.10\n", ":2: warning: 'v': 1.10 becomes the number 1.1"),
    "merged.xlsx": (
        workbook([["id", "kind"], ["a", "tool"], ["b"]], merged=["B2:B3"]),
        ":2: warning: the cells B2:B3 are merged",
    ),
    "german.xlsx": (
        dated([(MOMENT, "[$-407]d. mmmm")]),
        ": warning: column B shows dates in another language",
    ),
}
QUIET = {
    "shown.xlsx": dated(SHOWN),
    "mac.xlsx": dated([(0, "yyyy-mm-dd"), (1.5, "[h]:mm")], epoch=CALENDAR_MAC_1904),
    "title.xlsx": workbook([["Items"], [], ["id", "hp"], ["a", 1]], merged=["A1:B1"]),
    "prices.csv": "price,sum\n1.50,1\n2.25,1.0\n0.10,100\n",
    "declared.csv": "code,padded\n007,007\n",
    "declared too.yaml": "code: 007\npadded: 007\nprice: 1.50\n",
}


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("losses"))
    for key, content in (QUIET | {key: content for key, (content, _) in WARNED.items()}).items():
        game.asset(key, content)
    game.settings('[[data]]\nfiles = "*"\nto = "json"\ntypes = { code = "string", padded = "int" }')
    game.output = game.doit().output
    return game


def column(game, name, field):
    return [row[field] for row in json.loads((game.built / f"{name}.json").read_bytes())]


def test_dates_and_durations_come_out_as_the_sheet_shows_them(game):
    assert column(game, "shown", "when") == [text for _, _, text in SHOWN]
    assert column(game, "mac", "when") == ["1904-01-01", "36:00"]
    assert column(game, "german", "when") == ["2024-02-01"]


@pytest.mark.parametrize("key", WARNED)
def test_what_may_be_lost_is_a_warning_at_its_line(game, key):
    assert f"assets/source/{key}{WARNED[key][1]}" in game.output


def test_what_is_plain_or_declared_is_no_warning(game):
    assert [key for key in QUIET if f"/{key}:" in game.output] == []
    assert column(game, "declared", "code") + column(game, "declared", "padded") == ["007", 7]
