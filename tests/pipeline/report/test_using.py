"""The report as someone uses it: after a build that went wrong, by keyboard, on a phone."""

import json
import shutil

import pytest
from PIL import Image

from tests.game import REPOSITORY, Game
from tests.generators_of_a_game import levels_that

SECRET = "HUNTER2"
SETTINGS = """
[options.pack_key]
[[atlas]]
name = "pages"
files = "sprites/*"
max_size = 512
[[textures]]
files = "art/wall_paint.png"
format = "bc1"
intermediate = true
[[pack]]
name = "game"
files = "built:art/*"
[budgets]
"built:many/**" = "100 B"
"built:nothing" = "1 kB"
"""


def report_of(game, *arguments):
    game.command("report", "--json", "-o", "report.json", *arguments)
    return json.loads((game.root / "report.json").read_bytes())


def add_sprite(game, key, size, colour):
    (game.source / key).parent.mkdir(exist_ok=True)
    Image.new("RGB", size, colour).save(game.source / key)


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("troubled") / "game")
    game.settings(SETTINGS)
    for colour in ("red", "blue"):
        add_sprite(game, f"sprites/{colour}.png", (400, 400), colour)
    add_sprite(game, "art/wall_paint.png", (8, 8), "green")
    Image.effect_noise((300, 300), 50).save(game.source / "photograph.png")
    for number in range(20):
        game.asset(f"many/deeper/a_long_name_for_a_small_file_{number:02}.dat", "x" * (30 - number))
    body = f"rule.warn('weak key {SECRET}'); output.write_text(str(1 / len(source.read_text())))"
    game.write("generators/levels_generator.py", levels_that(body))
    game.asset("levels/good.txt", "a")
    game.asset("levels/bad.txt", "")
    game.doit("--continue", f"pack_key={SECRET}", fails=True)
    game.asset("photograph.txt", "new")
    game.command("report", "--previews", "2", f"pack_key={SECRET}")
    return game


@pytest.fixture
def shown(troubled, page):
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.goto((troubled.root / ".doit-assets/report.html").as_uri())
    yield page
    assert problems == []


def focused(page):
    return page.evaluate("document.activeElement.innerText")


def test_a_fresh_build_is_not_out_of_date_where_the_project_has_a_copy_of_the_package(game):
    for folder in ("pipeline", "generators"):
        shutil.copytree(REPOSITORY / folder, game.root / folder)
    add_sprite(game, "icon.png", (16, 16), "red")
    game.settings('[[icon]]\nfiles = "icon.png"\npixel_art = true\n')
    game.doit()
    assert game.command("report").output == "wrote .doit-assets/report.html\n"


def test_the_outputs_of_a_removed_folder_count_until_a_build_removes_them(game, page):
    game.asset("kept.dat", "12")
    game.asset("gone/a.dat", "345")
    game.doit()
    shutil.rmtree(game.source / "gone")
    assert "nothing makes gone/a.dat any longer" in game.command("report").output
    report = report_of(game)
    left_over = {"key": "gone/a.dat", "folder": "built", "size": 3, "left_over": True}
    assert (report["size"], report["files"][0], report["out_of_date"]) == (5, left_over, ["assets:orphans"])
    page.goto((game.root / ".doit-assets/report.html").as_uri())
    assert "nothing makes gone/a.dat" in page.inner_text("#problems")
    game.doit()
    game.command("report")
    page.reload()
    assert page.is_visible("#no-problems") and not page.is_visible("#problems")


def test_problems_come_first_in_words_and_with_their_reasons(shown):
    headings = ["1 failed rule", "1 exceeded budget", "3 warnings", "1 out-of-date task"]
    assert shown.locator("#problems h3").all_inner_texts() == headings
    text = shown.inner_text("#problems")
    for words in ("division by zero", "is 310 B over its budget of 100 B", "photograph.txt had no true copy"):
        assert words in text
    assert shown.locator("h2:visible").first.inner_text() == "Needs attention"
    assert "Exceeded by 310 B" in shown.inner_text("#budgets")


def test_no_free_text_option_is_shown_even_where_a_message_quotes_it(troubled, shown):
    report = report_of(troubled, f"pack_key={SECRET}", "platform=web")
    assert (report["options"]["pack_key"], report["options"]["platform"]) == (None, "web")
    assert SECRET not in json.dumps(report) + shown.content()
    assert "weak key {pack_key}" in shown.inner_text("#problems")


