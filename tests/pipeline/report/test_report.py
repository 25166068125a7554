"""The report's data, and its page in Chromium."""

import base64
import io
import json

import pytest
from PIL import Image

from pipeline.report.page import page as page_of
from pipeline.report.previews import Previews
from pipeline.report.survey import File, Survey
from tests.game import WINDOWS, Game
from tests.generators_of_a_game import add_kinds, levels_that

MARKUP = "<!--<script>/x</script><img src=x onerror=\"document.title='markup'\">&amp;$data.dat"
if WINDOWS:  # whose names cannot hold a tag
    MARKUP = "&amp;$data.dat"
FORMATS = ["png", "rgba8", "bc1", "bc3", "bc4", "bc5", "bc7", "etc2", "astc6x5"]
COLOUR = (200, 100, 40)
SETTINGS = """
[[join]]
files = "built:levels/*"
[[atlas]]
name = "sprites"
files = "hero.png"
[[textures]]
files = "dds.png"
format = "bc7"
container = "dds"
[[textures]]
files = "faint.png"
format = "etc2"
[budgets]
"built:**/*.dat" = "2 MB"
"""


def png(size, colour=COLOUR):
    Image.new("RGBA", size, colour).save(file := io.BytesIO(), "png")
    return file.getvalue()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("report") / "game")
    add_kinds(game)
    body = "time.sleep(0.05); output.write_text(source.read_text() + open('palette').read())"
    game.write("generators/levels_generator.py", levels_that(body))
    game.write("palette", "red")
    game.asset("levels/a.txt", "a")
    for key in ("big/one.dat", "two.dat"):
        game.asset(key, b"x" * (2_000_000 if key.startswith("big") else 10))
    game.asset(MARKUP, b"x" * 10)
    game.asset("hero.png", png((8, 8)))
    game.asset("faint.png", png((16, 16), (*COLOUR, 128)))
    game.asset("broken.png", "not an image")
    game.asset("broken.ktx2", "not a texture")
    tables = SETTINGS
    for format in ["dds", *FORMATS]:
        game.asset(f"{format}.png", png((600, 30)))
    for format in FORMATS:
        mipmaps = str(format != "png").lower()
        tables += f"[[textures]]\nfiles = '{format}.png'\nformat = '{format}'\nmipmaps = {mipmaps}\n"
    game.settings(tables)
    assert "over its budget" in game.doit(fails=True).output
    assert game.command("report").output == "wrote .doit-assets/report.html\n"
    return game


@pytest.fixture
def visit(page):
    """Opens a report, which must raise no error and load nothing else."""
    problems, requests = [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    yield lambda path: page.goto(path.as_uri())
    assert problems == []
    assert len([url for url in requests if not url.startswith("data:")]) == 1


def test_json_has_sizes_times_origins_duplicates_and_budgets(built):
    report = json.loads(built.command("report", "--json").output)
    sizes = {key: len(content) for key, content in built.shipped().items()}
    assert {file["key"]: file["size"] for file in report["files"]} == sizes
    assert report["size"] == sum(sizes.values())
    copy = {"key": "big/one.dat", "folder": "built", "size": 2_000_000, "source": "assets/source/big/one.dat"}
    assert report["files"][0] == copy
    assert report["duplicates"] == [{"wasted": 10, "keys": [MARKUP, "two.dat"]}]
    assert report["budgets"] == [{"glob": "built:**/*.dat", "limit": 2_000_000, "size": 2_000_020}]
    assert report["out_of_date"] == []
    times = [rule["seconds"] for rule in report["rules"]]
    assert times == sorted(times, reverse=True)
    (level,) = (rule for rule in report["rules"] if rule["name"] == "assets:levels:levels/a.bin")
    assert level["seconds"] >= 0.05 and level["inputs"] == ["assets/source/levels/a.txt"]
    assert level["also_read"] == ["generators/levels_generator.py", "palette"]


def test_it_builds_nothing_and_says_what_is_out_of_date(game, tmp_path):
    def out_of_date():
        result = game.command("-C", game.root, "report", "--json", "-o", "out/data.json", cwd=tmp_path)
        assert "warning: some outputs are missing or out of date" in result.output
        return json.loads((tmp_path / "out/data.json").read_bytes())["out_of_date"]

    game.write("generators/levels_generator.py", levels_that("output.touch()"))
    for key in ("levels/a.txt", "levels/b.txt", "c/d.dat", "e/f.dat"):
        game.asset(key, "old")
    assert len(out_of_date()) == 4 and not game.built.exists()
    game.doit()
    game.asset("levels/a.txt", "new")
    game.asset("c/d.dat", "new")
    assert sorted(out_of_date()) == ["assets:levels:levels/a.bin", "assets:mirror:c"]


def test_the_page_leads_from_the_treemap_and_the_filter_to_a_files_origins(built, page, visit):
    visit(built.root / ".doit-assets/report.html")
    page.click("canvas")
    assert page.inner_text("#trail") == "built / big 2 MB"
    page.click("canvas")
    assert "assets/source/big/one.dat" in page.inner_text("dialog")
    page.keyboard.press("Escape")
    page.fill("input", "ALL.list")
    page.click("#files tbody button")
    page.click("dialog >> text=assets/built/levels/a.bin")
    details = page.inner_text("dialog")
    assert all(name in details for name in ("source/levels/a.txt", "palette", "assets/built/all.list"))
    page.keyboard.press("Escape")
    page.fill("input", "script")
    assert page.inner_text("#files tbody button") == MARKUP
    assert MARKUP in page.inner_text("#duplicates")
    assert page.title() == "Assets of game"


def test_previews_show_the_atlas_and_every_texture_format(built, page, visit):
    visit(built.root / ".doit-assets/report.html")
    shown = page.eval_on_selector_all(
        "img", "all => all.map(img => [img.parentNode.innerText, img.src, img.naturalWidth])"
    )
    expected = {f"{format}.{'png' if format == 'png' else 'ktx2'}": (*COLOUR, 255) for format in FORMATS}
    expected |= {
        "bc4.ktx2": (200, 200, 200, 255),
        "bc5.ktx2": (200, 100, 0, 255),
        "faint.ktx2": (*COLOUR, 128),
    }
    expected |= {"sprites.png": (*COLOUR, 255), "dds.dds": (*COLOUR, 255)}
    assert sorted(key for key, _, _ in shown) == sorted(expected)
    for key, url, width in shown:
        image = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGBA")
        assert 0 < width <= 256
        assert image.getpixel((width // 2, image.height // 2)) == pytest.approx(expected[key], abs=8), key
    assert "600 × 30" in page.inner_text("#previews")
    assert sorted(page.locator("#previews td button").all_inner_texts()) == ["broken.ktx2", "broken.png"]


@pytest.mark.parametrize("count", [0, 100_000])
def test_the_page_stays_small_in_the_browser_at_any_number_of_files(tmp_path, page, visit, count):
    files = [
        File(f"d{number % 3}/f{number}.dat", "built", number % 5000, source="s") for number in range(count)
    ]
    survey = Survey(1, "large", {}, {"built": "built"}, files=files)
    (tmp_path / "report.html").write_bytes(page_of(survey, Previews()))
    visit(tmp_path / "report.html")
    assert f"{count:,} files" in page.inner_text("#totals")
    assert page.locator("*").count() < 500
    page.fill("input", "f99999.")
    assert page.locator("#files tbody button").all_inner_texts() == ["d0/f99999.dat"] * bool(count)
