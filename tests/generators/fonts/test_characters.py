import json

import pytest
from fontTools.ttLib import TTFont

from tests.generators.fonts.specimens import (
    SHAPES,
    Fnt,
    changed,
    expected_line,
    outline,
    pixel_font,
    with_cmaps,
)
from tests.generators.textures.project import add_table


def test_text_files_choose_the_characters_however_they_are_saved_and_are_still_shipped(game):
    text = "L é\r\n\tГ\U0001004c\u200d\n"
    forms = {
        "plain.txt": text.encode(),
        "marked.txt": text.encode("utf-8-sig"),
        "wide.txt": text.encode("utf-16"),
        "escaped.json": json.dumps(text).encode(),
        "escaped.xml": text.encode("ascii", "xmlcharrefreplace"),
    }
    for number, (name, content) in enumerate(forms.items()):
        game.asset(name, content)
        game.asset(f"font{number}.ttf", pixel_font())
        add_table(game, "fonts", files=[f"font{number}.ttf"], characters="+", characters_from=[name])
    game.doit()
    for number, (name, content) in enumerate(forms.items()):
        assert "".join(Fnt(game.built / f"font{number}-32.fnt").chars) == " +LéГ\U0001004c", name
        assert game.shipped()[name] == content
    assert not list(game.built.glob("*.ttf"))


def test_a_character_that_the_font_lacks_is_one_warning_that_names_it_and_its_line(game):
    game.asset("font.ttf", pixel_font())
    game.asset("story.txt", "LT\ufe0f\nT猫 ß\n")
    add_table(game, "fonts", files=["font.ttf"], sizes=[8, 16], characters="LQ", characters_from=["*.txt"])
    output = game.doit().output
    assert "font.ttf: warning: font.ttf lacks 'Q' (U+0051)\n" in output
    assert output.count("choose others with `characters`") == output.count("leave them out of the text") == 1
    assert "story.txt:2: warning: font.ttf lacks 'ß' (U+00DF), '猫' (U+732B)\n" in output
    assert output.count("warning:") == 2


def test_a_range_takes_what_the_font_has_without_a_warning(game):
    game.asset("font.ttf", pixel_font())
    add_table(game, "fonts", files=["font.ttf"], ranges=[[0x400, 0x4FF]])
    game.doit("strict=true")
    assert "".join(Fnt(game.built / "font-32.fnt").chars) == " Гд"


def test_an_edited_text_adds_and_removes_glyphs_and_pages(game):
    game.asset("font.ttf", pixel_font())
    game.asset("story.txt", "LT+")
    add_table(game, "fonts", files=["font.ttf"], sizes=[8], max_size=6, characters_from=["story.txt"])
    game.doit()
    assert list(game.shipped()) == ["font-8.fnt", "font-8_0.png", "font-8_1.png", "font-8_2.png", "story.txt"]
    game.asset("story.txt", "j")
    game.doit()
    assert list(game.shipped()) == ["font-8.fnt", "font-8_0.png", "story.txt"]
    assert "".join(Fnt(game.built / "font-8.fnt").chars) == " j"
    assert game.doit().built == []
    game.asset("story.txt", "")
    game.doit("strict=true")
    assert list(Fnt(game.built / "font-8.fnt").chars) == [" "]
    game.asset("story.txt", "version https://git-lfs.github.com/spec/v1\n")
    assert "story.txt: error: this is a Git LFS pointer" in game.doit(fails=True).output


def test_a_subset_keeps_the_chosen_characters_their_kerning_and_the_licence(game):
    game.asset("font.ttf", pixel_font())
    for format in "ttf", "woff2":
        add_table(game, "fonts", files=["font.ttf"], format=format, characters="Гд")
    game.doit("strict=true")
    for format, flavor in ("ttf", None), ("woff2", "woff2"):
        font = TTFont(game.built / f"font.{format}")
        assert font.flavor == flavor
        assert sorted(map(chr, font.getBestCmap())) == [" ", "Г", "д"]
        (lookup,) = font["GPOS"].table.LookupList.Lookup
        assert lookup.SubTable[0].PairSet[0].PairValueRecord[0].Value1.XAdvance == -100
        assert font["name"].getDebugName(13) == "Free"
        assert font["head"].modified == TTFont(game.source / "font.ttf")["head"].modified


