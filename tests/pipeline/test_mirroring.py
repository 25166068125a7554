import os
import shutil
import unicodedata

import pytest

from tests.game import WINDOWS, files_in
from tests.generators_of_a_game import add_kinds


def test_everything_but_clutter_python_and_authoring_files_is_mirrored(game):
    shipped = ["a.png", "deep/er/b.OGG", "README"]
    left_out = [
        "tool.py",
        "art.PSD",
        "x.blend",
        ".hidden",
        ".git/config",
        "Thumbs.db",
        "a.png~",
        "#a#",
        "a.bak",
    ]
    for key in shipped + left_out:
        game.asset(key, key)
    game.doit()
    assert game.shipped() == {key: key.encode() for key in shipped}


def test_extensions_also_and_ignore_choose_what_is_mirrored(game):
    for key in ["a.PNG", "b.ogg", "c.txt", "wip/d.png", "script.py", "e.png"]:
        game.asset(key, key)
    add_kinds(game)
    game.settings("""
        [project]
        ignore = ["wip/**"]
        [mirror]
        extensions = ["png", ".ogg"]
        also = ["script.py", "e.png"]
        [[convert]]
        files = ["e.png"]
    """)
    game.doit()
    assert list(game.shipped()) == ["a.PNG", "b.ogg", "e.out", "e.png", "script.py"]


def test_names_that_mean_something_to_doit_or_a_shell_are_just_names(game):
    stems = ["a=b", "50%", "{x}", "a[1]", "-x", "a b", "a*", "a:b", "%(targets)s", "$(x)", "日本語"]
    stems = [stem for stem in stems if not (WINDOWS and stem in ("a*", "a:b"))]
    add_kinds(game)
    game.settings('[[convert]]\nfiles = ["*.txt"]\n[[join]]\nfiles = ["a[1].txt"]')
    for stem in stems:
        game.asset(f"{stem}.txt", stem)
        game.asset(f"{stem}/{stem}.png", stem)
    game.doit()
    expected = {name: stem.encode() for stem in stems for name in (f"{stem}.out", f"{stem}/{stem}.png")}
    assert game.shipped() == {**expected, "all.list": b"a[1].txt=a[1]"}
    assert game.doit("-a", "assets:convert:a%3Db.out").built == ["convert a=b.out"]


def test_globs_descend_only_by_two_stars_and_ignore_the_case_of_extensions(game):
    for key in ["a.txt", "b.TXT", "sub/c.txt", "sub/skip.txt", "Other/d.txt", "e.md"]:
        game.asset(key, "")
    add_kinds(game)
    game.settings("""
        [[join]]
        name = "top"
        files = "*.txt"
        [[join]]
        name = "all"
        files = ["**/*.{txt,md}", "!**/skip.*"]
        [[join]]
        name = "typed"
        files = ['.\\sub\\c.txt', "Other/", "other/**", "b.txt"]
    """)
    assert "assets.toml:10: warning: 'other/**' matches no file" in game.doit().output
    keys = {
        name: (game.built / name).read_text().replace("=", "").split() for name in ("top", "all", "typed")
    }
    assert keys["top"] == ["a.txt", "b.TXT"]
    assert keys["all"] == ["Other/d.txt", "a.txt", "b.TXT", "e.md", "sub/c.txt"]
    assert keys["typed"] == ["Other/d.txt", "b.TXT", "sub/c.txt"]


def test_keys_are_composed_unicode_however_the_source_is_spelt(game):
    game.asset(unicodedata.normalize("NFD", "café/é.dat"), "x")
    game.doit()
    assert game.shipped() == {unicodedata.normalize("NFC", "café/é.dat"): b"x"}
    assert game.doit().built == []


def test_links_are_followed(game):
    game.write("art/a.dat", "a")
    (game.source / "folder").symlink_to(game.root / "art")
    (game.source / "file.dat").symlink_to(game.root / "art/a.dat")
    game.command("build")
    game.write("art/a.dat", "b")
    game.command("build")
    assert game.shipped() == {"file.dat": b"b", "folder/a.dat": b"b"}
    assert not (game.built / "file.dat").is_symlink()


@pytest.mark.parametrize(
    ("target", "problem"), [("..", "loop"), ("link", "loop"), ("gone", "broken"), ("../../built", "overlap")]
)
def test_a_link_that_cannot_be_followed_is_an_error(game, target, problem):
    game.asset("sub/a.dat", "a")
    game.doit()
    (game.source / "sub/link").symlink_to(target)
    output = game.doit(fails=True).output
    assert "assets/source/sub/link: error: " in output and problem in output


