"""A page that is drawn in bands gives the bytes of one that is drawn whole."""

import random
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from pipeline.formats.textures import Encoding, bands, blocks, png
from pipeline.sprites.frames import Frame
from pipeline.sprites.pages import Layout
from pipeline.sprites.sheet import Sheet


def page(layout, colours=1000):
    """Of sprites with holes, so that there is something to bleed."""
    chance = random.Random(1)
    palette = [bytes(4)] * colours + [chance.randbytes(4) for _ in range(colours)]
    frames = []
    for number in range(60):
        size = chance.randint(1, 20), chance.randint(1, 20)
        image = Image.frombytes("RGBA", size, b"".join(chance.choices(palette, k=size[0] * size[1])))
        frames.append(Frame.of(str(number), Path(), image))
    [only] = Sheet(frames, [], layout).pages
    return only


@pytest.mark.parametrize("rows", [7, 16])
@pytest.mark.parametrize(
    "layout", [Layout(), Layout(bleed=0, padding=0, rotate=True), Layout(bleed=9, extrude=2, border=5)]
)
def test_bands_join_into_their_page(layout, rows):
    whole = page(layout)
    cut = whole.bands(rows)
    assert len(cut) > 2
    assert b"".join(band.compose().tobytes() for band in cut) == whole.compose().tobytes()


@pytest.mark.parametrize(
    ("keys", "colours"),
    [
        ({"palette": None}, 1000),
        ({"palette": None}, 200),
        ({"palette": 0}, 20),
        ({"palette": None, "premultiply": True}, 200),
        ({"format": "rgba8", "container": "dds", "premultiply": True}, 20),
        *(({"format": format}, 20) for format in ("bc3", "bc7", "etc2", "astc6x5")),
    ],
)
def test_a_file_from_bands_equals_one_from_the_whole_page(monkeypatch, keys, colours):
    monkeypatch.setattr(png, "STRIP_PIXELS", 4000)
    monkeypatch.setattr(blocks, "STRIP_PIXELS", 500)
    whole, encoding, made = page(Layout(multiple=4), colours), Encoding(bleed=False, **keys), set()

    def part(function, *arguments):
        made.add(function.__module__)
        return function(*arguments)

    assert bands.write_drawing(whole, encoding, SimpleNamespace(part=part)) == encoding.encode(
        whole.compose()
    )
    assert bands.__name__ in made


def test_a_picture_that_spans_many_bands_is_not_unpacked_for_each():
    tall = Frame.of("tall", Path(), Image.new("RGBA", (10, 1000), "red"))
    [whole] = Sheet([tall], [], Layout()).pages
    assert whole.bands(10) == [whole]
