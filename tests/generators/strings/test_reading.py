import gettext
import io

import javaproperties
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators.strings.languages import languages_of_paths
from generators.strings.readers.properties import read_properties
from tests.game import need
from tests.generators.strings.project import build, entries, po, texts, warnings

ENGLISH = {"menu.quit": "Quit", "size": 'Size, "large"\nor small'}
GERMAN = {"menu.quit": "Schließen", "size": 'Größe, "groß"\noder klein'}


def test_every_kind_of_file_gives_the_same_texts_however_it_is_saved(game):
    book, workbook = openpyxl.Workbook(), io.BytesIO()
    for row in (
        ["Key", "Id", "English(en)", "German(de)", "Comment"],
        *([key, number, ENGLISH[key], GERMAN[key], "short"] for number, key in enumerate(ENGLISH)),
    ):
        book.active.append(row)
    book.save(workbook)
    table = 'keys;en;de\r\n# Menus;;\r\nmenu.quit;Quit;Schließen\r\n\r\nsize;"Size, ""large""\r\nor small";'
    table += '"Größe, ""groß""\r\noder klein"\r\n'
    kinds = {
        "po": {
            "en/LC_MESSAGES/a.po": po(entries(ENGLISH)).replace("\n", "\r\n").encode("utf-8-sig"),
            "b.po": po(entries(GERMAN), "de", charset="ISO-8859-1").encode("latin-1"),
        },
        "java": {
            "ui.properties": javaproperties.dumps(ENGLISH).encode("utf-16"),
            "ui_de.properties": 'menu.quit : Schließen\nsize Gr\\u00f6ße, "groß"\\n\\\n   oder klein'.encode(
                "latin-1"
            ),
        },
        "csv": {"all.csv": table.encode("utf-8-sig")},
        "xlsx": {"all.xlsx": workbook.getvalue()},
        "nested": {
            "English.json": '{"menu": {"quit": "Quit"}, "size": "Size, \\"large\\"\\nor small"}',
            "texts.yml": "de:\n  menu:\n    quit: Schließen\n  size: |-\n"
            '    Gro\u0308ße, "groß"\n    oder klein\n',
        },
    }
    for kind, files in kinds.items():
        for name, content in files.items():
            game.asset(f"{kind}/{name}", content)
    game.settings("".join(f'[[strings]]\nname = "{kind}"\nfiles = "{kind}/**"\n' for kind in kinds))
    game.doit("strict=true")
    assert {kind: texts(game, kind) for kind in kinds} == {
        kind: {"en": ENGLISH, "de": GERMAN} for kind in kinds
    }
    assert len(game.shipped()) == 2 * len(kinds)


@pytest.mark.parametrize(
    "languages",
    [
        {"locale/de_DE/LC_MESSAGES/a.po": "de_DE", "locale/sr@latin/LC_MESSAGES/a.po": "sr@latin"},
        {"ui.properties": "", "ui_zh_cn.properties": "zh_cn", "ui_zh-hant.properties": "zh-hant"},
        {"how_to.properties": "", "how_to_in.properties": "in", "main_menu_map.properties": ""},
        {"my/de.json": "de", "my/es-419.json": "es-419", "my/FR.json": "fr", "my/french.json": "fr"},
        {"en/id.json": "en", "de/id.json": "de", "de/it.json": "de"},
        {"en/ken/a.json": "en", "fil/a.json": "fil", "mus/a_de.json": "de", "pt_BR/a_pt.json": "pt_BR"},
        {"en/item_id.json": "en", "en/ui.json": "en"},
        {"base-en.yaml": "en", "base-cz.yaml": "cs", "de.ui.json": "de", "ui.nb-NO.json": "nb-NO"},
    ],
)
def test_a_language_is_found_in_a_path_and_a_short_word_is_not_taken_for_one(languages):
    found = languages_of_paths(list(languages), "en", {"cz": "cs"})
    assert [each.language for each in found] == list(languages.values())


