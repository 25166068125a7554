import io
import os
import random
import re
import shutil
import struct
import subprocess

import pytest
from PIL import Image

from tests.c_program import check_as_msvc
from tests.game import WINDOWS, Game, files_in, need
from tests.pipeline.formats.images.test_colours import display_p3
from tests.pipeline.formats.test_images import by_pypng

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
METHODS = ["strings", "array", "incbin", "embed"]
# Names that are hard to spell in C, as far as the system allows.
TRIGRAPH, QUOTE = ("9 lives/a.txt", "a%s{x}.txt") if WINDOWS else ("9 lives/??/*.txt", 'a"b\\c%s{x}.txt')
AWKWARD = {
    "every byte.bin": bytes(range(256)) * 2,
    "large.bin": random.Random(1).randbytes(130_000),
    "one line of the encoder.bin": b"\0" * 480,
    "empty.txt": b"",
    TRIGRAPH: b'??/ ??= "quoted" \\ */ \x01' + b"23\r\nno final newline\\",
    "größe/日本語.txt": "größe".encode() * 2000,
    QUOTE: b"x",
    "int": b"a keyword",
    "Z": b"sorts before lower case",
}

# Writes every asset as the program sees it, after checking what the header promises.
DUMP = """
#include "NAME.h"
#include <stdio.h>
#include <string.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif
int main(void) {
    size_t i;
#ifdef _WIN32
    _setmode(1, _O_BINARY);
#endif
    if (NAME_find("absent") || NAME_find("") || NAME_find("\\377") || NAME_find(NULL)) return 1;
    for (i = 0; i < NAME_asset_count; i++) {
        const NAME_asset *asset = &NAME_assets[i];
        if (NAME_find(asset->key) != asset) return 2;
        if ((size_t)asset->data % 16 || asset->data[asset->size]) return 3;
        if (i && strcmp(asset[-1].key, asset->key) >= 0) return 4;
        printf("%s\\n%lu\\n", asset->key, (unsigned long)asset->size);
        fwrite(asset->data, 1, asset->size, stdout);
    }
    return 0;
}
"""


def dumped(program):
    output = io.BytesIO(subprocess.run([program], capture_output=True, check=True, cwd="/").stdout)
    return {key.decode()[:-1]: output.read(int(output.readline())) for key in iter(output.readline, b"")}


def compiled(game, name, compiler, *flags, fails=False):
    need(compiler)
    main = game.write(f"{name}_main.c", DUMP.replace("NAME", name))
    program = game.root / f"{name}.exe"
    sources = [main, f"source/generated/{name}.c"]
    result = game.run(compiler, *STRICT, *flags, "-Isource/generated", *sources, "-o", program, fails=fails)
    return result.output if fails else program


def embedded(game, name="editor"):
    return dumped(compiled(game, name, "gcc" if WINDOWS else "tcc"))


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """The same files by each method, and by all of them in one pair of files."""
    game = Game(tmp_path_factory.mktemp("awkward") / "a game")
    for key, content in AWKWARD.items():
        game.asset(key, content)
    tables = [f'[[embed]]\nname = "{method}"\nmethod = "{method}"\nfiles = ["**"]\n' for method in METHODS]
    globs = ['["*.bin"]', '["*.txt"]', '["*/**"]', '["int", "Z"]']
    tables += [
        f'[[embed]]\nname = "mixed"\nmethod = "{method}"\nfiles = {files}\n'
        for method, files in zip(METHODS, globs, strict=True)
    ]
    game.settings("".join(tables))
    game.doit()
    return game


COMPILERS = {
    "gcc -std=c99": METHODS[:3],
    "g++ -std=c++11": METHODS[:3],
    "clang-19 -std=c99": [*METHODS, "mixed"],
    "clang-19 -std=c23": ["embed"],
    "clang++-19 -xc++": METHODS,
    "tcc": METHODS[:2],
}


@pytest.mark.parametrize(("command", "name"), [(key, name) for key in COMPILERS for name in COMPILERS[key]])
def test_a_program_gets_every_byte(awkward, command, name):
    assert dumped(compiled(awkward, name, *command.split())) == AWKWARD


@pytest.mark.parametrize("compiler", ["x86_64-w64-mingw32-gcc", "x86_64-w64-mingw32-g++"])
@pytest.mark.parametrize("method", METHODS[:3])
def test_a_windows_program_holds_every_byte_aligned(awkward, compiler, method):
    program = compiled(awkward, method, compiler).read_bytes()
    for key in ("large.bin", "every byte.bin", "größe/日本語.txt"):
        assert program.index(AWKWARD[key] + b"\0") % 16 == 0