def test_a_bad_font_or_request_fails_alone_and_by_name(game):
    font = pixel_font()
    problems = {
        "empty": (b"", {}, "the file is empty"),
        "pointer": (b"version https://git-lfs.github.com/spec/v1\n", {}, "Git LFS"),
        "text": (b"Not a font at all.", {}, "not a TrueType or OpenType font"),
        "headless": (font.replace(b"head", b"hexd"), {}, "the font is damaged"),
        "axis": (font, {}, "the font has no axis 'wght'"),
        "large": (font, {"sizes": [1024], "max_size": 256}, "more than a page"),
        "unmapped": (font.replace(b"cmap", b"cmaq"), {}, "none of the chosen characters"),
    }
    for length in 5, 40, len(font) // 2, len(font) - 4:
        problems[f"short{length}"] = (font[:length], {"format": "ttf"}, "cut short")
    for name, (content, keys, _) in {"good": (font, {}, ""), **problems}.items():
        game.asset(f"{name}.ttf", content)
        add_table(game, "fonts", **{"files": [f"{name}.ttf"], "characters": "".join(SHAPES), **keys})
        if name == "axis":
            with (game.root / "assets.toml").open("a") as file:
                file.write("axes = { wght = 700 }\n")
    lines = game.doit(fails=True).output.splitlines()
    for name, (_, _, problem) in problems.items():
        assert any(f"{name}.ttf: error:" in line and problem in line for line in lines), name
    assert list(game.shipped()) == ["good-32.fnt", "good-32_0.png"]


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"format": "woff2", "sdf": True}, "woff2 keeps the outlines"),
        ({"sdf": True, "msdf": True}, "choose one of"),
        ({"msdf": True, "outline": 1}, "shader draws"),
        ({"per_language": True}, "needs translations"),
        ({"ranges": [[9, 1]]}, "lower code point"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(game, keys, problem):
    game.asset("font.ttf", pixel_font())
    add_table(game, "fonts", files=["font.ttf"], **keys)
    assert problem in game.doit(fails=True).output


def test_a_fallback_gives_what_the_font_lacks_in_the_listed_order_and_is_not_shipped(game):
    game.asset("main.ttf", with_cmaps((4, 3, 1, {32: " ", ord("L"): "L", ord("T"): "T"})))
    game.asset("z.ttf", with_cmaps((4, 3, 1, {ord("L"): "+", ord("猫"): "j"})))
    game.asset("a.ttf", with_cmaps((4, 3, 1, {ord("猫"): "+", ord("Г"): "Г", ord("д"): "д"})))
    keys = {"files": ["main.ttf"], "fallback": ["z.ttf", "a.ttf"], "characters": "LT猫ГдQ"}
    add_table(game, "fonts", sizes=[8], **keys)
    add_table(game, "fonts", format="ttf", **keys)
    assert "main.ttf and its fallback lack 'Q' (U+0051)\n" in game.doit().output
    font = Fnt(game.built / "main-8.fnt")
    for character, shape in zip("L猫Г", "LjГ", strict=True):
        assert font.on_line(character, (9, 9)) == expected_line([(shape, 0)], 1, (9, 9))
    assert font.kerning == {"LT": -2, "Гд": -1}
    subsets = {path.name: "".join(map(chr, TTFont(path).getBestCmap())) for path in game.built.glob("*.ttf")}
    assert subsets == {"main.ttf": " LT", "main-z.ttf": "猫", "main-a.ttf": "Гд"}


def test_each_language_gets_a_font_of_its_own_texts_and_only_an_edited_one_is_built_again(game):
    game.asset("font.ttf", pixel_font())
    game.asset("names.txt", "j")
    game.asset("all.csv", "key,en,ru\nlast,LT,Гд\n")
    add_table(game, "strings", name="text", files=["all.csv"], format=["json", "mo", "c"], intermediate=True)
    keys = {"files": ["font.ttf"], "sizes": [8], "per_language": True}
    add_table(game, "fonts", characters_from=["built:text/*.json", "names.txt"], **keys)
    add_table(game, "fonts", characters_from=["built:text/ru.mo"], suffix="-mo", **keys)
    game.doit("strict=true")
    held = {path.stem: "".join(Fnt(path).chars) for path in game.built.glob("*.fnt")}
    assert held == {"font-en-8": " LTj", "font-ru-8": " jГд", "font-mo-ru-8": " +LTjГд"}
    assert not (game.built / "text").exists() and (game.generated / "text.c").exists()
    game.asset("all.csv", "key,en,ru\nlast,Lé,Гд\n")
    assert [each for each in game.doit().built if each.startswith("fonts")] == ["fonts font-en-8.fnt"]
    assert "".join(Fnt(game.built / "font-en-8.fnt").chars) == " Ljé"


def test_a_character_that_is_mapped_but_not_drawn_is_a_warning(game):
    hollow = changed(pixel_font(), lambda font: font["glyf"].glyphs.update(u54=outline([])))
    kinds = {"plain": {}, "sdf": {"sdf": True}, "msdf": {"msdf": True}, "subset": {"format": "woff2"}}
    for name, keys in kinds.items():
        game.asset(f"{name}.ttf", hollow)
        add_table(game, "fonts", files=[f"{name}.ttf"], ranges=[[0, 0x7F]], **keys)
    output = game.doit().output
    for name in kinds:
        assert f"{name}.ttf: warning: the font draws nothing for 'T' (U+0054)\n" in output


def test_text_that_needs_shaping_is_a_warning_in_a_bitmap_font(game):
    texts = {"bengali": "\u0995\u09cd", "arabic": "\u0628", "shaped": "\u0628\ufe91"}

    def add_letters(font):
        for table in font["cmap"].tables:
            table.cmap |= dict.fromkeys(map(ord, "".join(texts.values())), "u54")

    game.asset("font.ttf", changed(pixel_font(), add_letters))
    tables = {name: {"characters_from": [f"{name}.txt"]} for name in texts}
    tables |= {"subset": tables["arabic"] | {"format": "ttf"}}
    tables |= {"ranged": tables["arabic"] | {"ranges": [[0x600, 0x6FF]]}}
    for name, keys in tables.items():
        add_table(game, "fonts", files=["font.ttf"], suffix=name, **keys)
    for name, text in texts.items():
        game.asset(f"{name}.txt", text)
    output = game.doit().output
    for name in "bengali", "arabic":
        assert (
            f"{name}.txt: warning: a bitmap font cannot join or reorder letters, so this {name.title()}"
            in output
        )
    assert output.count("warning") == 2
