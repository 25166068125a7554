"""Each way in which a format stores pixels, judged by ImageMagick or ffmpeg."""

import contextlib
import io
import re
import struct
import subprocess

import numpy as np
import png
import pytest
from PIL import Image

from pipeline.errors import AssetError
from pipeline.formats.images import read_image, read_samples
from tests.game import need
from tests.pictures import encoded

NOISE = np.random.default_rng(1).integers(0, 65536, (19, 21, 4), dtype=np.uint16)
NOISE[..., 3] |= 0x8000


def magick(*arguments, given=None):
    need("convert")
    return subprocess.run(["convert", *arguments], input=given, capture_output=True, check=True).stdout


def made(options, kind):
    source = "-size 21x19 -depth 16 -endian LSB rgba:-".split()  # noqa: SIM905
    return magick(*source, *options.split(), f"{kind}:-", given=NOISE.astype("<u2").tobytes())


def by_magick(path):
    options = "-auto-orient -colorspace sRGB -define quantum:format=unsigned -depth 16 -endian LSB rgba:-"
    return np.frombuffer(magick(f"{path}[0]", *options.split()), "<u2").reshape(-1, 4) / 65535


def distance(pixels, reference):
    white = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    return abs(pixels.reshape(-1, 4) / white - reference).max()


GREY, OPAQUE, FLOAT = "-colorspace Gray", "-alpha off", "-define quantum:format=floating-point"
DEEP = [
    *(("tiff", f"{GREY} {OPAQUE} -depth {depth}") for depth in (10, 12, 14, 16, 32)),
    *(("tiff", f"-compress {coding}") for coding in ("none", "lzw", "zip", "rle")),
    *(("tiff", f"{FLOAT} -depth {depth} -compress zip") for depth in (16, 32, 64)),
    ("tiff", GREY),
    ("tiff", "-define tiff:endian=msb -compress lzw"),
    ("tiff", f"{FLOAT} -depth 32 -define tiff:predictor=1 -define tiff:endian=msb -compress lzw"),
    ("tiff", "-interlace plane -compress zip -define tiff:rows-per-strip=4"),
    ("tiff", "-define tiff:tile-geometry=16x16 -compress lzw"),
    ("tiff", "-define tiff:alpha=associated"),
    *(("tiff", f"-orient {way}") for way in ("right-top", "left-bottom", "right-bottom", "bottom-left")),
    ("tiff64", "-compress zip"),
    ("tiff64", "-define tiff:endian=msb"),
    *(("png", options) for options in ("", GREY, OPAQUE, f"{GREY} {OPAQUE}", "-interlace line")),
    *(("ppm", f"{OPAQUE} {options}") for options in ("", "-depth 12", "-compress none")),
    ("pgm", OPAQUE),
    ("psd", f"{OPAQUE} -endian MSB -compress rle"),
    ("psb", f"{OPAQUE} -endian MSB {GREY} -compress rle"),
]
SHALLOW = [
    *(("tiff", f"{GREY} {OPAQUE} -depth {depth}") for depth in (1, 2, 4, 6, 8)),
    *(("tiff", f"-depth 8 {options}") for options in ("", GREY, "-interlace plane", "-orient right-top")),
    *(("tiff", f"-depth 8 {options}") for options in ("-colorspace CMYK", "-define tiff:alpha=associated")),
    *(("tiff", f"-depth 8 {OPAQUE} {options}") for options in ("-colors 9 -type palette", "-compress jpeg")),
    ("tiff", f"{OPAQUE} -monochrome -compress group4"),
    ("tiff", f"{OPAQUE} -colorspace CMYK"),
    ("tiff", "-depth 4"),
    ("tiff", "-depth 8 -define tiff:fill-order=lsb -compress lzw"),
    ("tiff64", "-depth 8 -define tiff:endian=msb"),
    *(("tga", f"-depth 8 {options}") for options in ("", "-compress rle", OPAQUE, f"{GREY} {OPAQUE}")),
    ("tga", f"-depth 8 {OPAQUE} -colors 9 -type palette -compress rle"),
    *(("bmp", options) for options in ("", OPAQUE, f"{OPAQUE} -colors 9", f"{OPAQUE} -monochrome")),
    ("bmp3", f"{OPAQUE} -colors 200 -compress rle"),
    ("bmp2", f"{OPAQUE} -colors 9"),
    *(("psd", f"-depth 8 -endian MSB {OPAQUE} {options}") for options in ("", "-colorspace CMYK")),
    *(("dds", f"-define dds:compression={coding}") for coding in ("none", "dxt5")),
    *((kind, f"-depth 8 {OPAQUE}") for kind in ("pcx", "gif", "ppm")),
]


