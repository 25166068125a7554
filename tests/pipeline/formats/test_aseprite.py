import contextlib
import random

import numpy as np
import pytest
from PIL import Image, ImageChops

from pipeline.errors import AssetError
from pipeline.formats.aseprite import read_aseprite, render_frame
from pipeline.sprites.loading import load_sprites, read_sprites
from pipeline.sprites.outlines import outlines_of
from pipeline.sprites.settings import SpriteTable
from tests import aseprite as ase
from tests.aseprite import aseprite, cel, layer

RED, GREEN, BLUE, NONE = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (0, 0, 0, 0)


def dot(colour, size=(1, 1)):
    return Image.new("RGBA", size, colour)


def colours(image):
    return [tuple(pixel) for pixel in np.array(image).reshape(-1, 4).tolist()]


def sprites_of(files, table):
    return load_sprites(outlines_of(read_sprites(files, table), files)[0], table)


@pytest.fixture
def save(tmp_path):
    def write(data):
        (tmp_path / "a.aseprite").write_bytes(data)
        return tmp_path / "a.aseprite"

    return write


@pytest.fixture
def render(save):
    return lambda data, frame=0: render_frame(read_aseprite(save(data)), frame)


def test_frames_equal_aseprites_own_renders(corpus):
    compared = 0
    for path in sorted((corpus / "aseprite").rglob("*.ase*")):
        document = read_aseprite(path)
        for number in range(len(document.frames)):
            ours, renders = render_frame(document, number), [f"{path.stem}_{number + 1:02}.png"]
            if number == 0 and path.stem not in ("layers_and_tags", "tileset"):
                renders.append(f"{path.stem}.png")
            for name in renders:
                if (path.parent / name).exists():
                    theirs = np.array(Image.open(path.parent / name).convert("RGBA"))
                    theirs[theirs[..., 3] == 0] = 0
                    assert np.array_equal(ours, theirs), name
                    compared += 1
    assert compared == 26


def test_blend_modes_agree_with_a_browsers(render, page):
    """The corpus has no render of six of the modes."""
    names = "source-over multiply screen overlay darken lighten color-dodge color-burn hard-light soft-light"
    names += " difference exclusion hue saturation color luminosity lighter"
    chance = random.Random(1)
    below, above = (Image.frombytes("RGB", (16, 16), chance.randbytes(768)).convert("RGBA") for _ in range(2))
    script = """([modes, ...pictures]) => modes.map(mode => {
        const [below, above] = pictures.map(pixels => {
            const context = new OffscreenCanvas(16, 16).getContext("2d", {willReadFrequently: true});
            context.putImageData(new ImageData(new Uint8ClampedArray(pixels), 16), 0, 0);
            return context;
        });
        below.globalCompositeOperation = mode;
        below.drawImage(above.canvas, 0, 0);
        return [...below.getImageData(0, 0, 16, 16).data];
    })"""
    expected = page.evaluate(script, [names.split(), list(below.tobytes()), list(above.tobytes())])
    expected.append(
        list(ImageChops.subtract(below.convert("RGB"), above.convert("RGB")).convert("RGBA").tobytes())
    )
    for mode, theirs in enumerate(expected):
        ours = render(aseprite((16, 16), [layer(), layer(blend=mode), cel(0, below), cel(1, above)]))
        assert np.abs(np.ravel(ours) - np.array(theirs)).max() <= 2, mode


def test_hidden_layers_hidden_groups_and_reference_layers_are_left_out(render):
    layers = [layer(), layer(flags=0), layer(flags=0, kind=1), layer(kind=1, level=1), layer(level=2)]
    layers += [layer(flags=65), layer(kind=1), layer(level=1)]
    cels = [
        cel(0, dot(RED)),
        *(cel(index, dot(BLUE, (3, 1))) for index in (1, 4, 5)),
        cel(7, dot(GREEN), x=1),
    ]
    assert colours(render(aseprite((3, 1), layers + cels))) == [RED, GREEN, NONE]


