"""Python's gettext and GNU's judge the MO files, and compilers the C."""

import gettext
import json

import pytest

from tests.c_program import CPP, C, output_of
from tests.game import Game, need
from tests.generators.strings.project import RUSSIAN, build, entries, po

APPLES, DAYS = ("%d apple", "%d apples"), ("One day", "%d days")
AWKWARD = 'a "b" \\ */ ??/ \n é'
NUMBERS = [0, 1, 2, 3, 5, 11, 12, 21, 22, 100, 101, 102, 111]
# From Unicode's charts of plural rules.
FORMS = {"ru": "2 0 1 1 2 2 2 0 1 2 0 1 2", "ar": "0 1 2 3 3 4 4 4 4 5 5 5 4"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("strings"))
    russian = {
        APPLES: [f"%d я{n}" for n in range(3)],
        "Quit": "Выход",
        "Quit?": "Выйти?",
        AWKWARD: AWKWARD * 300,
    }
    files = {
        "ru.po": po(entries(russian) + '\nmsgctxt "menu"\n' + entries({"Quit": "Меню"}), "ru", RUSSIAN),
        "ar.po": po(entries({APPLES: [f"%d ت{n}" for n in range(6)], DAYS: [""] * 6})),  # with Unicode's rule
        "pt.po": "",
        "pt_BR.po": "",
    }
    files = {name: content.encode() for name, content in files.items()}
    build(game, files, 'format = ["c", "mo"]\ndomain = "game"\nindex = true')
    return game


def test_pythons_gettext_reads_the_catalogues(built):
    found = {code: gettext.translation("game", built.built / "text", [code]) for code in ("ru", "ar", "en")}
    for code, forms in FORMS.items():
        assert " ".join(found[code].ngettext(*APPLES, n)[-1] for n in NUMBERS) == forms
        assert [found[code].ngettext(*DAYS, n) for n in (1, 21)] == list(DAYS)
    assert [each.gettext("Quit") for each in found.values()] == ["Выход", "Quit", "Quit"]
    assert [each.pgettext("menu", "Quit") for each in found.values()] == ["Меню", "Quit", "Quit"]
    assert found["ru"].gettext(AWKWARD) == AWKWARD * 300


def test_gnus_msgunfmt_reads_them(built):
    need("msgunfmt")
    listed = built.run("msgunfmt", built.built / "text/ru/LC_MESSAGES/game.mo").output
    assert 'msgid_plural "%d apples"\nmsgstr[0] "%d я0"\nmsgstr[1] "%d я1"' in listed
    assert 'msgctxt "menu"\nmsgid "Quit"\nmsgstr "Меню"' in listed


def test_the_index_gives_each_languages_rule(built):
    index = json.loads((built.built / "text.json").read_bytes())
    assert (index["default"], list(index["languages"])) == ("en", ["en", "ar", "pt", "pt_BR", "ru"])
    arabic = index["languages"]["ar"]
    assert arabic["forms"] == 6
    assert " ".join(str(gettext.c2py(arabic["plural"])(n)) for n in NUMBERS) == FORMS["ar"]


PROGRAM = """
#include <stdio.h>
#include <string.h>
#include "text.h"
int main(void) {
    const char *codes[] = {"ru_RU.UTF-8", "ar", "PT-br", "pt-PT", "rue", "", NULL};
    const unsigned long numbers[] = {NUMBERS};
    int ru = text_language("ru");
    size_t i, j;
    for (i = 0; i < 2; i++, puts(""))
        for (j = 0; j < sizeof numbers / sizeof *numbers; j++)
            printf(" %s", text_plural(text_language(codes[i]), TEXT_D_APPLE, numbers[j]) + 5);
    for (i = 0; i < 7; i++) printf("%s ", text_languages[text_language(codes[i])]);
    printf("\\n%s|%s|", text_plural(ru, TEXT_ONE_DAY, 1), text_plural(ru, TEXT_ONE_DAY, 21));
    printf("%s|%s|", text_get(ru, TEXT_QUIT), text_get(ru, text_find("Quit?")));
    printf("%s|", text_get(99, TEXT_MENU_QUIT));
    printf("%d %d\\n%s", text_language_count, !text_get(0, text_find("none")), text_get(ru, TEXT_A_B_E));
    return 0;
}
""".replace("NUMBERS", str(NUMBERS)[1:-1])


@pytest.mark.parametrize("compiler", C + CPP)
def test_the_c_compiles_without_a_warning_and_follows_each_plural_rule(built, compiler):
    lines = output_of(built, PROGRAM, compiler, [built.generated / "text.c"]).split("\n", 4)
    assert [line.strip() for line in lines[:2]] == list(FORMS.values())
    assert lines[2].split() == ["ru", "ar", "pt_BR", "pt", "en", "en", "en"]
    assert lines[3] == "One day|%d days|Выход|Выйти?|Quit|5 1"
    assert lines[4] == AWKWARD * 300


def test_c_without_any_text_compiles_and_a_new_language_leaves_the_header_alone(game):
    build(game, {"en.json": {}}, 'format = "c"')
    header = (game.generated / "text.h").read_bytes()
    build(game, {"de.json": {}}, 'format = "c"')
    assert (game.generated / "text.h").read_bytes() == header
    program = '#include "text.h"\nint main(void) { return text_find("a") + text_language("de") - 1; }\n'
    assert output_of(game, program, sources=[game.generated / "text.c"]) == ""
