"""What the viewer draws and how its camera moves, on a static server."""

import itertools
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.game import Game
from tests.generators.pack.drawing import differing, draw, noise, rasterize
from tests.pipeline.viewer.viewing import MEADOW, Viewer, add_sample, add_viewer

RED, GREEN, BLUE, UNDER, OVER = (255, 0, 0), (0, 255, 0), (0, 0, 255), (200, 100, 50), (40, 128, 240)
BLENDS = {
    "normal": lambda under, over: over,
    "add": lambda under, over: min(255, under + over),
    "multiply": lambda under, over: under * over / 255,
    "screen": lambda under, over: under + over - under * over / 255,
    "difference": lambda under, over: abs(under - over),
}
GRIDS = {
    "orthogonal": {"renderorder": "left-up"},
    "isometric": {},
    "hexagonal": {"staggeraxis": "x", "staggerindex": "even", "hexsidelength": 8},
}


def add_map(game, name, columns, rows, *layers, **keys):
    tileset = {"firstgid": 1, "name": "tiles", "image": "tiles.png", "imagewidth": 32, "imageheight": 16}
    tileset |= {"tilewidth": 16, "tileheight": 16, "tilecount": 2, "columns": 2}
    common = {"name": "layer", "visible": True, "opacity": 1, "x": 0, "y": 0}
    whole = {"type": "map", "orientation": "orthogonal", "width": columns, "height": rows, **keys}
    whole |= {"tilewidth": 16, "tileheight": 16, "tilesets": [tileset]}
    game.asset(f"maps/{name}.tmj", json.dumps(whole | {"layers": [common | layer for layer in layers]}))


def tiles(side):
    data = np.random.default_rng(0).integers(1, 3, side * side).tolist()
    return {"type": "tilelayer", "width": side, "height": side, "data": data}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("viewer"))
    add_sample(game)
    with (game.root / "assets.toml").open("a", encoding="utf-8") as settings:
        settings.write('[[pack]]\nname = "maps"\nscenes = ["maps/*.tmj"]\n')
    (game.source / "maps").mkdir()
    noise((32, 16)).save(game.source / "maps/tiles.png")

    def image(name, colour, size=(16, 16), **keys):
        Image.new("RGB", size, colour).save(game.source / f"maps/{name}.png")
        return {"type": "imagelayer", "image": f"{name}.png", **keys}

    far = image("far", BLUE, (2100, 16), offsetx=6000, offsety=100)
    sky = image("sky", GREEN, offsetx=100, offsety=40, parallaxx=0.5)
    add_map(game, "long", 520, 20, image("near", RED, offsetx=300, offsety=8), sky, far)
    stripes = (image("over", OVER, offsetx=16 * at, mode=mode) for at, mode in enumerate(BLENDS))
    tinted = image("over", OVER, offsetx=80, tintcolor="#ff8000")
    add_map(game, "blends", 6, 1, image("under", UNDER, repeatx=True), *stripes, tinted)
    wide = noise((17_000, 2))
    wide.save(game.source / "maps/wide.png")
    add_map(game, "wide", 50, 1, {"type": "imagelayer", "image": "wide.png", "offsetx": -16_000})
    text = {
        "text": "MM MM",
        "color": "#ff0000",
        "pixelsize": 30,
        "bold": True,
        "wrap": True,
        "halign": "right",
    }
    objects = [
        {"id": 1, "x": 10, "y": 10, "width": 60, "height": 40},
        {"id": 2, "x": 90, "y": 10, "width": 60, "height": 40, "ellipse": True},
        {"id": 3, "x": 10, "y": 60, "polyline": [{"x": 0, "y": 0}, {"x": 60, "y": 0}, {"x": 60, "y": 60}]},
        {"id": 4, "x": 200, "y": 0, "width": 100, "height": 100, "text": text},
    ]
    add_map(game, "objects", 20, 8, {"type": "objectgroup", "objects": objects})
    for orientation, keys in GRIDS.items():
        add_map(game, orientation, 80, 80, tiles(80), orientation=orientation, **keys)
    add_map(game, "large", 80, 80, *[tiles(80)] * 4)
    for orientation in ("orthogonal", "isometric"):
        data = [int(row < 300 and column < 150) for row in range(600) for column in range(600)]
        add_map(game, f"huge-{orientation}", 600, 600, tiles(600) | {"data": data}, orientation=orientation)
    game.doit("strict=true")
    add_viewer(game.root)
    return game


@pytest.fixture
def view(site, page, serve):
    url = f"{serve(site.root)}/examples/web/"
    return lambda scene: Viewer(page, f"{url}?pack=../../assets/built/maps&scene=maps/{scene}").ready()


