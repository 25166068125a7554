import pytest
from PIL import Image, ImageDraw, ImageStat

from tests.game import REPOSITORY, need

SAMPLE = REPOSITORY / "assets/source/icon.png"
RED = (255, 0, 0, 255)


def picture(path):
    with Image.open(path) as image:
        return image.convert("RGBA")


def colours(image):
    return {colour for _, colour in image.getcolors(1 << 24)}


@pytest.fixture
def pixel_game(game):
    game.copy(SAMPLE, "icon.png")
    game.settings('[[icon]]\nfiles = ["icon.png"]\npixel_art = true')
    return game


def test_windows_gets_an_ico_and_a_resource_script(pixel_game, tmp_path):
    need("icotool", "x86_64-w64-mingw32-windres")
    game = pixel_game
    game.doit("platform=windows")
    assert list(game.shipped()) == ["icon.ico"]
    game.run("icotool", "--extract", "--output", tmp_path, game.built / "icon.ico")
    found = {image.width: image for image in map(picture, tmp_path.glob("*.png"))}
    assert sorted(found) == [16, 20, 24, 32, 40, 48, 64, 96, 128, 256]
    for side in (16, 32, 48, 256):
        assert found[side] == picture(SAMPLE).resize((side, side), Image.Resampling.NEAREST)
    game.run("x86_64-w64-mingw32-windres", game.generated / "icon.rc", tmp_path / "icon.o")
    assert (tmp_path / "icon.o").stat().st_size > len(game.shipped()["icon.ico"])


def test_macos_gets_an_icns(pixel_game, tmp_path):
    need("icns2png")
    pixel_game.doit("platform=macos")
    assert list(pixel_game.shipped()) == ["icon.icns"]
    pixel_game.run("icns2png", "--extract", "--output", tmp_path, pixel_game.built / "icon.icns")
    found = [picture(path) for path in tmp_path.glob("*.png")]
    assert {16, 32, 256, 512, 1024} <= {image.width for image in found}
    with Image.open(pixel_game.built / "icon.icns") as icns:  # icns2png does not know the newer entries
        found += [icns.icns.getimage(size).convert("RGBA") for size in icns.info["sizes"]]
    assert {image.width for image in found} == {16, 32, 64, 128, 256, 512, 1024}
    for image in found:
        assert image.tobytes() == picture(SAMPLE).resize(image.size, Image.Resampling.NEAREST).tobytes()


def test_only_the_first_icon_is_the_favicon(pixel_game):
    game = pixel_game
    Image.new("RGB", (64, 64), "red").save(game.asset("art/tool.bmp", b""))
    game.settings((game.root / "assets.toml").read_text() + '\n[[icon]]\nfiles = "art/*"\nsizes = [64]')
    assert "warning" not in game.doit("platform=web").output
    assert set(game.shipped()) == {"favicon.ico", "art/tool-64.png"} | {
        f"icon-{side}.png" for side in (32, 180, 192, 512)
    }
    assert picture(game.built / "favicon.ico").getpixel((0, 0))[3] == 0
    with Image.open(game.built / "art/tool-64.png") as opaque:
        assert opaque.mode == "RGB"


def test_every_kind_of_source_stays_sharp_and_odd_ones_are_said(game):
    game.copy(SAMPLE, "small_art.png")
    picture(SAMPLE).resize((400, 400), Image.Resampling.NEAREST).save(game.source / "enlarged_art.png")
    Image.new("RGB", (512, 256), "red").save(game.source / "wide.png")
    Image.linear_gradient("L").resize((100, 100)).save(game.source / "soft.png")
    disc = Image.new("RGBA", (511, 511), (0, 255, 0, 0))
    ImageDraw.Draw(disc).ellipse((20, 20, 490, 490), RED)
    disc.save(game.source / "disc.png")
    shape = '<rect width="1" height="2" fill="red"/>'
    game.asset("vector.svg", f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2">{shape}</svg>')
    game.settings('[[icon]]\nfiles = "*"\nsizes = [16, 20, 48, 180]')

    warnings = sorted(line for line in game.doit("platform=linux").output.splitlines() if "warning" in line)
    assert [line.rpartition("/")[2] for line in warnings] == [
        "small_art.png: warning: the icon is 16x16, so it is enlarged to 180 with hard edges",
        "soft.png: warning: the icon is 100x100, so it is enlarged to 180 and will look soft",
        "wide.png: warning: the icon is 512x256, so it is centred on a transparent square",
    ]
    for side in (16, 20, 48, 180):
        made = {path.stem: picture(game.built / f"{path.stem}-{side}.png") for path in game.source.iterdir()}
        assert {image.size for image in made.values()} == {(side, side)}
        assert colours(made["small_art"]) == colours(picture(SAMPLE))
        assert made["enlarged_art"] == made["small_art"]
        assert made["wide"].getbbox() == (0, side // 4, side, side * 3 // 4)
        assert colours(made["vector"]) == {RED, (0, 0, 0, 0)}
        # The green under the transparent pixels leaves no fringe, and the outline is about a pixel wide.
        assert ImageStat.Stat(made["disc"].getchannel("G")).extrema == [(0, 0)]
        assert 0 < sum(made["disc"].getchannel("A").histogram()[32:224]) < 4 * side


def test_a_damaged_picture_fails_by_name(game):
    game.asset("icon.png", SAMPLE.read_bytes()[:-30])
    game.settings('[[icon]]\nfiles = "icon.png"')
    assert "icon.png: error: the image is damaged" in game.doit(fails=True).output
