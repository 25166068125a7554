"""From an asset to an object file, beside `xxd -i`; and one edit, beside a cold build."""

import random
from pathlib import Path

from tools.benchmark.harness import REPOSITORY, make_cold, project, report, timed

EMBED = '[[embed]]\nname = "editor"\nfiles = ["**"]\n'
COMPILE = "-c source/generated/editor.c -o editor.o"

CMAKE = f"""\
cmake_minimum_required(VERSION 3.20)
project(game C)
add_executable(game main.c)
include("{REPOSITORY.as_posix()}/pipeline/include/DoitAssets.cmake")
doit_assets(TARGET game)
"""


def run(folder: Path) -> None:
    one_large_file(folder / "large")
    many_small_files(folder / "small")
    one_edit(folder / "edit")


def one_large_file(root: Path) -> None:
    (project(root, EMBED) / "random.bin").write_bytes(random.Random(0).randbytes(8 << 20))
    xxd = timed(["sh", "-c", "xxd -i assets/source/random.bin > xxd.c && gcc -c xxd.c"], root, repeat=1)
    for method, compiler, note in [
        ("strings", "gcc", "(target: 12x, under 250 MB)"),
        ("incbin", "gcc", "(target: 25x)"),
        ("embed", "clang-19", ""),
        ("array", "gcc", ""),
    ]:
        command = ["sh", "-c", f"doit embed_method={method} && {compiler} {COMPILE}"]
        ours = timed(command, root, lambda: make_cold(root), repeat=1 if method == "array" else 5)
        report(f"8 MiB to an object file, {method} with {compiler}", ours, {"xxd -i and gcc": xxd}, note)


def many_small_files(root: Path) -> None:
    source, chance = project(root, EMBED), random.Random(0)
    for index in range(2000):
        (source / f"{index}.bin").write_bytes(chance.randbytes(chance.randrange(4096)))
    script = "for file in assets/source/*; do xxd -i $file; done > xxd.c && gcc -c xxd.c"
    xxd = timed(["sh", "-c", script], root, repeat=1)
    for method in ("strings", "incbin"):
        command = ["sh", "-c", f"doit embed_method={method} && gcc {COMPILE}"]
        ours = timed(command, root, lambda: make_cold(root))
        report(f"2,000 files of 2 KB to an object file, {method}", ours, {"xxd -i and gcc": xxd})


def one_edit(root: Path) -> None:
    source, chance = project(root, EMBED), random.Random(0)

    def fill(index: int) -> None:
        (source / f"{index}.bin").write_bytes(chance.randbytes(chance.randrange(50_000)))

    for index in range(2000):
        fill(index)
    (root / "main.c").write_text(
        '#include "editor.h"\nint main(void) { return !editor_find("7.bin"); }\n', "utf-8"
    )
    (root / "CMakeLists.txt").write_text(CMAKE, "utf-8")
    timed(["cmake", "-GNinja", "-Bbuild"], root, repeat=1)
    build = ["cmake", "--build", "build"]
    cold = timed(build, root, repeat=1)
    edit = timed(build, root, lambda: fill(7))
    case = "one of 2,000 files, 50 MB in all, to the linked program with CMake"
    report(case, edit, {"our cold build": cold}, "(target: 3x)")