@pytest.mark.parametrize(("kind", "options"), DEEP + SHALLOW)
def test_a_layout_is_read_as_imagemagick_reads_it_and_keeps_its_depth(save, said, kind, options):
    path = save(f"a.{kind.rstrip('2346')}", made(options, kind))
    reference = by_magick(path)
    assert distance(np.asarray(read_image(path)), reference) < 2.1 / 255
    assert distance(read_samples(path), reference) < (4 / 65535 if (kind, options) in DEEP else 2.1 / 255)
    assert said == []


def test_every_deep_png_keeps_its_samples(corpus):
    paths = sorted((corpus / "png").glob("*16.png"))
    assert len(paths) > 20
    for path in paths:
        reader = png.Reader(bytes=path.read_bytes())
        reader.preamble()
        reader.sbit = None
        rows = [list(row) for row in reader.asRGBA()[2]]
        assert read_samples(path, as_data=True).reshape(len(rows), -1).tolist() == rows, path.name


def tiff(data, **changes):
    tags = {256: 2, 257: 1, 258: 8, 259: 1, 262: 1, 273: 8, 277: 1, 279: len(data)}
    tags |= {int(name[1:]): value for name, value in changes.items()}
    table = b"".join(struct.pack("<2H2I", tag, 3, 1, tags[tag]) for tag in sorted(tags))
    return (
        b"II*\0" + struct.pack("<I", 8 + len(data)) + data + struct.pack("<H", len(tags)) + table + bytes(4)
    )


def tga(kind, bits, flags, data, size=(2, 1), palette=(0, 0, 0), meaning=None, ratios=(0, 0, 0, 0)):
    file = struct.pack("<3B2HB4x2H2B", 0, bool(palette[1]), kind, *palette, *size, bits, flags) + data
    if meaning is None:
        return file
    return file + struct.pack("<474x4H12xBII", *ratios, meaning, len(file), 0) + b"TRUEVISION-XFILE.\0"


def bmp(bits, coding, data, extra=b"", size=(2, 1)):
    header = struct.pack("<I2i2HI20x", 40, *size, 1, bits, coding) + extra
    return struct.pack("<2s8xI", b"BM", 14 + len(header)) + header + data


def calibrated(hundredths, gamma):
    numbers = [round(each / 100 * 2**30) for each in hundredths] + [round(gamma * 65536)] * 3
    file = bmp(32, 0, RED_BLUE, struct.pack("<20x12I", *numbers))
    return file[:14] + b"\x6c" + file[15:]


def dds(flags, code, bits, masks, data, shape=0, depth=0):
    return (
        b"DDS "
        + struct.pack(
            "<7I44x2I4s10I", 124, 0, 1, 2, 0, depth, 0, 32, flags, code, bits, *masks, 0, shape, 0, 0, 0
        )
        + data
    )


def dx10(number, data, layers=1):
    return dds(4, b"DX10", 0, [0] * 4, struct.pack("<5I", number, 3, 0, layers, 0) + data)


def psd(mode, depth, planes, resources=(), palette=b""):
    blocks = b"".join(
        b"8BIM" + struct.pack(">HHI", number, 0, len(data)) + data for number, data in resources
    )
    header = b"8BPS" + struct.pack(">H6xHIIHH", 1, len(planes), 1, 2, depth, mode)
    return (
        header
        + b"".join(len(part).to_bytes(4) + part for part in (palette, blocks, b""))
        + bytes(2)
        + b"".join(planes)
    )


def words(*values):
    return struct.pack(f"<{len(values)}H", *values)


