import pytest

from generators.strings.placeholders import difference
from tests.generators.strings.project import RUSSIAN, build, entries, po, texts, warnings


def test_missing_empty_and_fuzzy_texts_take_the_defaults_with_one_warning_a_language(game):
    english = {"a_1": "One", "b_2": "Two", "c_3": "Three", "d_4": "Four"}
    german = entries({"a_1": "Eins", "b_2": ""}) + "\n#, fuzzy\n" + entries({"c_3": "Drei"})
    files = {"en_US.po": po(entries(english)), "de.po": po(german), "fr.po": ""}
    output = build(game, files | {"game.pot": entries(dict.fromkeys(english, ""))})
    assert texts(game) == {"en_US": english, "de": english | {"a_1": "Eins"}, "fr": english}
    assert warnings(output) == [
        "de.po: warning: de lacks 3 of 4 texts (1 fuzzy), which stay in en_US: 'b_2', 'c_3', 'd_4'",
        "fr.po: warning: fr lacks 4 of 4 texts, which stay in en_US: 'a_1', 'b_2', 'c_3' and 1 more",
    ]


def test_msgids_are_the_defaults_texts_unless_they_are_names(game):
    build(game, {"en_GB.po": po(entries({"Color": "Colour"})), "de.po": po(entries({"Go on": "Weiter"}))})
    assert texts(game) == {
        "en": {"Color": "Color", "Go on": "Go on"},
        "en_GB": {"Color": "Colour", "Go on": "Go on"},
        "de": {"Color": "Color", "Go on": "Weiter"},
    }
    german = entries({"ui_go": "Weiter", "ui_old": "Alt"})
    output = build(game, {"en_GB.po": entries({"ui_go": "Go on"}), "de.po": german})
    assert texts(game) == {"en_GB": {"ui_go": "Go on"}, "de": {"ui_go": "Weiter"}}
    assert warnings(output) == ["de.po:4: warning: en_GB has no such keys, so de's are left out: 'ui_old'"]


def test_a_name_that_the_default_leaves_empty_is_a_warning(game):
    output = build(game, {"en.po": entries({"ui_a": "A", "ui_b": "B", "ui_c": ""})})
    assert warnings(output) == ["en.po:7: warning: en has no text for 'ui_c', so the game shows the msgid"]


def test_a_default_without_texts_is_an_error(game):
    assert "Set `default` to one of de" in build(game, {"de.json": {"a": "b"}}, fails=True)


def test_a_regions_properties_fall_back_on_its_languages_as_in_java(game):
    files = {"ui.properties": "a=January\nb=May", "ui_de.properties": "a=Januar\nb=Mai"}
    assert warnings(build(game, files | {"ui_de_AT.properties": "a=Jänner"})) == []
    assert texts(game)["de_AT"] == {"a": "Jänner", "b": "Mai"}


def test_other_placeholders_are_a_warning_and_printfs_take_the_defaults_text(game):
    files = {
        "en.properties": "a=Hi {name}\nb=%d of %s\nc=%s%n",
        "de.properties": "a=Hi {Name}\nb=%s: %d\nc=%s!",
    }
    assert warnings(build(game, files)) == [
        "de.properties:1: warning: the placeholders of 'a' are {Name} in de, but {name} in en",
        "de.properties:2: warning: the placeholders of 'b' are %s %d in de, but %d %s in en, "
        "so it stays in en",
    ]
    assert texts(game)["de"] == {"a": "Hi {Name}", "b": "%d of %s", "c": "%s!"}


def test_a_translation_may_add_or_drop_what_markup_lists(game):
    files = {
        "en.json": {"a": "Go{{BR}}left", "b": "Hi {{name}}"},
        "de.json": {"a": "Nach {b}links", "b": "Hallo{{BR}}du"},
    }
    assert len(warnings(build(game, files))) == 2
    (warning,) = warnings(build(game, files, 'markup = ["{{BR}}", "b"]'))
    assert warning.endswith("the placeholders of 'b' are none in de, but {{name}} in en")


