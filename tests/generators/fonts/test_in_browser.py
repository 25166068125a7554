"""PixiJS and Phaser draw with our fonts, and Chromium's own text is the measure."""

import base64
import io
import string

import numpy as np
import pytest
from fontTools.ttLib import TTFont
from PIL import Image

from tests.game import Game, need_npm
from tests.generators.fonts.specimens import SHAPES, Fnt, expected_line, pixel_font, system_font
from tests.generators.textures.project import add_table

REAL = {
    "garamond": "eb-garamond/EBGaramond12-Regular.otf",
    "kenpixel": "kenpixel/kenpixel.ttf",
    "mona": "mona-sans/MonaSans-VariableFont.ttf",
    "montserrat": "montserrat/Montserrat-Medium.ttf",
}
BOLD = "[[fonts]]\nfiles = ['mona.ttf']\nsuffix = '-bold'\naxes = { wght = 700 }\n"

PIXI = """async ([file, text, fontSize]) => {
  window.renderer ??= await PIXI.autoDetectRenderer({ width: 640, height: 200, background: 0 });
  const { fontFamily } = await PIXI.Assets.load(file);
  const stage = new PIXI.Container();
  stage.addChild(new PIXI.BitmapText({ text, style: { fontFamily, fontSize, fill: 0xffffff } }));
  renderer.render(stage);
  return renderer.canvas.toDataURL();
}"""
PHASER = """([name, text]) => new Promise((done) => new Phaser.Game({
  type: Phaser.CANVAS, width: 640, height: 200, audio: { noAudio: true },
  scene: {
    preload() { this.load.bitmapFont("font", `${name}_0.png`, `${name}.xml`); },
    create() {
      this.add.bitmapText(0, 0, "font", text);
      this.game.events.once("postrender", () => done(this.game.canvas.toDataURL()));
    },
  },
}))"""
USE_FONT = """async ([file, weight, size]) => {
  const family = file.replace(/\\W/g, "");
  document.fonts.add(await new FontFace(family, `url(${file})`, { weight: "1 1000" }).load());
  window.pen = Object.assign(document.createElement("canvas"), { width: 640, height: 200 }).getContext("2d");
  Object.assign(pen, { font: `${weight} ${size}px ${family}`, fillStyle: "white", fontKerning: "normal" });
  Object.assign(pen, { textRendering: "geometricPrecision", letterSpacing: "0.0001px" }); // no ligatures
}"""


def open_site(game, page, serve, script=None):
    game.write("index.html", "<!doctype html>")
    page.goto(serve(game.root))
    if script:
        page.add_script_tag(path=script)


def colours(url):
    image = Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("RGBA")
    return np.asarray(image.convert("RGBa"))[..., :3]


def picture(url):
    return colours(url)[..., 1]


def ink(rows):
    """The pixels that are more white than black, cropped to them."""
    mask = Image.fromarray(rows > 127)
    return mask.crop(mask.getbbox())


def overlap(a, b):
    """The share of two pictures' ink that they have in common."""
    size = (0, 0, max(a.width, b.width), max(a.height, b.height))
    a, b = np.asarray(a.crop(size)), np.asarray(b.crop(size))
    return (a & b).sum() / (a | b).sum()


def test_pixijs_and_phaser_draw_a_pixel_font_exactly(game, page, serve):
    game.asset("04b=x.ttf", pixel_font())  # PixiJS would read that as a number, and split it
    game.asset("plain.ttf", pixel_font())
    add_table(game, "fonts", files=["04b=x.ttf"], sizes=[24], characters="".join(SHAPES), max_size=32)
    add_table(game, "fonts", files=["plain.ttf"], sizes=[24], characters="".join(SHAPES), format="xml")
    game.doit("strict=true")
    text, pens = "LTj Гдé\U0001004c", [0, 4, 10, 16, 22, 27, 33, 39]

    def wanted(length):
        return ink(np.asarray(expected_line(zip(text[:length], pens, strict=False), 3, (640, 200))))

    open_site(game, page, serve, need_npm("pixi.js") / "dist/pixi.min.js")
    for file in "04b_x-24.fnt", "plain-24.xml":
        drawn = picture(page.evaluate(PIXI, [f"assets/built/{file}", text, 24]))
        assert set(drawn.ravel()) == {0, 255}
        assert ink(drawn) == wanted(8), file
    page.add_script_tag(path=need_npm("phaser") / "dist/phaser.min.js")
    assert ink(picture(page.evaluate(PHASER, ["assets/built/plain-24", text[:7]]))) == wanted(7)


@pytest.fixture(scope="module")
def real(tmp_path_factory, corpus):
    game = Game(tmp_path_factory.mktemp("real"))
    game.settings(f"{BOLD}sizes = [96]\n{BOLD}format = 'ttf'\n")
    for name, path in REAL.items():
        game.copy(corpus / "fonts" / path, f"{name}.ttf")
    add_table(game, "fonts", files=["*.ttf"], sizes=[16, 96])
    add_table(game, "fonts", files=["*.ttf"], sizes=[64], sdf=True)
    add_table(game, "fonts", files=["*.ttf"], sizes=[64], msdf=True, characters="AVTo&g")
    add_table(game, "fonts", files=["*.ttf"], format="woff2", characters="AVTo&g")
    game.doit("strict=true")
    return game


