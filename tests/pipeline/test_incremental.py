"""Given a build, then a change: exactly these rules run, and the outputs are right."""

import os
import py_compile
import re
import shutil
import sys
import time

import pytest

from tests.generators_of_a_game import LEVELS, add_kinds, in_a_shell_once, levels_that

GENERATOR = "generators/levels_generator.py"
A, B = "levels levels/a.bin", "levels levels/b.bin"


@pytest.fixture(params=["doit", "doit-assets build"])
def build(request, game):
    """Builds, and says what ran. `doit-assets build` always starts with a valid stamp."""
    game.write(GENERATOR, LEVELS)
    game.asset("levels/a.txt", "a")
    game.asset("levels/b.txt", "b")

    def run(*arguments, **how):
        result = game.run(*request.param.split(), "-n", "1", *arguments, **how)
        if request.param != "doit" and not result.code:
            assert game.command("build", *arguments, **how).built == []
        return result.built

    return run


def replace_keeping_mtime(path, content):
    status = path.stat()
    path.write_text(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_content_decides_and_not_time_stamps(game, build):
    loose, level = game.asset("c.dat", "c"), game.source / "levels/a.txt"
    build()
    os.utime(level, (1, 1))
    os.utime(loose)
    assert build() == []
    replace_keeping_mtime(level, "x")
    replace_keeping_mtime(loose, "y")
    assert build() == [A, "mirror c.dat"]
    assert game.shipped() == {"c.dat": b"y", "levels/a.bin": b"X", "levels/b.bin": b"B"}


def test_an_output_that_comes_out_the_same_keeps_its_mtime_and_wakes_nothing(game, build):
    add_kinds(game)
    game.settings("[[join]]\nfiles = ['built:**']")
    build()
    before = (game.built / "levels/a.bin").stat().st_mtime_ns
    game.asset("levels/a.txt", "A")
    assert build() == [A]
    assert (game.built / "levels/a.bin").stat().st_mtime_ns == before


def test_a_changed_truncated_or_deleted_output_is_built_again(game, build):
    game.asset("c.dat", "c")
    build()
    right = game.shipped()
    replace_keeping_mtime(game.built / "levels/a.bin", "X")
    os.truncate(game.built / "c.dat", 0)
    (game.built / "levels/b.bin").unlink()
    assert build() == [A, B, "mirror c.dat"]
    assert game.shipped() == right


def test_files_leave_a_glob_swap_names_change_case_and_become_folders(game, build):
    add_kinds(game)
    game.settings("[[join]]\nfiles = ['built:levels/*']")
    game.asset("thing", "file")
    build()
    a, b, spare = (game.source / "levels" / name for name in ("a.txt", "b.txt", "spare"))
    a.rename(spare), b.rename(a), spare.rename(b)
    (game.source / "thing").unlink()
    game.asset("thing/inside", "folder")
    build()
    assert game.shipped()["all.list"] == b"levels/a.bin=B\nlevels/b.bin=A"
    assert game.shipped()["thing/inside"] == b"folder"
    b.unlink()
    a.rename(spare).rename(a.with_name("A.txt"))  # Wine ignores a change of case alone
    shutil.rmtree(game.source / "thing")
    game.asset("thing", "file")
    build()
    assert game.shipped() == {"all.list": b"levels/A.bin=B", "levels/A.bin": b"B", "thing": b"file"}
    assert not (game.root / ".doit-assets/trash").exists()


def test_an_undeclared_read_is_a_dependency_until_it_is_no_longer_read(game, build):
    body = "output.write_text(''.join(open(name).read() for name in source.read_text().split()[1:]))"
    game.write(GENERATOR, levels_that(body))
    game.asset("levels/a.txt", "include part.inc")
    game.write("part.inc", "one")
    build()
    game.write("part.inc", "two")
    assert build() == [A]
    assert game.shipped()["levels/a.bin"] == b"two"
    game.asset("levels/a.txt", "nothing")
    (game.root / "part.inc").unlink()
    assert build() == [A]


def test_a_listed_folder_and_a_file_that_is_not_there_yet_are_dependencies(game, build):
    body = """
        rule.depends_on("later") if source.stem == "a" else os.listdir("parts")
        output.touch()
    """
    game.write(GENERATOR, levels_that(body))
    game.write("parts/one", "")
    build()
    game.write("later", "")
    assert build() == [A]
    game.write("parts/two", "")
    assert build() == [B]


def test_an_imported_module_is_seen_by_every_rule_of_a_worker_and_despite_its_pyc(game, build):
    game.write(GENERATOR, levels_that("from generators import helper; output.write_text(helper.word())"))
    helper = game.write("generators/helper.py", "def word(): return 'one'")
    py_compile.compile(helper)
    build()
    replace_keeping_mtime(helper, "def word(): return 'two'")
    assert build() == [A, B]
    assert set(game.shipped().values()) == {b"two"}


def test_a_read_that_a_module_caches_counts_for_every_rule(game, build):
    top = "import functools\npalette = functools.cache(lambda: open('palette').read())"
    game.write(GENERATOR, levels_that("output.write_text(palette())", top))
    game.write("palette", "red")
    build()
    game.write("palette", "blue")
    assert build() == [A, B]


def test_a_setting_a_tool_or_a_library_reruns_only_the_rules_that_use_it(game, build, tmp_path):
    add_kinds(game)
    game.asset("c.md", "c")
    game.settings("[[convert]]\nfiles = ['*.md']")
    body = "import shiny; output.write_bytes(rule.run(['tool']).stdout if source.stem == 'a' else b'')"
    game.write(GENERATOR, levels_that(body))
    game.write("tools/tool.py", "print(1)")
    game.write("../site/shiny.py", "")
    record = game.write("../site/shiny-1.0.dist-info/RECORD", "shiny.py,,\n")
    game.write("../site/shiny-1.0.dist-info/METADATA", "Name: shiny\n")
    game.env["PYTHONPATH"] = str(tmp_path / "site")
    build()
    game.write("tools/tool.py", "print(2)")
    assert build() == [A]
    record.parent.rename(record.parent.with_name("shiny-2.0.dist-info"))
    assert build() == [A, B]
    game.settings("[[convert]]\nfiles = ['*.md', 'c.md']\ntag = ''")
    assert build("platform=ios") == []
    game.settings("[[convert]]\nfiles = ['*.md']\ntag = '+'")
    assert build() == ["convert c.out"]


def test_rules_are_asked_on_every_build(game, build):
    code = levels_that("output.write_text(rule.params['v'])")
    game.write(GENERATOR, code.replace('".bin")]', '".bin")], params={"v": os.environ["VERSION"]}'))
    for version in "12":
        game.env["VERSION"] = version
        assert build() == [A, B]


@pytest.mark.parametrize("file", ["assets/source/levels/a.txt", "part.inc"])
@pytest.mark.parametrize("reverted", [False, True])
def test_an_edit_while_the_rule_runs_is_not_recorded_as_built(game, file, reverted):
    edit = in_a_shell_once(f"echo new > {file}")
    read = "text = source.read_text() + open('part.inc').read()"
    body = [read, edit, *([read] if reverted else []), "output.write_text(text)"]
    game.write(GENERATOR, levels_that("\n".join(body), "import subprocess"))
    game.asset("levels/a.txt", "old")
    game.write("part.inc", "old")
    game.command("build")
    if reverted:
        game.write(file, "old")
    assert game.command("build").built == [A]
    assert (b"new" in game.shipped()["levels/a.bin"]) != reverted


def test_a_failed_rule_keeps_its_last_output_runs_again_and_costs_its_dependants_nothing(game, build):
    add_kinds(game)
    game.settings("[[join]]\nfiles = ['built:**']")
    game.write(
        GENERATOR, levels_that("output.write_text(source.read_text()); return source.read_text() != '!'")
    )
    build()
    good = game.shipped()
    game.asset("levels/a.txt", "!")
    build(fails=True)
    build(fails=True)
    assert game.shipped() == good
    game.asset("levels/a.txt", "a")
    assert build() == [A]


def test_a_moved_or_copied_checkout_rebuilds_nothing(game, build, tmp_path):
    build()
    shutil.copytree(game.root, tmp_path / "copy")
    game.root.rename(tmp_path / "moved")
    assert build(cwd=tmp_path / "moved") == []
    assert game.doit(cwd=tmp_path / "copy").built == []


def test_copies_of_read_only_sources_can_be_replaced(game):
    game.write(GENERATOR, levels_that("shutil.copy(source, output)", "import shutil"))
    for key in ("levels/a.txt", "b.dat"):
        game.asset(key, "x").chmod(0o444)
    game.doit()
    assert all((game.built / key).stat().st_mode & 0o200 for key in ("levels/a.bin", "b.dat"))


def test_a_file_that_vanishes_after_the_scan_is_no_error(game):
    game.asset("a.dat", "a")
    game.asset("saving", "temporary")
    game.write(GENERATOR, "import os; os.remove('assets/source/saving')" + LEVELS)
    game.doit()
    assert game.shipped() == {"a.dat": b"a"}


@pytest.mark.parametrize(
    ("body", "helper"),
    [
        ("text = rule.run(['tool']).stdout.decode()", "tools/helper.py"),
        ("import runpy; text = runpy.run_path('far/helper.py')['TEXT']", "far/helper.py"),
        ("text = load('far/helper.py').TEXT", "far/helper.py"),
        (
            "sys.path.append(os.path.abspath('../common')); from helper import TEXT as text",
            "../common/helper.py",
        ),
    ],
)
def test_python_code_is_a_dependency_however_it_is_loaded(game, build, body, helper):
    top = """
        import importlib.util

        def load(path):
            spec = importlib.util.spec_from_file_location("helper", path)
            spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
            return module
    """
    game.write(GENERATOR, levels_that(f"{body}\noutput.write_text(text)", top))
    game.write("tools/tool.py", "from helper import TEXT; print(TEXT, end='')")
    game.write("word", "1")
    py_compile.compile(path := game.write(helper, "TEXT = 'a' + open('word').read()"))
    build()
    replace_keeping_mtime(path, "TEXT = 'b' + open('word').read()")
    build()
    assert set(game.shipped().values()) == {b"b1"}
    game.write("word", "2")
    build()
    assert set(game.shipped().values()) == {b"b2"}
    assert build() == []


def test_a_module_that_is_imported_only_if_it_exists_is_a_dependency(game, build):
    top = "try:\n    from overrides import TEXT\nexcept ImportError:\n    TEXT = 'default'"
    game.write(GENERATOR, levels_that("output.write_text(TEXT)", top))
    build()
    game.write("overrides.py", "TEXT = 'own'")
    assert build() == [A, B]


def test_build_takes_up_a_save_without_loading_doit_and_says_what_doit_would(game):
    game.write(
        GENERATOR, levels_that("output.write_text(source.read_text()); return source.read_text() != '!'")
    )
    game.settings("[mirror]\nalso = 'nothing*'")
    keys = ["levels/a.txt", "levels/b.txt", "deep/c.dat"]
    for key in keys:
        game.asset(key, "0")

    def after(edited, text, *command):
        for key in edited:
            game.asset(key, text)
        time.sleep(0.05)  # a file as new as the build gets no stamp
        result = game.run(sys.executable, "-X", "importtime", "-m", *command, fails=text == "!")
        lines = [line for line in result.output.splitlines() if not line.startswith("import time")]
        return (
            result.code,
            sorted(re.sub(r" in [\d.]+ s$", "", line) for line in lines),
            "doit.task" in result.output,
        )

    for edited, text in ((keys[:1], "1"), (keys[1:], "2"), (keys[:1], "!")):
        after(keys, "0", "doit")
        code, lines, _ = after(edited, text, "doit")
        after(keys, "0", "doit")
        assert after(edited, text, "pipeline", "build") == (code, lines, False)
    after(keys, "0", "doit")
    assert [after([key], "3", "pipeline", "build")[2] for key in keys] == [False] * 3
    assert set(game.shipped().values()) == {b"3"}
