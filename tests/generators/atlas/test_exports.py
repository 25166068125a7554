"""The engines and compilers that an atlas is for, as its judges."""

import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.game import WINDOWS, Game, need, need_npm
from tests.generators.atlas.pictures import Loaded, add, assortment, noise, visible

COMMON = """
files = ["s/*"]
max_size = 64
rotate = true
pivots = { "s/wide1" = [0.25, 1] }
nine_slices = { "s/wide2" = [1, 2, 3, 4] }
animations = { "s/wide" = { fps = 10, mode = "once" } }
"""
TALL = [f"s/tall_{n}" for n in range(1, 13)]
ODD = "odd/é'" if WINDOWS else "odd/é??'*"  # hard to spell in C, as far as the system allows


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("exports"))
    add(game, assortment() | {ODD: noise(0, 1, 1)})
    game.settings(
        f'[[atlas]]\nname = "web"\nexport = ["c"]\nscales = [1, 0.5]{COMMON}'
        f'[[atlas]]\nname = "multi"\nexport = ["phaser"]{COMMON}'
        f'[[atlas]]\nname = "gdx"\nexport = ["libgdx"]\njson = false{COMMON}'
        f'[[atlas]]\nname = "both"\nexport = ["libgdx"]{COMMON}'
        '[[atlas]]\nname = "ui/2d"\nfiles = ["odd/*"]\nexport = ["c"]\n'
    )
    output = game.doit().output
    assert "'multi' is not rotated" in output and "'both' is not rotated" in output
    return game


@pytest.fixture
def draw(game, page, serve):
    """Runs a script that draws the sprites 80 pixels apart; checks the pixels and returns its result."""

    def run(package, script):
        shutil.copyfile(
            need_npm(package) / "dist" / f"{package.removesuffix('.js')}.min.js", game.root / "engine.js"
        )
        game.write("index.html", '<body style="margin:0;background:#000"><script src="engine.js"></script>')
        images = assortment()
        page.set_viewport_size({"width": 80 * len(images), "height": 80})
        page.goto(serve(game.root))
        result = page.evaluate(script, list(images))
        expected = Image.new("RGB", (80 * len(images), 80))
        for number, image in enumerate(images.values()):
            expected.paste(image, (80 * number, 0), image)
        assert np.array_equal(Image.open(io.BytesIO(page.screenshot())).convert("RGB"), expected)
        return result

    return run


def test_pixijs_draws_rotated_frames_from_several_pages(game, draw):
    atlas = Loaded(game.built, "web")
    assert len(atlas.sheets) > 1 and any(frame["rotated"] for frame in atlas.frames.values())
    script = """async names => {
        const app = new PIXI.Application();
        await app.init({width: 80 * names.length, height: 80, autoStart: false});
        document.body.append(app.canvas);
        const sheet = await PIXI.Assets.load("assets/built/web.json");
        names.forEach((name, n) => app.stage.addChild(
            new PIXI.Sprite({texture: PIXI.Texture.from(name), x: 80 * n, anchor: {x: 0, y: 0}})));
        app.render();
        const {anchor} = PIXI.Sprite.from("s/wide1");
        const panel = new PIXI.NineSliceSprite({texture: PIXI.Texture.from("s/wide2")});
        return {
            anchor: [anchor.x, anchor.y],
            borders: [panel.leftWidth, panel.topHeight, panel.rightWidth, panel.bottomHeight],
            tall: PIXI.AnimatedSprite.fromFrames(sheet.data.animations["s/tall"]).textures.map(t => t.label),
            half: (await PIXI.Assets.load("assets/built/web@0.5x.json")).textures["s/tall_2"].height,
        };
    }"""
    assert draw("pixi.js", script) == {"anchor": [0.25, 1], "borders": [1, 2, 3, 4], "tall": TALL, "half": 38}


PHASER = """names => new Promise(resolve => new Phaser.Game({
    type: Phaser.WEBGL, width: 80 * names.length, height: 80, banner: false, audio: {noAudio: true},
    scene: {
        preload() {
            this.load.multiatlas("multi", "assets/built/multi.phaser.json", "assets/built");
            this.load.json("animations", "assets/built/multi.phaser.json");
            this.load.setPath("assets/built");
            PAGES.forEach(page => this.load.atlas(page));
        },
        create() {
            // Every other sprite comes from the plain JSON of its page.
            const key = (name, n) => n % 2 ? "multi" : PAGES.find(page => this.textures.get(page).has(name));
            names.forEach((name, n) => this.add.image(80 * n, 0, key(name, n), name).setOrigin(0));
            this.anims.fromJSON(this.cache.json.get("animations"));
            const [tall, wide] = ["s/tall", "s/wide"].map(name => this.anims.get(name));
            const {originX, originY} = this.make.image({key: "multi", frame: "s/wide1"}, false);
            const panel = this.add.nineslice(-999, 0, "multi", "s/wide2");
            this.game.events.once("postrender", () => {
                this.game.loop.stop();
                resolve({
                    anchor: [originX, originY],
                    borders: [panel.leftWidth, panel.topHeight, panel.rightWidth, panel.bottomHeight],
                    tall: tall.frames.map(frame => frame.frame.name),
                    timing: [tall.repeat, wide.repeat, wide.msPerFrame],
                });
            });
        },
    },
}))"""