RED, BLUE, BLACK, WHITE = [255, 0, 0, 255], [0, 0, 255, 255], [0, 0, 0, 255], [255] * 4
RED_BLUE = b"\0\0\xff\0\xff\0\0\0"  # as BGRA, with no alpha
BY_HAND = {
    "tiff with white at zero": (tiff(words(0, 65535), t258=16, t262=0), [WHITE, BLACK]),
    "tiff of 24-bit floats": (tiff(b"\0\0\x3f\0\x80\x3e", t258=24, t339=3), [WHITE, [191, 191, 191, 255]]),
    "tga with no alpha bit": (tga(2, 16, 0, words(0xFC00, 0x001F)), [RED, BLUE]),
    "tga with an alpha bit": (tga(2, 16, 1, words(0xFC00, 0x001F)), [RED, [0, 0, 255, 0]]),
    "tga of 15 bits": (tga(2, 15, 0, words(0x7C00, 0x801F)), [RED, BLUE]),
    "tga from the right": (tga(2, 16, 0x10, words(0x7C00, 0x001F)), [BLUE, RED]),
    "tga with unused alpha": (tga(2, 32, 0, RED_BLUE), [RED, BLUE]),
    "tga with alpha to ignore": (tga(2, 32, 8, RED_BLUE, meaning=1), [RED, BLUE]),
    "tga premultiplied": (tga(2, 32, 8, b"\0\0\x33\x33" * 2, meaning=4), [[255, 0, 0, 51]] * 2),
    "tga with a run across rows": (tga(10, 24, 0, b"\x83\0\0\xff", size=(2, 2)), [RED] * 4),
    "tga with long indices": (tga(1, 16, 0, words(0x7C00, 31, 301, 300), palette=(300, 2, 15)), [BLUE, RED]),
    "tga with grey and alpha": (tga(3, 16, 8, b"\xff\x33\0\xff"), [[255, 255, 255, 51], BLACK]),
    "bmp with unused alpha": (bmp(32, 0, RED_BLUE), [RED, BLUE]),
    "bmp calibrated as sRGB": (calibrated([64, 33, 3, 30, 60, 10, 15, 6, 79], 2.2), [RED, BLUE]),
    "bmp calibrated with zeros": (calibrated([0] * 9, 0), [RED, BLUE]),
    "bmp from GIMP 2.8": (calibrated([0] * 8 + [1], 0), [RED, BLUE]),
    "bmp with alpha": (bmp(32, 0, b"\0\0\xff\x33\xff\0\0\xff"), [[255, 0, 0, 51], BLUE]),
    "bmp 4444": (
        bmp(16, 6, words(0x3F00, 0xF00F), struct.pack("<4I", 0xF00, 0xF0, 15, 0xF000)),
        [[255, 0, 0, 51], BLUE],
    ),
    "bmp 565": (
        bmp(16, 3, words(0xF800, 0x0400), struct.pack("<3I", 0xF800, 0x7E0, 31)),
        [RED, [0, 130, 0, 255]],
    ),
    "bmp of 2 bits, top down": (
        bmp(2, 0, b"\x10\0\0\0\x40\0\0\0", RED_BLUE, (2, -2)),
        [RED, BLUE, BLUE, RED],
    ),
    "bmp with runs that skip": (bmp(4, 2, b"\0\2\1\0\2\x10\0\1", RED_BLUE, (4, 1)), [RED, BLUE, RED, RED]),
    "dds in sRGB": (dx10(72, words(0xF800, 31, 4, 0)), [RED, BLUE]),
    "dds in BGRX": (dx10(88, RED_BLUE), [RED, BLUE]),
    "dds of alpha": (dds(2, b"", 8, [0, 0, 0, 255], b"\x33\xff"), [[0, 0, 0, 51], BLACK]),
    "psd of 1 bit": (psd(0, 1, [b"\x80"]), [BLACK, WHITE]),
    "psd with a clear index": (psd(2, 8, [b"\0\1"], [(1047, b"\0\1")], b"\xff" + bytes(767)), [RED, [0] * 4]),
    "psd of grey over white": (psd(1, 8, [b"\xcc\0", b"\x33\xff"]), [[0, 0, 0, 51], BLACK]),
    "psd of light over white": (
        psd(1, 32, [struct.pack(">2f", 0.8, 0.216), struct.pack(">2f", 0.2, 1)]),
        [[0, 0, 0, 51], [128, 128, 128, 255]],
    ),
}


