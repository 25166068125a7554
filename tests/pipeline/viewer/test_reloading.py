"""The viewer under `doit-assets watch --serve`."""

import socket
import types

import pytest
from PIL import Image

from pipeline.watch.viewer import status
from tests.game import Game
from tests.pipeline.viewer.viewing import MEADOW, Viewer, add_sample, add_viewer
from tests.pipeline.watch.watching import watch


@pytest.fixture(scope="module")
def watching(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("watched"))
    add_sample(game)
    game.asset("a.txt", "a")
    with (game.root / "assets.toml").open("a", encoding="utf-8") as settings:
        settings.write('[[pack]]\nname = "a b/files"\nfiles = ["a.txt"]\nsingle = true\n')
    with watch(game, "--serve", "0") as watching:
        yield watching


def paint_fire(game, colour):
    sprite = game.source / "world/sprites/fire/burn/0.png"
    Image.new("RGB", Image.open(sprite).size, colour).save(sprite)


def test_the_printed_address_shows_the_first_pack_that_has_scenes(watching, page):
    viewer = Viewer(page, f"{watching.url}/").ready()
    assert page.url.endswith("?pack=game&scene=world/cave")
    page.select_option("#packs", "a b/files")
    viewer.says("no scenes. Give its")
    assert viewer.frame().getbbox() is None


def test_seven_tabs_show_a_changed_sprite_without_a_page_load_and_keep_their_cameras(watching, page):
    viewers = [Viewer(page.context.new_page(), f"{watching.url}/?scene={MEADOW}").ready() for _ in range(7)]
    viewers[0].press("ArrowLeft", "-")
    camera = viewers[0].camera()
    paint_fire(watching.game, (255, 0, 255))
    for viewer in viewers:
        viewer.shows((255, 0, 255))
    assert viewers[0].camera() == camera


def test_a_broken_save_and_a_missing_map_show_on_the_page_until_they_are_mended(watching, page):
    viewer = Viewer(page, f"{watching.url}/?scene={MEADOW}").ready()
    game, before = watching.game, viewer.frame().tobytes()
    for path in (game.source / f"{MEADOW}.tmx", game.root / "assets.toml"):
        good = path.read_bytes()
        path.write_bytes(b"<b>broken")
        viewer.says(f"last build failed.*{path.name}.*error")
        path.write_bytes(good)
        viewer.says("^$")

    (game.source / f"{MEADOW}.tmx").rename(game.root / "away")
    viewer.says(f"no scene '{MEADOW}'")
    assert (viewer.chosen(), viewer.frame().tobytes() == before) == (f"{MEADOW} (missing)", True)
    (game.root / "away").rename(game.source / f"{MEADOW}.tmx")
    viewer.says("^$")
    assert viewer.chosen() == MEADOW


def test_the_page_waits_for_a_watcher_and_says_when_it_is_silent_or_has_stopped(game, page, serve, tmp_path):
    add_viewer(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        viewer = Viewer(page, f"{serve(tmp_path)}/examples/web/?watch=127.0.0.1:{port}&scene={MEADOW}")
        viewer.says(f"is silent.*watch --serve {port}")
    viewer.says("No watcher answers")
    with watch(game, "--serve", str(port)):
        viewer.says(r"built no pack. It needs a \[\[pack\]\]")
        add_sample(game)
        viewer.ready().says("^$")
    viewer.says(f"No watcher answers.*watch --serve {port}")
    assert viewer.frame().getbbox()


def test_an_address_that_is_no_watchers_is_refused(watching, page):
    Viewer(page, f"{watching.url}/?watch=not an address").says("Write it as in")


def test_other_machines_learn_that_a_build_failed_but_not_what_it_printed():
    feed = types.SimpleNamespace(packs={}, errors=["tool --key HUNTER2 failed"])
    assert status(feed, is_local=True)["errors"] == feed.errors
    assert status(feed, is_local=False)["errors"] == ["The watcher's terminal has the details."]
