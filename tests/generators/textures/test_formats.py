import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from tests.game import Game
from tests.generators.textures.project import add, add_table, scene
from tests.generators.textures.readers import ASTC, pixels, psnr, read_ktx2

ODD = 37, 22  # no multiple of any block
LARGE = 520, 1030  # several strips
# The channels that a format keeps, its bytes a block, and the least PSNR that we accept of it.
GPU = {"rgba8": (4, 4, 99), "bc1": (3, 8, 36), "bc3": (4, 16, 36), "bc4": (1, 8, 42), "bc5": (2, 16, 42)}
GPU |= {"bc7": (4, 16, 40), "etc2": (4, 16, 33), **{f"astc{block}": (4, 16, 28) for block in ASTC}}
DDS = ["rgba8", "bc1", "bc3", "bc4", "bc5", "bc7"]


def source(format, size=ODD):
    return scene(*size, alpha=GPU[format][0] == 4)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("formats"))
    for format in GPU:
        add(game, format, source(format), format=format, mipmaps=True, multiple_of=1)
        add(game, f"data/{format}", source(format, (64, 32)), format=format, mipmaps=True, srgb=False)
    for format in DDS:
        add(
            game, f"dds/{format}", source(format), format=format, mipmaps=True, multiple_of=1, container="dds"
        )
    for format in "bc5", "bc7", "etc2", "astc6x6":
        add(game, f"large/{format}", source(format, LARGE), format=format, quality=5, multiple_of=1)
    for format in "bc7", "astc6x6", "webp", "jpeg":
        for quality in 0, 90:
            add(game, f"quality/{format}-{quality}", scene(64, 32), format=format, quality=quality)
    add(game, "premultiplied", source("bc7", (4, 4)), format="bc7", premultiply=True)

    add(game, "edges", edges(), format="etc2", srgb=False, mipmaps=True)
    holes = scene(*ODD)
    holes[::3, 5:30:2, 3] = 100
    holes[8:16, :8, 3] = 0
    add(game, "holes", holes, format="bc1", multiple_of=1)
    for name, rows in PICTURES.items():
        add(game, f"png/{name}", rows)
    add(game, "exact", PICTURES["hidden"], format="webp", quality=100)
    add(game, "exact-data", PICTURES["hidden"], format="webp", srgb=False)
    add(game, "lossy", scene(*ODD, alpha=True), format="webp")
    hidden = np.where(np.arange(300)[:, None] < 32, scene(300, 40), PICTURES["hidden"])
    add(game, "hidden-kept", hidden, format="webp")
    add(game, "hidden-dropped", hidden, format="webp", bleed=False)
    add(game, "photo", scene(*ODD), format="jpeg")
    game.doit("strict=true")
    return game.built


def edges():
    """A diagonal edge between two shaded hues in every block, as in cartoon art."""
    random = np.random.default_rng(3)
    first, second = random.integers(40, 216, (2, 8, 16, 3)).repeat(4, axis=1).repeat(4, axis=2)
    y, x = np.mgrid[:32, :64, :1][:2]
    shade = np.where(x % 2, 16, -16)
    colours = np.where(x % 4 < y % 4, first + shade * (y < 16), second + shade)
    return np.dstack([colours, np.full((32, 64), 255)])


NOISE = np.random.default_rng(1).integers(0, 256, (40, 300, 4))
PICTURES = {
    "dot": NOISE[:1, :1],
    "hidden": NOISE * [1, 1, 1, 0],
    "across": np.cumsum(NOISE % 2, axis=1) % 256,  # each of these three is smallest under another filter
    "down": (NOISE[0] + np.cumsum(NOISE % 2, axis=0)) % 256,
    "grain": scene(300, 40) - NOISE % 4,
    "large": scene(*LARGE),
}


@pytest.fixture(scope="module")
def textures(built):
    return read_ktx2(built)


@pytest.mark.parametrize("format", GPU)
def test_a_gpu_format_decodes_to_its_source_at_a_size_that_is_no_multiple_of_its_block(textures, format):
    texture, (channels, _, least) = textures[format], GPU[format]
    assert texture.format.startswith(format)
    assert psnr(texture.level(0)[..., :channels], source(format)[..., :channels]) > least


