import io
import struct
import zlib

import numpy as np
import png
import pytest
from PIL import Image, ImageCms

from pipeline.formats.aseprite import read_aseprite, render_frame
from pipeline.formats.images import read_image, read_samples
from tests import aseprite
from tests.pictures import encoded

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
P3_PRIMARIES = {
    b"rXYZ": (0.5151, 0.2412, -0.0011),
    b"gXYZ": (0.292, 0.6922, 0.0419),
    b"bXYZ": (0.1571, 0.0666, 0.7841),
}
STORED, SHOWN = (200, 80, 60), (216, 69, 51)  # in Display P3, and as CSS Color 4's matrices make it sRGB


def display_p3():
    profile = bytearray(SRGB)
    for index in range(int.from_bytes(SRGB[128:132])):
        name, start = struct.unpack_from(">4sI", SRGB, 132 + 12 * index)
        if name in P3_PRIMARIES:
            struct.pack_into(">3i", profile, start + 8, *(round(v * 65536) for v in P3_PRIMARIES[name]))
    return bytes(profile)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "TIFF"])
def test_colour_is_converted_to_srgb_and_data_is_not(read, said, kind):
    picture = Image.new("RGB", (8, 8), STORED)
    content = encoded(picture, kind, icc_profile=display_p3(), lossless=True)
    assert read("a.img", content).getpixel((0, 0)) == pytest.approx((*SHOWN, 255), abs=2)
    assert read("a.img", content, as_data=True).getpixel((0, 0)) == pytest.approx((*STORED, 255), abs=1)
    assert said == []


def test_an_srgb_profile_changes_no_byte(read):
    noise = np.random.default_rng(1).integers(0, 256, (32, 32, 4), dtype=np.uint8)
    assert read("a.png", encoded(noise, icc_profile=SRGB)).tobytes() == noise.tobytes()


def test_deep_colour_is_converted_at_its_depth(save):
    row = [sample for step in range(100) for sample in (200 * 257 + step, 80 * 257, 60 * 257, 999)]
    png.Writer(100, 1, greyscale=False, alpha=True, bitdepth=16).write(file := io.BytesIO(), [row])
    header, *rest = png.Reader(bytes=file.getvalue()).chunks()
    png.write_chunks(
        file := io.BytesIO(), [header, (b"iCCP", b"P3\0\0" + zlib.compress(display_p3())), *rest]
    )
    path = save("a.png", file.getvalue())
    samples = read_samples(path)
    assert (samples[0, 0] / 257).tolist() == pytest.approx([*SHOWN, 999 / 257], abs=1)
    assert len(set(samples[0, :, 0].tolist())) == 100
    assert read_image(path).getpixel((0, 0)) == pytest.approx((*SHOWN, 3), abs=1)
    assert read_samples(path, as_data=True).ravel().tolist() == row


def stating(**chunks):
    """A PNG of 216 colours, with these chunks."""
    header, *rest = png.Reader(bytes=encoded(CUBE)).chunks()
    added = [(name.encode(), content) for name, content in chunks.items()]
    png.write_chunks(file := io.BytesIO(), [header, *added, *rest])
    return file.getvalue()


def in_png(*numbers):
    return struct.pack(f">{len(numbers)}I", *(round(number * 100000) for number in numbers))


CUBE = Image.fromarray((np.mgrid[:6, :6, :6].T.reshape(6, 36, 3) * 45 + 30).astype(np.uint8))
ADOBE = in_png(0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
PRO_PHOTO = in_png(0.3457, 0.3585, 0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001)
STATED = {
    "linear": stating(gAMA=in_png(1)),
    "old Macintosh": stating(gAMA=in_png(1 / 1.8)),
    "Adobe RGB": stating(gAMA=in_png(1 / 2.2), cHRM=ADOBE),
    "another white": stating(gAMA=in_png(1 / 1.8), cHRM=PRO_PHOTO),
    "Display P3": stating(cICP=bytes([12, 13, 0, 1])),
    "linear BT.2020": stating(cICP=bytes([9, 8, 0, 1])),
    "sRGB overrules": stating(sRGB=b"\0", gAMA=in_png(1)),
}
SHOW = """async bytes => {
    const context = new OffscreenCanvas(36, 6).getContext("2d");
    context.drawImage(await createImageBitmap(new Blob([new Uint8Array(bytes)])), 0, 0);
    return [...context.getImageData(0, 0, 36, 6).data];
}"""


def test_a_stated_gamma_and_primaries_give_the_colours_that_chromium_shows(page, read, said):
    for name, content in STATED.items():
        shown = page.evaluate(SHOW, list(content))
        assert list(read("a.img", content).tobytes()) == pytest.approx(shown, abs=2), name
        assert read("a.img", content, as_data=True).convert("RGB").tobytes() == CUBE.tobytes(), name
    assert said == []


def test_a_stated_gamma_of_srgb_changes_no_byte(read):
    under_d50 = in_png(0.34575, 0.35855, 0.6485, 0.33088, 0.32121, 0.59787, 0.15589, 0.06604)
    for more in {}, {"cHRM": under_d50}:
        assert read("a.png", stating(gAMA=in_png(0.45455), **more)).convert("RGB").tobytes() == CUBE.tobytes()


def test_deep_linear_colour_keeps_its_shadows(read):
    png.Writer(1, 1, greyscale=True, bitdepth=16, gamma=1).write(file := io.BytesIO(), [[100]])
    assert read("a.png", file.getvalue()).getpixel((0, 0)) == (5, 5, 5, 255)  # 100 / 65535 * 12.92 * 255


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (encoded(CUBE, icc_profile=b"not one"), "unreadable"),
        (stating(gAMA=in_png(2.2)), "gamma of 0.45"),
        (stating(cHRM=bytes(32)), "no colour space"),
        (stating(cHRM=in_png(*[0.3] * 8)), "no colour space"),
        (stating(cICP=bytes([9, 16, 0, 1])), "HDR"),
    ],
    ids=["profile", "gamma", "zeros", "one point", "HDR"],
)
def test_colours_that_cannot_be_converted_are_kept_with_a_warning_unless_data(read, said, content, words):
    read("a.png", content, as_data=True)
    assert said == []
    assert read("a.png", content).convert("RGB").tobytes() == CUBE.tobytes()
    assert words in said.pop()


def sprite(*chunks):
    return aseprite.aseprite(
        (1, 1), [*chunks, aseprite.layer(), aseprite.cel(0, Image.new("RGBA", (1, 1), STORED))]
    )


def test_an_aseprite_files_profile_is_applied(save, said):
    profile = aseprite.chunk(0x2007, struct.pack("<HH12xI", 2, 0, len(SRGB)) + display_p3())
    document = read_aseprite(save("a.ase", sprite(profile)))
    assert render_frame(document, 0).getpixel((0, 0)) == pytest.approx((*SHOWN, 255), abs=1)
    assert (render_frame(document, 0, as_data=True).getpixel((0, 0)), said) == ((*STORED, 255), [])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (sprite(aseprite.chunk(0x2007, struct.pack("<HHi8x", 1, 1, 65536))), "gamma of 1"),
        (sprite(aseprite.chunk(0x2099, b"")), "0x2099"),
        (sprite()[:34] + b"\2\1" + sprite()[36:], "pixels of 2:1"),
    ],
    ids=["gamma", "chunk", "ratio"],
)
def test_what_an_aseprite_file_loses_is_named(save, said, content, words):
    read_aseprite(save("a.ase", content))
    assert len(said) == 1 and words in said[0]