def test_cel_and_layer_opacity_multiply_where_the_header_says_that_layers_have_one(render):
    chunks = [layer(opacity=128), cel(0, dot(RED), opacity=128)]
    assert colours(render(aseprite((1, 1), chunks))) == [(255, 0, 0, 64)]
    assert colours(render(aseprite((1, 1), chunks, flags=0))) == [(255, 0, 0, 128)]


def test_a_group_has_an_opacity_only_in_a_file_that_composes_groups(render):
    chunks = [layer(kind=1, opacity=128), layer(level=1), layer(level=1), cel(1, dot(RED)), cel(2, dot(BLUE))]
    assert colours(render(aseprite((1, 1), chunks))) == [BLUE]
    assert colours(render(aseprite((1, 1), chunks, flags=3))) == [(0, 0, 255, 128)]


@pytest.mark.parametrize(("low", "high", "top"), [(0, 0, BLUE), (1, 0, RED), (0, -1, RED), (2, 2, BLUE)])
def test_a_z_index_moves_a_cel_among_the_layers(render, low, high, top):
    chunks = [layer(), layer(), cel(0, dot(RED), z=low), cel(1, dot(BLUE), z=high)]
    assert colours(render(aseprite((1, 1), chunks))) == [top]


def test_cels_are_clipped_to_the_canvas_and_may_be_linked(render):
    first = [layer(), cel(0, dot(RED, (3, 3)), x=-2, y=-1)]
    data = aseprite((2, 1), first, [ase.linked(0, 0, x=1)], [ase.linked(0, 0, x=-9)], [ase.linked(0, 0, y=9)])
    frames = [colours(render(data, frame)) for frame in range(4)]
    assert frames == [[RED, NONE], [NONE, RED], [NONE, NONE], [NONE, NONE]]


@pytest.mark.parametrize("palette", [ase.palette(RED, GREEN), ase.old_palette(RED[:3], GREEN[:3])], ids=len)
def test_the_transparent_index_shows_only_on_the_background(render, palette):
    indices = cel(0, Image.frombytes("L", (2, 1), b"\0\1"))
    for flags, expected in ((1, [RED, NONE]), (9, [RED, GREEN])):
        data = aseprite((2, 1), [palette, layer(flags=flags), indices], bits=8, transparent=1)
        assert colours(render(data)) == expected


def test_tiles_flip_and_a_tilemap_may_hang_over_the_canvas(render):
    tile, turn = Image.frombytes("RGBA", (2, 2), bytes(RED + GREEN + BLUE + NONE)), Image.Transpose
    flips = {
        ase.FLIP_X: turn.FLIP_LEFT_RIGHT,
        ase.FLIP_Y: turn.FLIP_TOP_BOTTOM,
        ase.DIAGONAL: turn.TRANSPOSE,
        ase.DIAGONAL | ase.FLIP_X: turn.ROTATE_270,
    }
    tiles = ase.tilemap(0, 6, 1, [1, *(1 | flip for flip in flips), 0], x=-1)
    expected = dot(NONE, (12, 2))
    for number, image in enumerate([tile, *map(tile.transpose, flips.values())]):
        expected.paste(image, (number * 2 - 1, 0))
    assert render(aseprite((12, 2), [ase.tileset(dot(NONE, (2, 2)), tile), layer(kind=2), tiles])) == expected


def test_tags_keep_their_direction_repeats_and_durations(save):
    tags = ase.tags(
        ("on", 0, 2, 0, 0),
        ("back", 1, 3, 1, 0),
        ("swing", 0, 3, 2, 0),
        ("swing back", 0, 2, 3, 0),
        ("twice", 0, 1, 0, 2),
        ("three ways", 0, 2, 2, 3),
    )
    path = save(aseprite((1, 1), [layer(), tags], [], [], [], durations=[10, 20, 30, 40]))
    played = {}
    for each in sprites_of({"a.aseprite": path}, SpriteTable()).animations.values():
        assert each.durations == [10 * (int(frame[-1]) + 1) for frame in each.frames]
        played[each.name] = ("".join(frame[-1] for frame, _ in each.steps()), each.mode)
    assert played == {
        "a/on": ("012", "loop"),
        "a/back": ("321", "loop"),
        "a/swing": ("012321", "ping-pong"),
        "a/swing back": ("2101", "ping-pong"),
        "a/twice": ("0101", "once"),
        "a/three ways": ("0121012", "once"),
    }


