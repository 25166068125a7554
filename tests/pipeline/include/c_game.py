"""A game with generated C, for the tests of the build systems."""

import os
import re
import shutil
from pathlib import Path

from pipeline.system.programs import HOST
from tests.game import Game, need

# What building an example in place leaves behind.
LEFTOVERS = shutil.ignore_patterns("build", ".doit-assets")

# Each file in numbers/ gives a header and a source. The sources repeat a static name, as generated code may.
GENERATOR = """
    from pipeline import Rule

    def rules(project):
        graphics = project.options["graphics"]
        return [
            Rule(
                inputs=[path],
                outputs=[project.generated / f"{path.stem}{suffix}" for suffix in (".h", ".c")],
                params={"about": f"{project.platform} {graphics}"},
            )
            for path in project.glob("numbers/*.txt")
        ]

    def generate(rule):
        name = rule.inputs[0].stem
        in_header, in_source = map(int, rule.inputs[0].read_text().split())
        macros = f'#define {name.upper()} {in_header}\\n#define ABOUT "{rule.params["about"]}"\\n'
        rule.outputs[0].write_text(f"{macros}int {name}(void);\\n")
        rule.outputs[1].write_text(f"static int n = {in_source};\\nint {name}(void) {{ return n; }}\\n")
"""


def numbers_game(folder):
    game = Game(folder / "my game")
    game.settings('[options.graphics]\nallowed = ["gl", "d3d11"]\ndefault = "gl"\n')
    game.write("generators/numbers_generator.py", GENERATOR)
    game.asset("numbers/one.txt", "1 2")
    game.asset("loose.txt", "loose")
    write_main(game, "one")
    return game


def provide_premake(game):
    """The real `premake5` where that is on PATH, and else a stand-in under plain Lua."""
    need("make", "cc")
    if not shutil.which("premake5"):
        need("lua5.4")
        stand_in = Path(__file__).with_name("premake_stand_in.lua")
        command = game.write("../bin/premake5", f'#!/bin/sh\nexec lua5.4 "{stand_in}" "$@"\n')
        command.chmod(0o755)
        game.env["PATH"] += f"{os.pathsep}{command.parent}"


def write_main(game, *names, file="main.c"):
    includes = "".join(f'#include "{name}.h"\n' for name in ("asset_pack", *names))
    prints = "".join(f'printf(" %d %d", {name.upper()}, {name}());' for name in names)
    game.write(
        file, f"#include <stdio.h>\n{includes}int main(void) {{ printf(ABOUT); {prints} return 0; }}\n"
    )


def check_edits(game, build, program, objects):
    """After each kind of edit, one `build()` gives the right program, and a second one compiles nothing."""

    def stamps():
        return {path: path.stat().st_mtime_ns for path in [*objects.rglob("*.o*"), program] if path.exists()}

    def assert_one_build(prints, compiles):
        before = stamps()
        build()
        compiled = {re.sub(r"\..*", "", path.name) for path, _ in stamps().items() - before.items()}
        assert game.run(program).output == f"{HOST} d3d11 {prints}", game.run(program).output
        assert compiled - {program.stem} == compiles, compiled

    def assert_idle():
        before = stamps()
        build()
        assert stamps() == before

    assert_one_build(prints="1 2", compiles={"main", "one"})
    assert_idle()
    game.asset("numbers/one.txt", "1 3")
    assert_one_build(prints="1 3", compiles={"one"})
    game.asset("numbers/one.txt", "4 3")
    assert_one_build(prints="4 3", compiles={"main"})

    game.asset("numbers/two.txt", "5 6")
    write_main(game, "one", "two")
    assert_one_build(prints="4 3 5 6", compiles={"main", "two"})
    assert_idle()
    game.asset("numbers/two.txt", "7 6")
    assert_one_build(prints="4 3 7 6", compiles={"main"})

    game.asset("numbers/two.txt", "broken")
    assert "numbers_generator.py" in build(fails=True).output
    (game.source / "numbers/two.txt").unlink()
    write_main(game, "one")
    assert_one_build(prints="4 3", compiles={"main"})
    assert_idle()