@pytest.mark.parametrize("name", BY_HAND)
def test_a_layout_that_imagemagick_does_not_write_follows_its_specification(read, said, name):
    content, pixels = BY_HAND[name]
    assert (np.asarray(read("a.img", content)).reshape(-1, 4).tolist(), said) == (pixels, [])


PLAIN = (0x41, b"", 32, [255, 255 << 8, 255 << 16, 255 << 24], bytes(48))
TWO = [Image.new("RGB", (2, 2), colour) for colour in ("red", "blue")]
LEFT_OUT = {
    "6 faces": dds(*PLAIN, shape=0xFE00),
    "3 slices": dds(*PLAIN, shape=0x200000, depth=3),
    "2 layers": dx10(88, RED_BLUE * 2, layers=2),
    "pages": encoded(TWO[0], "TIFF", save_all=True, append_images=TWO[1:]),
    "extra channel": tiff(bytes(4), t277=2, t338=0),
    "not the picture's transparency": psd(1, 8, [b"ab", b"cd"], [(1053, b"\0\0\0\5")]),
    "duotone": psd(8, 8, [b"ab"]),
    "clipped": encoded(Image.new("F", (1, 1), 7), "TIFF"),
    "red and blue may be swapped": dds(0x41, b"", 32, [1023, 1023 << 10, 1023 << 20, 3 << 30], bytes(8)),
    "gamma of 1.8": tga(2, 32, 0, RED_BLUE, meaning=0, ratios=(0, 0, 18, 10)),
    "gamma of 1 ": calibrated([64, 33, 3, 30, 60, 10, 15, 6, 79], 1),
    "primaries other than": calibrated([64, 33, 3, 21, 71, 8, 15, 6, 79], 2.2),
}
WIDE = {kind: encoded(TWO[0], kind, dpi=(72, 144)) for kind in ("PNG", "JPEG", "BMP", "TIFF")}
WIDE["GIF"] = (GIF := encoded(TWO[0], "GIF"))[:12] + bytes([128 - 15]) + GIF[13:]
WIDE["TGA"] = tga(2, 32, 0, RED_BLUE, meaning=0, ratios=(2, 1, 22, 10))
WIDE["PSD"] = psd(1, 8, [b"ab"], [(1064, struct.pack(">Id", 2, 2))])


@pytest.mark.parametrize("kind", WIDE)
def test_pixels_that_are_not_square_are_named_unless_they_are_data(read, said, kind):
    read("a.img", WIDE[kind], as_data=True)
    assert said == []
    read("a.img", WIDE[kind])
    assert len(said) == 1 and "2 times as wide as high" in said[0]


@pytest.mark.parametrize("name", LEFT_OUT)
def test_what_a_picture_cannot_hold_is_named(read, said, name):
    read("a.img", LEFT_OUT[name])
    assert len(said) == 1 and name in said[0]


JPEG = encoded(NOISE[..., :3] >> 8, "JPEG")
LACKING = {
    "Radiance HDR": b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x80\x80\x82",
    "OpenEXR": b"v/1\x01\2\0\0\0channels\0chlist\0",
    "KTX2": b"\xabKTX 20\xbb\r\n\x1a\n" + bytes(68),
    "AVIF": b"\0\0\0\x20ftypavif\0\0\0\0avifmif1",
    "Windows icon": encoded(Image.new("RGB", (16, 16)), "ICO"),
    "an SVG file": b'<?xml version="1.0"?>\n<svg/>',
    "JPEG of 12 bits": JPEG.replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c"),
    "lossless JPEG": JPEG.replace(b"\xff\xc0\0\x11", b"\xff\xc3\0\x11"),
    "signed samples": tiff(bytes(4), t258=16, t339=2),
    "JPEG 2000 compression": tiff(bytes(4), t259=34712),
    "LogLuv": tiff(bytes(4), t262=32845),
    "interleaved TGA": tga(2, 16, 0x40, bytes(4)),
    "PNG inside": bmp(0, 5, bytes(4)),
    "DXGI format 10": dx10(10, bytes(16)),
    "multichannel": psd(7, 8, [b"ab"]),
}


