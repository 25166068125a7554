"""What is restored, what really runs, and what the cache may take of the disk."""

import os
import random
import re
import shutil

import pytest

from tests.game import REPOSITORY, WINDOWS, files_in
from tests.generators_of_a_game import JOIN, add_kinds, in_a_shell_once, levels_that
from tests.pipeline.watch.watching import watch

GENERATOR = "generators/levels_generator.py"
A, B = "levels levels/a.bin", "levels levels/b.bin"
BYTES = levels_that("output.write_bytes(source.read_bytes())")


def test_going_back_restores_each_kind_of_output_and_an_idle_build_loads_no_cache(game):
    add_kinds(game)
    body = "output.write_text(source.read_text()); output.chmod(0o755); rule.warn('odd', output, 3, 'Look.')"
    game.write(GENERATOR, levels_that(body))
    game.settings("[[split]]\nfiles = '*.book'\nintermediate = true\n[[join]]\nfiles = 'built:*.page'")
    game.asset("b.book", "one two")
    game.asset("c.dat", "c")
    first = game.doit()
    right = game.shipped()
    for key, text in {"levels/a.txt": "x", "b.book": "three"}.items():
        game.asset(key, text)
    assert game.doit().restored == []
    for key, text in {"levels/a.txt": "a", "b.book": "one two"}.items():
        game.asset(key, text)
    back = game.doit()
    assert back.restored == ["join all.list", A, "split b-*.page"]
    assert "3 restored, 1 up to date in" in back.output
    assert game.shipped() == right
    assert os.access(game.built / "levels/a.bin", os.X_OK)
    assert WINDOWS or not os.access(game.built / "all.list", os.X_OK)  # where any file may run
    warning = "assets/built/levels/a.bin:3: warning: odd\n  Look."
    assert warning in first.output and warning in back.output
    assert "was last restored from the cache" in game.command("why", "all.list").output

    game.env["PYTHONVERBOSE"] = "1"
    idle = "\n".join(re.findall(r"(?m)^import \S+|.*up to date", game.doit().output))
    assert "4 up to date" in idle and "pipeline.tasks" in idle
    assert "pipeline.store" not in idle and "sqlite" not in idle


def test_a_restored_output_can_be_reused_by_the_next_run(game):
    body = "rule.reuse(output, source.read_bytes()[:1]) or (print('encoding'), output.write_text('made'))"
    game.write(GENERATOR, levels_that(body))
    assert "encoding" in game.doit().output
    shutil.rmtree(game.built)
    assert game.doit().restored == [A]
    game.asset("levels/a.txt", "another")
    result = game.doit()
    assert result.built == [A] and "encoding" not in result.output


def test_a_hit_needs_the_same_reads_code_tools_and_libraries(game, tmp_path):
    body = "import shiny, helper; output.write_text(open('part').read() + rule.run(['tool']).stdout.decode())"
    game.write(GENERATOR, levels_that(body))
    files = {"part": "1", "tools/tool.py": "print(1)", "generators/helper.py": "", GENERATOR: None}
    files = {
        name: game.write(name, text) if text is not None else game.root / name for name, text in files.items()
    }
    game.write("../site/shiny.py", "")
    library = game.write("../site/shiny-1.0.dist-info/RECORD", "shiny.py,,\n").parent
    game.env["PYTHONPATH"] = str(tmp_path / "site")
    game.doit()
    right, originals = game.shipped(), {path: path.read_bytes() for path in files.values()}
    for path, original in originals.items():
        path.write_bytes(original + b"\n# more")
        assert game.doit().built == [A], path
    upgraded = library.rename(library.with_name("shiny-2.0.dist-info"))
    assert game.doit().built == [A]
    upgraded.rename(library)
    for path, original in originals.items():
        path.write_bytes(original)
    assert game.doit().restored == [A]
    assert game.shipped() == right


