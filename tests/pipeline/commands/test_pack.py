import pytest

from tests.game import files_in
from tests.pipeline.pack import samples
from tests.pipeline.pack.samples import of_blobs


def test_list_shows_blobs_and_scenes(game):
    pack = samples.small()
    pack.blob_put("evil\x1b[2J", "bytes", b"")
    pack.write(game.root / "out" / "game")
    rows = [line.split() for line in game.command("pack", "list", "out/game").output.splitlines()]
    assert rows[1:3] == [["0", "0", "bytes", r"'evil\x1b[2J'"], ["5", "5", "bytes", "note"]]
    assert game.command("pack", "list", "--scenes", "out/game").output.split()[3:] == [
        "1",
        rows[3][1],
        "hall",
    ]


def test_extract_gives_every_blob_back_from_a_server(game, serve):
    pack = samples.everything()
    pack.write(game.root / "www" / "game", single=True)
    game.command("pack", "extract", f"{serve(game.root / 'www')}/game.store", "out")
    assert files_in(game.root / "out") == {key: data for key, (_, data) in pack.sources.items()}


def test_extract_replaces_a_users_file_only_when_forced(game):
    of_blobs({"a": b"packed", "b": b"other"}).write(game.root / "game")
    game.write("out/a", "mine")
    assert "--force" in game.command("pack", "extract", "game", "out", "a", fails=True).output
    assert files_in(game.root / "out") == {"a": b"mine"}
    game.command("pack", "extract", "--force", "game", "out", "a")
    game.command("pack", "extract", "game", "out")
    assert files_in(game.root / "out") == {"a": b"packed", "b": b"other"}


@pytest.mark.parametrize("key", ["../x", "a/../../x", "ROOT/x", "..\\x", "link/x", "FINE"])
def test_extract_never_writes_outside_its_folder_or_one_key_over_another(game, key):
    of_blobs({"fine": b"1", key.replace("ROOT", str(game.root)): b"2"}).write(game.root / "game")
    (game.root / "out").mkdir()
    (game.root / "out" / "link").symlink_to(game.source)
    before = files_in(game.root)
    assert "error" in game.command("pack", "extract", "--force", "game", "out", fails=True).output
    assert files_in(game.root) == before


def test_verify_names_a_damaged_blob_and_extract_leaves_no_part_of_it(game):
    _, blobs = samples.everything().write(game.root / "game")
    assert "15 blobs, 3 scenes" in game.command("pack", "verify", "game").output
    blobs.write_bytes(blobs.read_bytes().replace(b"dragon", b"dragoN"))
    assert "dragon' is damaged" in game.command("pack", "verify", "game", fails=True).output
    game.command("pack", "extract", "game", "out", fails=True)
    assert not any(b"dragoN" in data for data in files_in(game.root / "out").values())


def test_verify_finds_what_would_make_a_game_read_past_a_buffer(game):
    meta, _ = samples.everything().write(game.root / "game")
    samples.miswrite(meta, "cells", 0, "w", 33)
    assert "'cloud' reaches outside its page" in game.command("pack", "verify", "game", fails=True).output
    samples.everything().write(game.root / "game")
    samples.miswrite(meta, "layers", 2, "tiles", 0)
    assert "'grid/stamps' has a tile that" in game.command("pack", "verify", "game", fails=True).output


def test_diff_counts_only_bytes_that_the_old_pack_lacks(game):
    of_blobs({"same": b"1", "edited": b"22", "gone": b"333"}).write(game.root / "old")
    new = {"same": b"1", "edited": b"4444", "renamed": b"333", "new": b"55555", "new twin": b"55555"}
    meta, _ = of_blobs(new).write(game.root / "new", hashed=True)
    rows = [line.split(maxsplit=2) for line in game.command("pack", "diff", "old", "new").output.splitlines()]
    assert rows[1:-1] == [
        [str(meta.stat().st_size), "changed", "(metadata)"],
        ["4", "changed", "edited"],
        ["0", "removed", "gone"],
        ["5", "added", "new"],
        ["0", "added", "new twin"],
        ["0", "added", "renamed"],
    ]
    assert int(rows[-1][0]) == meta.stat().st_size + 9
    assert game.command("pack", "diff", "new", "new").output.splitlines()[1].split()[:2] == ["0", "in"]