def test_phaser_draws_frames_from_several_pages(game, draw):
    pages = [file.stem for file in Loaded(game.built, "multi").files]
    assert len(pages) > 1
    result = draw("phaser", PHASER.replace("PAGES", json.dumps(pages)))
    assert result == {"anchor": [0.25, 1], "borders": [1, 2, 3, 4], "tall": TALL, "timing": [-1, 0, 100]}


def libgdx_regions(path):
    """Name, page and fields of each region, as the documentation of the format lays them out."""
    for block in path.read_text("utf-8").split("\n\n"):
        entries = []
        for line in block.splitlines():
            key, colon, values = line.strip().partition(":")
            if colon:
                entries[-1][1][key] = [
                    int(v) if v.strip(" -").isdigit() else v.strip() for v in values.split(",")
                ]
            else:
                entries.append((key, {}))
        (file, fields), *regions = entries
        page = Image.open(path.with_name(file))
        assert fields == {
            "size": [*page.size],
            "format": ["RGBA8888"],
            "filter": ["Linear"] * 2,
            "repeat": ["none"],
        }
        yield from ((name, page, fields) for name, fields in regions)


@pytest.mark.parametrize(("name", "rotates"), [("gdx", True), ("both", False)])
def test_libgdx_regions_turn_anticlockwise_and_count_from_the_bottom(game, name, rotates):
    images, regions = assortment(), {}
    for region, page, fields in libgdx_regions(game.built / f"{name}.atlas"):
        (x, y, w, h), (left, bottom, *size) = fields["bounds"], fields["offsets"]
        turned = fields.get("rotate") == ["true"]
        pixels = (
            page.crop((x, y, x + h, y + w)).rotate(-90, expand=True)
            if turned
            else page.crop((x, y, x + w, y + h))
        )
        whole = Image.new("RGBA", size)
        whole.paste(pixels, (left, size[1] - bottom - h))
        regions[region, *fields["index"]] = fields | {"pixels": visible(whole)}
    expected = {(frame, -1): frame for frame in images} | {("s/tall", n): each for n, each in enumerate(TALL)}
    for region, frame in expected.items():
        assert np.array_equal(regions[region]["pixels"], visible(images[frame])), region
    assert any("rotate" in fields for fields in regions.values()) == rotates
    assert regions["s/wide2", -1]["split"] == [1, 3, 2, 4]
    assert (game.built / f"{name}.json").exists() != rotates


PROGRAM = r"""
#include <stdio.h>
#include "web.h"
#include "ui/2d.h"

int main(void) {
    const web_animation *tall = &web_animations[WEB_ANIM_S_TALL];
    int i;
    for (i = 0; i < web_frame_count; i++) {
        const web_frame *f = &web_frames[i];
        if (web_find(f->name) != f || web_find_0_5x(f->name) != &web_frames_0_5x[i]) return 1;
        printf("%s %s %d %d %d %d %d %d %d\n", f->name, web_pages[f->page].key,
               f->x, f->y, f->w, f->h, f->rotated, f->offset_x, f->offset_y);
    }
    for (i = 0; i < tall->step_count; i++)
        printf("%s ", web_frames[web_steps[tall->first_step + i].frame].name);
    printf("\n%g %d %d ", web_frames[WEB_S_WIDE1].pivot_x, web_frames_0_5x[WEB_S_WIDE2].bottom, tall->loop);
    printf("%s %d\n", ui_2d_frames[0].name, (int)ui_2d_animation_count);
    if (web_find("s/tall") || web_find("") || ui_2d_find_animation("")) return 2;
    if (web_find_animation("s/tall") != tall || ui_2d_find(ui_2d_frames[0].name) != ui_2d_frames) return 3;
    return 0;
}
"""


@pytest.mark.parametrize("compiler", ["gcc -std=c99", "g++ -std=c++11 -x c++"])
def test_the_c_header_compiles_and_says_what_the_json_says(game, compiler):
    need(compiler.split()[0])
    game.write("main.c", PROGRAM)
    game.run(
        *compiler.split(),
        "-Wall",
        "-Wextra",
        "-pedantic",
        "-Werror",
        "-I",
        game.generated,
        "main.c",
        "-o",
        "main",
    )
    *frames, tall, rest = game.run(game.root / "main").output.splitlines()
    atlas, expected = Loaded(game.built, "web"), []
    for name, frame in atlas.frames.items():
        numbers = [
            *frame["frame"].values(),
            int(frame["rotated"]),
            *[*frame["spriteSourceSize"].values()][:2],
        ]
        expected.append(" ".join(map(str, [name, atlas.files[frame["page"]].name, *numbers])))
    assert sorted(frames) == sorted(expected)
    assert tall.split() == TALL
    assert rest == f"14.5 2 1 {ODD} 0"