def test_pixijs_draws_real_fonts_as_chromium_does_and_scales_distance_fields_sharply(real, page, serve):
    def chromium(file, weight, size):
        page.evaluate(USE_FONT, [file, weight, size])
        return ink(picture(page.evaluate("pen.fillText('AVTo&g', 9, 140), pen.canvas.toDataURL()")))

    open_site(real, page, serve, need_npm("pixi.js") / "dist/pixi.min.js")
    for name in REAL:
        # Chromium refuses Kenpixel's own file for its faulty cmap. 200 is Mona Sans's default weight.
        original = "assets/built/kenpixel.woff2" if name == "kenpixel" else f"assets/source/{name}.ttf", 200
        bitmap = picture(page.evaluate(PIXI, [f"assets/built/{name}-96.fnt", "AVTo&g", 96]))
        assert overlap(ink(bitmap), chromium(*original, 96)) > 0.7, name
        for kind in "sdf", "msdf":
            field = picture(page.evaluate(PIXI, [f"assets/built/{name}-{kind}-64.xml", "AVTo&g", 112]))
            assert overlap(ink(field), chromium(*original, 112)) > 0.6, (name, kind)
            assert ((field > 16) & (field < 240)).sum() < 0.7 * (field >= 240).sum(), (name, kind)
        assert chromium(f"assets/built/{name}.woff2", 200, 96) == chromium(*original, 96), name

    bold = chromium("assets/source/mona.ttf", 700, 96)
    assert (
        overlap(ink(picture(page.evaluate(PIXI, ["assets/built/mona-bold-96.fnt", "AVTo&g", 96]))), bold)
        > 0.85
    )
    assert overlap(chromium("assets/built/mona-bold.ttf", 700, 96), bold) > 0.97
    assert "fvar" not in TTFont(real.built / "mona-bold.ttf")


def test_every_pair_of_letters_is_kerned_as_chromium_kerns_it(real, page, serve):
    letters = string.ascii_letters + ".,"
    pairs = [first + second for first in letters for second in letters]
    measure = """(pairs) => pairs.split(" ").map((pair) => {
      const [both, first, second] = [pair, ...pair].map((text) => pen.measureText(text).width);
      return both - first - second;
    }).join()"""
    open_site(real, page, serve)
    for name, source, weight in [*((n, n, 200) for n in REAL if n != "kenpixel"), ("mona-bold", "mona", 700)]:
        page.evaluate(USE_FONT, [f"assets/source/{source}.ttf", weight, 96])
        theirs = dict(zip(pairs, map(float, page.evaluate(measure, " ".join(pairs)).split(",")), strict=True))
        ours = Fnt(real.built / f"{name}-96.fnt").kerning
        assert [pair for pair in pairs if abs(ours.get(pair, 0) - theirs[pair]) > 0.55] == [], name
        assert ours["AV"] < 0


def test_of_real_fonts_only_the_pixel_font_is_drawn_without_grey(real):
    greys = {name: len(set(Fnt(real.built / f"{name}-16.fnt").pages[0].tobytes())) > 2 for name in REAL}
    assert greys == {"garamond": True, "kenpixel": False, "mona": True, "montserrat": True}


def test_pixijs_draws_fallbacks_emoji_and_outlines_as_chromium_does(game, page, serve):
    fonts = {"body.ttf": "DejaVuSerif.ttf", "han.ttc": "wqy-microhei.ttc", "emoji.ttf": "NotoColorEmoji.ttf"}
    for name, file in fonts.items():
        game.asset(name, system_font(file))
    keys = {"files": ["body.ttf"], "fallback": ["han.ttc", "emoji.ttf"], "characters": "A猫🍎"}
    add_table(game, "fonts", sizes=[96], **keys)
    add_table(game, "fonts", sizes=[96], suffix="-edged", outline=4, outline_colour="#ff0000", **keys)
    add_table(game, "fonts", format="woff2", **keys)
    game.doit("strict=true")

    def cropped(url):
        image = Image.fromarray(colours(url))
        box = image.convert("L").point(lambda value: 255 * (value > 40)).getbbox()
        return image.crop(box)

    def difference(ours, theirs):
        assert np.allclose(ours.size, theirs.size, atol=2)
        return abs(np.subtract(ours.resize((16, 16)), theirs.resize((16, 16)), dtype=float)).mean()

    open_site(game, page, serve, need_npm("pixi.js") / "dist/pixi.min.js")
    for character, subset in {"A": "body", "猫": "body-han", "🍎": "body-emoji"}.items():
        page.evaluate(USE_FONT, [f"assets/built/{subset}.woff2", 400, 96])
        fill = f"pen.fillText('{character}', 20, 140), pen.canvas.toDataURL()"
        ours = cropped(page.evaluate(PIXI, ["assets/built/body-96.fnt", f" {character}", 96]))
        assert difference(ours, cropped(page.evaluate(fill))) < 10, character
        if character != "🍎":  # a canvas strokes no picture
            page.evaluate("Object.assign(pen, { strokeStyle: 'red', lineWidth: 8, lineJoin: 'round' })")
            theirs = cropped(page.evaluate(f"pen.strokeText('{character}', 20, 140), {fill}"))
            ours = cropped(page.evaluate(PIXI, ["assets/built/body-edged-96.fnt", f" {character}", 96]))
            assert difference(ours, theirs) < 10, character
