import datetime
import io
import json
import re
import zipfile

import openpyxl
import pytest

from tests.game import Game

CLEAN = "id,name,hp,weight,rare\nsword,Épée,1200,1.5,true\naxe,Big axe,-15,2.25,false\nbow,Bow,3,,false\n"
ROWS = [
    {"id": "sword", "name": "Épée", "hp": 1200, "weight": 1.5, "rare": True},
    {"id": "axe", "name": "Big axe", "hp": -15, "weight": 2.25, "rare": False},
    {"id": "bow", "name": "Bow", "hp": 3, "weight": None, "rare": False},
]
CELLS = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        if isinstance(rows, dict):
            for address, value in rows.items():
                sheet[address] = value
        else:
            for row in rows:
                sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def sheet_xml(rows, shared=""):
    """A workbook as openpyxl would not write it."""
    parts = {"xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>"}
    parts["xl/sharedStrings.xml"] = f"<sst><si><t>{shared}</t></si></sst>"
    plain = zipfile.ZipFile(io.BytesIO(workbook(A=[])))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in ({name: plain.read(name) for name in plain.namelist()} | parts).items():
            archive.writestr(name, content)
    return file.getvalue()


def with_other_time(archive):
    """As .NET's packager writes it: a file's time differs between its two headers."""
    return re.sub(rb"(?s)(PK\x03\x04.{6})..", lambda header: header[1] + b"\x01\x01", archive)


