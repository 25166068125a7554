"""A font of many characters, cold and after edits."""

import numpy as np

from tests.game import Game
from tests.generators.fonts.specimens import Fnt, system_font
from tests.generators.textures.project import add_table

HAN = "".join(map(chr, range(0x4E00, 0x4E00 + 1200)))


def test_a_new_character_moves_few_others_and_gives_a_clean_builds_bytes(game, tmp_path):
    clean = Game(tmp_path / "clean")
    for each in game, clean:
        each.asset("han.ttc", system_font("wqy-microhei.ttc"))
        add_table(each, "fonts", files=["han.ttc"], sizes=[12], max_size=256, characters_from=["story.txt"])
    game.asset("story.txt", HAN.replace("丳", ""))
    game.doit()
    before = Fnt(game.built / "han-12.fnt").chars
    game.env["PYTHONPROFILEIMPORTTIME"] = "1"
    for text, opens_the_font in (HAN, True), (HAN[::-1], False):
        game.asset("story.txt", text)
        assert ("uharfbuzz" in game.doit().output) == opens_the_font
    clean.asset("story.txt", HAN[::-1])
    clean.doit()
    assert game.shipped() == clean.shipped()

    font = Fnt(game.built / "han-12.fnt")
    assert sum(font.chars[character] != char for character, char in before.items()) < 200
    covered = np.zeros((len(font.pages), font.common["scaleH"] + 2, font.common["scaleW"] + 2))
    fields = "page", "x", "y", "width", "height"
    for page, x, y, width, height in {tuple(map(font.chars[each].get, fields)) for each in HAN}:
        assert x + width <= font.common["scaleW"] <= 256 and y + height <= font.common["scaleH"] <= 256
        covered[page, y : y + height + 2, x : x + width + 2] += 1
    assert covered.max() == 1
    assert covered[:-1].mean() > 0.85
