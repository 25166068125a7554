"""Runs the examples in the README and in docs/, each as it is printed there.

An example that no test here takes fails its page. Shell lines that install or test the product are the
exception: test_install.py and CI run those.
"""

import json
import re
import shlex
import shutil
import tomllib

import jsonschema
import pytest
import soundfile
from PIL import Image

from tests.c_program import output_of
from tests.game import REPOSITORY, Game, files_in, need, need_npm
from tests.pipeline.include.c_game import provide_premake
from tests.pipeline.watch.watching import watch

SAMPLE = REPOSITORY / "assets/source"
PAGES = {path.stem: path for path in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]}
TOOLS = {"[[video]]": "ffmpeg", "[[shaders]]": "spirv-cross"}
GERMAN = """
msgid "New game"
msgstr "Neues Spiel"
msgid "%d coin"
msgid_plural "%d coins"
msgstr[0] "%d Taler"
msgstr[1] "%d Taler"
"""
GRAPHICS = '[options.graphics]\nallowed = ["gl", "d3d11"]'

# The files that the examples speak of, and the file of the sample game that stands in for each.
STAND_INS = {
    "icon.png": "icon.png",
    "sprites/hero.png": "textures/bricks.png",
    "npc/orc_left_walk.001.png": "sprites/coin_1.png",
    **{f"sprites/{name}_{n}.png": f"sprites/coin_{n}.png" for name in ("blast", "hero/walk") for n in (1, 2)},
    "sprites/ui/panel.png": "textures/bricks.png",
    "sprites/slime.aseprite": "sprites/slime.aseprite",
    "sounds/coin.wav": "sounds/coin.wav",
    "editor/settings.ini": "editor/settings.ini",
    "masks/hole.png": "editor/cursor.png",
    **dict.fromkeys(["fonts/body.ttf", "fonts/mono.ttf", "fonts/chat.otf"], "fonts/pebble.ttf"),
    **{f"shaders/{name}.glsl": f"shaders/{name}.glsl" for name in ("sprite", "colour")},
    **{f"models/crate.{end}": f"models/crate.{end}" for end in ("obj", "mtl", "png")},
    **{f"maps/{name}": f"world/{name}" for name in ("cave.tmx", "tiles.tsx", "tiles.png")},
    "maps/sprites/goblin.aseprite": "world/sprites/goblin.aseprite",
    **{f"textures/{name}": f"textures/{name}" for name in ("bricks.png", "bricks_normal.png")},
    "cutscenes/intro.mp4": "video/intro.mp4",
}


class Examples:
    def __init__(self, path):
        blocks = re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", path.read_text("utf-8"))
        self.left = [(language, code) for language, code in blocks if language not in ("", "text")]

    def take(self, language):
        taken = [code for each, code in self.left if each == language]
        self.left = [block for block in self.left if block[0] != language]
        return taken


def build(game, settings):
    game.settings(settings)
    for key, original in STAND_INS.items():
        if key.split("/")[0] in settings or "**/" in settings:
            game.copy(SAMPLE / original, key)
    if "locale/" in settings:
        game.asset("locale/de/LC_MESSAGES/game.po", GERMAN)
    if "music/" in settings:
        soundfile.write(game.asset("music/theme.ogg", b""), *soundfile.read(SAMPLE / "sounds/coin.wav"))
    need(*(tool for kind, tool in TOOLS.items() if kind in settings))
    game.doit("platform=linux")
    assert game.shipped() or files_in(game.generated) or "[[" not in settings


def commands_in(examples):
    lines = "".join(examples.take("sh")).splitlines()
    return [
        shlex.split(line, comments=True)
        for line in lines
        if not line.startswith(("pip ", "npm ", "python3 tools/"))
    ]


def run_shell(game, examples):
    for command in commands_in(examples):
        game.run(*command)


def run_c(game, code, helpers="", sources=()):
    """Runs an example that has its includes, and then the statements of a function's body."""
    includes = "".join(re.findall(r"(?m)^#include.*\n", code))
    body = re.sub(r"(?m)^#include.*\n", "", code)
    program = f"#include <stdio.h>\n{includes}{helpers}\nint main(void) {{\n{body}\nreturn 0;\n}}\n"
    return output_of(game, program, sources=sources)


def in_browser(request, game, package, script):
    page = request.getfixturevalue("page")
    shutil.copyfile(
        need_npm(package) / f"dist/{package.removesuffix('.js')}.min.js", game.built / "engine.js"
    )
    game.write(game.built / "index.html", '<body><script src="engine.js"></script>')
    page.goto(request.getfixturevalue("serve")(game.built))
    return page.evaluate(f"async () => {{ {script} }}")


