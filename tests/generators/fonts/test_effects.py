"""Colour glyphs, outlines and multi-channel distance fields."""

import numpy as np
import pytest
from PIL import Image, ImageFilter

from tests.game import Game
from tests.generators.fonts.specimens import Fnt, colour_font, expected_line, pixel_font
from tests.generators.textures.project import add_table

COLOUR_KINDS = ["layers", "paints", "sbix", "svg"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("effects"))
    for name, font, keys in [
        *((kind, colour_font(kind), {"sizes": [64]}) for kind in COLOUR_KINDS),
        ("white", colour_font("layers"), {"sizes": [64], "colour": False}),
        ("flat", colour_font("layers"), {"sizes": [64], "msdf": True}),
        ("web", colour_font("svg"), {"format": "woff2"}),
        ("layered", colour_font("layers"), {"format": "woff2"}),
        ("crisp", pixel_font(), {"sizes": [8], "outline": 1, "outline_colour": "#102030"}),
        ("round", pixel_font(), {"sizes": [64], "outline": 4.5, "antialias": True}),
        ("field", pixel_font(), {"sizes": [36], "msdf": True}),
    ]:
        game.asset(f"{name}.ttf", font)
        add_table(game, "fonts", files=[f"{name}.ttf"], characters="+LT", **keys)
    game.output = game.doit().output
    return game


@pytest.mark.parametrize("kind", COLOUR_KINDS)
def test_a_colour_glyph_keeps_its_colours_and_its_place_beside_white_ones(built, kind):
    font = Fnt(built.built / f"{kind}-64.fnt")
    wanted = Image.new("RGBA", (40, 40), "red")
    wanted.paste("blue", (0, 0, 8, 40))
    assert font.picture("+").tobytes() == wanted.tobytes()
    assert [font.chars["+"][field] for field in ("xoffset", "yoffset", "xadvance")] == [0, 8, 48]
    assert font.picture("L").getpixel((0, 0)) == (255, 255, 255, 255)


def test_colour_that_an_output_cannot_hold_is_a_warning_and_leaves_a_silhouette(built):
    assert Fnt(built.built / "white-64.fnt").picture("+").getcolors() == [(1600, (255, 255, 255, 255))]
    assert (np.asarray(Fnt(built.built / "flat-msdf-64.fnt").picture("+")).min(axis=2) > 127).sum() == 1600
    assert sorted(line.split("/")[-1] for line in built.output.splitlines() if "warning:" in line) == [
        "flat.ttf: warning: a distance field has no colour for '+' (U+002B)",
        "web.ttf: warning: a subset leaves out the font's colour glyphs in SVG",
        "web.ttf: warning: the font draws nothing for '+' (U+002B)",
    ]


def test_a_pixel_fonts_outline_is_whole_pixels_of_its_colour_around_a_white_glyph(built):
    font = Fnt(built.built / "crisp-8.fnt")
    glyph = expected_line([("T", 1)], 1, (7, 7))
    wanted = Image.composite(*(Image.new("RGBA", (7, 7), each) for each in ("white", "#102030")), glyph)
    wanted.putalpha(glyph.filter(ImageFilter.MaxFilter(3)))
    assert font.picture("T").tobytes() == wanted.tobytes()
    assert [font.chars["T"][field] for field in ("xoffset", "yoffset", "xadvance")] == [-1, 0, 6]
    assert (font.lines["info"][0]["outline"], font.chars[" "]["width"]) == (1, 0)


def test_a_smooth_outline_has_its_width_and_round_corners(built):
    picture = np.asarray(Fnt(built.built / "round-64.fnt").picture("L"))
    assert picture[20, :20, 3].sum() / 255 == pytest.approx(8 + 2 * 4.5, abs=0.05)
    assert picture[20, :20, 0].sum() / 255 == 8
    assert picture[:5, :5, 3].sum() / 255 == pytest.approx(np.pi * 4.5**2 / 4, abs=2.5)


def test_a_multi_channel_field_keeps_its_corners_when_enlarged_even_where_contours_overlap(built):
    font = Fnt(built.built / "field-msdf-36.fnt")
    assert font.lines["distanceField"] == [{"fieldType": "msdf", "distanceRange": 8}]
    for character in "+LT":
        field, char = font.picture(character), font.chars[character]
        large = [each.resize((field.width * 8, field.height * 8), Image.BILINEAR) for each in field.split()]
        drawn = Image.new("1", (300, 300))
        drawn.paste(
            Image.fromarray(np.median(large, axis=0) > 127), (char["xoffset"] * 8, char["yoffset"] * 8)
        )
        assert (
            np.asarray(drawn) != (np.asarray(expected_line([(character, 0)], 36, (300, 300))) > 0)
        ).sum() < 9
