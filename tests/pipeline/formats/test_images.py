import base64
import io
import struct
import subprocess
import sys
import zlib

import png
import pytest
from PIL import Image

from pipeline.errors import AssetError
from pipeline.formats.images import read_image
from tests.game import need
from tests.pictures import encoded

RED, BLUE, CLEAR = (255, 0, 0, 255), (0, 0, 255, 255), (0, 0, 0, 0)


def pixels(image):
    assert image.mode == "RGBA"
    return [image.getpixel((x, y)) for y in range(image.height) for x in range(image.width)]


def by_pypng(path):
    reader = png.Reader(bytes=path.read_bytes())
    reader.preamble()
    reader.sbit = None  # advice on significant bits, which would make PyPNG rescale
    width, height, rows, info = reader.asRGBA()
    depth = info["bitdepth"]
    samples = (v >> 8 if depth == 16 else v * 255 // (2**depth - 1) for row in rows for v in row)
    return (width, height), bytes(samples)


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, content, *arguments):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_image(tmp_path / name, *arguments)

    return write_and_read


def test_every_png_form_matches_an_independent_decoder(corpus):
    paths = sorted((corpus / "png").glob("*.png"))
    assert len(paths) > 150
    for path in paths:
        image = read_image(path, as_data=True)
        assert (image.size, image.tobytes()) == by_pypng(path), path.name
        assert image.info == {}


@pytest.mark.parametrize("depth", [1, 2, 4, 8, 16])
def test_a_transparent_grey_is_matched_at_the_files_own_depth(read, depth):
    file = io.BytesIO()
    png.Writer(2, 1, greyscale=True, bitdepth=depth, transparent=1).write(file, [[0, 1]])
    assert [pixel[3] for pixel in pixels(read("a.png", file.getvalue()))] == [255, 0]


def test_a_transparent_16_bit_colour_is_matched_in_both_bytes(read):
    file = io.BytesIO()
    writer = png.Writer(3, 1, greyscale=False, bitdepth=16, transparent=(0x1234, 0, 0))
    writer.write(file, [[0x1234, 0, 0, 0x1235, 0, 0, 0x1334, 0, 0]])
    assert pixels(read("a.png", file.getvalue())) == [(0x12, 0, 0, 0), (0x12, 0, 0, 255), (0x13, 0, 0, 255)]


@pytest.mark.parametrize(
    ("mode", "value", "kind"), [("I;16", 0x8000, "TIFF"), ("I;16", 0x8000, "PPM"), ("F", 0.5, "TIFF")]
)
def test_deep_grey_is_scaled_and_not_clipped(read, mode, value, kind):
    assert pixels(read("a.img", encoded(Image.new(mode, (1, 1), value), kind))) == [(128, 128, 128, 255)]


def test_cmyk_jpeg_gives_its_colours(read):
    red_ink = Image.new("CMYK", (1, 1), (0, 255, 255, 0))
    assert pixels(read("a.jpg", encoded(red_ink, "JPEG", quality=100))) == [RED]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif_rotation_is_applied_once(read, kind):
    sideways = Image.new("RGB", (32, 16), "black")
    sideways.paste("white", (0, 0, 16, 16))
    exif = Image.Exif()
    exif[0x0112] = 6  # the left edge is the top
    image = read("photo.img", encoded(sideways, kind, exif=exif))
    assert image.size == (16, 32)
    assert image.getpixel((8, 4))[0] > 250
    assert image.getpixel((8, 28))[0] < 5


@pytest.mark.parametrize("kind", ["TGA", "BMP", "GIF", "DDS", "PCX", "TIFF"])
def test_the_content_decides_the_format(read, kind):
    assert pixels(read("misnamed.png", encoded(Image.new("RGB", (2, 1), "red"), kind))) == [RED, RED]


def test_psd_gives_its_flattened_picture(read):
    from psd_tools import PSDImage

    picture = Image.new("RGBA", (2, 1), RED)
    picture.putpixel((1, 0), CLEAR)
    file = io.BytesIO()
    PSDImage.frompil(picture).save(file)
    opaque, clear = pixels(read("a.psd", file.getvalue()))
    assert (opaque, clear[3]) == (RED, 0)
    with pytest.raises(AssetError, match="cut short"):
        read("a.psd", file.getvalue()[:-18])


def test_lab_colour_is_opaque(read):
    assert (
        pixels(read("a.tif", encoded(Image.new("RGB", (1, 1), "black").convert("LAB"), "TIFF")))[0][3] == 255
    )


