"""All that a rule reads is a dependency without being declared. The cache is on, as users have it."""

import contextlib
import os
import shutil
import sqlite3
import zipfile

import pytest

from tests.game import REPOSITORY, need
from tests.generators_of_a_game import levels_that
from tests.pipeline.watch.watching import watch

GENERATOR = "generators/levels_generator.py"
A = "levels levels/a.bin"


@pytest.fixture(autouse=True)
def level(game):
    game.use_cache()
    game.asset("levels/a.txt", "a")


def writes(game, expression, top=""):
    game.write(GENERATOR, levels_that(f"output.write_text(str({expression}))", f"import subprocess\n{top}"))


def shipped(game):
    return game.shipped()["levels/a.bin"].decode().strip()


def follows(game, change, values):
    """After `change(n)`, each way of building ships `values[n]`, and a second build does nothing."""
    for step, command in enumerate([["doit"], ["doit-assets", "build"], ["doit-assets", "build"]]):
        change(step % 2)
        result = game.run(*command)
        assert shipped(game) == values[step % 2], result.output
        again = game.command("build")
        assert again.built + again.restored == []
    return result


@pytest.mark.parametrize(
    "test",
    [
        "pathlib.Path('extra').exists()",
        "os.path.isfile('extra')",
        "os.access('extra', os.R_OK)",
        "bool(list(pathlib.Path().glob('ext*')))",
        "os.path.exists('../outside/extra')",
    ],
)
def test_a_file_that_is_only_tested_for(game, test):
    writes(game, test)
    game.write("../outside/other", "")
    game.doit()  # so that the root has all its folders
    game.doit()

    def change(there):
        for path in (game.root / "extra", game.root / "../outside/extra"):
            path.touch() if there else path.unlink(missing_ok=True)

    follows(game, change, ["False", "True"])


@pytest.mark.parametrize(
    "read",
    [
        "os.stat('parts/x').st_size",
        "next(os.scandir('parts')).stat().st_size",
        "len(open('../outside').read())",
        "len((pathlib.Path.cwd().parent / 'outside').read_text())",
    ],
)
def test_a_size_and_a_file_outside_the_project(game, read):
    writes(game, read)
    result = follows(game, lambda n: [game.write(name, "x" * n) for name in ("parts/x", "../outside")], "01")
    assert result.restored == [A]


@pytest.mark.parametrize(
    "read",
    [
        "os.environ['QUALITY']",
        "os.getenv('QUALITY')",
        "os.environ.copy()['QUALITY']",
        "os.path.expandvars('$QUALITY')",
        "AT_IMPORT",
        "shiny.AT_IMPORT",
        "rule.run(['tool']).stdout.decode()",
    ],
)
def test_an_environment_variable_of_which_only_a_hash_is_kept(game, tmp_path, read):
    at_import = "import os; AT_IMPORT = os.environ['QUALITY']"
    writes(game, read, {"AT_IMPORT": at_import, "shiny.AT_IMPORT": "import shiny"}.get(read, ""))
    game.write("tools/tool.py", "import os; print(os.environ['QUALITY'])")
    game.write("../site-packages/shiny.py", at_import)
    game.write("../site-packages/shiny-1.0.dist-info/RECORD", "shiny.py,,\n")
    game.asset("levels/0.txt", "a rule that loads the library first")
    game.env["PYTHONPATH"] = str(tmp_path / "site-packages")
    game.write("dodo.py", (REPOSITORY / "dodo.py").read_text() + "\nDOIT_CONFIG['num_process'] = 1\n")
    values = ["secret-low", "secret-high"]
    follows(game, lambda n: game.env.update(QUALITY=values[n]), values)
    for record in [*game.root.glob(".doit-assets/builds/*/traces"), *game.root.glob(".doit-assets/stamps/*")]:
        assert b"secret" not in record.read_bytes()


def test_a_variable_that_a_generator_sets_reruns_nothing_and_reaches_no_other(game):
    writes(game, "os.environ.update(DRIVER='dummy') or os.environ['DRIVER'] + os.getenv('OTHERS', '')")
    game.write(
        "generators/other_generator.py",
        "import os\nos.environ['OTHERS'] = '!'\nrules = generate = lambda _: []",
    )
    game.doit()
    assert shipped(game) == "dummy"
    assert game.doit().built == []