def generators_page(game, examples, request):
    levels, book, dialogue = examples.take("python")
    game.write("generators/levels_generator.py", levels)
    game.write("generators/dialogue_generator.py", dialogue)
    game.settings("[[dialogue]]\nfiles = ['*.txt']")
    game.asset("levels/one.txt", "level")
    game.asset("hello.txt", "hello")
    game.doit("platform=web")
    assert game.shipped() == {"hello.dlg": b"HELLO", "levels/one.bin": b"web\nlevel"}
    game.write("generators/book_generator.py", book)
    for name in "ab":
        game.asset(f"chapters/{name}.txt", name)
        assert re.findall("squeezing (.)", game.doit().output) == [name]


def commands_page(game, examples, request):
    need("tar")
    game.asset("a.dat", "a")
    game.write("dodo.py", (game.root / "dodo.py").read_text() + "".join(examples.take("python")))
    game.doit("package")
    assert "assets/built/a.dat" in game.run("tar", "tf", "game.tar").output


def images_page(game, examples, request):
    names = {"rule": type("Rule", (), {"inputs": [SAMPLE / "icon.png"]})}
    exec("".join(examples.take("python")), names)
    assert names["image"].size == Image.open(SAMPLE / "icon.png").size


def cmake_page(game, examples, request):
    need("cmake", "make")
    game.settings(GRAPHICS)
    game.asset("a.dat", "a")
    game.write("main.c", "int main(void) { return sizeof ASSETS < 2; }")
    start = "cmake_minimum_required(VERSION 3.20)\nproject(game C)\n"
    game.write("CMakeLists.txt", start + "".join(examples.take("cmake")))
    game.run("cmake", "-B", "build", "--install-prefix", game.root / "installed")
    game.run("cmake", "--build", "build", "--target", "install")
    assert files_in(game.root / "installed") == {"data/a.dat": b"a"}


def premake_page(game, examples, request):
    provide_premake(game)
    game.settings(GRAPHICS)
    game.asset("a.dat", "a")
    game.write("main.c", "int main(void) { return 0; }")
    game.write("premake5.lua", "".join(examples.take("lua")))
    run_shell(game, examples)
    assert [path.read_text() for path in game.root.glob("build/**/a.dat")] == ["a"]


def data_page(game, examples, request):
    game.asset("data/items.csv", "".join(examples.take("csv")))
    build(game, *examples.take("toml"))
    header = re.sub(r"(?s)/\*.*?\*/", "", (game.generated / "data/items.h").read_text())
    for line in re.sub(r"/\*.*?\*/", "", "".join(examples.take("c"))).splitlines():
        assert "".join(line.split()) in "".join(header.split()).replace(",}", "}")


def embed_page(game, examples, request):
    build(game, *examples.take("toml"))
    helpers = (
        'static void load_font(const unsigned char *data, size_t size) { printf("%d\\n", data && size); }'
    )
    output = run_c(game, *examples.take("c"), helpers, [game.generated / "editor.c"])
    assert output.startswith("1\n1\neditor/settings.ini\n")


def ids_page(game, examples, request):
    build(game, *examples.take("toml"))
    helpers = "typedef int Texture;\n#define load_texture puts"
    assert run_c(game, "".join(examples.take("c")) + "(void)hero;", helpers) == "sprites/hero.png\n"


def reflect_page(game, examples, request):
    marked, use = examples.take("c")
    game.write("source/player.h", "#include <stdint.h>\ntypedef struct { float x, y; } Vec2;\n" + marked)
    build(game, *examples.take("toml"))
    assert run_c(game, use).startswith("name at 0\nhealth at 8\n")


def atlas_page(game, examples, request):
    settings, *others = examples.take("toml")
    examples.left += [("toml", other) for other in others]
    build(game, settings.replace('["c"]', '["c", "phaser"]'))
    pixi, phaser = "".join(examples.take("js")).split("\n\n")
    script = f"const {{Assets, AnimatedSprite}} = PIXI;\n{pixi}\nreturn hero.totalFrames"
    assert in_browser(request, game, "pixi.js", script) == 2
    *preload, create = phaser.splitlines()
    scene = "preload() {{{}}}, create() {{{}\ndone(this.anims.get('hero/walk').frames.length)}}"
    scene = scene.format("\n".join(preload), create)
    script = f"return new Promise(done => new Phaser.Game({{type: Phaser.CANVAS, scene: {{{scene}}}}}))"
    assert in_browser(request, game, "phaser", script) == 2