def test_a_name_that_is_not_unicode_is_an_error(game):
    game.asset(os.fsdecode(b"caf\xe9.dat"), "x")
    assert "not valid UTF-8" in game.doit(fails=True).output
    game.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "Use a UTF-8 locale" in game.doit(fails=True).output


def test_names_that_windows_cannot_hold_are_a_warning_for_that_platform(game):
    for key in ["aux.png", "what?.png", "dot./a.png", "auxiliary.png"]:
        game.asset(key, "x")
    assert "warning" not in game.doit("platform=linux").output
    assert game.doit("platform=windows").output.count("warning: Windows cannot hold") == 3


def test_a_pipe_gets_utf_8_whatever_the_code_page(game):
    game.asset("日本語.dat", "x")
    game.env["PYTHONIOENCODING"] = "cp437"
    assert "日本語" in game.doit().output


def test_the_corpus_is_mirrored_and_cleaned(game, corpus):
    shutil.copytree(corpus, game.source, dirs_exist_ok=True, copy_function=shutil.copyfile)
    game.doit("-n", "8", "platform=windows")
    shipped = game.shipped()
    originals = {path.relative_to(corpus).as_posix(): path for path in corpus.rglob("*") if path.is_file()}
    assert {key.rpartition(".")[2] for key in originals.keys() - shipped.keys()} <= {"aseprite", "ase"}
    assert all(originals[key].read_bytes() == content for key, content in shipped.items())
    game.doit("clean")
    assert not game.built.exists()


def test_a_glob_below_the_root_ignores_broken_links_that_it_does_not_match(game):
    game.write("a.h", "")
    (game.root / "compile_commands.json").symlink_to("build/compile_commands.json")
    (game.root / "include").symlink_to(".")
    generator = """
        def rules(project):
            assert project.glob("*.h", below=project.root) == [project.root / "a.h"]
            return []
        def generate(rule): ...
    """
    game.write("generators/headers_generator.py", generator)
    game.doit()


@pytest.mark.parametrize(
    "table", ["", "[[pack]]\nname = 'game'\nfiles = '*'", "[[embed]]\nname = 'a'\nfiles = '*'"]
)
def test_an_lfs_pointer_is_refused_wherever_it_would_ship(game, table):
    game.asset("theme.ogg", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n")
    game.settings(table)
    for _ in range(2):
        assert "theme.ogg: error: this is a Git LFS pointer" in game.command("build", fails=True).output
    assert game.shipped() == {}


@pytest.mark.parametrize("kind", ["audio", "video", "textures", "models", "fonts", "data", "icon", "shaders"])
def test_licences_and_readmes_under_a_kinds_glob_ship_as_they_are(game, kind):
    papers = [
        "all/LICENSE",
        "all/Read Me.txt",
        "all/deep/kenney_license.md",
        "all/credits.txt",
        "all/OFL.txt",
    ]
    for key in papers:
        game.asset(key, "words")
    game.settings(f"[[{kind}]]\nfiles = 'all/**'")
    game.doit("strict=1")
    assert sorted(game.shipped()) == sorted(papers)


@pytest.mark.parametrize(
    ("glob", "packed"),
    [
        ("**", ["LICENSE.txt", "a.json"]),
        ("*.{json,py}", ["a.json", "mod.py"]),
        ("work.blend", ["work.blend"]),
    ],
)
def test_a_pack_holds_back_authoring_and_python_files_unless_a_glob_names_them(game, glob, packed):
    for key in ("a.json", "LICENSE.txt", "work.blend", "mod.py"):
        game.asset(key, "{}")
    game.settings(f"[[pack]]\nname = 'game'\nfiles = '{glob}'")
    game.doit()
    listed = game.command("pack", "list", "assets/built/game").output
    assert sorted(key for key in files_in(game.source) if key in listed) == packed


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        ("[[audio]]", "assets.toml:1: warning: this table names no files"),
        ("[[atlas]]\nname = 'a'", "assets.toml:1: warning: this table names no files"),
        (
            "[[ids]]\nname = 'a'\nfiles = '*'\nintermediate = true",
            "assets.toml:4: warning: this table writes nothing",
        ),
    ],
)
def test_a_table_or_a_key_that_does_nothing_is_a_warning(game, table, warning):
    game.asset("a.dat", "a")
    game.settings(table)
    assert warning in game.doit().output