@pytest.mark.parametrize("start", ["subprocess.check_output(['show'])", "rule.run(['show']).stdout"])
def test_a_program_on_a_search_path_that_the_rule_has_set(game, start):
    need("sh")
    writes(game, f"os.environ.update(PATH=os.path.abspath('sdk')) or {start}.decode()")
    follows(game, lambda n: game.write("sdk/show", f"#!/bin/sh\necho {n}").chmod(0o755), "01")


def test_the_home_folder_and_the_search_path_count_where_a_rule_asks_for_them(game):
    writes(
        game,
        "((pathlib.Path.home() / 'mine').exists(), bool(shutil.which('mine.exe')))",
        "import pathlib, shutil",
    )
    game.write("home/mine", "")
    game.write("home/mine.exe", "").chmod(0o755)
    search_path = game.env["PATH"]
    game.doit()
    game.env |= dict.fromkeys(["HOME", "USERPROFILE"], str(game.root / "home"))
    game.doit()
    assert shipped(game) == "(True, False)"
    game.env["PATH"] = f"{search_path}{os.pathsep}{game.root / 'home'}"
    game.doit()
    assert shipped(game) == "(True, True)"


def test_variables_and_temporary_files_that_do_not_matter_rerun_nothing(game):
    body = """
        import tempfile, subprocess
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([sys.executable, "tool.py", f"{folder}/x"], check=True)
            output.write_text(open(f"{folder}/x").read() + str(source.resolve().is_file()))
    """
    game.write(GENERATOR, levels_that(body))
    game.write("tool.py", "import sys; open(sys.argv[1], 'w').write('made')")
    game.doit()
    game.env |= {"UNRELATED": "1", "PATH": game.env["PATH"] + f"{os.pathsep}nowhere"}
    assert game.doit().built == []
    shutil.rmtree(game.built)
    assert game.doit().restored == [A]


@pytest.mark.parametrize(
    "command",
    [
        "rule.run(['sh', 'tools/conv.sh']).stdout",
        "rule.run(['conv.sh']).stdout",
        "rule.run(['sh', 'conv.sh'], cwd='tools').stdout",
        "subprocess.check_output(['tools/conv.sh'])",
        "subprocess.check_output('cd . && sh tools/conv.sh 2> log', shell=True)",
        "os.popen('tools/conv.sh | cat').read().encode()",
    ],
)
@pytest.mark.parametrize("edited", ["tools/conv.sh", "tools/lib/value.sh"])
def test_a_script_and_the_files_around_it(game, command, edited):
    need("sh")
    writes(game, f"{command}.decode()")
    script = '#!/bin/sh\n. "$(dirname "$0")/lib/value.sh"\n{}\necho $VALUE'
    game.write("tools/conv.sh", script.format("")).chmod(0o755)
    game.write("tools/lib/value.sh", "")

    def change(n):
        game.write(edited, (script if edited.endswith("conv.sh") else "{}").format(f"VALUE={n}"))

    assert follows(game, change, "01").built == [A]


def test_a_program_on_the_path_and_a_file_in_an_option(game):
    need("sh")
    writes(game, "subprocess.check_output(['show', '--from=value']).decode()")
    game.env["PATH"] += f"{os.pathsep}{game.root.parent / 'bin'}"
    program = game.write("../bin/show", "#!/bin/sh\ncat value")
    program.chmod(0o755)
    follows(game, lambda n: game.write("value", str(n)), "01")
    follows(game, lambda n: program.write_text(f"#!/bin/sh\necho new {n}"), ["new 0", "new 1"])


def test_a_python_script_that_subprocess_starts_is_seen_into_and_so_is_cached(game):
    writes(game, "subprocess.check_output([sys.executable, 'far/tool.py']).decode()")
    game.write("far/tool.py", "from helper import VALUE; print(VALUE)")
    assert follows(game, lambda n: game.write("far/helper.py", f"VALUE = {n}"), "01").restored == [A]


def test_paths_that_native_code_opens(game):
    def change(value):
        with sqlite3.connect(game.root / "items.db") as database:
            database.executescript(
                f"drop table if exists t; create table t(v); insert into t values({value})"
            )
        database.close()

    writes(game, "sqlite3.connect('items.db').execute('select v from t').fetchone()[0]", "import sqlite3")
    follows(game, change, "01")

    font = (REPOSITORY / "assets/source/fonts/pebble.ttf").read_bytes()
    renamed = font.replace("Pebble".encode("utf-16-be"), "Cobble".encode("utf-16-be")).replace(
        b"Pebble", b"Cobble"
    )
    for path in ("'fonts/' + 'ui.ttf'", "pathlib.Path('fonts/ui.ttf')"):
        writes(game, f"ImageFont.truetype({path}, 8).getname()[0][:6]", "from PIL import ImageFont")
        follows(game, lambda n: game.write("fonts/ui.ttf", [font, renamed][n]), ["Pebble", "Cobble"])


