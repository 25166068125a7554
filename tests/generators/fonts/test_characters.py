import json

import pytest
from fontTools.ttLib import TTFont

from tests.generators.fonts.specimens import SHAPES, Fnt, pixel_font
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
        ({"ranges": [[9, 1]]}, "lower code point"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(game, keys, problem):
    game.asset("font.ttf", pixel_font())
    add_table(game, "fonts", files=["font.ttf"], **keys)
    assert problem in game.doit(fails=True).output
