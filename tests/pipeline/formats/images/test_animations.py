import io

import numpy as np
import png
import pytest
from PIL import Image

from pipeline.errors import AssetError
from pipeline.formats.images import is_animated, read_frames, read_image
from tests import aseprite
from tests.pictures import encoded

DECODE = """async ([bytes, type]) => {
    const decoder = new ImageDecoder({data: new Uint8Array(bytes), type}), frames = [];
    await decoder.tracks.ready;
    await decoder.completed;
    const track = decoder.tracks.selectedTrack;
    for (let frameIndex = 0; frameIndex < track.frameCount; frameIndex++) {
        const {image} = await decoder.decode({frameIndex});
        const context = new OffscreenCanvas(8, 8).getContext("2d");
        context.drawImage(image, 0, 0);
        frames.push([[...context.getImageData(0, 0, 8, 8).data], image.duration / 1000]);
    }
    return [frames, track.repetitionCount];
}"""


def animation(kind, alpha=255, **how):
    frames = [Image.new("RGBA", (8, 8)) for _ in range(4)]
    for index, frame in enumerate(frames):
        frame.paste((255 - 80 * index, 80 * index, 0, alpha), (index, index, index + 4, index + 3))
    how = {"duration": [30, 2400, 0, 70]} | how
    return encoded(frames[0], kind, save_all=True, append_images=frames[1:], lossless=True, **how)


ANIMATIONS = [
    ("gif", animation("GIF")),
    ("gif", animation("GIF", disposal=[1, 2, 3, 1], loop=2)),
    ("gif", animation("GIF", disposal=[3, 1, 2, 2], loop=0)),
    ("png", animation("PNG", 128, loop=3)),
    ("png", animation("PNG", 128, blend=1, disposal=[0, 2, 1, 0])),
    ("png", animation("PNG", default_image=True, duration=[30, 40, 50])),
    ("webp", animation("WEBP", 128, loop=2)),
]


def test_frames_times_and_plays_are_those_that_chromium_shows(page, serve, save, said, tmp_path):
    page.goto(serve(tmp_path))  # the decoder is offered only to a trusted page
    for index, (kind, content) in enumerate(ANIMATIONS):
        shown, repeats = page.evaluate(DECODE, [list(content), f"image/{kind}"])
        frames = read_frames(save("a.img", content))
        assert [frame.duration for frame in frames] == [duration or 100 for _, duration in shown], index
        assert frames[0].plays == (0 if repeats == float("inf") else repeats + 1), index
        for frame, (pixels, _) in zip(frames, shown, strict=True):
            theirs = Image.frombytes("RGBA", (8, 8), bytes(pixels))
            ours, theirs = (np.asarray(each.convert("RGBa"), int) for each in (frame.image, theirs))
            assert abs(ours - theirs).max() <= 2, index
    assert said == []


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP"])
def test_one_picture_of_an_animation_comes_with_a_warning_and_a_still_does_not(save, said, kind):
    still, moving = save("a.img", encoded(Image.new("RGBA", (2, 2)), kind)), save("b.img", animation(kind))
    assert (is_animated(still), is_animated(moving)) == (False, True)
    assert [frame.image for frame in read_frames(still)] == [read_image(still)]
    assert said == []
    assert read_image(moving) == read_frames(moving)[0].image
    assert said == ["only the first frame of this animation is used"]


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP"])
def test_an_animation_that_is_cut_short_is_refused(save, kind):
    with pytest.raises(AssetError, match="cut short"):
        read_frames(save("a.img", animation(kind)[:-20]))


def test_sixtieths_of_a_second_do_not_drift(save):
    chunks = [
        (name, content[:20] + b"\0\1\0\x3c" + content[24:] if name == b"fcTL" else content)
        for name, content in png.Reader(bytes=animation("PNG")).chunks()
    ]
    png.write_chunks(file := io.BytesIO(), chunks)
    frames = read_frames(save("a.png", file.getvalue()))
    assert sum(frame.duration for frame in frames) == 67


def test_an_aseprite_file_is_a_texture_of_its_first_frame(game):
    red, blue = (Image.new("RGBA", (2, 1), colour) for colour in ("red", "blue"))
    first = [aseprite.layer(), aseprite.layer(flags=0), aseprite.cel(0, red), aseprite.cel(1, blue)]
    game.asset("still.ase", aseprite.aseprite((3, 1), first))
    game.asset("moving.aseprite", aseprite.aseprite((3, 1), first, [aseprite.cel(0, blue)]))
    game.settings('[[textures]]\nfiles = ["*"]')
    output = game.doit().output
    assert "moving.aseprite: warning: only the first frame" in output and output.count("warning") == 1
    for name in "still", "moving":
        (row,) = png.Reader(bytes=(game.built / f"{name}.png").read_bytes()).asRGBA8()[2]
        assert list(row[:8]) == [255, 0, 0, 255] * 2 and row[11] == 0
