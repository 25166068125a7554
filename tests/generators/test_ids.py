import pytest

from tests.c_program import CPP, C, output_of
from tests.game import Game

SETTINGS = """
    [[ids]]
    name = "asset"
    files = ["**", "built:**"]

    [[ids]]
    name = "sprite"
    files = "sprites/*"
    enum = true
    extensions = false

    [[ids]]
    name = "none"
    files = "music/*"
    enum = true
    """


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("ids"))
    for key in ("sprites/hero.png", "sprites/hero.json", "sprites/2 cafés.png", "剣 50%.txt"):
        game.asset(key, "x")
    game.settings(SETTINGS)
    game.doit()
    return game


@pytest.mark.parametrize("compiler", C + CPP)
def test_each_constant_gives_its_key(built, compiler):
    program = r"""
        #include <stdio.h>
        #include "asset.h"
        #include "none.h"
        #include "sprite.h"
        int main(void) {
            puts(ASSET_SPRITES_HERO_PNG "|" ASSET_U5263_50_TXT);
            printf("%d %d %s\n", (int)none_count, (int)sprite_count, sprite_key(SPRITE_SPRITES_2_CAFES));
            return 0;
        }
        """
    assert output_of(built, program, compiler) == "sprites/hero.png|剣 50%.txt\n0 2 sprites/2 cafés\n"


def test_the_files_are_still_mirrored(built):
    assert len(built.shipped()) == 4


def test_the_header_changes_only_with_the_set_of_keys(game):
    game.settings('[[ids]]\nname = "asset"\nfiles = "*.txt"')
    game.asset("a.txt", "one")
    game.doit()

    game.asset("a.txt", "another")
    assert game.doit().built == ["mirror a.txt"]

    (game.source / "a.txt").rename(game.source / "b.txt")
    game.doit()
    header = (game.generated / "asset.h").read_text()
    assert "ASSET_B_TXT" in header and "ASSET_A_TXT" not in header


def test_two_keys_with_one_name_are_both_named(game):
    game.settings('[[ids]]\nname = "asset"\nfiles = "*.png"')
    game.asset("a-b.png", "x")
    game.asset("a_b.png", "x")
    assert "a-b.png and a_b.png both have the C name ASSET_A_B_PNG" in game.doit(fails=True).output