def places_of(frame, colour):
    """The columns and the rows that have it."""
    rows, columns = np.nonzero((np.asarray(frame) == (*colour, 255)).all(axis=2))
    return sorted(set(columns.tolist())), sorted(set(rows.tolist()))


def test_the_sample_is_animated_and_its_frames_make_no_request(site, page, serve, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url.rpartition("/")[2]))
    viewer = Viewer(page, f"{serve(site.root)}/examples/web/?scene={MEADOW}").ready()
    assert [name for name in requests if name.endswith(".store")] == ["game.meta.store", "game.blobs.store"]
    requests.clear()
    page.click("summary")
    page.uncheck("#outlines")
    first, later = (draw(site.built / "game", MEADOW, time) for time in (0, 450))
    assert differing(viewer.scene(first.size), first) == 0
    assert differing(viewer.scene(first.size, 450), later) == 0 < differing(first, later)
    viewer.frame(451)
    assert (requests, page.inner_text("#requests"), page.inner_text("#frames")) == ([], "2", "2")
    page.uncheck("text=actors")
    tiles_alone = rasterize(site.source / "world/meadow.tmx", tmp_path, "--hide-layer", "actors")
    assert differing(viewer.scene(first.size), tiles_alone) == 0


def test_a_long_level_starts_at_full_size_and_fetches_what_the_camera_comes_near(view, page):
    viewer = view("long")
    assert viewer.camera() == (450, 160, 100)
    before = viewer.frame()
    viewer.press("ArrowRight")
    after = viewer.frame()
    assert [places_of(before, each)[0][0] - places_of(after, each)[0][0] for each in (RED, GREEN)] == [64, 32]
    assert page.inner_text("#requests") == "2"
    viewer.press("0")
    viewer.shows(BLUE)
    assert (viewer.camera()[0], page.inner_text("#requests")) == (520 * 8, "3")


def test_the_mouse_and_fingers_move_and_zoom(view, page):
    viewer = view("long")
    box = page.locator("canvas").bounding_box()
    x, y = 450, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 100, y)
    page.mouse.up()
    assert viewer.camera() == (550, 160, 100)
    page.mouse.wheel(0, -400)  # the point under the mouse stays there
    viewer.until("(tick(0), document.getElementById('view').textContent.includes('200%'))")
    assert viewer.camera() == (500, 160, 200)
    touch = page.context.new_cdp_session(page)
    for kind, fingers in (("touchStart", (350, 550)), ("touchMove", (400, 500)), ("touchEnd", ())):
        points = [{"x": finger, "y": y} for finger in fingers]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert viewer.camera() == (500, 160, 100)
    page.click("[aria-label='Zoom in']")
    assert viewer.camera()[2] == 141


@pytest.mark.parametrize("orientation", GRIDS)
def test_a_view_of_part_of_a_grid_is_that_part_of_tileds_picture(view, site, tmp_path, orientation):
    viewer = view(orientation)
    viewer.press("0", "1", "ArrowDown")
    (x, y, _), frame = viewer.camera(), viewer.frame()
    left, top = int(x) - (frame.width + 1) // 2, int(y) - (frame.height + 1) // 2
    whole = rasterize(site.source / f"maps/{orientation}.tmj", tmp_path)
    assert differing(frame, whole.crop((left, top, left + frame.width, top + frame.height))) == 0


def test_a_large_scene_is_painted_over_several_turns_and_has_no_seams(view, page):
    viewer = view("large")
    assert viewer.frame().getbbox() is None
    frame = viewer.frame()
    middle = frame.crop((450 - 150, 10, 450 + 150, frame.height - 10))
    assert (middle.getchannel("A").getextrema(), page.inner_text("#frames")) == ((255, 255), "1")


@pytest.mark.parametrize(
    ("orientation", "inside", "outside"),
    [("orthogonal", (0.2, 0.4), (0.3, 0.4)), ("isometric", (0.4, 0.3), (0.6, 0.3))],
)
def test_a_huge_map_is_painted_at_once_in_its_tiles_mean_colours(view, site, orientation, inside, outside):
    viewer = view(f"huge-{orientation}")
    viewer.press("0")
    frame = viewer.frame()
    left = (frame.width - frame.height) / 2
    found = [frame.getpixel((left + x * frame.height, y * frame.height)) for x, y in (inside, outside)]
    tile = np.asarray(Image.open(site.source / "maps/tiles.png").convert("RGBA"))[:, :16]
    assert np.allclose(found, [tile.mean(axis=(0, 1)), (0, 0, 0, 0)], atol=2)


