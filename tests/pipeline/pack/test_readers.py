"""One suite of cases for the Python, C and JavaScript readers."""

import math
import random
import struct

import pytest

from pipeline.pack import BlobKind, Cell, Def, Pack, PackError, PageInfo, Placed, Scene
from tests.pipeline.pack import samples
from tests.pipeline.pack.readers import HERE, plain
from tests.pipeline.pack.samples import MEGABYTE, noise, of_blobs

EVERYTHING = samples.everything()
FORMS = {
    "split": {},
    "hashed": {"hashed": True},
    "single": {"single": True},
    "plain": {"compression": "none"},
}
# `everything`, as format version 1 wrote it. Every release must open these files: never write them again.
FROZEN = ["version-1-hashed", "version-1-single"]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    for name, options in FORMS.items():
        EVERYTHING.write(folder / name, **options)
    return {name: folder / name for name in FORMS} | {name: HERE / "frozen" / name for name in FROZEN}


@pytest.fixture
def game(reader, written):
    reader.open(written["split"])
    return reader


def read_back(reader, pack, folder, **options):
    pack.write(folder / "game", **options)
    reader.open(folder / "game")


@pytest.mark.parametrize("form", [*FORMS, *FROZEN])
def test_every_record_and_blob_reads_as_it_was_written(reader, written, form):
    reader.open(written[form])
    for table, field in {
        "pages": "name",
        "cells": "key",
        "seqs": "name",
        "defs": "name",
        "scenes": "name",
    }.items():
        records = {getattr(record, field): plain(record) for record in getattr(EVERYTHING, table)}
        assert reader.names(table) == sorted(records)
        assert {name: reader.record(table, name) for name in records} == records
        assert reader.record(table, "missing") is None
    for table in ("layers", "objects", "placed"):
        found = [record for scene in ("hall", "void", "yard") for record in getattr(reader, table)(scene)]
        assert found == plain(getattr(EVERYTHING, table))
    assert reader.anims("goblin") == plain(EVERYTHING.anims)
    assert reader.names("blobs") == sorted(EVERYTHING.sources)
    assert reader.prefetch(*EVERYTHING.sources) == 1
    for key, (kind, data) in EVERYTHING.sources.items():
        assert (reader.record("blobs", key)["kind"], reader.blob(key)) == (kind, data)
    assert reader.keys_near("hall", 1000, 1000, 0) == ["grid/floor", "music.ogg", "page/sky", "page/tiles"]


def test_an_animation_is_found_by_action_and_facing(game):
    assert game.anim_of("goblin", "walk", 2) == game.anim_of("goblin", "walk", "2") == "walk"
    assert game.anim_of("goblin", "attack", "left") == "swing"
    assert game.anim_of("goblin", "fall", "") == "fall"
    for missing in [
        ("goblin", "walk", 3),
        ("goblin", "swim", ""),
        ("crate", "walk", 2),
        ("ghost", "walk", 2),
    ]:
        assert game.anim_of(*missing) == ""


def test_a_sequence_loops_stops_or_turns_back(game):
    def frames(seq, *times):
        return "".join(game.cell_at(seq, time)[-1] for time in times)

    assert frames("walk", -5, 0, 99.9, 100, 199, 200, 1_000_100) == "0001101"
    assert frames("fall", 0, 500, 1000, 1500, 1e300) == "01222"
    assert frames("swing", 99, 100, 149, 150, 349, 350, 399, 400) == "01122110"
    assert game.cell_at("missing", 0) == ""


@pytest.mark.parametrize(
    ("x", "y", "radius", "pages"),
    [
        (0, 0, 50, []),
        (105, 105, 0, ["attack", "mobs"]),  # every animation's pages, though the goblin is hidden
        (97, 96, 5, ["attack", "mobs"]),  # exactly the radius from its corner
        (97, 96, 4.999, []),
        (113, 116, 5, ["attack", "mobs"]),
        (490, 40, 0, ["crates"]),  # stretched, then turned
        (501, 20, 0.999, []),
        (495, 41, 0.999, []),
    ],
)
def test_keys_near_measures_to_the_bounds_of_an_instance(game, x, y, radius, pages):
    assert game.keys_near("hall", x, y, radius) == [
        "music.ogg",
        *(f"page/{page}" for page in pages),
        "page/sky",
    ]


def test_keys_near_includes_tile_layers_and_what_parallax_can_bring_anywhere(game):
    assert "grid/floor" in game.keys_near("hall", 1050, 1010, 2)
    assert "grid/floor" not in game.keys_near("hall", 1050, 1010, 1.9)
    assert game.keys_near("yard", -500, 0, 0) == ["grid/stamps", "page/clouds", "page/tiles"]


def test_a_negative_radius_is_the_whole_scene(game):
    pages = [f"page/{name}" for name in ("attack", "crates", "mobs", "sky", "tiles")]
    assert game.keys_near("hall", 0, 0, -1) == ["grid/floor", "music.ogg", *pages]
    assert game.keys_near("void", 0, 0, -1) == []