# Each file, the rest of its table, and what it must give.
GOOD = {
    "clean.csv": (CLEAN, "", ROWS),
    "bom-crlf.CSV": (CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), "", ROWS),
    "utf16-tabs.csv": (CLEAN.replace(",", "\t").encode("utf-16"), "", ROWS),
    "excel.csv": (CLEAN.encode("cp1252"), 'encoding = "cp1252"', ROWS),
    "saved-again.csv": (CLEAN, 'encoding = "cp1252"', ROWS),
    "japanese.csv": ("name\n一覧表\n".encode("cp932"), 'encoding = "cp932"', [{"name": "一覧表"}]),
    "commas.tsv": (CLEAN, "", ROWS),
    "column.tsv": ("text\nHi, you\nBye, you\n", "", [{"text": "Hi, you"}, {"text": "Bye, you"}]),
    "semicolons.csv": (CLEAN.replace(",", ";").rstrip(), "", ROWS),
    "german.csv": (CLEAN.replace(",", ";").replace(".", ","), 'decimal = ","', ROWS),
    "decimal-commas.csv": (CLEAN.replace(",", ";").replace(".", ","), "", ROWS),
    "settled.csv": ("a;b;v\n1,200;-0,5;1.5\n", "", [{"a": 1.2, "b": -0.5, "v": 1.5}]),
    "tags.yaml": ('a: !!float 1\nb: !!int "2"\n"<<": 3', "", {"a": 1.0, "b": 2, "<<": 3}),
    "breaks.xlsx": (
        sheet_xml('<row><c t="s"><v>0</v></c></row><row><c><v>1</v></c></row>', "a_x000A_b"),
        "",
        [{"a\nb": 1}],
    ),
    "pasted.csv": (CLEAN.replace("-", "−").replace("bow,", " bow ,"), "", ROWS),
    "hint.csv": ("sep=|\n" + CLEAN.replace(",", "|"), "", ROWS),
    "pipes.csv": (CLEAN.replace(",", "|"), "", ROWS),
    "lists.csv": ("tags\na|b\nc|d\n", "", [{"tags": "a|b"}, {"tags": "c|d"}]),
    "colons.csv": (CLEAN.replace(",", ":"), 'separator = ":"', ROWS),
    "quests.csv": ("id\n1.1\n1.10\n", "", [{"id": "1.1"}, {"id": "1.10"}]),
    "aligned.csv": (CLEAN.replace(",", "  , ").replace("Big axe", '"Big axe"'), "", ROWS),
    "title.csv": ("Items,,,,\n,,,,\n" + CLEAN, "", ROWS),
    "details.csv": ("By,me\nOn,Monday\n" + CLEAN, "header_row = 3", ROWS),
    "gaps.csv": (CLEAN.replace("\n", ",\n\n  \n,,,,\n"), "", ROWS),
    "godot.csv": (CLEAN.removeprefix("id"), "", ROWS),
    "spaces.csv": (
        'key,text\na,MAP: \nb," x"\n',
        "",
        [{"key": "a", "text": "MAP: "}, {"key": "b", "text": " x"}],
    ),
    "arrows.csv": ("map\n<<<<<<< #\n", "", [{"map": "<<<<<<< #"}]),
    "prose.csv": ("text\nStop; thief\nGo\n", "", [{"text": "Stop; thief"}, {"text": "Go"}]),
    "codes.csv": ("c\n007\nNO\n1e3\nnull\n", "", [{"c": code} for code in ("007", "NO", "1e3", "null")]),
    "exact.csv": ("n,x\n9007199254740993,1e3\n", "", [{"n": 9007199254740993, "x": 1000}]),
    "short.csv": ("a,b\nx\ny,2\n", "", [{"a": "x", "b": None}, {"a": "y", "b": 2}]),
    "headless.csv": ("1,2\n3,4\n", "header_row = 0", [{"A": 1, "B": 2}, {"A": 3, "B": 4}]),
    "google.tsv": ('a\tb\n"Hi," I said\t1\n', "", [{"a": '"Hi," I said', "b": 1}]),
    "book.xlsx": (workbook(Notes=[["Read me"]], Items=[[], *([None, *row] for row in CELLS)]), "", ROWS),
    "dotnet.xlsx": (with_other_time(workbook(Items=CELLS)), "", ROWS),
    "chosen.xlsx": (workbook(Other=[["a", "b"]], Items=CELLS), 'sheet = "Items"', ROWS),
    "kinds.xlsx": (
        workbook(A=[["code", "day"], ["007", datetime.date(2024, 2, 1)]]),
        "",
        [{"code": "007", "day": "2024-02-01"}],
    ),
    "product.xlsx": (
        sheet_xml(
            f'<row><c t="s"><v>0</v></c></row><row><c><f>1.1*100</f><v>{1.1 * 100}</v></c></row>', "hp"
        ),
        'types = { hp = "int" }',
        [{"hp": 110}],
    ),
    "wide.json": (json.dumps(ROWS).encode("utf-16"), "", ROWS),
    "typed.json": (
        '{"a": {"HP": ["1", 2.0]}, "v": 3}',
        'types = { hp = "int", v = "string" }',
        {"a": {"HP": [1, 2]}, "v": "3"},
    ),
    "norway.yaml": (
        "- {c: NO, n: 10, ok: True}\n- {c: 007, n: 0o10, ok: ~}\n- {c: 1e3, n: 1e3, ok: 'true'}\n",
        "",
        [
            {"c": "NO", "n": 10, "ok": True},
            {"c": "007", "n": 8, "ok": None},
            {"c": "1e3", "n": 1000, "ok": "true"},
        ],
    ),
    "version.yml": ("v: 1.10\nat: 12:30\n", 'types = { v = "string" }', {"v": "1.10", "at": "12:30"}),
    "namesakes.yaml": (
        "window: {size: large}\nfont: {size: 1.50}\nhit: [poison, 0.50, 0xFF]\n",
        "",
        {"window": {"size": "large"}, "font": {"size": 1.5}, "hit": ["poison", 0.5, 255]},
    ),
    "merged.yaml": ("- &a {c: 007}\n- {<<: *a}\n- {c: x}\n", "", [{"c": "007"}, {"c": "007"}, {"c": "x"}]),
    "several.yaml": ("---\na: 1\n---\na: 2\n---\n", "", [{"a": 1}, {"a": 2}]),
    "windows.toml": (
        'a = 2024-02-01T10:00:00\r\nb = """x\r\ny"""'.encode("utf-8-sig"),
        "",
        {"a": "2024-02-01T10:00:00", "b": "x\ny"},
    ),
}

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
# Each file, the rest of its table, and how the error goes on after the file's name.
BAD = {
    "typo.csv": ('a,hp\n"x\ny",1\n\nz,2\nw,1O\n', "", ":6: error: row 5, column 'hp': '1O' is not a number"),
    "range.csv": (
        "hp\n256\n",
        'types = { hp = "uint8" }',
        ":2: error: row 2, column 'hp': '256' does not fit in uint8",
    ),
    "half.csv": (
        "hp\n1.5\n",
        'types = { hp = "int" }',
        ":2: error: row 2, column 'hp': '1.5' is not a whole",
    ),
    "float.csv": (
        "x\n1e39\n",
        'types = { x = "float" }',
        ":2: error: row 2, column 'x': '1e39' does not fit",
    ),
    "truth.csv": (
        "ok\ntrue\nfalse\nture\n",
        "",
        ":4: error: row 4, column 'ok': 'ture' is not true or false",
    ),
    "comma.csv": ("a\tw\nx\t1,5\n", "", ":2: error: row 2, column 'w': '1,5' is not a number"),
    "thousand.csv": ("a;w\nx;1,500\n", "", ":2: error: row 2, column 'w': '1,500' can be read in two"),
    "both.csv": ("a;w\nx;1,5\ny;2,5\nz;1.5\n", "", ":4: error: row 4, column 'w': '1.5' is not a number"),
    "middle.csv": ("a,b\nx,1\n=======\nx,2\n", "", ":3: error: this is the marker of a merge"),
    "old.xlsx": (b"\xd0\xcf\x11\xe0" + bytes(600), "", ": error: this workbook has a password, or is in"),
    "binary.yaml": ("a: !!binary aGk=", "", ":1: error: the tag !!binary has no meaning"),
    "points.csv": ("a;n\nx;5\ny;1.200\n", "", ":3: error: row 3, column 'n': '1.200' can be read in two"),
    "formula.csv": ("a\nx\n#REF!\n", "", ":3: error: row 3, column 'a': '#REF!' is a formula's error"),
    "totals.csv": ("a,n\nx,1\ny,2\nTotal,3\n", "", ":4: error: row 4 holds the totals"),
    "twice.csv": ("id\nx\ny\nx\n", "", ":4: error: row 4, column 'id': 'x' is also the id of row 2"),
    "ids.csv": (
        "id\na-b\na_b\n",
        "",
        ":3: error: row 3, column 'id': 'a_b' and 'a-b' in row 2 both have the C name",
    ),
    "names.csv": ("a-b,a_b\n1,2\n", "", ": error: 'a-b' and 'a_b' both have the C name a_b"),
    "columns.csv": ("a,a\n1,2\n", "", ":1: error: row 1 has two columns named 'a'"),
    "long.csv": ("a,b\nx,Axe, big\n", "", ":2: error: row 2, column C: ' big' has no column name"),
    "quote.csv": ('a,b\n1,2\n"x,2\n3,4\n', "", ":3: error: row 3 has a quote that is not closed"),
    "cut.csv": ("a,b,c\n1,2,3\n1,2", "", ":3: error: row 3 is cut short"),
    "numbers.csv": ("1,2\n3,4\n", "", ":1: error: row 1 holds numbers, not column names"),
    "inexact.csv": ("n\n0.5\n9007199254740993\n", "", ": error: no C type holds both 9007199254740993"),
    "unknown.csv": ("speed\n1\n", 'types = { sped = "int" }', ": error: `types` names 'sped'"),
    "no-id.csv": ("a\n1\n", 'id = "key"', ": error: `id` names 'key'"),
    "ansi.csv": ("a\né\n".encode("cp1252"), "", ":2: error: this is not Unicode text\n  Excel's plain"),
    "columns-galore.csv": ("a," * 20_000 + "a\n", "", ": error: the table spans more than"),
    "hex.csv": ("a\n1\n2\n0x" + "f" * 5000, "", ":4: error: row 4, column 'a': '0xfff"),
    "empty.csv": ("", "", ": error: the file is empty"),
    "lfs.xlsx": ("version https://git-lfs.github.com/spec/v1\n", "", ": error: this is a Git LFS pointer"),
    "cut-short.xlsx": (workbook(A=CELLS)[:900], "", ": error: this is not a readable xlsx workbook"),
    "two.xlsx": (workbook(A=CELLS, B=CELLS), "", ": error: several sheets hold a table: A, B"),
    "error.xlsx": (
        workbook(A=[["a"], ["#DIV/0!"]]),
        "",
        ":2: error: row 2, column A: the formula gives #DIV/0!",
    ),
    "raw.xlsx": (workbook(A=[["a"], ["=1+1"]]), "", ": error: the formula in cell A2 was never calculated"),
    "far.xlsx": (workbook(A={"A1": 1, "XFD1048576": 2}), "", ": error: the table spans more than"),
    "shared.xlsx": (
        sheet_xml('<row><c t="s"><v>0</v></c></row>' * 10_000, "x" * 32_000),
        "",
        ": error: the workbook unpacks to more than",
    ),
    "sheets.xlsx": (
        workbook(**{name: {"A1": 1, "CV40000": 2} for name in "ABC"}),
        "",
        ": error: the table spans",
    ),
    "long-name.json": (json.dumps({"k" * 2000: {"a": 1}}), "", ": error: the names that lead to 'kkk"),
    "hex-number.toml": ("a = 0x" + "f" * 5000, "", ": error: a is too long for a number"),
    "inline.toml": ("a = {" + "a." * 50_000 + "a = 1}", "", ": error: the data is nested too deeply"),
    "syntax.json": ("[\n1\n2]", "", ":3: error: this is not valid JSON"),
    "keys.json": ('{"a": 1, "a": 2}', "", ": error: an object has the key 'a' twice"),
    "value.json": ('[{"s": {"hp": "x"}}]', 'types = { hp = "int" }', ": error: [0].s.hp is not a number"),
    "zero.json": ('{"a": "x\\u0000y"}', "", ": error: a holds U+0000"),
    "digits.json": ("9" * 5000, "", ": error: a number has too many digits"),
    "deep.json": ("[" * 100_000, "", ": error: the data is nested too deeply"),
    "nested.yaml": ("[" * 70 + "]" * 70, "", ": error: the data is nested too deeply"),
    "dotted.toml": ("a." * 50_000 + "a = 1", "", ": error: the data is nested too deeply"),
    "bomb.yaml": (BOMB, "", ":18: error: aliases repeat more than"),
    "cycle.yaml": ("a: &a [*a]", "", ":1: error: *a refers to nothing"),
    "again.yaml": ("a: 1\na: 2\n", "", ":2: error: the key 'a' appears twice"),
    "tag.yaml": ("a: !include b.yaml", "", ":1: error: the tag !include has no meaning"),
    "tab.yaml": ("a:\n\tb: 1\n", "", ":2: error: this is not valid YAML"),
    "nan.toml": ("a = nan", 'to = "json"', ": error: a is nan, which JSON cannot hold"),
    "broken.toml": ("a = 1\nb =\n", "", ":2: error: this is not valid TOML"),
    "git.csv": (
        "a\n<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> b\n",
        "",
        ":2: error: this is the marker of a merge",
    ),
    "half-merged.csv": ("a\r\nx\r\n>>>>>>> .r12\r\n", "", ":3: error: this is the marker of a merge"),
    "perforce.yaml": ("a: 1\n>>>> ORIGINAL //a.yaml#1\n", "", ":2: error: this is the marker of a merge"),
    "other.xml": ("<a/>", "", ": error: [[data]] reads only .csv"),
}


def project(folder, files, keys=""):
    game = Game(folder)
    for key, (content, _, _) in files.items():
        game.asset(key, content if isinstance(content, bytes) else content.encode())
    game.settings(
        "".join(f'[[data]]\nfiles = "{key}"\n{keys}\n{more}\n' for key, (_, more, _) in files.items())
    )
    return game


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    game = project(tmp_path_factory.mktemp("good"), GOOD, 'to = "json"')
    game.doit("strict=true")
    return game.shipped()


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    return project(tmp_path_factory.mktemp("bad"), BAD).doit(fails=True).output


@pytest.mark.parametrize("key", GOOD)
def test_a_file_as_people_save_it_gives_the_values_they_meant(shipped, key):
    assert json.loads(shipped[key.split(".")[0] + ".json"]) == GOOD[key][2]


@pytest.mark.parametrize("key", BAD)
def test_a_bad_file_gets_an_error_that_names_the_place(errors, key):
    assert f"assets/source/{key}{BAD[key][2]}" in errors
