import shutil

import pytest

from tests.game import Game
from tests.generators_of_a_game import LEVELS


@pytest.fixture
def game(game):
    game.use_cache()
    game.write("generators/levels_generator.py", LEVELS)
    game.asset("levels/a.txt", "a")
    return game


@pytest.fixture
def checkout(game, tmp_path_factory):
    """`checkout()` gives a fresh copy of the game, in a folder of another name and depth."""

    def copy():
        root = tmp_path_factory.mktemp("checkout")
        left_out = shutil.ignore_patterns(".doit-assets", "built", "generated")
        shutil.copytree(game.root, root, ignore=left_out, dirs_exist_ok=True)
        other = Game(root)
        other.env = dict(game.env)
        return other

    return copy