@pytest.mark.parametrize("name", LACKING)
def test_a_valid_file_that_we_cannot_read_is_named_and_not_called_damaged(read, name):
    with pytest.raises(AssetError, match=name) as caught:
        read("a.img", LACKING[name])
    assert "damaged" not in caught.value.message


@pytest.mark.parametrize("how", [{}, {"progressive": True}, {"restart_marker_blocks": 1, "optimize": True}])
def test_a_jpeg_that_ends_early_is_refused_whatever_follows(read, how):
    whole = encoded(np.tile(NOISE[..., :3] >> 8, (3, 3, 1)), "JPEG", **how)
    pixels = Image.open(io.BytesIO(whole)).convert("RGBA").tobytes()
    assert read("a.jpg", whole).tobytes() == read("a.jpg", whole + b"a phone's video").tobytes() == pixels
    for ending in b"", bytes(len(whole) * 4), b"\xff\xd9":
        with pytest.raises(AssetError, match="cut short"):
            read("a.jpg", whole[: len(whole) * 2 // 3] + ending)


@pytest.mark.parametrize("how", [{}, {"progressive": True}, {"restart_marker_rows": 4}])
def test_a_hole_of_zeros_in_a_jpeg_is_told_from_a_flat_colour(read, said, how):
    noise = Image.fromarray(np.random.default_rng(1).integers(0, 256, (128, 128), np.uint8))
    flat = Image.new("L", (2048, 1024), 255)
    flat.paste(noise, (1920, 896))
    sound = encoded(flat, "JPEG", optimize=True, **how | {"restart_marker_rows": 0})
    assert bytes(512) in sound and read("a.jpg", sound).size == flat.size and said == []
    whole = encoded(noise, "JPEG", quality=95, **how)
    scan = [found.end() for found in re.finditer(b"\xff\xda", whole)][:2][-1]
    for start in scan + 100, scan + 300:
        with contextlib.suppress(AssetError):
            read("a.jpg", whole[:start] + bytes(512) + whole[start + 512 :])
            assert "a run of zeros" in said.pop()


@pytest.mark.parametrize(("mode", "restarts"), [("L", 0), ("RGB", 0), ("CMYK", 0), ("RGB", 99)])
def test_a_progressive_jpeg_that_is_cut_in_its_last_scan_is_refused(read, mode, restarts):
    noise = Image.fromarray((np.tile(NOISE[..., :3], (4, 4, 1)) >> 8).astype(np.uint8))
    whole = encoded(noise.convert(mode), "JPEG", progressive=True, restart_marker_blocks=restarts)
    assert read("a.jpg", whole).tobytes() == Image.open(io.BytesIO(whole)).convert("RGBA").tobytes()
    start = whole.rindex(b"\xff\xda") + 20
    for length in range(start, (start + 4 * len(whole)) // 5, 7):
        with pytest.raises(AssetError, match="cut short"):
            read("a.jpg", whole[:length] + b"\xff\xd9")


@pytest.mark.parametrize("kind", ["png", "gif", "bmp", "tga", "psd", "dds", "webp", "pcx", "ppm", "tiff"])
def test_a_file_that_is_cut_is_refused_or_has_lost_nothing(read, kind):
    whole = made("-alpha off -depth 8 -define dds:mipmaps=0", kind)
    pixels = read("a.img", whole).tobytes()
    for length in range(1, len(whole), 23):
        try:
            assert read("a.img", whole[:length]).tobytes() == pixels, length
        except AssetError as error:
            assert error.remedy


@pytest.mark.parametrize("change", [(b"\r\n", b"\n"), (b"\n", b"\r\n")])
def test_a_png_that_was_checked_in_as_text_is_named_as_that(read, change):
    with pytest.raises(AssetError, match="line ends"):
        read("a.png", WIDE["PNG"].replace(*change))