def test_rows_that_an_editor_has_only_in_a_databases_log(game):
    writes(game, "sqlite3.connect('items.db').execute('select v from t').fetchone()[0]", "import sqlite3")
    with contextlib.closing(sqlite3.connect(game.root / "items.db")) as editor:
        editor.executescript("pragma journal_mode = wal; create table t(v); insert into t values(2)")
        follows(game, lambda n: editor.executescript(f"update t set v = {n}"), "01")


def test_a_file_that_is_linked_into_the_scratch_folder(game):
    writes(game, "os.link('value', rule.scratch() / 'x') or (rule.scratch() / 'x').read_text()")
    follows(game, lambda n: game.write("value", str(n)), "01")


def test_a_link_that_is_resolved(game):
    def change(version):
        (game.root / "sdk").unlink(missing_ok=True)
        (game.root / "sdk").symlink_to(f"sdk-{version}")

    writes(game, "(pathlib.Path('sdk').resolve() / 'version').read_text()")
    for version in "01":
        game.write(f"sdk-{version}/version", version)
    follows(game, change, "01")


@pytest.mark.parametrize("hermetic", [False, True])
def test_what_another_program_made_travels_only_if_the_rule_is_hermetic(game, hermetic):
    code = levels_that("output.write_bytes(rule.run([sys.executable, '-c', 'print(1)']).stdout)")
    game.write(GENERATOR, code.replace('".bin")]', f'".bin")], hermetic={hermetic}'))
    game.doit()
    assert game.doit("built=elsewhere").restored == [A] * hermetic
    game.doit("clean")
    assert game.doit().built == [A]


def test_only_the_pipelines_code_that_a_rule_runs_counts(game, tmp_path):
    for folder in ("pipeline", "generators"):
        shutil.copytree(REPOSITORY / folder, tmp_path / "copy" / folder)
    game.env["PYTHONPATH"] = str(tmp_path / "copy")
    game.settings("[[ids]]\nname = 'asset'\nfiles = '**'")
    writes(game, "read_text(source)", "from pipeline.formats.text import read_text")
    game.doit()

    def rerun_by(file):
        with open(tmp_path / "copy" / file, "a") as code:
            code.write("\n\n")
        return game.command("build").built

    assert rerun_by("pipeline/report/page.css") == rerun_by("generators/icon.py") == []
    assert rerun_by("pipeline/formats/c_source.py") == ["ids asset.h"]
    assert rerun_by("pipeline/formats/text.py")[-1:] == [A]
    assert rerun_by("pipeline/execute/staging.py") == ["ids asset.h", A]


def test_the_watcher_follows_the_same_dependencies(game):
    need("sh")
    parts = (
        "os.path.exists('extra'), open('../outside').read(), rule.run(['sh', 'tools/a.sh']).stdout.decode()"
    )
    writes(game, f"'{{}} {{}} {{}}'.format({parts})")
    game.write("tools/a.sh", ". tools/b.sh")
    files = {"../outside": "0", "tools/b.sh": "printf 0"}
    for name, text in files.items():
        game.write(name, text)
    with watch(game) as watching:
        for name, text, expected in [
            ("extra", "", "True 0 0"),
            ("../outside", "1", "True 1 0"),
            ("tools/b.sh", "printf 1", "True 1 1"),
        ]:
            game.write(name, text)
            watching.ships("levels/a.bin", expected)


def test_the_watchers_workers_keep_no_old_file_in_a_library(game):
    writes(game, "linecache.getline('word.txt', 1)", "import linecache")
    game.write("word.txt", "old\n")
    with watch(game) as watching:
        watching.let(game.write("word.new", "new\n").replace, game.root / "word.txt")
        watching.ships("levels/a.bin", "new\n")


