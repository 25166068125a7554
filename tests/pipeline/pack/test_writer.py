import subprocess
import sys

import pytest
import xxhash

from pipeline.pack import (
    Anim,
    BlobKind,
    Cell,
    Def,
    Layer,
    Object,
    Pack,
    PackError,
    Placed,
    Scene,
    Seq,
    open_pack,
)
from tests.game import REPOSITORY, files_in
from tests.pipeline.pack import samples
from tests.pipeline.pack.samples import MEGABYTE, noise, of_blobs


def test_the_example_of_the_docs_works(tmp_path, monkeypatch):
    page = (REPOSITORY / "docs" / "pack-readers.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(part.split("```")[0] for part in page.split("```python\n")[1:]), names)
    assert (names["keys"], len(names["pixels"]), names["walk"]) == (["page/mobs"], 32, "goblin_walk_n")


@pytest.mark.parametrize(
    ("table", "record", "problem"),
    [
        ("cells", Cell("c", "mob", 0, 0, 1, 1), "pages lack 'mob', the `page` of Cell.key='c'"),
        ("seqs", Seq("s", ["goblin", "orc"]), "cells lack 'orc', the `cells` of Seq.name='s'"),
        ("defs", Def("d", seq="run"), "seqs lack 'run'"),
        ("anims", Anim("orc", "walk", 0, "goblin_walk_n"), "defs lack 'orc'"),
        ("placed", Placed("yard", 0, "goblin"), "scenes lack 'yard'"),
        ("layers", Layer("hall", "l", blob="grid"), "blobs lack 'grid'"),
        ("defs", Def("goblin"), "two of the pack's defs are named 'goblin'"),
        ("defs", Def(""), "empty name"),
        ("defs", Def("a\0b"), "NUL"),
        ("defs", Def("a\udc80"), "not Unicode"),
        ("defs", Def("d", kind="ghost"), "cannot store Def.name='d'.*ghost"),
        ("scenes", Scene("s", -1, 1), "cannot store Scene.name='s'"),
        ("placed", Placed("hall", 0, "goblin", 1e39), "cannot store Placed"),
        ("placed", Placed("hall", 0, "goblin", float("nan")), "not finite"),
        ("anims", Anim("goblin", "walk", "2", "goblin_walk_n"), "two animations"),
        ("objects", Object(name="door"), "names no scene"),
        ("cells", Cell("c", "mobs", 3, 0, 2, 1), "outside its page"),
        ("seqs", Seq("s", []), "no cells"),
        ("seqs", Seq("s", ["goblin"], fps=0), "fps above 0"),
        ("seqs", Seq("s", ["goblin"], durations=[1, 2]), "one duration for each cell"),
        ("layers", Layer("hall", "l", columns=2, rows=1, blob="note"), "too small for 2 x 1"),
        ("layers", Layer("hall", "l", kind="stamps", blob="note"), "whole number of stamps"),
    ],
)
def test_a_mistake_is_refused_and_the_old_pack_stays(tmp_path, table, record, problem):
    pack = samples.small()
    pack.write(tmp_path / "game")
    before = files_in(tmp_path)
    getattr(pack, table).append(record)
    with pytest.raises(PackError, match=problem):
        pack.write(tmp_path / "game")
    assert files_in(tmp_path) == before


def test_a_page_needs_all_its_pixels(tmp_path):
    pack = samples.small()
    pack.pages[0].h = 3
    with pytest.raises(PackError, match="too small for 4 x 3"):
        pack.write(tmp_path / "game")


def test_a_key_cannot_be_put_twice():
    with pytest.raises(PackError, match="two blobs have the key 'note'"):
        samples.small().blob_put("note", BlobKind.BYTES, b"")


@pytest.mark.parametrize("options", [{"single": True, "hashed": True}, {"compression": "zip"}])
def test_wrong_options_are_refused(tmp_path, options):
    with pytest.raises(PackError, match=r"both|no compression"):
        Pack().write(tmp_path / "game", **options)


def test_the_order_of_adding_does_not_change_the_bytes(tmp_path):
    samples.everything().write(tmp_path / "a" / "game")
    pack = samples.everything()
    pack.sources = dict(reversed(pack.sources.items()))
    for table in ("pages", "cells", "seqs", "defs", "anims", "scenes", "layers", "placed"):
        getattr(pack, table).reverse()
    pack.write(tmp_path / "b" / "game")
    assert files_in(tmp_path / "a") == files_in(tmp_path / "b")


@pytest.mark.parametrize("size", [1000, MEGABYTE, 2 * MEGABYTE + 5])
def test_equal_blobs_are_stored_once_and_only_what_shrinks_is_compressed(tmp_path, size):
    data = noise(size, 1)
    (tmp_path / "file").write_bytes(data)
    sources = {"a": data, "b": tmp_path / "file", "c": bytes(size), "d": lambda: data, "e": memoryview(data)}
    _, blobs = of_blobs(sources).write(tmp_path / "game")
    with open_pack(tmp_path / "game") as pack:
        assert {(pack.blobs[key].offset, pack.blobs[key].compression) for key in "abde"} == {(16, "none")}
        assert blobs.stat().st_size == 16 + size + pack.blobs["c"].stored_size < 1.1 * size
        assert [pack.blob(key) for key in "bc"] == [data, bytes(size)]
        assert pack.blobs["b"].hash == xxhash.xxh3_128_intdigest(data) % 2**64


def test_a_large_blob_that_shrinks_only_in_part_is_stored_as_it_is(tmp_path):
    data = noise(3 * MEGABYTE, 1) + bytes(20)
    _, blobs = of_blobs({"a": data}).write(tmp_path / "game")
    assert blobs.read_bytes()[16:] == data


def test_a_hashed_name_changes_with_the_blobs_alone(tmp_path):
    pack = samples.small()
    first = pack.write(tmp_path / "game.v2", hashed=True)
    pack.placed[0].x += 1
    assert pack.write(tmp_path / "game.v2", hashed=True) == first
    pack.blob_put("more", BlobKind.BYTES, b"more")
    meta, blobs = pack.write(tmp_path / "game.v2", hashed=True)
    assert (meta.name, blobs.name[:8], blobs.name[24:]) == ("game.v2.meta.store", "game.v2.", ".blobs.store")
    assert blobs != first[1]


def test_scenes_that_share_blobs_take_few_requests(tmp_path):
    pack = of_blobs({f"{kind} {n}": noise(3000, (kind, n)) for kind in ("own", "art") for n in range(12)})
    for n in range(12):
        pack.scenes.append(Scene(f"level {n}", 1, 1, blobs=[f"own {n}", "art 0", f"art {1 + n % 2}"]))
    pack.write(tmp_path / "game")
    for scene in pack.scenes:
        with open_pack(tmp_path / "game") as game:
            assert game.prefetch(game.keys_near(scene.name, 0, 0, -1)) <= 2


def test_a_large_file_is_streamed_in_and_out(tmp_path):
    with (tmp_path / "film").open("wb") as sparse:
        sparse.truncate(200 * MEGABYTE)
    script = """if True:
        import pathlib, tracemalloc
        from pipeline.pack import Pack, open_pack
        tracemalloc.start()
        pack = Pack()
        pack.blob_put("film", "bytes", pathlib.Path("film"))
        pack.write("game")
        open_pack("game").stream(["film"], lambda _, pieces: print(sum(map(len, pieces))))
        print(tracemalloc.get_traced_memory()[1])
    """
    size, peak = map(int, subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split())
    assert size == 200 * MEGABYTE
    assert peak < 20 * MEGABYTE
