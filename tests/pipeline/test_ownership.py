"""The pipeline deletes or overwrites only bytes that it wrote."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.game import files_in
from tests.generators_of_a_game import LEVELS, add_kinds

GENERATOR = "generators/levels_generator.py"


def trashed(game):
    return sorted(files_in(game.root / ".doit-assets/trash").values())


@pytest.fixture
def built(game):
    game.write(GENERATOR, LEVELS)
    game.asset("levels/a.txt", "a")
    game.asset("deep/er/b.dat", "b")
    game.doit()
    return game


def test_an_orphan_goes_with_the_folders_that_it_leaves_empty(built):
    (built.source / "deep/er/b.dat").unlink()
    assert built.doit().output.splitlines()[-1].startswith("1 removed, 1 up to date")
    assert os.listdir(built.built) == ["levels"]
    (built.root / GENERATOR).unlink()
    built.doit()
    assert built.shipped() == {"levels/a.txt": b"a"}
    assert trashed(built) == []


def test_edited_outputs_go_to_a_trash_that_never_overwrites(built):
    for edit in ("first", "second"):
        built.write("assets/built/levels/a.bin", edit)
        assert "assets/built/levels/a.bin: note: the pipeline did not write this" in built.doit().output
    built.write("assets/built/deep/er/b.dat", "orphan")
    (built.source / "deep/er/b.dat").unlink()
    built.doit()
    built.write("assets/built/levels/a.bin", "cleaned")
    built.doit("clean")
    assert trashed(built) == [b"cleaned", b"first", b"orphan", b"second"]


def test_a_file_or_folder_in_an_outputs_way_goes_to_the_trash(game):
    game.asset("file", "a")
    game.asset("folder/b", "b")
    game.write("out/file/mine", "one")
    game.write("out/folder", "two")
    game.doit("built=out")
    assert files_in(game.root / "out") == {"file": b"a", "folder/b": b"b"}
    assert trashed(game) == [b"one", b"two"]


@pytest.mark.parametrize("command", [[], ["clean"]])
def test_nothing_is_written_or_removed_through_a_link_in_the_built_folder(built, command):
    shutil.rmtree(built.built / "deep")
    (built.built / "deep").symlink_to(built.source / "deep")
    sources = files_in(built.source)
    built.doit(*command)
    built.doit("clean")
    assert files_in(built.source) == sources


def test_only_a_swept_folder_loses_other_files(game):
    game.asset("a.dat", "a")
    for path in ("assets/built/x/stray", "assets/built/.git/HEAD", "out/mine", "source/generated/mine.h"):
        game.write(path, path)
    game.doit()
    assert sorted(os.listdir(game.built)) == [".git", "a.dat"]
    game.settings("[project]\nsweep = true")
    game.doit("built=out")
    assert trashed(game) == [b"assets/built/x/stray"]
    game.doit("built=out", "sweep=true")
    assert trashed(game) == [b"assets/built/x/stray", b"out/mine"]
    assert (game.generated / "mine.h").exists()


def test_sweeping_spares_another_configuration_inside_the_folder(built):
    built.doit("built=assets/built/other/web")
    for _ in range(2):
        assert "assets/built/other/web: note: this is the output folder" in built.command("build").output
    assert "other/web/levels/a.bin" in built.shipped()


def test_the_folders_of_an_abandoned_configuration_go(game):
    game.asset("a.dat", "a")
    game.settings("[project]\nbuilt = 'assets/built/{platform}'")
    for platform in ("linux", "web"):
        game.doit(f"platform={platform}")
    game.write("assets/built/web/a.dat", "edited")
    game.settings("")
    game.doit()
    assert game.shipped() == {"a.dat": b"a"} and os.listdir(game.built) == ["a.dat"]
    assert trashed(game) == [b"edited"]


def test_generated_code_that_lost_records_left_behind_goes_or_is_named(game):
    own = LEVELS.replace('project.built_path(path, ".bin")', 'project.generated / f"{path.stem}.inc"')
    game.write(GENERATOR, own)
    level = game.asset("levels/old.txt", "a")
    game.settings("[[ids]]\nname = 'old'\nfiles = '**'")
    game.doit()
    shutil.rmtree(game.root / ".doit-assets")
    level.rename(level.with_stem("new"))
    game.settings("[[ids]]\nname = 'fresh'\nfiles = '**'")
    assert "source/generated/old.inc" in game.doit().output
    assert sorted(os.listdir(game.generated)) == ["fresh.h", "new.inc", "old.inc"]


def test_a_project_that_the_first_release_built_builds_on(game):
    frozen = Path(__file__).with_name("frozen") / "first-release"
    for folder, place in {
        "assets-folder": "assets",
        "source-folder": "source",
        "records": ".doit-assets",
    }.items():
        shutil.copytree(frozen / folder, game.root / place, dirs_exist_ok=True)
    game.settings((frozen / "assets.toml").read_bytes())
    add_kinds(game)
    (game.source / "gone.dat").unlink()
    game.asset("book.md", "x")
    game.asset("a.dat", "edited")
    game.doit()
    assert game.shipped() == {"a.dat": b"edited", "book-0.out": b"x"}
    game.doit("clean")
    assert not game.built.exists() and not game.generated.exists() and trashed(game) == []


def test_the_last_plan_for_a_folder_wins(built):
    built.doit("generated=elsewhere")
    (built.source / "levels/a.txt").unlink()
    built.command("build", "generated=elsewhere")
    built.asset("levels/a.txt", "a")
    assert built.command("build").built == ["levels levels/a.bin"]
    assert trashed(built) == []


@pytest.mark.parametrize("breakage", ["generator", "source"])
def test_nothing_is_removed_when_planning_fails_and_clean_still_works(built, breakage):
    before = built.shipped()
    built.write(GENERATOR, "broken") if breakage == "generator" else shutil.rmtree(built.source)
    built.doit(fails=True)
    assert built.shipped() == before
    built.write("assets/built/mine", "mine")
    assert sorted(built.doit("clean", "--dry-run").output.splitlines()) == [
        f"would remove assets/built/{key}" for key in ("deep/er/b.dat", "levels/a.bin")
    ]
    assert len(built.shipped()) == 3
    built.doit("clean")
    assert os.listdir(built.built) == ["mine"]


@pytest.mark.parametrize(
    ("argument", "problem"),
    [
        ("built=.", "holds the project"),
        ("generated=..", "holds the project"),
        ("built=assets", "overlaps the source folder"),
        ("built=assets/source/out", "overlaps the source folder"),
        ("built=alias", "overlaps the source folder"),
        ("built=.doit-assets/out", "overlaps the pipeline's records"),
        ("generated=assets/built", "the same folder"),
        ("built=dodo.py", "is not a folder"),
    ],
)
def test_dangerous_output_folders_are_refused_before_anything_is_written(game, argument, problem):
    game.asset("a.dat", "a")
    (game.root / "alias").symlink_to(game.source)
    assert problem in game.doit(argument, "sweep=true", fails=True).output
    assert not (game.root / ".doit-assets").exists()


@pytest.mark.parametrize("damage", ["deleted", "emptied", "halved", "garbled"])
def test_lost_or_damaged_records_cost_only_time(built, damage):
    add_kinds(built)
    built.asset("book.md", "x y")
    built.settings("[[split]]\nfiles = ['book.md']\n[[convert]]\nfiles = ['built:*.page']")
    built.command("build")
    before = {key: (built.built / key).stat().st_mtime_ns for key in built.shipped()}
    for name, data in files_in(built.root / ".doit-assets").items():
        garbled = data.replace(b"a", b"b").replace(b"doit-bssets", b"doit-assets")
        built.write(
            f".doit-assets/{name}", {"halved": data[: len(data) // 2], "garbled": garbled}.get(damage, b"")
        )
    if damage == "deleted":
        shutil.rmtree(built.root / ".doit-assets")
    built.command("build")
    assert {key: (built.built / key).stat().st_mtime_ns for key in built.shipped()} == before
    built.doit("clean")
    assert not built.built.exists()
    assert trashed(built) == []


def test_a_ledger_of_format_1_still_opens(game):
    game.write("assets/built/old.dat", "old")
    game.write(
        ".doit-assets/folders/b215c55a3528064f/ledger",
        "doit-assets ledger 1\n"
        '95c97f72817757f0 {"old.dat":["mirror:.","1bcbfc1be90c1b300f3ca07a8cc8bf40",""]}',
    )
    game.doit()
    assert game.shipped() == {}
    assert trashed(game) == []


def test_outputs_may_lie_on_another_volume(built):
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == built.root.stat().st_dev:
        pytest.skip("/dev/shm is not a second volume")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        Path(folder, "stray").write_text("mine")
        built.doit(f"built={folder}", "sweep=true")
        assert files_in(Path(folder)) == built.shipped()
        assert trashed(built) == [b"mine"]


@pytest.mark.parametrize("records", ["kept", "lost"])
def test_a_link_to_identical_files_is_replaced_by_the_files(built, records):
    before = built.shipped()
    shutil.rmtree(built.built / "deep")
    (built.built / "deep").symlink_to(built.source / "deep")
    if records == "lost":
        shutil.rmtree(built.root / ".doit-assets")
    built.doit()
    assert built.shipped() == before and not (built.built / "deep").is_symlink()