def test_blend_modes_and_tints(view):
    picture = view("blends").scene((96, 16))
    expected = [tuple(map(blend, UNDER, OVER)) for blend in BLENDS.values()] + [(40, 64, 0)]
    for at, colour in enumerate(expected):
        assert picture.getpixel((16 * at + 8, 8))[:3] == pytest.approx(colour, abs=1.5)


def test_a_page_wider_than_any_gpu_takes_is_drawn(view, site):
    expected = Image.open(site.source / "maps/wide.png").crop((16_000, 0, 16_800, 2))
    assert differing(view("wide").scene((800, 16)).crop((0, 0, 800, 2)), expected) == 0


def test_shapes_are_outlined_and_text_is_written(view):
    picture = view("objects").scene((320, 128))
    drawn = [(10, 10), (40, 50), (120, 10), (90, 30), (40, 60), (70, 100)]
    empty = [(40, 30), (90, 10), (40, 90)]
    assert [picture.getpixel(point)[3] > 0 for point in drawn + empty] == [True] * 6 + [False] * 3
    columns, rows = places_of(picture, RED)
    assert 220 < columns[0] < columns[-1] <= 300
    assert sum(below - above > 1 for above, below in itertools.pairwise(rows)) == 1  # two lines


def test_an_intgrid_without_tiles_has_its_colours(corpus, game, page, serve):
    game.copy(corpus / "ldtk/SeparateLevelFiles", "SeparateLevelFiles")
    game.copy(corpus / "ldtk/SeparateLevelFiles.ldtk", "levels.ldtk")
    game.settings('[[pack]]\nname = "game"\nscenes = ["levels.ldtk"]\n')
    game.doit()
    add_viewer(game.root)
    level = json.loads((game.source / "SeparateLevelFiles/World_Level_0.ldtkl").read_bytes())
    (layer,) = level["layerInstances"]
    picture = (
        Viewer(page, f"{serve(game.root)}/examples/web/").ready().scene((level["pxWid"], level["pxHei"]))
    )
    places = picture.resize((layer["__cWid"], layer["__cHei"]), Image.Resampling.NEAREST)
    is_black = (np.asarray(places) == (0, 0, 0, 255)).all(axis=2).ravel().tolist()
    assert is_black == [value == 1 for value in layer["intGridCsv"]] and any(is_black)


def test_the_address_and_the_menu_name_the_scene_and_a_wrong_one_shows_no_other(site, page, serve):
    viewer = Viewer(page, f"{serve(site.root)}/examples/web/?scene=nowhere")
    viewer.says("no scene 'nowhere'. Choose one")
    assert (viewer.chosen(), viewer.frame().getbbox()) == ("nowhere (missing)", None)
    page.select_option("#scenes", MEADOW)
    viewer.ready().says("^$")
    page.reload()
    assert viewer.ready().chosen() == MEADOW and page.url.endswith(f"?scene={MEADOW}")
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#scenes").bounding_box()["y"] < page.locator("canvas").bounding_box()["y"]


def test_it_needs_no_webgl_and_outlives_a_lost_context(view, page):
    page.add_init_script("""const { getContext } = HTMLCanvasElement.prototype;
        HTMLCanvasElement.prototype.getContext = function (kind) {
            return kind === "2d" ? getContext.call(this, kind) : null;
        };""")
    viewer = view("long")
    before = viewer.frame()
    page.dispatch_event("canvas", "contextlost")
    viewer.says("reload the page")
    page.dispatch_event("canvas", "contextrestored")
    viewer.says("^$")
    assert differing(viewer.frame(), before) == 0


def test_each_failure_to_read_the_pack_says_what_to_do_and_is_tried_again(site, page, serve, tmp_path):
    add_viewer(tmp_path)
    viewer = Viewer(page, f"{serve(tmp_path)}/examples/web/")
    viewer.says("no such pack.*Run `doit`")
    page.route("**/*.store", lambda route: route.abort())
    viewer.says("connection failed.*start it again")
    shutil.copytree(site.built, tmp_path / "assets/built")
    (tmp_path / "assets/built/game.blobs.store").write_bytes(b"damaged")
    page.unroute("**/*.store")
    viewer.says("game.blobs.store.*Build the pack again")
    shutil.copy(site.built / "game.blobs.store", tmp_path / "assets/built")
    viewer.ready().says("^$")


def test_opened_as_a_file_it_says_that_it_needs_a_server(site, page):
    Viewer(page, (site.root / "examples/web/index.html").as_uri()).says("doit-assets watch --serve")