def test_keys_near_agrees_with_measuring_every_instance(reader, tmp_path):
    chance, pack = random.Random(1), Pack()
    pack.scenes.append(Scene("field", 9000, 9000))
    for name in "abcd":
        pack.blob_put(name, BlobKind.PNG, name.encode())
        pack.pages.append(PageInfo(name, 8, 4, name))
        pack.cells.append(Cell(name, name, 0, 0, 8, 4))
        pack.defs.append(Def(name, name))
    for order in range(2000):
        pack.placed.append(Placed("field", order, chance.choice("abcd"), *chance.sample(range(9000), 2)))
    read_back(reader, pack, tmp_path)
    for _ in range(40):
        x, y, radius = chance.randrange(9000), chance.randrange(9000), chance.randrange(300)
        gaps = (
            (p.definition, max(p.x - x, 0, x - p.x - 8), max(p.y - y, 0, y - p.y - 4)) for p in pack.placed
        )
        expected = sorted({name for name, dx, dy in gaps if math.hypot(dx, dy) <= radius})
        assert reader.keys_near("field", x, y, radius) == expected


def test_exactly_the_radius_counts_where_an_f32_cannot_hold_the_position(reader, tmp_path):
    pack = samples.small()
    pack.placed[0].x = 10.1
    read_back(reader, pack, tmp_path)
    assert reader.keys_near("hall", 0, 10, 10.1) == ["page/mobs"]


def test_an_unknown_key_or_scene_is_refused(game):
    for call, words, problem in [
        (game.blob, ["twin"], "no blob"),
        (game.prefetch, ["twin/a", "twin/c"], "no blob"),
        (game.keys_near, ["hal", 0, 0, 1], "no scene"),
    ]:
        with pytest.raises(PackError, match=problem):
            call(*words)


def test_prefetch_pays_nothing_for_what_is_resident(game):
    assert not game.resident("twin/a")
    assert game.prefetch("twin/a", "twin/b", "twin/a") == 1
    assert game.prefetch("twin/b", "empty") == game.prefetch() == 0
    game.release("twin/a", "missing")
    assert (game.resident("twin/a"), game.blob("twin/b")) == (False, b"the same bytes " * 9)
    assert game.prefetch("twin/a") == 1


@pytest.mark.parametrize(
    ("wanted", "requests"), [("abc", 1), ("ac", 2), ("abcdf", 1), ("abdf", 2), ("abcdehi", 2), ("jl", 1)]
)
def test_prefetch_joins_ranges_while_it_wastes_at_most_a_quarter(reader, tmp_path, wanted, requests):
    blobs = {key: noise(1600 if key < "j" else 20, key) for key in "abcdefghijkl"}
    read_back(reader, of_blobs(blobs), tmp_path)
    assert reader.prefetch(*wanted) == requests
    assert [key for key in blobs if reader.resident(key)] == list(wanted)
    assert all(reader.blob(key) == blobs[key] for key in wanted)


def test_every_shape_of_lz4_block_decodes(reader, tmp_path):
    chance = random.Random(2)
    blobs = {f"period {n}": noise(n, n) * (700 // n) + noise(n * 7, -n) for n in range(1, 45)}
    words = [noise(chance.randrange(1, 40), n) for n in range(30)]
    blobs |= {f"words {n}": b"".join(chance.choices(words, k=n * 9)) for n in range(1, 30)}
    blobs |= {"one block": bytes(MEGABYTE), "mixed": noise(MEGABYTE, 0) + bytes(9000)}
    read_back(reader, of_blobs(blobs), tmp_path)
    assert reader.record("blobs", "mixed")["compression"] == "lz4"
    reader.prefetch(*blobs)
    assert [key for key, data in blobs.items() if reader.blob(key) != data] == []


def test_an_empty_pack_opens(reader, tmp_path):
    read_back(reader, Pack(), tmp_path)
    assert reader.names("blobs") == reader.names("scenes") == []


@pytest.mark.parametrize("name", ["python", "js", "c-file"])
def test_blob_reads_from_disk_without_a_prefetch_and_past_4_gb(started, tmp_path, name):
    meta, blobs = of_blobs({"far": b"far away"}).write(tmp_path / "game")
    data, offset = bytearray(meta.read_bytes()), 5 << 30
    struct.pack_into("<Q", data, 32, offset + 8)  # Header.blobs_size
    struct.pack_into("<Q", data, struct.unpack_from("<I", data, 48)[0] + 8, offset)  # Blob.offset
    meta.write_bytes(samples.resealed(data))
    with blobs.open("r+b") as sparse:
        sparse.seek(offset)
        sparse.write(b"far away")
    started(name).open(meta)
    assert started(name).blob("far") == b"far away"


@pytest.mark.parametrize("name", ["python", "js", "c-file"])
def test_a_pack_that_is_rebuilt_while_open_reads_as_the_one_opened(started, tmp_path, name):
    read_back(started(name), of_blobs({"a": b"old"}), tmp_path)
    of_blobs({"a": b"newer"}).write(tmp_path / "game")
    assert started(name).blob("a") == b"old"


def test_blob_never_calls_the_games_read_callback(started, written):
    reader = started("c-callback")
    reader.open(written["single"])
    with pytest.raises(PackError, match="not resident"):
        reader.blob("music.ogg")


def test_c_finds_a_property_by_name(started, written):
    reader = started("c-file")
    reader.open(written["split"])
    assert (reader.property("hall", "gravity")["number"], reader.property("hall", "grav")) == (9.81, None)


def test_a_blob_may_hold_a_pack(reader, tmp_path):
    samples.of_blobs({"inner": samples.small().to_bytes(), "text": b"no pack"}).write(tmp_path / "game")
    reader.open(tmp_path / "game")
    reader.prefetch("inner")
    reader.open_blob("inner")
    assert reader.blob(*reader.keys_near("hall", 0, 0, 50)) == b"\x01\x02\x03\xff" * 8

    reader.open(tmp_path / "game")
    reader.prefetch("text")
    with pytest.raises(PackError, match="not a pack"):
        reader.open_blob("text")
