import numpy as np
import pytest

from tests.game import Game
from tests.generators.fonts.specimens import PIXEL, SHAPES, Fnt, expected_line, pixel_font
from tests.generators.textures.project import add_table

ALL = "".join(SHAPES)


@pytest.fixture(scope="module")
def specimens(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("bitmaps"))
    for name, font, keys in [
        ("plain", pixel_font(), {"sizes": [8, 24]}),
        ("shifted", pixel_font(shift=0.3), {"sizes": [8]}),
        ("uneven", pixel_font(), {"sizes": [11]}),
        ("soft", pixel_font(), {"sizes": [11], "antialias": True}),
        ("old", pixel_font(kern_table={("u4C", "u54"): -3 * PIXEL}), {"sizes": [8]}),
        ("unkerned", pixel_font(), {"sizes": [8], "kerning": False}),
        ("paged", pixel_font(), {"sizes": [24], "max_size": 32, "power_of_two": True}),
        ("field", pixel_font(), {"sizes": [64], "sdf": True, "spread": 6}),
    ]:
        game.asset(f"{name}.ttf", font)
        add_table(game, "fonts", files=[f"{name}.ttf"], characters=ALL, **keys)
    game.output = game.doit().output
    return game


@pytest.mark.parametrize(
    ("name", "zoom"), [("plain-8", 1), ("plain-24", 3), ("shifted-8", 1), ("paged-24", 3)]
)
def test_a_pixel_font_comes_out_pixel_for_pixel(specimens, name, zoom):
    font = Fnt(specimens.built / f"{name}.fnt")
    assert (font.common["lineHeight"], font.common["base"]) == (8 * zoom, 6 * zoom)
    assert sorted(font.chars) == sorted(ALL)
    for character in ALL:
        assert font.on_line(character, (30, 30)) == expected_line([(character, 0)], zoom, (30, 30)), character
        assert font.chars[character]["xadvance"] == 6 * zoom


def test_a_pixel_font_off_its_grid_stays_crisp_with_a_warning_unless_antialiased(specimens):
    assert set(Fnt(specimens.built / "uneven-11.fnt").pages[0].getchannel("A").tobytes()) == {0, 255}
    assert len(set(Fnt(specimens.built / "soft-11.fnt").pages[0].getchannel("A").tobytes())) > 2
    assert "uneven.ttf: warning: this pixel font is drawn at size 8, so at 11" in specimens.output
    assert specimens.output.count("warning:") == 1


def test_kerning_comes_from_gpos_in_each_script_despite_ligatures_or_from_an_old_kern_table(specimens):
    assert Fnt(specimens.built / "plain-24.fnt").kerning == {"LT": -6, "+ ": 3, "Гд": -3}
    assert Fnt(specimens.built / "old-8.fnt").kerning == {"LT": -3}
    assert Fnt(specimens.built / "unkerned-8.fnt").kerning == {}


def test_pages_are_white_and_all_of_the_one_size_that_the_description_states(specimens):
    font = Fnt(specimens.built / "paged-24.fnt")
    assert font.common["pages"] == len(font.pages) > 1
    assert (
        {page.size for page in font.pages} == {(font.common["scaleW"], font.common["scaleH"])} == {(32, 32)}
    )
    assert {page.convert("RGB").getextrema() for page in font.pages} == {((255, 255),) * 3}


def test_a_distance_field_holds_true_distances_even_where_contours_overlap(specimens):
    font = Fnt(specimens.built / "field-sdf-64.fnt")
    assert font.lines["distanceField"] == [{"fieldType": "sdf", "distanceRange": 12}]
    cross, found = font.chars["+"], np.asarray(font.glyph("+"))
    y, x = np.mgrid[: cross["height"], : cross["width"]] + 0.5
    x, y = abs(x + cross["xoffset"] - 20), abs(y + cross["yoffset"] - 28)  # from the middle
    along, across = np.maximum(x, y), np.minimum(x, y)
    outside = np.hypot(np.maximum(along - 20, 0), np.maximum(across - 4, 0))
    inside = np.minimum(20 - along, np.hypot(np.maximum(4 - along, 0), 4 - across))
    wanted = np.clip(127.5 + np.where(outside > 0, -outside, inside) * 127.5 / 6, 0, 255)
    assert found.shape == (52, 52)
    assert abs(found - wanted).max() < 4
