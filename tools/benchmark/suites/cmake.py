"""What the assets add to `cmake --build`, beside the usual way: one custom command for each file."""

import shutil
import subprocess
from pathlib import Path

from tools.benchmark.harness import REPOSITORY, project, report, timed

COUNT = 10_000
START = """\
cmake_minimum_required(VERSION 3.20)
project(game C)
add_executable(game main.c)
"""
OURS = f"""\
include("{REPOSITORY.as_posix()}/pipeline/include/DoitAssets.cmake")
doit_assets(TARGET game)
"""
CUSTOM_COMMANDS = """\
file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE "${CMAKE_SOURCE_DIR}" assets/source/*)
foreach(asset IN LISTS assets)
  add_custom_command(OUTPUT ${asset} COMMAND cp "${CMAKE_SOURCE_DIR}/${asset}" ${asset}
    DEPENDS "${CMAKE_SOURCE_DIR}/${asset}")
endforeach()
list(TRANSFORM assets PREPEND "${CMAKE_BINARY_DIR}/")
add_custom_target(assets ALL DEPENDS ${assets})
"""


def run(folder: Path) -> None:
    results = {}
    for name, text in {"ours": OURS, "custom commands": CUSTOM_COMMANDS}.items():
        root = folder / name.replace(" ", "-")
        source = project(root)
        for index in range(COUNT):
            (source / str(index // 100)).mkdir(exist_ok=True)
            (source / f"{index // 100}/{index}.txt").write_text(f"{index}\n" * 100)
        (root / "main.c").write_text("int main(void) { return 0; }\n")
        (root / "CMakeLists.txt").write_text(START + text)
        subprocess.run(["cmake", "-GNinja", "-Bbuild"], cwd=root, check=True, stdout=subprocess.DEVNULL)

        def add_one(source: Path = source) -> None:
            shutil.copyfile(source / "0/0.txt", source / f"new{len(list(source.iterdir()))}.txt")

        build = ["cmake", "--build", "build"]
        results[name] = {
            "first build": timed(build, root, repeat=1),
            "nothing changed": timed(build, root, repeat=7),
            "one asset added": timed(build, root, add_one),
        }
    for case, ours in results["ours"].items():
        peers = {"custom commands": results["custom commands"][case]}
        report(f"CMake and Ninja, {COUNT:,} assets, {case}", ours, peers)