@pytest.mark.parametrize("format", GPU)
def test_mipmaps_go_down_to_one_pixel_of_the_mean_colour_in_whole_blocks(textures, format):
    texture, (channels, block_bytes, _) = textures[format], GPU[format]
    across, down = (side + 1 for side in texture.descriptor["texelBlockDimension"][:2])
    sizes = [(37, 22), (18, 11), (9, 5), (4, 2), (2, 1), (1, 1)]
    assert list(map(len, texture.data)) == [-(w // -across) * -(h // -down) * block_bytes for w, h in sizes]
    assert abs(texture.level(5)[0, 0] - source(format).mean(axis=(0, 1)))[:channels].max() < 14


@pytest.mark.parametrize("format", GPU)
def test_only_colour_is_marked_as_srgb(textures, format):
    for texture, is_colour in (
        (textures[format], format not in ("bc4", "bc5")),
        (textures[f"data/{format}"], False),
    ):
        assert texture.format.endswith("srgb") == is_colour
        assert texture.descriptor["transferFunction"] == (2 if is_colour else 1)


@pytest.mark.parametrize(
    ("name", "model", "samples"),
    [
        ("rgba8", 1, [(0, 7, 0), (8, 7, 1), (16, 7, 2), (24, 7, 31)]),
        ("data/rgba8", 1, [(0, 7, 0), (8, 7, 1), (16, 7, 2), (24, 7, 15)]),
        ("bc1", 128, [(0, 63, 0)]),
        ("holes", 128, [(0, 63, 1)]),
        ("bc3", 130, [(0, 63, 31), (64, 63, 0)]),
        ("bc4", 131, [(0, 63, 0)]),
        ("bc5", 132, [(0, 63, 0), (64, 63, 1)]),
        ("bc7", 134, [(0, 127, 0)]),
        ("edges", 161, [(0, 63, 2)]),
        ("etc2", 161, [(0, 63, 31), (64, 63, 2)]),
        ("astc10x6", 162, [(0, 127, 0)]),
    ],
)
def test_the_descriptor_is_that_of_the_data_format_specification(textures, name, model, samples):
    descriptor = textures[name].descriptor
    assert descriptor["colorModel"] == model
    assert [(s["bitOffset"], s["bitLength"], s["channelType"]) for s in descriptor["samples"]] == samples


def test_the_descriptor_says_whether_alpha_is_premultiplied(textures):
    assert [textures[name].descriptor["flags"] for name in ("bc7", "premultiplied")] == [0, 1]


@pytest.mark.parametrize("format", ["bc5", "bc7", "etc2", "astc6x6"])
def test_the_strips_of_a_large_image_join_up(textures, format):
    channels = GPU[format][0]
    assert (
        psnr(textures[f"large/{format}"].level(0)[..., :channels], source(format, LARGE)[..., :channels]) > 36
    )


def test_bc1_keeps_holes_and_the_colours_around_them(textures):
    found, wanted = textures["holes"].level(0), scene(*ODD)
    wanted[::3, 5:30:2] = wanted[8:16, :8] = 0
    assert textures["holes"].format == "bc1a srgb"
    assert np.array_equal(found[..., 3], wanted[..., 3])
    assert psnr(found, wanted) > 36


def test_a_higher_quality_is_closer_to_the_source(built, textures):
    for format in "bc7", "astc6x6":
        low, high = (psnr(textures[f"quality/{format}-{q}"].level(0), scene(64, 32)) for q in (0, 90))
        assert high > low + 0.3, format
    for name in "webp-{}.webp", "jpeg-{}.jpg":
        low, high = (psnr(pixels(built / "quality" / name.format(q)), scene(64, 32)) for q in (0, 90))
        assert high > low + 5, name


@pytest.mark.parametrize("format", DDS)
def test_a_dds_file_decodes_to_its_source_and_holds_the_same_levels(built, textures, format):
    path, (channels, _, least) = built / "dds" / f"{format}.dds", GPU[format]
    assert psnr(pixels(path)[..., :channels], source(format)[..., :channels]) > least
    data = path.read_bytes()
    assert struct.unpack_from("<I", data, 28) == (6,)
    wanted = b"".join(textures[format].data)
    if format == "rgba8":  # blue comes first
        wanted = np.frombuffer(wanted, np.uint8).reshape(-1, 4)[:, [2, 1, 0, 3]].tobytes()
    assert data[128 if format in ("bc1", "bc3", "rgba8") else 148 :] == wanted
    assert ("gamma" in Image.open(path).info) == (format == "bc7")


UPLOAD = """([extension, name, levels, sizes]) => {
  const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
  const format = gl.getExtension(extension)[name];
  gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
  levels.forEach((level, n) => {
    const blocks = Uint8Array.from(atob(level), (byte) => byte.charCodeAt(0));
    gl.compressedTexImage2D(gl.TEXTURE_2D, n, format, ...sizes[n], 0, blocks);
  });
  const program = gl.createProgram();
  for (const [stage, code] of [
    [gl.VERTEX_SHADER, "void main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 128.0; }"],
    [gl.FRAGMENT_SHADER, `uniform sampler2D t; out highp vec4 colour;
      void main() { colour = texelFetch(t, ivec2(gl_FragCoord.xy), 0); }`],
  ]) {
    const shader = gl.createShader(stage);
    gl.shaderSource(shader, `#version 300 es\\n${code}`);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  [gl.canvas.width, gl.canvas.height] = sizes[0];
  gl.viewport(0, 0, ...sizes[0]);
  gl.drawArrays(gl.POINTS, 0, 1);
  const drawn = new Uint8Array(sizes[0][0] * sizes[0][1] * 4);
  gl.readPixels(0, 0, ...sizes[0], gl.RGBA, gl.UNSIGNED_BYTE, drawn);
  return drawn.join();
}"""


def test_webgl_takes_every_level_and_draws_the_source(textures, page):
    for format, extension, name in [
        ("bc1", "WEBGL_compressed_texture_s3tc", "COMPRESSED_RGB_S3TC_DXT1_EXT"),
        ("bc3", "WEBGL_compressed_texture_s3tc", "COMPRESSED_RGBA_S3TC_DXT5_EXT"),
        ("bc5", "EXT_texture_compression_rgtc", "COMPRESSED_RED_GREEN_RGTC2_EXT"),
        ("bc7", "EXT_texture_compression_bptc", "COMPRESSED_RGBA_BPTC_UNORM_EXT"),
        ("etc2", "WEBGL_compressed_texture_etc", "COMPRESSED_RGBA8_ETC2_EAC"),
        ("astc6x5", "WEBGL_compressed_texture_astc", "COMPRESSED_RGBA_ASTC_6x5_KHR"),
    ]:
        texture, (channels, _, least) = textures[f"data/{format}"], GPU[format]
        drawn = page.evaluate(UPLOAD, [extension, name, texture.found["levels"], texture.sizes])
        drawn = np.array(drawn.split(","), int).reshape(32, 64, 4)  # black, had a level been refused
        assert psnr(drawn[..., :channels], source(format, (64, 32))[..., :channels]) > least, format


def test_etc2_keeps_edges_between_hues(textures, page):
    texture = textures["edges"]
    upload = ["WEBGL_compressed_texture_etc", "COMPRESSED_RGB8_ETC2", texture.found["levels"], texture.sizes]
    drawn = np.array(page.evaluate(UPLOAD, upload).split(","), int).reshape(32, 64, 4)
    assert psnr(drawn, edges()) > 31  # etcpak alone gives 21.6


def test_png_keeps_every_pixel_under_every_filter(built):
    filters = set()
    for name, rows in PICTURES.items():
        path = built / "png" / f"{name}.png"
        assert np.array_equal(pixels(path), rows), name
        Image.open(path).verify()
        filtered = zlib.decompress(path.read_bytes()[41:-16])  # checks the Adler-32, which Pillow does not
        filters |= set(filtered[:: len(filtered) // len(rows)])
    assert filters == {0, 1, 2, 3}


def test_webp_is_exact_at_quality_100_and_for_data(built):
    assert np.array_equal(pixels(built / "exact.webp"), PICTURES["hidden"])
    assert np.array_equal(pixels(built / "exact-data.webp"), PICTURES["hidden"])


def test_lossy_pictures_are_close_and_webp_keeps_alpha_exactly(built):
    lossy, wanted = pixels(built / "lossy.webp"), scene(*ODD, alpha=True)
    assert psnr(lossy, wanted) > 35
    assert np.array_equal(lossy[..., 3], wanted[..., 3])
    assert psnr(pixels(built / "photo.jpg"), scene(*ODD)) > 35


def test_lossy_webp_spends_no_bytes_on_hidden_colour_once_bleed_is_off(built):
    assert (built / "hidden-dropped.webp").stat().st_size < (built / "hidden-kept.webp").stat().st_size / 4


def test_real_textures_keep_their_quality(game, corpus):
    floors = {"bc1": 38.5, "bc7": 47, "etc2": 39.3, "astc4x4": 46.5, "astc8x8": 34}
    original = pixels(corpus / "textures" / "dutch_ship_medium_hull_diff_1k.jpg")[:256, :256]
    for format in floors:
        add(game, format, original, format=format)
    game.copy(corpus / "textures" / "scifi_1_albedo.png", "panel.png")
    add_table(game, "textures", files=["panel.png"], format="bc7", premultiply=True, srgb=False, quality=20)
    game.doit()

    textures = read_ktx2(game.built)
    for format, least in floors.items():
        assert psnr(textures[format].level(0)[..., :3], original[..., :3]) > least, format
    panel = pixels(game.source / "panel.png").astype(float)
    panel[..., :3] *= panel[..., 3:] / 255
    assert psnr(textures["panel"].level(0), panel) > 40