def test_slices_move_from_frame_to_frame_and_can_be_the_sprites(corpus):
    files = {"a.aseprite": corpus / "aseprite" / "slice_advanced.aseprite"}
    frames = sprites_of(files, SpriteTable()).frames
    assert [frame.pivot for frame in frames.values()] == [(16, 21), (22, 15), (28, 21), (19, 31)]
    frames, animations, _ = sprites_of(files, SpriteTable(split_slices=True))
    assert (frames["a/Slice 1/2"].size, frames["a/Slice 1/2"].pivot) == ((8, 10), (4, 10))
    assert frames["a/Slice 2/3"].borders == (3, 3, 3, 3)
    assert list(animations) == ["a/Slice 1", "a/Slice 2"]


def everything():
    chunks = [
        ase.palette(RED, GREEN),
        ase.tileset(dot(NONE), dot(RED)),
        layer(kind=1),
        layer(level=1, blend=13),
    ]
    chunks += [
        layer(kind=2),
        ase.tags(("t", 0, 1, 2, 2)),
        ase.slice_("s", (0, 0, 2, 2), (1, 1, 1, 1), (1, 1)),
    ]
    chunks += [cel(1, dot((9, 9, 9, 9), (2, 2))), ase.tilemap(2, 2, 1, [1, 0])]
    return aseprite((3, 3), chunks, [ase.linked(1, 0)], flags=3)


def test_every_truncation_is_an_error_that_names_the_file(save, corpus):
    for data in (everything(), (corpus / "aseprite" / "layers_and_tags.aseprite").read_bytes()):
        path = save(data)
        assert sprites_of({"a.ase": path}, SpriteTable()).animations
        for length in range(len(data)):
            with pytest.raises(AssetError, match=r"a\.aseprite: error: .*(cut short|empty)"):
                read_aseprite(save(data[:length]))


def test_a_changed_byte_gives_pictures_or_a_clear_error(save):
    chance, good = random.Random(1), everything()
    for number in range(600):
        data = bytearray(good)
        data[chance.randrange(128, len(data))] = chance.choice([0, 1, 2, 127, 128, 255])
        with contextlib.suppress(AssetError):
            frames = sprites_of({"a.ase": save(data)}, SpriteTable(split_slices=number % 2 == 0)).frames
            assert all(max(frame.size) <= 3 for frame in frames.values())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"ASEF\0\1\0\0" * 20, "not an Aseprite file"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (aseprite((65535, 65535), []), "65535x65535"),
        (aseprite((8192, 8192), *[[]] * 100), "pixels in all"),
        (aseprite((1, 1), [layer(kind=1, level=level) for level in range(2000)]), "groups deep"),
        (aseprite((1, 1), [layer(), ase.linked(0, 0)]), "linked to one that is not there"),
        (aseprite((1, 1), [layer(kind=2), ase.tilemap(0, 1, 1, [1])]), "tiles are not in this file"),
        (aseprite((1, 1), [ase.slice_("s", (0, 0, 1, 1))] * 2000, *[[]] * 2000), "pixels in all"),
        (aseprite((1, 1), [layer(blend=19)]), "blend mode"),
        (aseprite((1, 1), [ase.tags(("t", 0, 65535, 0, 65535))]), "tags play more than"),
        (aseprite((1, 1), [ase.tags(("t", 0, 0, 0, 0), ("t", 0, 0, 0, 0))]), "'a/t' twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(save, data, message):
    with pytest.raises(AssetError, match=message):
        sprites_of({"a.ase": save(data)}, SpriteTable())
