"""A mirrored file is not left without the picture that it names."""

import numpy as np

from tests.pictures import encoded

PICTURE = encoded(np.full((8, 8, 3), 200))
ATLAS = '[[atlas]]\nname = "sprites"\nfiles = ["**/*.png"]\n'


def font(page):
    return f'info face="Star"\npage id=0 file="{page}"\n'


def test_a_taken_picture_ships_for_as_long_as_a_mirrored_file_names_it(game):
    for name in "star", "cat":
        game.asset(f"art/{name}.png", PICTURE)
    game.asset("fonts/star.fnt", font("..\\art\\star.png"))
    game.settings(ATLAS)
    game.doit("strict=true")
    assert [key for key in game.shipped() if key.startswith("art/")] == ["art/star.png"]

    game.asset("fonts/star.fnt", font("../art/cat.png"))
    game.doit("strict=true")
    assert [key for key in game.shipped() if key.startswith("art/")] == ["art/cat.png"]

    game.settings(ATLAS + '[mirror]\nalso = ["!art/*"]')
    game.doit("strict=true")
    assert [key for key in game.shipped() if key.startswith("art/")] == []


def test_a_picture_that_cannot_ship_as_it_is_named_is_a_warning(game):
    for name in "debug", "sheet", "small", "same", "wall":
        game.asset(f"{name}.png", PICTURE)
        game.asset(f"{name}.fnt", font(f"{name}.png"))
    (game.source / "wall.fnt").unlink()
    game.asset("wall.mtl", "map_Kd wall.png")
    game.settings("""
        [[textures]]
        files = "debug.png"
        when = { platform = "android" }
        [[textures]]
        files = ["small.png", "wall.png"]
        max_size = 4
        [[textures]]
        files = "same.png"
        max_size = 8
        [[atlas]]
        name = "sheet"
        files = "sheet.png"
    """)
    warnings = sorted(line for line in game.doit().output.splitlines() if "warning:" in line)
    assert len(warnings) == 3
    assert "debug.fnt: warning: this names debug.png, which does not ship" in warnings[0]
    assert "sheet.fnt: warning: this names sheet.png, which does not ship: atlas" in warnings[1]
    assert "small.png: warning: this is scaled or flipped, but small.fnt still describes" in warnings[2]
    assert "debug.png" not in game.shipped()