@pytest.mark.parametrize("target", ["arm64-apple-macos", "i686-pc-windows-msvc", "armv7-linux-androideabi"])
def test_incbin_assembles_into_each_kind_of_object_file(awkward, target):
    need("clang-19")
    awkward.write("libc/string.h", "int strcmp(const char *, const char *);\n")
    flags = [f"--target={target}", "-Ilibc", "-Isource/generated"]
    awkward.run("clang-19", *STRICT, *flags, "-c", "source/generated/incbin.c", "-o", f"{target}.o")
    assert AWKWARD["large.bin"] + b"\0" in (awkward.root / f"{target}.o").read_bytes()


@pytest.mark.parametrize("method", METHODS)
def test_the_source_compiles_from_anywhere_with_no_flags(awkward, method, tmp_path):
    need("clang-19")
    folder = "back\\new, ü" if method == "incbin" else "ü"  # the assembler gets this path as a string
    source = shutil.copytree(awkward.generated, tmp_path / folder) / f"{method}.c"
    for path in (source, os.path.relpath(source, tmp_path)):
        awkward.run("clang-19", "-c", path, "-o", "out.o", cwd=tmp_path)
        assert AWKWARD["large.bin"] in (tmp_path / "out.o").read_bytes()


@pytest.mark.parametrize("compiler", ["gcc", "x86_64-w64-mingw32-gcc"])
def test_incbin_survives_link_time_optimisation(awkward, compiler, tmp_path):
    need(compiler)
    folder = awkward.generated
    main = awkward.write("lto.c", DUMP.replace("NAME", "incbin"))
    awkward.run(compiler, "-O2", "-flto", "-I", folder, main, folder / "incbin.c", "-o", tmp_path / "a.exe")
    assert AWKWARD["large.bin"] in (tmp_path / "a.exe").read_bytes()


def test_incbin_survives_a_remapped_file_name(awkward, tmp_path):
    need("gcc")
    flags = [f"-ffile-prefix-map={awkward.root}=/nowhere", f"-I{awkward.generated}"]
    awkward.run("gcc", *flags, "-c", awkward.generated / "incbin.c", cwd=tmp_path)
    assert AWKWARD["large.bin"] in (tmp_path / "incbin.o").read_bytes()


@pytest.mark.parametrize("method", ["embed", "incbin"])
def test_a_compiler_without_the_method_says_what_to_do(awkward, method):
    assert "Choose another method" in compiled(awkward, method, "tcc", fails=True)


def test_the_c_is_plain_ascii_in_short_lines_with_no_absolute_path(awkward):
    sources = {name: data for name, data in files_in(awkward.generated).items() if name[-2:] in (".c", ".h")}
    assert len(sources) == 10
    for data in sources.values():
        assert data.isascii()
        assert max(map(len, data.splitlines())) < 2000
        assert b"??" not in data
        assert b"a game" not in data
    assert awkward.shipped() == {}


def test_each_asset_has_a_symbol_and_a_size_that_cpp_can_link_to(game):
    need("gcc", "g++")
    game.asset("fonts/mono.ttf", b"12345")
    game.settings('[[embed]]\nname = "editor"\nfiles = ["fonts/*"]')
    game.doit()
    test = "editor_fonts_mono_ttf_size == 5 && editor_fonts_mono_ttf[4] == '5'"
    game.write("main.cpp", f'#include "source/generated/editor.h"\nint main() {{ return !({test}); }}')
    game.run("gcc", "-c", "source/generated/editor.c")
    game.run("g++", "main.cpp", "editor.o", "-o", "main")
    game.run(game.root / "main")


def test_the_whole_png_suite_arrives_as_an_independent_decoder_reads_it(game, corpus):
    sound = [path for path in sorted((corpus / "png").rglob("*.png")) if not path.name.startswith("x")]
    assert len(sound) > 150
    for path in sound:
        game.copy(path, path.name)
    game.settings('[[embed]]\nname = "editor"\nfiles = ["*.png"]\nsrgb = false')  # most state a gamma of 1
    game.doit()
    assets = embedded(game)
    for path in sound:
        size, pixels = by_pypng(path)
        assert assets[path.name] == struct.pack("<4I", *size, 4, 0) + pixels, path.name