@pytest.mark.parametrize(
    "command",
    [
        "[sys.executable, '-u', 'scripts/show.py']",
        "['python', 'scripts/show.py']",
        "[sys.executable, '-m', 'scripts.show']",
        "[sys.executable, '-c', 'import runpy, sys; runpy.run_path(sys.argv[1])', 'scripts/show.py']",
    ],
)
def test_a_scripts_helper_however_python_is_started(game, command):
    writes(game, f"subprocess.check_output({command}).decode()")
    game.write("scripts/show.py", "exec(open('scripts/helper.py').read())")
    follows(game, lambda n: game.write("scripts/helper.py", f"print({n})"), "01")


@pytest.mark.parametrize("line", ["cat data/*.txt", "cd data && cat v.txt", "grep -rh . data"])
def test_files_that_a_shell_line_reaches(game, line):
    need("sh", "grep")
    writes(game, f"subprocess.check_output({line!r}, shell=True).decode()")
    follows(game, lambda n: game.write("data/v.txt", f"{n}\n"), "01")


def test_a_shell_lines_variable_and_a_file_that_is_not_there_yet(game):
    need("sh")
    writes(game, "rule.run(['sh', '-e', '-c', 'echo ${QUALITY}; cat extra.txt || true']).stdout.decode()")
    follows(game, lambda n: game.env.update(QUALITY=str(n)), "01")
    follows(
        game,
        lambda n: game.write("extra.txt", "!") if n else (game.root / "extra.txt").unlink(True),
        ["0", "0\n!"],
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_what_a_forked_process_reads(game):
    top = "import multiprocessing\ndef read(name):\n    return open(name).read()"
    writes(game, "multiprocessing.get_context('fork').Pool(1).apply(read, ['value'])", top)
    follows(game, lambda n: game.write("value", str(n)), "01")


def test_files_that_a_rule_writes_on_the_side_do_not_make_it_run_again(game):
    body = """
        open("convert.log", "a").write("ran")
        if not os.path.exists("side.txt"):
            shutil.copyfile(source, "side.txt")
        os.path.exists("assets/built/made by no rule")
        shutil.copyfile("side.txt", output)
    """
    game.write(GENERATOR, levels_that(body, "import shutil"))
    assert [game.doit().built for _ in range(2)] == [[A], []]


def test_a_rule_that_changes_what_it_reads_is_told_why_it_always_runs(game):
    writes(game, "open('count', 'r+').write(open('count').read() + '1')")
    game.write("count", "")
    game.doit()
    assert "count: note: levels:levels/a.bin may read this file and also changes it" in game.doit().output


@pytest.mark.parametrize("winner", ["first/helper.py", "second/helper/__init__.py"])
def test_a_module_that_comes_before_the_one_that_was_imported(game, winner):
    writes(game, "helper.VALUE", "sys.path[:0] = ['first', 'second']\nimport helper")
    game.write("second/helper.py", "VALUE = 0")
    game.write("first/other.py", "")
    follows(game, lambda n: game.write(winner, "VALUE = 1") if n else (game.root / winner).unlink(True), "01")


def test_a_module_in_a_zip_file(game):
    def change(value):
        with zipfile.ZipFile(game.root / "helpers.zip", "w") as archive:
            archive.writestr("helper.py", f"VALUE = {value}")

    writes(game, "helper.VALUE", "sys.path.insert(0, 'helpers.zip')\nimport helper")
    follows(game, change, "01")


def test_a_function_of_the_project_can_be_pickled_for_another_process(game):
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer)())"
    top = f"import cloudpickle\ndef away():\n    return os.path.basename('a/b.txt')\ncode = {code!r}"
    top += "\ncloudpickle.register_pickle_by_value(sys.modules[__name__])"
    writes(game, "rule.run([sys.executable, '-c', code], input=cloudpickle.dumps(away)).stdout.decode()", top)
    game.doit()
    assert shipped(game) == "b.txt"


def test_variables_that_dodo_py_loads_from_a_file(game):
    loading = "\nimport os\nif os.path.exists('env'):\n    os.environ['QUALITY'] = open('env').read()"
    game.write("dodo.py", (REPOSITORY / "dodo.py").read_text() + loading)
    writes(game, "os.environ.get('QUALITY')")
    follows(game, lambda n: game.write("env", "1") if n else (game.root / "env").unlink(True), ["None", "1"])


def test_the_watcher_sees_a_hidden_file_come_into_a_folder_that_a_rule_lists(game):
    writes(game, "sorted(os.listdir(source.parent))")
    with watch(game) as watching:
        game.asset("levels/.hidden", "")
        watching.ships("levels/a.bin", "['.hidden', 'a.txt']")