def svg(body='<rect width="1" height="1" fill="red"/>', size='viewBox="0 0 2 1"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{body}</svg>'


def test_svg_is_drawn_at_its_own_size_or_the_one_asked_for(read):
    assert pixels(read("a.svg", svg())) == [RED, CLEAR]
    assert pixels(read("a.svg", svg().encode("utf-16"))) == [RED, CLEAR]
    assert pixels(read("a.SVG", svg(size='width="2" height="1"'), 4)) == [RED, RED, CLEAR, CLEAR] * 2
    assert read("a.svg", svg(size='width="1in" viewBox="0 0 2 1"')).size == (96, 48)
    assert read("a.svg", svg(size='width="100%" height="100%" viewBox="0,0,6,3"')).size == (6, 3)


def test_svg_has_straight_alpha_and_linked_pictures(read, tmp_path):
    Image.new("RGBA", (1, 1), BLUE).save(tmp_path / "a b.png")
    body = '<rect width="1" height="1" fill="red" opacity=".2"/><image x="1" href="a%20b.png"/>'
    assert pixels(read("a.svg", svg(body))) == [(255, 0, 0, 51), BLUE]


def test_svg_draws_embedded_pictures_of_any_format(read):
    bitmap = base64.b64encode(encoded(Image.new("RGB", (1, 1), "blue"), "BMP")).decode().rstrip("=")
    assert pixels(read("a.svg", svg(f'<image x="1" href="data:image/bmp;base64,{bitmap}"/>'))) == [
        CLEAR,
        BLUE,
    ]


@pytest.mark.parametrize("interlace", [False, True])
@pytest.mark.parametrize(("depth", "alpha"), [(1, False), (8, True), (16, False)])
def test_a_png_that_lacks_its_last_row_is_refused_and_a_blank_last_row_is_not(read, depth, alpha, interlace):
    file, row = io.BytesIO(), [1] * 5 * (1 + alpha)
    png.Writer(5, 5, bitdepth=depth, alpha=alpha, interlace=interlace).write(
        file, [row] * 4 + [[0] * len(row)]
    )
    assert read("whole.png", file.getvalue()).size == (5, 5)
    header, (name, rows), end = png.Reader(bytes=file.getvalue()).chunks()
    rows = zlib.decompress(rows)[: -1 - (len(row) * depth + 7) // 8]
    png.write_chunks(file := io.BytesIO(), [header, (name, zlib.compress(rows)), end])
    with pytest.raises(AssetError, match="rows are missing"):
        read("short.png", file.getvalue())


def test_an_image_that_outgrows_the_memory_is_not_called_damaged(game):
    header = struct.pack("<2s8xI I2i2HI20x", b"BM", 58, 40, 16384, 16384, 1, 8, 1)
    game.asset("vast.bmp", header + bytes(4) + b"\0\1")  # its runs end at once
    game.settings('[[icon]]\nfiles = ["vast.bmp"]')
    need("sh")
    output = game.run("sh", "-c", "ulimit -v 1000000; doit", fails=True).output
    assert "vast.bmp: error: there is not enough memory" in output


def png_claiming(side, height=None):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, height or side, 8, 6, 0, 0, 0)
    return NOISE[:12] + header + zlib.crc32(header).to_bytes(4) + NOISE[33:]


NOISE = encoded(Image.frombytes("L", (16, 16), bytes(range(256))), "PNG", compress_level=0)
GREY = encoded(Image.new("L", (7, 7)), "JPEG")
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
BAD = {
    "empty.png": (b"", "empty"),
    "pointer.png": (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS"),
    "words.png": (b"not a picture at all, but some words", "not an image"),
    "short.png": (NOISE[:-40], "cut short"),
    "flipped.png": (NOISE[:100] + b"\xff" + NOISE[101:], "checksum"),
    "short.jpg": (encoded(Image.linear_gradient("L"), "JPEG")[:-400], "cut short"),
    "hollow.png": (png_claiming(16384), "too small"),
    "hollow.jpg": (GREY.replace(b"\x08\0\7\0\7", b"\x08\x30\0\x30\0"), "too small"),
    "long.png": (png_claiming(1, 2**20 + 1), "longer than the limit"),
    "large.png": (png_claiming(16385), "16385x16385"),
    "huge.png": (png_claiming(2**30), "limit of 16384x16384"),
    "huge.psd": (b"8BPS\0\1" + bytes(6) + struct.pack(">HIIHH", 3, 30000, 30000, 8, 3), "30000x30000"),
    "short.psd": (b"8BPS\0\1", "cut short"),
    "huge.svg": (svg(size='width="9000" height="9000"'), "limit of 8192x8192"),
    "embeds.svg": (svg('<image href="data:image/png;base64,AAAA"/>'), "embeds: this is not an image"),
    "sizeless.svg": (svg(size=""), "no size"),
    "short.svg": (svg()[:-3], "not valid SVG"),
    "text.svg": (svg("<text>Hi</text>"), "text to paths"),
    "link.svg": (svg('<image href="gone.png"/>'), "gone.png"),
    "deep.svg": (svg("<g>" * 5000 + "</g>" * 5000), "nested"),
    "laughs.svg": (f'<!DOCTYPE svg [<!ENTITY e0 "ha">{LAUGHS}]>{svg("&e10;")}', "not valid SVG"),
}


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_with_its_problem(read, name):
    content, problem = BAD[name]
    with pytest.raises(AssetError, match=problem) as caught:
        read(name, content)
    assert caught.value.path.endswith(name)
    assert caught.value.remedy


def test_pillow_loads_on_first_use_and_alone_reads_ordinary_images(tmp_path):
    Image.new("I;16", (1, 1)).save(tmp_path / "a.png", transparency=0)
    script = """if True:
        import pathlib, sys
        from pipeline.formats.images import read_image
        assert "PIL" not in sys.modules
        read_image(pathlib.Path(sys.argv[1]))
        assert not {"numpy", "psd_tools", "resvg_py"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.png"], check=True)