@given(
    st.lists(st.sampled_from([*"ab=: \t\n#!é", "\\", "\\\n", "\\u00e9", "\\n", "\\ud83d\\ude00"])).map(
        "".join
    )
)
def test_properties_are_read_as_another_reader_reads_them(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.properties"
    path.write_bytes(text.encode())
    pairs = javaproperties.loads(text, object_pairs_hook=list)
    wanted = dict.fromkeys(dict(pairs), "") | {key: value for key, value in pairs if value}
    assert read_properties(path, "").texts == wanted


def test_po_entries_mean_what_they_mean_to_msgfmt(game):
    need("msgfmt")
    body = r"""
#, fuzzy
#~ msgid "Old"
#~ msgstr "Alt"

#. A note
#| msgid "Opened"
msgctxt "door"
msgid "Open"
msgstr "Offen"
msgid "Open"
  msgstr   "Öff" "nen" # twice
msgid
""
"Two "
"lines\n"
msgstr "\t\\n\"\303\244\xc3\xb6\n"
"""
    build(game, {"de.po": po(body).encode()})
    game.run("msgfmt", "-o", "theirs.mo", game.source / "de.po")
    theirs = gettext.GNUTranslations(io.BytesIO((game.root / "theirs.mo").read_bytes()))
    assert texts(game)["de"] == {
        "door\x04Open": theirs.pgettext("door", "Open"),
        "Open": theirs.gettext("Open"),
        "Two lines\n": theirs.gettext("Two lines\n"),
    }
    assert texts(game)["de"]["Two lines\n"] == '\t\\n"äö\n'
    assert texts(game)["en"] == {"door\x04Open": "Open", "Open": "Open", "Two lines\n": "Two lines\n"}


def test_what_msgfmt_refuses_but_is_plain_is_a_warning_at_its_line(game):
    lines = ['msgid "a"', 'msgstr "eins"', 'msgid "a"', 'msgstr "zwei"', 'msgid "a"', 'msgstr ""']
    lines += ['msgid "b"', r'msgstr "l\'eau C:\dos"', 'msgid "c"', 'msgstr "sag "ja" dazu"']
    found = warnings(build(game, {"de.po": "\n".join(lines)}))
    assert texts(game)["de"] == {"a": "zwei", "b": "l'eau C:\\dos", "c": 'sag "ja" dazu'}
    assert [each.split(": ")[0] for each in found] == [f"de.po:{line}" for line in (3, 5, 8, 8, 10)]


def test_a_bad_file_is_an_error_with_its_place_and_cause(game):
    conflict = "<<<<<<< HEAD\n{0}\n=======\n{0}\n>>>>>>> theirs\n"
    problems = {
        "conflict.po": (conflict.format('msgid "a"\nmsgstr "b"'), ":1: error: this is the marker of a merge"),
        "conflict.properties": (conflict.format("a=b"), ":1: error: this is the marker of a merge"),
        "conflict.csv": ("key,en\n" + conflict.format("a,b"), ":2: error: this is the marker of a merge"),
        "conflict.yaml": ("a: |\n" + conflict.format("  b"), ":2: error: this is the marker of a merge"),
        "open.po": ('msgid "a"\nmsgstr "b', ":2: error: this is not valid PO: the text is not in quotes"),
        "short.po": ('msgid "a"\nmsgstr "b"\nmsgid "c"\n', ":3: error: the last entry has no msgstr"),
        "order.po": ('msgid "a"\nmsgid "b"\nmsgstr ""', ":2: error: this is not valid PO: msgid is out of"),
        "bytes.po": (b'msgid "a"\nmsgstr "\xe4"', ":2: error: this is not Unicode text"),
        "pointer.po": ("version https://git-lfs.github.com/spec/v1\n", ": error: this is a Git LFS pointer"),
        "escape.properties": ("a=\\\n b\nc=C:\\users", ":3: error: \\u is not followed by four"),
        "half.json": ('{"a": "\\ud83d"}', ": error: 'a' holds U+D83D"),
        "list.json": ('["a"]', ": error: this is not an object from keys to texts"),
        "twice.json": ('{"a.b": "1", "a": {"b": "2"}}', ": error: two texts have the key 'a.b'"),
        "keyless.csv": ('key,en\na,"b\nc"\n,d\n', ":4: error: row 3 has texts but no key"),
        "titles.csv": ("key,left,right\na,b,c\n", ": error: no column is named after a language"),
        "other.xliff": ("<xliff/>", ": error: [[strings]] reads only .po"),
    }
    for name, (content, _) in problems.items():
        game.asset(name, content)
    game.settings(
        "".join(f'[[strings]]\nname = "t{n}"\nfiles = "{name}"\n' for n, name in enumerate(problems))
    )
    output = game.doit(fails=True).output
    assert [name for name, (_, problem) in problems.items() if name + problem not in output] == []
    assert game.shipped() == {}


def test_an_unknown_language_is_never_mixed_into_the_default_and_can_be_named(game):
    files = {"en.json": {"yes": "Yes"}, "cz.json": {"yes": "Ano"}, "more.csv": "key,en,Česky\nno,No,Ne\n"}
    output = build(game, files, fails=True)
    assert "give en different texts for 'yes'" in output
    assert "more.csv: warning: the column 'Česky' is no known language" in output
    assert warnings(build(game, files, 'languages = { cz = "cs", "Česky" = "cs" }')) == []
    assert texts(game) == {"en": {"yes": "Yes", "no": "No"}, "cs": {"yes": "Ano", "no": "Ne"}}


def test_namespaces_keep_the_same_key_of_two_files_apart(game):
    files = {"en/menu.json": {"title": "Menu"}, "en/shop.yaml": "title: 1.10\ntips: [Run, Hide, 007]"}
    assert "namespaces = true" in build(game, files, fails=True)
    build(game, files, "namespaces = true")
    tips = {"shop.tips.0": "Run", "shop.tips.1": "Hide", "shop.tips.2": "007"}
    assert texts(game) == {"en": {"menu.title": "Menu", "shop.title": "1.10", **tips}}


def test_real_translators_files(game, corpus):
    game.copy(corpus / "translations", "demo")
    game.copy(corpus / "data/tanks-of-freedom/translations.csv", "tanks.csv")
    game.settings(
        '[[strings]]\nname = "demo"\nfiles = "demo/*.po*"\n[[strings]]\nname = "tanks"\nfiles = "*.csv"'
    )
    assert "ja lacks 4 of 8 texts" in game.doit().output
    demo, tanks = texts(game, "demo"), texts(game, "tanks")
    assert (demo["ja"]["One day ago."], demo["ja"]["Use English"]) == (["{days}日前."], "Use English")
    assert sorted(tanks) == ["de", "en", "es", "fr", "ja", "pl", "ru"]
    assert tanks["pl"]["LABEL_ABANDON_MATCH"] == "PORZUĆ MECZ"


def test_what_gettexts_tools_keep_among_po_files_is_passed_over(game):
    files = {"de.po": po(entries({"Quit": "Ende"})), "de.mo": "out of date", "LINGUAS": "de"}
    build(game, files)
    assert list(game.shipped()) == ["text/de.json", "text/en.json"]
    assert "fr.mo: error: [[strings]] reads only" in build(game, {"fr.mo": "has no source"}, fails=True)