def test_nor_where_it_is_part_of_a_path(game, page):
    game.settings("""
        project = { built = "out/{key}" }
        options.key = { default = "none" }
        atlas = [{ name = "a/hunter2=", files = "a/*" }]
    """)
    add_sprite(game, "a/red.png", (4, 4), "red")
    game.doit("key=hunter2=")
    report = report_of(game, "key=hunter2=")
    assert (report["folders"]["built"], report["rules"][0]["name"]) == (
        "out/{key}",
        "assets:atlas:a/{key}.png",
    )
    game.command("report", "key=hunter2=")
    page.goto((game.root / ".doit-assets/report.html").as_uri())
    page.click("#pictures button")
    assert "assets/source/a/red.png" in page.inner_text("dialog")
    assert "hunter2" not in json.dumps(report) + page.content()


def test_folders_sizes_can_be_walked_by_keyboard_and_the_focus_is_never_lost(shown):
    shown.focus("#contents >> text=many/")
    shown.keyboard.press("Enter")
    assert focused(shown) == "many"
    assert "410 B" in shown.inner_text("#contents tr:has-text('deeper/')")
    for key in ("Tab", "Enter"):
        shown.keyboard.press(key)
    shown.press("#contents .more", "Enter")
    assert focused(shown).endswith("file_15.dat")
    shown.keyboard.press("Enter")
    assert focused(shown) == "many/deeper/a_long_name_for_a_small_file_15.dat"
    for key in ("Tab", "Enter"):
        shown.keyboard.press(key)
    assert focused(shown).startswith("assets/source/many/") and "Goes into" in shown.inner_text("dialog")
    shown.press("#back", "Enter")
    assert "Copied from" in shown.inner_text("dialog") and not shown.is_visible("#back")
    assert shown.evaluate("document.activeElement.matches('#details button')")
    shown.keyboard.press("Escape")
    assert focused(shown) == "a_long_name_for_a_small_file_15.dat"
    shown.press("#trail >> text=built", "Enter")
    assert focused(shown) == "built"


def test_the_treemap_is_drawn_again_for_another_theme(shown):
    picture = "document.querySelector('canvas').toDataURL()"
    shown.click("#contents >> text=many/")
    light = shown.evaluate(picture)
    shown.emulate_media(color_scheme="dark")
    shown.screenshot(clip={"x": 0, "y": 0, "width": 1, "height": 1})  # waits for the next frame
    assert shown.evaluate(picture) != light


def test_names_have_the_whole_width_of_a_phone(shown):
    shown.set_viewport_size({"width": 360, "height": 640})
    assert shown.evaluate("document.documentElement.scrollWidth") == 360
    widths = shown.eval_on_selector_all("td:first-child:visible", "all => all.map(td => td.offsetWidth)")
    assert min(widths) > 280


def test_the_filter_finds_outputs_by_their_sources_through_any_number_of_rules(shown):
    def found(text):
        shown.fill("input", text)
        return sorted(shown.locator("#files td:first-child button").all_inner_texts())

    assert found("wall_paint.PNG") == ["art/wall_paint.ktx2", "game.blobs.store", "game.meta.store"]
    assert sorted([found("red.png"), found("blue.png")]) == [
        ["pages-1.json", "pages-1.png"],
        ["pages.json", "pages.png"],
    ]


def test_an_atlas_page_names_its_own_sprites_and_opens_at_full_size(troubled, shown):
    assert shown.locator("#pictures > div > button").count() == 2
    assert "--previews" in shown.inner_text("#previews tr:has-text('photograph.png')")
    shown.click("#previews >> text=pages-1.png")
    colour = (
        "red" if Image.open(troubled.built / "pages-1.png").convert("RGB").getpixel((9, 9))[0] else "blue"
    )
    assert shown.locator("dialog button:has-text('sprites/')").all_inner_texts() == [
        f"assets/source/sprites/{colour}.png"
    ]
    shown.click("text=See it at full size")
    assert shown.eval_on_selector("dialog img", "img => img.decode().then(() => img.width)") == 400


def test_a_page_that_was_kept_or_restored_still_names_its_own_sprites(game):
    def sprites_by_page():
        files = [file for file in report_of(game)["files"] if file["key"].endswith(".png")]
        return {file["key"]: [name.rpartition("/")[2] for name in file["inputs"]] for file in files}

    def expected():
        pages = {path.stem: json.loads(path.read_bytes())["frames"] for path in game.built.glob("*.json")}
        return {f"{page}.png": sorted(f"{name}.png" for name in frames) for page, frames in pages.items()}

    game.use_cache()
    game.settings('[[atlas]]\nname = "pages"\nfiles = "s/*"\nbase = "s"\nmax_size = 64\n')
    for name, size in (("red", 64), ("blue", 62), ("aqua", 60)):  # the last comes before the others by name
        add_sprite(game, f"s/{name}.png", (size, size), name)
        if name != "red":
            game.doit()
    assert sprites_by_page() == expected()
    shutil.rmtree(game.built)
    assert game.doit().restored
    assert sprites_by_page() == expected()
