"""Every way in which a font maps characters gives the same bitmaps, ranges and subsets."""

import pytest
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable

from tests.game import Game
from tests.generators.fonts.specimens import Fnt, changed, expected_line, pixel_font, with_cmaps
from tests.generators.textures.project import add_table


def codes(characters, encoding="utf-32-be", base=0):
    return {base + int.from_bytes(character.encode(encoding)): character for character in characters}


LATIN, CYRILLIC, WIDE = " LTé", " LTГ", " LT\U0001004c"
# The characters, and the maps: format, platform, encoding and content.
KINDS = {
    "symbol": (LATIN, [(0, 1, 0, codes(" LT")), (4, 3, 0, codes(LATIN, base=0xF000))]),
    "symbol-and-unicode": (CYRILLIC, [(4, 3, 0, codes(" L", base=0xF000)), (4, 3, 1, codes(CYRILLIC))]),
    "mac-roman": (LATIN, [(0, 1, 0, codes(LATIN, "mac-roman"))]),
    "mac-cyrillic": (CYRILLIC, [(6, 1, 7, codes(CYRILLIC, "mac-cyrillic"))]),
    "shift-jis": (CYRILLIC, [(2, 3, 2, codes(CYRILLIC, "cp932"))]),
    "gbk": (CYRILLIC, [(4, 3, 3, codes(CYRILLIC, "gbk"))]),
    "unicode-1": (LATIN, [(4, 0, 1, codes(LATIN))]),
    "iso": (LATIN, [(4, 2, 1, codes(LATIN))]),
    "trimmed": (LATIN, [(6, 3, 1, codes(LATIN))]),
    "trimmed-wide": (LATIN, [(10, 3, 10, codes(LATIN))]),
    "unicode-wide": (WIDE, [(4, 3, 1, codes(" LT")), (12, 0, 4, codes(WIDE))]),
    "many-to-one": (WIDE, [(13, 0, 6, codes(WIDE))]),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("cmaps"))
    for name, (characters, maps) in KINDS.items():
        game.asset(f"{name}.ttf", with_cmaps(*maps))
        add_table(game, "fonts", files=[f"{name}.ttf"], format="woff2", characters=characters)
    add_table(game, "fonts", files=["*.ttf"], sizes=[8], ranges=[[0, 0xDFFF], [0x10000, 0x10FFFF]])
    game.doit("strict=true")
    return game


@pytest.mark.parametrize("name", KINDS)
def test_a_range_and_a_subset_hold_the_characters(built, name):
    characters, font = KINDS[name][0], Fnt(built.built / f"{name}-8.fnt")
    assert ("".join(font.chars), font.kerning) == (characters, {"LT": -2})
    for character in characters:
        assert font.on_line(character, (9, 9)) == expected_line([(character, 0)], 1, (9, 9))
    assert "".join(map(chr, sorted(TTFont(built.built / f"{name}.woff2").getBestCmap()))) == characters


def widths(game, page, serve, texts):
    """Of each subset's texts in Chromium, at 10 pixels to one of the font's."""
    measure = """async ([name, texts]) => {
      document.fonts.add(await new FontFace(name, `url(assets/built/${name}.woff2)`).load());
      const pen = document.createElement("canvas").getContext("2d");
      pen.font = `80px ${name}`;
      return texts.map((text) => Math.round(pen.measureText(text).width));
    }"""
    game.write("index.html", "<!doctype html>")
    page.goto(serve(game.root))
    return {name: page.evaluate(measure, [name, each]) for name, each in texts.items()}


def test_chromium_loads_each_subset_and_finds_its_characters(built, page, serve):
    texts = {name: list(characters) for name, (characters, _) in KINDS.items()}
    assert widths(built, page, serve, texts) == {name: [60] * 4 for name in KINDS}


def test_chromium_kerns_a_subset_of_a_font_that_has_only_the_old_kern_table(game, page, serve):
    add_table(game, "fonts", files=["old.ttf"], format="woff2", characters="T+j")
    game.asset("old.ttf", pixel_font(kern_table={("u6A", "u54"): -300, ("u4C", "u54"): -100}))
    game.doit("strict=true")
    assert widths(game, page, serve, {"old": ["jT", "Tj"]}) == {"old": [90, 120]}


def test_a_subset_keeps_variation_sequences_web_fonts_are_read_and_an_unknown_map_is_named(game):
    def vary(font):
        table = CmapSubtable.newSubtable(14)
        table.platformID, table.platEncID, table.language, table.cmap = 0, 5, 0, {}
        table.uvsDict = {0xFE00: [(ord("L"), "u54")]}
        font["cmap"].tables.append(table)

    game.asset("varied.ttf", changed(with_cmaps((4, 0, 1, codes(LATIN))), vary))
    add_table(game, "fonts", files=["varied.ttf"], format="ttf", characters="L\ufe00")
    for flavor in "woff", "woff2":
        game.asset(
            f"{flavor}.{flavor}", changed(pixel_font(), lambda font, to=flavor: setattr(font, "flavor", to))
        )
    game.asset("odd.otf", with_cmaps((4, 3, 9, codes(LATIN))))
    add_table(game, "fonts", files=["*.woff*", "odd.otf"], sizes=[8], characters="L")
    assert "odd.otf: error: the font maps its characters in an unknown way" in game.doit(fails=True).output
    subset = TTFont(game.built / "varied.ttf")
    ((base, glyph),) = subset["cmap"].getcmap(0, 5).uvsDict[0xFE00]
    assert (chr(base), subset["glyf"][glyph].xMax) == ("L", 500)
    for flavor in "woff", "woff2":
        assert Fnt(game.built / f"{flavor}-8.fnt").on_line("L", (9, 9)) == expected_line(
            [("L", 0)], 1, (9, 9)
        )