def test_a_rule_that_is_forced_forgotten_failed_or_checked_really_runs(game):
    top = "raw = sys.modules[os.name].environ  # past `os`, and so unseen"
    body = (
        "output.write_bytes(raw.get(b'UNSEEN') or raw['UNSEEN'].encode()); return source.read_text() != '!'"
    )
    game.write(GENERATOR, levels_that(body, top))

    def build(value, *arguments, **how):
        game.env["UNSEEN"] = value
        game.doit(*arguments, **how)
        return game.shipped()["levels/a.bin"].decode()

    build("first")
    assert build("forced", "-a") == "forced"
    shutil.rmtree(game.built)
    assert build("unused") == "forced"
    game.doit("clean")
    assert build("cleaned") == "cleaned"
    game.doit("forget")
    assert build("forgotten") == "forgotten"
    game.asset("levels/a.txt", "!")
    build("failing", fails=True)
    game.asset("levels/a.txt", "a")
    assert build("mended") == "mended"
    game.env["UNSEEN"] = "checked"
    assert "differs" in game.command("check", fails=True).output
    shutil.rmtree(game.built)
    assert build("unused") == "mended"


@pytest.mark.parametrize("file", ["assets/source/levels/a.txt", "part", "tools/tool.py"])
def test_a_result_whose_inputs_changed_while_it_ran_is_not_kept(game, file):
    edit = in_a_shell_once(f"echo 2 >> {file}")
    read = "output.write_text(source.read_text() + open('part').read() + str(rule.run(['tool']).stdout))"
    game.write(GENERATOR, levels_that("\n".join([read, edit, read]), "import subprocess"))
    game.write("part", "1")
    game.write("tools/tool.py", "import atexit; atexit.register(lambda: print(number)); number = 1")
    original = (game.root / file).read_bytes()
    game.doit()
    assert b"2" in game.shipped()["levels/a.bin"]
    game.write(file, original)
    shutil.rmtree(game.built)
    assert game.doit().built == [A]


def test_watch_restores_an_edit_that_is_undone(game):
    with watch(game) as watching:
        game.asset("levels/a.txt", "b")
        watching.ships("levels/a.bin", "B")
        game.asset("levels/a.txt", "a")
        watching.says(f"restored {A}")
        watching.ships("levels/a.bin", "A")


def test_the_sample_game_is_restored_into_another_checkout_and_other_folders(game, checkout, tmp_path):
    shutil.rmtree(game.root / "generators")
    shutil.rmtree(game.source)
    game.copy(REPOSITORY / "assets/source", ".")
    for name in ("assets.toml", "source/player.h"):
        game.write(name, (REPOSITORY / name).read_bytes())
    game.env["DOIT_ASSETS_CACHE_FOLDER"] = str(tmp_path / "cache")
    rules = [line for line in game.doit().built if not line.startswith("mirror")]
    other = checkout()
    result = other.doit("built=out/data", "generated=source/made")
    assert result.restored == rules and len(rules) > 10
    assert files_in(other.root / "out/data") == game.shipped()
    assert files_in(other.root / "source/made") == files_in(game.generated)
    assert str(game.root).encode() not in b"".join(files_in(tmp_path / "cache").values())


def test_a_tool_named_by_its_whole_path_is_this_checkouts_own(game, checkout, tmp_path):
    game.write(GENERATOR, levels_that("output.write_bytes(rule.run([os.path.abspath('tool.py')]).stdout)"))
    game.write("tool.py", "print(1, end='')")
    game.asset("levels/b.txt", "b")
    game.env["DOIT_ASSETS_CACHE_FOLDER"] = str(tmp_path / "cache")
    game.doit("-n", "1")
    other = checkout()
    other.write("tool.py", "print(2, end='')")
    other.doit()
    assert other.shipped() == {"levels/a.bin": b"2", "levels/b.bin": b"2"}


def test_an_output_that_spells_out_a_folder_is_not_restored_for_another(game, checkout, tmp_path):
    add_kinds(game)
    game.write(GENERATOR, levels_that("output.write_text(str(source))"))
    game.write("generators/join_generator.py", JOIN.replace("rule.key(path)", "path.parent.name"))
    game.settings("[project]\nbuilt = 'assets/built/{platform}'\n[[join]]\nfiles = 'built:*.dat'")
    game.asset("b.dat", "b")
    game.env["DOIT_ASSETS_CACHE_FOLDER"] = str(tmp_path / "cache")
    game.doit("platform=linux")
    other = checkout()
    other.doit("platform=web")
    assert other.shipped()["web/all.list"] == b"web=b"
    assert other.shipped()["web/levels/a.bin"] == bytes(other.source / "levels/a.txt")