def test_each_table_treats_its_own_files(game):
    image = Image.frombytes("RGBA", (1, 2), bytes([255, 100, 0, 128, 10, 10, 10, 255]))
    expected = {
        "channels = 4": (4, 0, [255, 100, 0, 128, 10, 10, 10, 255]),
        "channels = 3": (3, 0, [255, 100, 0, 10, 10, 10]),
        "channels = 2": (2, 0, [135, 128, 10, 255]),
        "channels = 1\nflip = true": (1, 1, [10, 135]),
        "premultiply = true": (4, 2, [128, 50, 0, 128, 10, 10, 10, 255]),
        "premultiply = true\nflip = true": (4, 3, [10, 10, 10, 255, 128, 50, 0, 128]),
    }
    for index in range(len(expected)):
        image.save(game.source / f"{index}.PNG")
    as_they_are = {
        "raw/a.png": (game.source / "0.PNG").read_bytes(),
        "raw/a.frag": b"// stays\r\n",
        "other/a.dds": b"DDS for the GPU",
        "other/a.svg": b"<svg/>",
        "other/a.ini": b"\xef\xbb\xbf; stays\r\n",
    }
    for key, content in as_they_are.items():
        game.asset(key, content)
    tables = [f'files = ["{index}.PNG"]\n{keys}' for index, keys in enumerate(expected)]
    tables += ['files = ["raw/*"]\nraw = true', 'files = ["other/*"]', 'files = ["other/a.ini"]']
    game.settings("".join(f'[[embed]]\nname = "editor"\n{table}\n' for table in tables))
    game.doit()
    assert embedded(game) == as_they_are | {
        f"{index}.PNG": struct.pack("<4I", 1, 2, channels, flags) + bytes(pixels)
        for index, (channels, flags, pixels) in enumerate(expected.values())
    }


def test_shaders_arrive_in_stages_and_follow_their_includes(game):
    main = '// c\n#version 330\n#include "tint.glsl"\n#shader vertex\nv /* c */\n#shader fragment\nf\n'
    game.asset("shaders/lit.shader", main)
    game.asset("library/tint.glsl", "old")
    game.settings('[[embed]]\nname = "editor"\nfiles = ["shaders/*.shader"]\ninclude_dirs = ["library"]')
    game.doit()
    assert embedded(game) == {
        "shaders/lit.shader#fragment": b"#version 330\n#line 1 1\nold\n#line 7 0\nf\n",
        "shaders/lit.shader#vertex": b"#version 330\n#line 1 1\nold\n#line 5 0\nv\n",
    }
    assert "editor_shaders_lit_shader_vertex_size" in (game.generated / "editor.h").read_text()
    assert game.shipped() == {}

    for key, text in [("library/tint.glsl", "edited"), ("shaders/tint.glsl", "nearer")]:
        game.asset(key, text)
        game.doit()
        assert text.encode() in embedded(game)["shaders/lit.shader#vertex"]

    (game.source / "shaders/tint.glsl").unlink()
    (game.source / "library/tint.glsl").unlink()
    assert "shaders/lit.shader:3: error: cannot find" in game.doit(fails=True).output
    game.asset("shaders/lit.shader", "alone")
    game.doit()
    assert embedded(game) == {"shaders/lit.shader": b"alone\n"}


def test_new_content_leaves_the_header_alone_and_deleted_files_come_back(game):
    game.asset("a.txt", "old")
    game.settings('[[embed]]\nname = "editor"\nfiles = ["*.txt"]')
    game.doit("embed_method=incbin")
    header = (game.generated / "editor.h").stat().st_mtime_ns
    game.asset("a.txt", "new and longer")
    game.doit("embed_method=incbin")
    assert (game.generated / "editor.h").stat().st_mtime_ns == header

    before = files_in(game.generated)
    assert len(before) == 3
    for name in before:
        (game.generated / name).unlink()
        game.doit("embed_method=incbin")
        assert files_in(game.generated) == before

    game.doit()
    assert sorted(files_in(game.generated)) == ["editor.c", "editor.h"]
    assert (game.generated / "editor.h").read_bytes() == before["editor.h"]
    (game.source / "a.txt").unlink()
    game.doit()
    assert dumped(compiled(game, "editor", "gcc")) == {}


@pytest.mark.parametrize(("method", "compiler"), [("incbin", "gcc"), ("embed", "clang-19")])
def test_make_and_ccache_never_keep_an_old_object(game, method, compiler):
    need("make", "ccache", compiler)
    game.env |= {"CCACHE_DIR": str(game.root / "ccache"), "CCACHE_SLOPPINESS": "incbin"}
    game.settings(f'[[embed]]\nname = "editor"\nfiles = ["a.txt"]\nmethod = "{method}"')
    game.write("Makefile", f"editor.o: source/generated/editor.c\n\tccache {compiler} -c $< -o $@\n")
    for content in (b"the first text", b"the other text"):
        game.asset("a.txt", content)
        game.doit()
        game.run("make")
        assert content in (game.root / "editor.o").read_bytes()