@pytest.mark.parametrize(
    ("original", "text", "verdict"),
    [
        ("%s has %d", "%2$d hat %1$s", "same"),
        ("%5.1f%% of %i", "%.2f %% von %d", "same"),
        ("%(a)s %(b)d", "%(b)d %(a)s", "same"),
        ("50% damage", "50% Schaden", "same"),
        ("50% damage", "%50 hasar, %20si", "same"),
        ("Totally safe", "100%ig sicher, 50%-os", "same"),
        ("%d% done", "%d% fertig", "same"),
        ("One apple|%d apples", "%d яблоко|%d яблока|%d яблок", "same"),
        ("%d apple|%d apples", "لا تفاح|تفاحة|%d تفاحات", "same"),
        ("{0} of {1,number}", "{1} の {0}", "same"),
        ("{n, plural, one {He} other {They}}", "{n, plural, one {Er} other {Sie}}", "same"),
        ("%s has %d", "%d hat %s", "crashes"),
        ("%s has %d", "%2$d hat %s", "crashes"),
        ("%s", "%s %s", "crashes"),
        ("%s", "nichts", "crashes"),
        ("%d", "%ld", "crashes"),
        ("%d", "%*d", "crashes"),
        ("%d", "%d%n", "crashes"),
        ("%d%%", "%d% sicher", "crashes"),
        ("%d%%", "%d%", "crashes"),
        ("%s", "% s und ％s", "crashes"),
        ("Hello", "Hallo %s", "crashes"),
        ("%dx%d", "%d", "crashes"),
        ("Level 1%s", "Stufe 1%d", "crashes"),
        ("%d of %s|%d of %s", "%2$s|%d von %s", "crashes"),
        ("%d apple|%d apples", "Apfel|Äpfel", "crashes"),
        ("${{name}}", "${{nom}}", "differs"),
        ("{{name}}", "{name}", "differs"),
        ("%{count}", "viele", "differs"),
        ("%1 hits %2.", "%1 trifft.", "differs"),
        ("{n, plural, other {#}}", "{m, plural, other {#}}", "differs"),
    ],
)
def test_placeholders(original, text, verdict):
    found = difference(text.split("|"), original.split("|"), None, is_java=False)
    assert ("same" if not found else "crashes" if found.crashes else "differs") == verdict


def test_plurals_are_lists_in_the_languages_own_order_however_they_are_spelled(game):
    english = {
        "apples": {"zero": "None", "one": "{n} apple", "other": "{n} apples"},
        "gender": {"other": "X"},
    }
    english |= {"cats_one": "{n} cat", "cats_other": "{n} cats", "days": ["A day", "{n} days"]}
    russian = {"apples": {"other": "{n} o", "many": "{n} m", "few": "{n} f", "one": "{n} 1"}}
    russian |= {"cats_one": "{n} к1", "cats_few": "{n} к2", "cats_other": "{n} к5"}
    french = {"days": ["Un jour", "{n} jours"]}
    build(
        game, {"en.json": english, "ru.json": russian, "fr.json": french, "ja.json": {"cats_other": "{n}匹"}}
    )
    found = texts(game)
    assert found["ru"] == {
        "apples": ["{n} 1", "{n} f", "{n} m"],
        "apples.zero": "None",
        "gender.other": "X",
        "cats": ["{n} к1", "{n} к2", "{n} к5"],
        "days": ["{n} days"] * 3,  # its first form serves 21 too
    }
    assert (found["ja"]["cats"], found["ja"]["apples"]) == (["{n}匹"], ["{n} apples"])
    assert found["fr"]["days"] == french["days"]


def test_an_unfinished_plural_takes_the_defaults_forms_and_a_bad_rule_is_named(game):
    plurals = {("%d cat", "%d cats"): ["%d кот", "", "%d котов"], ("%d dog", "%d dogs"): ["%d пёс", "%d пса"]}
    files = {"ru.po": po(entries(plurals), plural_forms=RUSSIAN)}
    for code, rule in {"de": "n/0", "es": "n", "it": "system(1)", "nl": "n/(n-9999)"}.items():
        files[f"{code}.po"] = po("", plural_forms=f"nplurals=2; plural={rule};")
    output = build(game, files)
    assert texts(game)["ru"] == {
        f"%d {pet}": [f"%d {pet}", f"%d {pet}s", f"%d {pet}s"] for pet in ("cat", "dog")
    }
    assert "'%d dog' has 2 plural forms, but ru has 3" in output
    assert output.count("Plural-Forms is not valid") == 4


def test_a_language_that_goes_takes_its_output_along_and_other_files_of_the_folder_stay(game):
    game.asset("text/credits.json", "[]")
    game.asset("all.csv", "key,en,de\nyes,Yes,Ja\n")
    game.settings('[[strings]]\nname = "text"\nfiles = "*.csv"')
    game.doit()
    assert list(game.shipped()) == ["text/credits.json", "text/de.json", "text/en.json"]
    game.asset("all.csv", "key,en,fr\nyes,Yes,Oui\n")
    game.doit()
    assert list(game.shipped()) == ["text/credits.json", "text/en.json", "text/fr.json"]
