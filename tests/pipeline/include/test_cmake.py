import shutil

import pytest
from PIL import Image

from pipeline.system.programs import HOST
from tests.game import REPOSITORY, WINDOWS, files_in, install_in, need
from tests.pipeline.include.c_game import LEFTOVERS, check_edits, numbers_game, write_main

MODULE = (REPOSITORY / "pipeline/include/DoitAssets.cmake").as_posix()


@pytest.fixture
def game(tmp_path):
    need("cmake", "ninja", "gcc" if WINDOWS else "cc")
    return numbers_game(tmp_path)


def configure(game, text, *arguments, languages="C", **how):
    start = f'cmake_minimum_required(VERSION 3.20)\nproject(game {languages})\ninclude("{MODULE}")\n'
    game.write("CMakeLists.txt", start + text)
    return game.run("cmake", "-B", "my build", *arguments, **how)


def build(game, *arguments, **how):
    return game.run("cmake", "--build", "my build", "--parallel", "4", *arguments, **how)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_one_build_after_an_edit_is_enough(game, generator):
    text = "add_executable(game main.c)\ndoit_assets(TARGET game OPTIONS graphics=d3d11)"
    configure(game, text, "-G", generator)
    binary = game.root / "my build"
    game.write(binary / "game_assets/built/stray.txt", "swept")
    check_edits(game, lambda **how: build(game, **how), binary / ("game.exe" if WINDOWS else "game"), binary)
    assert files_in(binary / "game_assets/built") == {"loose.txt": b"loose"}
    assert not game.built.exists()


@pytest.mark.parametrize("generator", ["Ninja Multi-Config", "Unix Makefiles"])
def test_targets_have_their_own_options_or_share_one_build(game, generator):
    game.write("editor/CMakeLists.txt", "add_executable(editor ../main.c)\ndoit_assets(TARGET editor)")
    text = """
        add_executable(game main.c)
        add_executable(server main.c)
        doit_assets(TARGET game server OPTIONS graphics=d3d11 BUILT data)
        add_subdirectory(editor)
    """
    configure(game, text, "-G", generator)
    binary = game.root / "my build"
    game.write(binary / "data/save.txt", "kept")
    build(game, "--config", "Debug")
    game.asset("numbers/two.txt", "3 4")
    write_main(game, "one", "two")
    for config in ["Release", "Debug"] if "Multi" in generator else [""]:
        build(game, "--config", config or "Debug")
        assert game.run(binary / config / "game").output == f"{HOST} d3d11 1 2 3 4"
        assert game.run(binary / config / "server").output == f"{HOST} d3d11 1 2 3 4"
        assert game.run(binary / "editor" / config / "editor").output == f"{HOST} gl 1 2 3 4"
    assert files_in(binary / "data") == {"loose.txt": b"loose", "save.txt": b"kept"}


def test_a_broken_asset_stops_only_the_targets_that_use_it(game):
    need("c++")
    game.write("main.cpp", '#include "one.h"\nint main() { return one() - 2; }\n')
    game.write("tool.cpp", "int main() {}\n")
    text = "add_executable(game main.cpp)\nadd_executable(tool tool.cpp)\ndoit_assets(TARGET game)"
    configure(game, text, "-GNinja", languages="CXX")
    game.asset("numbers/one.txt", "broken")
    build(game, "--target", "tool")
    assert "The assets did not build" in build(game, fails=True).output
    game.asset("numbers/one.txt", "1 2")
    build(game, "--clean-first")
    game.run(game.root / "my build/game")