def test_bad_assets_fail_their_own_table_by_name(game):
    cases = {
        "twins": ({"a-b.txt": "1", "a_b.txt": "2"}, "twins/a-b.txt and twins/a_b.txt both have the C name"),
        "size": ({"a": "1", "a.size": "2"}, "the size of size/a and size/a.size both have the C name"),
        "asset": ({"count": "1"}, "the interface of asset_.h and asset/count both"),
        "pointer": ({"a.ttf": "version https://git-lfs.github.com/spec/v1\n"}, "a.ttf: error: this is a Git"),
        "image": ({"a.png": "text"}, "image/a.png: error: this is not an image"),
        "cycle": ({"a.vert": '\n#include "a.vert"'}, "cycle/a.vert:2: error: the includes form a cycle"),
    }
    for folder, (files, _) in cases.items():
        for name, content in files.items():
            game.asset(f"{folder}/{name}", content)
    game.asset("fine.txt", "fine")
    tables = [f'[[embed]]\nname = "{folder}_"\nfiles = ["{folder}/*"]\n' for folder in cases]
    game.settings("".join(tables) + '[[embed]]\nname = "editor"\nfiles = ["fine.txt"]')
    output = game.doit(fails=True).output
    for _, message in cases.values():
        assert message in output
    assert sorted(files_in(game.generated)) == ["editor.c", "editor.h"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('name = "my-editor"', "'my_editor' can"),
        ('name = "a"\nraw = true\nflip = true', "`raw` leaves images undecoded"),
        ('name = "a"\n[[embed]]\nname = "a"\nfiles = ["a.txt"]\nraw = true', "would hold a.txt in two forms"),
    ],
)
def test_a_mistaken_table_is_an_error_at_its_line(game, keys, message):
    game.asset("a.txt", "a")
    game.settings(f'[[embed]]\nfiles = ["a.txt"]\n{keys}')
    assert re.search(rf"assets.toml:\d+: error: .*{message}", game.doit(fails=True).output)


def many(game, keys):
    files = {f"{number}.txt": b"text %d" % number for number in range(40)}
    for key, content in files.items():
        game.asset(key, content)
    game.settings(f'[[embed]]\nname = "editor"\nfiles = "*"\n{keys}')
    game.doit()
    return files


@pytest.mark.parametrize(
    ("method", "compiler"), [("strings", "tcc"), ("incbin", "g++"), ("embed", "clang-19"), ("array", "gcc")]
)
def test_an_edit_to_a_split_table_changes_one_source_and_equals_a_clean_build(game, method, compiler):
    files = many(game, f'split = true\nmethod = "{method}"')
    before = files_in(game.generated)
    files["7.txt"] = b"TEXT 7"
    game.asset("7.txt", files["7.txt"])
    game.doit()
    after = files_in(game.generated)
    assert len([name for name in after if after[name] != before[name] and name[-2:] in (".c", ".h")]) == 1
    assert dumped(compiled(game, "editor", compiler, *game.generated.glob("editor.?.c"))) == files

    (game.source / "8.txt").unlink()
    game.doit()
    after = files_in(game.generated)
    shutil.rmtree(game.root / ".doit-assets")
    shutil.rmtree(game.generated)
    game.doit()
    assert files_in(game.generated) == after


def test_a_table_is_one_source_unless_it_is_split(game):
    assert many(game, "") == embedded(game)


@pytest.mark.parametrize("language", ["/TC", "/TP"])
def test_the_sources_compile_in_microsofts_dialect(awkward, language):
    check_as_msvc(awkward, language, [awkward.generated / f"{method}.c" for method in METHODS])


def test_images_that_grow_much_as_pixels_are_a_warning(game):
    Image.new("RGB", (1024, 1024)).save(game.source / "sky.png")
    tables = {"pixels": "", "accepted": "warn_larger = false", "files": "raw = true"}
    game.settings(
        "".join(f'[[embed]]\nname = "{name}"\nfiles = "*"\n{keys}\n' for name, keys in tables.items())
    )
    output = game.doit("embed_method=incbin").output
    assert "sky.png: warning: as pixels, the images of 'pixels' grow from 0.00 MB to 4.2 MB" in output
    assert output.count(": warning: ") == 1


def test_a_colour_profile_changes_colours_but_not_data(game):
    for name in ("colour", "data"):
        Image.new("RGB", (1, 1), (200, 100, 50)).save(game.source / f"{name}.png", icc_profile=display_p3())
    tables = ['files = "colour.png"', 'files = "data.png"\nsrgb = false']
    game.settings("".join(f'[[embed]]\nname = "editor"\nchannels = 3\n{table}\n' for table in tables))
    game.doit()
    pixels = {key: list(data[16:]) for key, data in embedded(game).items()}
    assert pixels == {"colour.png": pytest.approx([215, 93, 31], abs=2), "data.png": [200, 100, 50]}