def fonts_page(game, examples, request):
    game.copy(
        request.getfixturevalue("corpus") / "fonts/mona-sans/MonaSans-VariableFont.ttf", "fonts/title.ttf"
    )
    game.asset("text/en.json", '["Hello"]')
    settings, *others = examples.take("toml")
    examples.left += [("toml", other) for other in others]
    build(game, settings)
    script = f"const {{Assets, BitmapText}} = PIXI;\n{''.join(examples.take('js'))}\nreturn text.width"
    assert in_browser(request, game, "pixi.js", script) > 16


def strings_page(game, examples, request):
    build(game, *examples.take("toml"))
    assert run_c(game, *examples.take("c"), sources=[game.generated / "text.c"]) == "Neues Spiel\n3 Taler"


def manifest_page(game, examples, request):
    build(game, *examples.take("toml"))
    (shown,) = json.loads(*examples.take("json"))["bundles"][0]["assets"]
    (listed,) = json.loads(game.shipped()["manifest.json"])["bundles"][1]["assets"]
    assert listed.keys() == shown.keys() and listed["alias"] == shown["alias"]
    code = "".join(examples.take("js")).replace('basePath: "assets"', 'basePath: "."')
    script = f"const {{Assets}} = PIXI;\n{code}\nreturn Object.keys(boot)"
    assert "sprites.json" in in_browser(request, game, "pixi.js", script)


def pack_readers_page(game, examples, request):
    need("node")
    game.run("python", "-c", "".join(examples.take("python")) + "assert walk == 'goblin_walk_n'")
    shutil.copytree(REPOSITORY / "pipeline/include", game.root, dirs_exist_ok=True)
    main = "int main(void) { asset_pack pack; if (load_hall(&pack)) return 1; draw_hall(&pack); return 0; }\n"
    assert output_of(game, "".join(examples.take("c")) + main) == "goblin at 10, 10\n"
    game.write("package.json", '{"type": "module"}')
    game.write("read.js", "".join(examples.take("js")) + "console.log(pixels.length)")
    assert game.run("node", "read.js").output == "32\n"


def watch_page(game, examples, request):
    page, script = request.getfixturevalue("page"), "".join(examples.take("js"))
    assert "".join(examples.take("c")) in (REPOSITORY / "examples/c/hot_reload.c").read_text()  # run there
    game.asset("index.html", "")
    for _, _, *arguments in commands_in(examples):
        with watch(game, *[word.replace("8000", "0") for word in arguments]) as watching:
            if served := "--serve" in arguments:
                with page.expect_response("**/.events"):
                    page.goto(watching.url)
                    listen = script.replace("http://127.0.0.1:8000", watching.url)
                    page.evaluate(f"() => {{ const reload = key => window.changed = key; {listen} }}")
            game.asset("a.txt", str(arguments))
            watching.ships("a.txt", str(arguments))
            if served:
                page.wait_for_function("window.changed == 'a.txt'")


def cache_page(game, examples, request):
    game.use_cache()
    game.env |= {"DOIT_ASSETS_CACHE_SHARED": str(game.root / "bucket"), "DOIT_ASSETS_CACHE_WRITE": "true"}
    build(game, "".join(examples.take("toml")) + "[[icon]]\nfiles = ['icon.png']")
    assert files_in(game.root / "bucket")


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("schema"))
    game.settings("[options.graphics]\n[options.video]")
    return json.loads(game.command("schema").output)


@pytest.mark.parametrize("name", PAGES)
def test_every_example_works(name, game, tmp_path, request, schema):
    for settings in Examples(PAGES[name]).take("toml"):
        jsonschema.validate(tomllib.loads(settings), schema)
    examples = Examples(PAGES[name])
    if special := globals().get(f"{name.replace('-', '_')}_page"):
        special(game, examples, request)
    for number, settings in enumerate(examples.take("toml")):
        build(game := Game(tmp_path / str(number)), settings)
    run_shell(game, examples)
    assert examples.left == []


def test_the_schema_takes_the_samples_settings_and_refuses_mistakes(schema):
    jsonschema.validate(tomllib.loads((REPOSITORY / "assets.toml").read_text()), schema)
    jsonschema.validate({"icon": {"files": "icon.png", "when": {"platform": "web"}}}, schema)
    for wrong in (
        {"icons": []},
        {"textures": [{"format": "bc9"}]},
        {"icon": [{"when": {"platform": "dos"}}]},
    ):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema)


@pytest.mark.parametrize(
    "page",
    [*PAGES.values(), *sorted(REPOSITORY.glob("examples/*/README.md"))],
    ids=lambda page: f"{page.parent.name}/{page.stem}",
)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
