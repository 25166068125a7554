"""A damaged pack is refused or harmless, in every reader."""

import contextlib
import itertools
import os
import random
import subprocess

import lz4.block
import pytest
import xxhash

from pipeline.pack import PackError
from tests.game import need
from tests.pipeline.pack import samples
from tests.pipeline.pack.readers import HERE, INCLUDE, SANITIZERS
from tests.pipeline.pack.samples import of_blobs


def contents(reader, path):
    reader.open(path)
    reader.prefetch("note", "page/mobs")
    records = [reader.record("cells", "goblin"), reader.placed("hall"), reader.keys_near("hall", 0, 0, 50)]
    return [*records, reader.blob("note"), reader.blob("page/mobs")]


@pytest.mark.parametrize("single", [False, True])
def test_every_truncation_is_refused(reader, tmp_path, single):
    for file in samples.small().write(tmp_path / "game", single=single):
        whole = file.read_bytes()
        for size in reversed(range(len(whole))):
            os.truncate(file, size)
            with pytest.raises(PackError, match=r"cut short|not a pack|cannot read"):
                contents(reader, tmp_path / "game")
        file.write_bytes(whole)


def test_every_single_bit_change_is_refused_or_harmless(reader, tmp_path):
    meta, blobs = samples.small().write(tmp_path / "game")
    expected, harmless = contents(reader, tmp_path / "game"), []
    for path in (meta, blobs):
        with path.open("r+b", buffering=0) as file:
            for offset, byte in enumerate(file.read()):
                for bit in range(9):  # the ninth puts the byte back
                    file.seek(offset)
                    file.write(bytes([(byte ^ 1 << bit) & 255]))
                    with contextlib.suppress(PackError):
                        assert bit == 8 or contents(reader, tmp_path / "game") == expected
                        harmless += [path] * (bit < 8)
    assert meta not in harmless


@pytest.mark.parametrize(
    ("start", "problem"),
    [
        (b"\x89PNG\r\n\x1a\n", "not a pack"),
        (b"version https://git-lfs.github.com/spec/v1\n", "not a pack"),
        (b"DOITPACK\x02", "format version"),
        (b"DOITPACK\x01\x00\x00\x00....other", "fingerprint"),
    ],
)
def test_another_kind_of_file_is_refused_for_what_it_is(reader, tmp_path, start, problem):
    meta, _ = samples.small().write(tmp_path / "game")
    meta.write_bytes(start + meta.read_bytes()[len(start) :])
    with pytest.raises(PackError, match=problem):
        reader.open(tmp_path / "game")


def test_a_missing_half_is_refused(reader, tmp_path):
    meta, blobs = samples.small().write(tmp_path / "game")
    for file, problem in [(blobs, "cannot read"), (meta, "no such pack")]:
        file.unlink()
        with pytest.raises(PackError, match=problem):
            reader.open(tmp_path / "game")


@pytest.mark.parametrize("name", ["python", "js", "c-file", "c-memory"])
def test_halves_of_two_builds_are_refused_on_opening(started, tmp_path, name):
    _, blobs = of_blobs({"a": b"one"}).write(tmp_path / "game")
    of_blobs({"a": b"two"}).write(tmp_path / "other")[1].replace(blobs)
    with pytest.raises(PackError, match="different builds"):
        started(name).open(tmp_path / "game")


def test_a_damaged_blob_leaves_the_others_readable(reader, tmp_path):
    _, blobs = of_blobs({"a": b"first", "b": b"second"}).write(tmp_path / "game")
    blobs.write_bytes(blobs.read_bytes().replace(b"first", b"fir5t"))
    reader.open(tmp_path / "game")
    with pytest.raises(PackError, match="damaged"):
        reader.prefetch("a")
    assert (reader.resident("a"), reader.prefetch("b"), reader.blob("b")) == (False, 1, b"second")


@pytest.mark.parametrize("name", ["python", "js"])
def test_wrong_metadata_under_a_right_checksum_raises_nothing_but_pack_errors(started, tmp_path, name):
    reader, chance, refused = started(name), random.Random(3), 0
    meta, _ = samples.small().write(tmp_path / "game")
    whole = meta.read_bytes()
    for offset in range(32, len(whole), 4):
        for word in (1, 0xFFFFFFFF, chance.randrange(2000)):
            meta.write_bytes(
                samples.resealed(whole[:offset] + word.to_bytes(4, "little") + whole[offset + 4 :])
            )
            try:
                contents(reader, meta)
                reader.cell_at(reader.anim_of("goblin", "walk", 2), 500)
            except PackError:
                refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("table", "row", "field", "value"),
    [
        ("cells", 0, "w", 33),
        ("cells", 0, "y", 2**32 - 1),
        ("pages", 1, "h", 17),
        ("seqs", 1, "cells", 0),
        ("seqs", 1, "durations", 2),
        ("layers", 1, "rows", 3),
        ("layers", 2, "blob", 1),
    ],
)
def test_a_record_that_does_not_fit_what_it_refers_to_is_refused(reader, tmp_path, table, row, field, value):
    meta, _ = samples.everything().write(tmp_path / "game")
    samples.miswrite(meta, table, row, field, value)
    with pytest.raises(PackError, match="damaged"):
        reader.open(tmp_path / "game")
        reader.record("cells", "cloud")
        reader.record("seqs", "swing")
        reader.layers("hall")
        reader.layers("yard")


def test_a_wrong_lz4_block_under_a_right_checksum_is_refused_or_decodes_as_in_liblz4(reader, tmp_path):
    content = samples.noise(20, 1) * 3 + bytes(300) + samples.noise(40, 2) + b"abc" * 20
    meta, blobs = of_blobs({"a": content}).write(tmp_path / "game")
    header, stored, records = blobs.read_bytes()[:16], blobs.read_bytes()[16:], meta.read_bytes()
    refused = 0
    for offset, byte in itertools.product(range(len(stored)), (1, 0x1F, 0xF0, 0xFF)):
        wrong = stored[:offset] + bytes([byte]) + stored[offset + 1 :]
        old, new = (xxhash.xxh32_digest(data)[::-1] for data in (stored, wrong))
        meta.write_bytes(samples.resealed(records.replace(old, new)))
        blobs.write_bytes(header + wrong)
        reader.open(tmp_path / "game")
        try:
            reader.prefetch("a")
        except PackError:
            refused += 1
        else:
            assert reader.blob("a") == lz4.block.decompress(wrong[4:], len(content))
    assert 40 < refused < len(stored) * 4


def test_the_c_reader_survives_fuzzing_under_sanitizers(tmp_path):
    need("clang-19")
    pack = samples.everything()
    del pack.sources["two blocks"]
    pack.write(tmp_path / "seeds" / "everything", single=True)
    samples.small().write(tmp_path / "seeds" / "small", single=True)
    build = ["clang-19", "-g", "-fsanitize=fuzzer", *SANITIZERS, "-I", INCLUDE, HERE / "fuzz.c", "-o", "fuzz"]
    subprocess.run(build, cwd=tmp_path, check=True)
    runs = os.environ.get("PACK_FUZZ_RUNS", "100000")
    done = subprocess.run(["./fuzz", "-seed=1", f"-runs={runs}", "seeds"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()[-4000:]
