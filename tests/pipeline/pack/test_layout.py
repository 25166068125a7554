"""What derives from the record definitions, and the readers as source that others compile."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.game import REPOSITORY, need, need_npm
from tests.pipeline.pack import samples
from tests.pipeline.pack.readers import INCLUDE, c_reader, compile_driver
from tools import pack_layout

WINDOWS_HEADERS = Path("/usr/include/wine/wine")
WARNINGS = ["-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Wshadow", "-Wcast-qual", "-Wdouble-promotion"]


@pytest.mark.parametrize("name", pack_layout.PARTS)
def test_nothing_has_drifted_from_the_records(name):
    assert (REPOSITORY / name).read_text("utf-8") == pack_layout.derived(name), "run tools.pack_layout"


@pytest.mark.parametrize(
    "compiler",
    [
        "gcc -std=c99",
        "g++ -xc++ -std=c++11",
        "clang-19 -std=c99",
        "clang-19 -xc++ -std=c++20",
        "x86_64-w64-mingw32-gcc -std=c99 -include windows.h",
    ],
)
def test_the_header_compiles_without_a_warning(compiler):
    need(compiler.split()[0])
    command = [*compiler.split(), *WARNINGS, "-Werror", "-fsyntax-only", "-I", INCLUDE]
    source = [] if "-xc++" in command else ["-xc"]
    subprocess.run([*command, *source, "-"], input=b'#include "asset_pack.h"\n', check=True)


@pytest.mark.parametrize("target", ["x86_64", "i686"])
@pytest.mark.parametrize("language", ["/TC", "/TP"])
def test_the_header_compiles_as_for_msvc(target, language, tmp_path):
    """Clang takes MSVC's options, types and layouts, and Wine's headers stand in for Microsoft's."""
    need("clang-19")
    if not WINDOWS_HEADERS.is_dir():
        pytest.skip("libwine-dev is not installed")
    # Microsoft's fopen is deprecated, which Visual Studio's default /sdl makes an error.
    (tmp_path / "game.c").write_text(
        "#include <stdio.h>\n__declspec(deprecated dllimport) FILE *fopen(const char *, const char *);\n"
        '#include "asset_pack.h"\nint load(asset_pack *pack) { return asset_pack_open_file(pack, "game"); }\n'
    )
    folders = ["/imsvc", WINDOWS_HEADERS / "msvcrt", "/imsvc", WINDOWS_HEADERS / "windows", "/I", INCLUDE]
    clang = ["clang-19", "--driver-mode=cl", f"--target={target}-pc-windows-msvc", "/W4", "/WX", language]
    subprocess.run([*clang, *folders, "/c", "game.c"], cwd=tmp_path, check=True)


def test_the_header_works_under_tcc(tmp_path):
    need("tcc")
    samples.small().write(tmp_path / "game")
    reader = c_reader(compile_driver(tmp_path, "tcc"), "file")
    reader.open(tmp_path / "game")
    assert reader.blob(*reader.keys_near("hall", 0, 0, 50)) == b"\x01\x02\x03\xff" * 8
    reader.stop()


def test_the_type_declarations_accept_right_use_and_refuse_wrong(tmp_path):
    compiler = need_npm("typescript") / "bin" / "tsc"
    shutil.copy(INCLUDE / "asset_pack.d.ts", tmp_path)
    (tmp_path / "game.ts").write_text("""
        import { open_pack, PackError, TILE_MASK, type Layer } from "./asset_pack.js";
        declare global { class URL { href: string } interface RequestInit {} interface Response {} }
        export async function play(): Promise<number> {
            const pack = await open_pack("game", { timeout: 5 });
            const layers: readonly Layer[] = pack.layers("hall");
            const trips: number = await pack.prefetch(pack.keys_near("hall", 0, 0, -1));
            // @ts-expect-error
            layers[0].kind === "tile";
            // @ts-expect-error
            pack.pages.get("mobs").w;
            return trips + (pack.blob(layers[0].blob)[0] & TILE_MASK) + pack.objects("hall")[0].points[0].x;
        }
        export const gone = (error: unknown) => error instanceof PackError && error.code === "mismatch";
    """)
    options = [
        "--strict",
        "--noEmit",
        "--target",
        "es2022",
        "--lib",
        "es2022",
        "--moduleResolution",
        "bundler",
    ]
    subprocess.run(["node", compiler, *options, "game.ts"], cwd=tmp_path, check=True)