def test_a_windows_toolchain_puts_the_icon_into_the_executable(game):
    need("x86_64-w64-mingw32-gcc", "x86_64-w64-mingw32-windres", "wrestool")
    game.settings((game.root / "assets.toml").read_text() + '[[icon]]\nfiles = "icon.png"\npixel_art = true')
    Image.new("RGB", (16, 16), "red").save(game.source / "icon.png")
    toolchain = ["-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc"]
    configure(game, "add_executable(game main.c)\ndoit_assets(TARGET game)", "-GNinja", *toolchain)
    for colour in [(255, 0, 0), (0, 0, 255)]:
        Image.new("RGB", (16, 16), colour).save(game.source / "icon.png")
        build(game)
        game.run("wrestool", "--extract", "--type=14", "--name=1", "--output=found.ico", "my build/game.exe")
        with Image.open(game.root / "found.ico") as icon:
            assert icon.convert("RGB").getcolors() == [(256 * 256, colour)]


def test_the_toolchain_gives_the_platform_and_the_embed_method(game):
    need("clang-19")
    shutil.rmtree(game.root / "generators")
    text = "add_library(game main.c)\ndoit_assets(TARGET game)"
    web = ["-DCMAKE_SYSTEM_NAME=WASI", "-DCMAKE_C_COMPILER=clang-19", "-DCMAKE_C_COMPILER_TARGET=wasm32"]
    configure(game, text, "-GNinja", *web, "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY")
    assert (
        "platform=web;embed_method=embed" in (game.root / "my build/game_assets/settings.cmake").read_text()
    )


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        ("TARGET gaem", "no target 'gaem'"),
        ("TARGET game OPTIONS d3d11", "name=value"),
        ("TARGET game OPTIONS graphics=metal", "d3d11"),
        ("TARGET game OPTIONS graphics=$<CONFIG>", "generator expressions"),
        (
            "TARGET game BUILT a)\ndoit_assets(TARGET tool BUILT a OPTIONS graphics=d3d11",
            "Another doit_assets",
        ),
    ],
)
def test_a_wrong_call_is_explained(game, call, problem):
    text = f"add_library(game main.c)\nadd_library(tool main.c)\ndoit_assets({call})"
    assert problem in configure(game, text, "-GNinja", "-DCMAKE_C_COMPILER_FORCED=ON", fails=True).output


@pytest.mark.parametrize(
    ("compiler", "flags", "method"),
    [("gcc", "", "incbin"), ("clang-19", "-flto -ffile-prefix-map=/=x", "embed"), ("tcc", "", "strings")],
)
def test_the_example_compiles_and_runs(game, tmp_path, compiler, flags, method):
    need(compiler)
    example = shutil.copytree(REPOSITORY / "examples/cmake", tmp_path / "example", ignore=LEFTOVERS)
    toolchain = ["-GNinja", f"-DCMAKE_C_COMPILER={compiler}", f"-DCMAKE_C_FLAGS={flags}"]
    assert f"embeds with: {method}" in game.run("cmake", "-B", "build", *toolchain, cwd=example).output
    game.run("cmake", "--build", "build", cwd=example)
    assert game.run(example / "build/hello").output == "Hello from inside the executable.\n"


def test_the_documented_lines_work_from_a_home_of_any_name(game, tmp_path):
    install_in(game, tmp_path / "José")
    lines = (REPOSITORY / "examples/cmake/CMakeLists.txt").read_text("utf-8").split("\n\n")[1]
    game.write("find.cmake", f'{lines}\nmessage("${{DOIT_ASSETS_DIR}}")')
    assert "/Jos" in game.run("cmake", "-P", "find.cmake").output


def test_a_dependency_that_ninja_would_build_too_late_is_refused(tmp_path):
    need("cmake", "ninja")
    game = numbers_game(tmp_path)
    lines = [
        "cmake_minimum_required(VERSION 3.20)\nproject(game C)\nadd_executable(game main.c)",
        f'include("{MODULE}")\ndoit_assets(TARGET game)',
        "add_custom_target(tool)\nadd_dependencies(game_assets tool)",
    ]
    game.write("CMakeLists.txt", "\n".join(lines))
    assert (
        "With Ninja, game_assets is built before"
        in game.run("cmake", "-GNinja", "-Bbuild", fails=True).output
    )