def test_a_hit_needs_the_same_libraries_and_listings_in_a_python_tool(game, tmp_path):
    game.write(GENERATOR, levels_that("output.write_bytes(rule.run(['tool']).stdout)"))
    game.write("tools/tool.py", "import os, shiny, bare; print(shiny.N, bare.N, *os.listdir('parts'))")
    game.write("../site/shiny.py", "N = 1")
    game.write("../loose/bare.py", "N = 1")
    library = game.write("../site/shiny-1.0.dist-info/RECORD", "shiny.py,,\n").parent
    part = game.write("parts/x", "")
    game.env["PYTHONPATH"] = f"{tmp_path / 'site'}{os.pathsep}{tmp_path / 'loose'}"

    def rebuilt():
        shutil.rmtree(game.built, ignore_errors=True)
        game.doit()
        return game.shipped()["levels/a.bin"].strip()

    assert rebuilt() == b"1 1 x"
    game.write("../site/shiny.py", "N = 2  # longer, or within one second Python would keep the old .pyc")
    library.rename(library.with_name("shiny-2.0.dist-info"))
    assert rebuilt() == b"2 1 x"
    game.write("../loose/bare.py", "N = 2")
    assert rebuilt() == b"2 2 x"
    part.rename(part.with_name("y"))
    assert rebuilt() == b"2 2 y"
    part.with_name("y").rename(part)
    assert game.doit().restored == [A]


@pytest.mark.parametrize("size", [50_000, 200_000])
def test_the_least_recently_used_results_go_first(game, size):
    game.write(GENERATOR, BYTES)
    limit = int(size * 3.5) + 20_000
    game.settings(f"[cache]\nmax_size = {limit}")
    restored = []
    for version in "abcadab":
        game.asset("levels/a.txt", version * size)
        restored += [version] * len(game.doit().restored)
        assert sum(map(len, files_in(game.root / ".doit-assets/cache").values())) <= limit
    assert restored == ["a", "a"]


def test_info_trim_and_clear_leave_other_files_alone(game):
    game.write(GENERATOR, BYTES)
    game.settings("[cache]\nfolder = 'kept'\nmax_size = '1.5 GB'")
    mine = [game.write(f"kept/{name}", "mine") for name in ("notes.txt", "blobs-2/notes.txt")]
    for name in "abc":
        game.asset(f"levels/{name}.txt", name * 100_000)
    game.doit()
    assert re.fullmatch(
        r"the cache in kept: 3 results, 3\d\d kB of 1.5 GB\n", game.command("cache", "info").output
    )
    assert "removed 1 result\n" in game.command("cache", "trim", "250", "kB").output
    assert "removed 2 results\n" in game.command("cache", "clear").output
    assert sorted(path for path in (game.root / "kept").rglob("*") if path.is_file()) == sorted(mine)
    shutil.rmtree(game.built)
    assert len(game.doit().built) == 3


@pytest.mark.parametrize("harm", ["index", "row", "body", "no folder"])
def test_a_damaged_cache_costs_one_warning_even_under_strict(game, harm):
    game.write(GENERATOR, BYTES)
    game.asset("levels/a.txt", "a small level")
    for name in "bc":
        game.asset(f"levels/{name}.txt", random.Random(name).randbytes(100_000))
    game.doit()
    right, folder = game.shipped(), game.root / ".doit-assets/cache"
    index = folder / "store-2.sqlite"
    if harm == "index":
        index.write_bytes(index.read_bytes()[:5000])
    elif harm == "row":
        index.write_bytes(index.read_bytes().replace(b"small", b"large").replace(b"b.bin", b"x.bin"))
    elif harm == "body":
        for body in (folder / "blobs-2").iterdir():
            os.truncate(body, 1000)
    else:
        shutil.rmtree(folder)
        folder.touch()
    shutil.rmtree(game.built)
    assert game.doit("strict=true").output.count("warning") == 1
    assert game.shipped() == right
    if harm != "no folder":
        shutil.rmtree(game.built)
        healed = game.doit()
        assert len(healed.restored) == 3 and "warning" not in healed.output


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("max_size = '1,5 GB'", "assets.toml:2: error: [cache] max_size: '1,5 GB' is not a size"),
        ("shraed = 'x'", "Did you mean 'shared'?"),
        ("folder = 'assets/built/cache'", "a cache cannot lie in assets/built"),
        ("shared = 'assets/source/cache'", "a cache cannot lie in assets/source"),
    ],
)
def test_wrong_settings_are_refused(game, table, message):
    game.settings(f"[cache]\n{table}")
    assert message in game.command("cache", "info", fails=True).output
