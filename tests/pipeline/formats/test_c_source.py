import math
import os
import struct
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.errors import AssetError
from pipeline.formats import c_source
from pipeline.formats.c_source import Names, comment, identifier, string_literal
from tests.game import need

TEXTS = [
    b"",
    bytes(range(256)) * 40,
    b"\x001\x017\n8",
    b"??/ ??= what??!",
    b'*/ /* "quoted" \\',
    b"*\\\n/ *??/\n/",
    "日本語 é \u202e 🎲".encode(),
]
INTEGERS = [0, -1, 2**31 - 1, -(2**31), 2**31, 2**53 + 1, 2**63 - 1, -(2**63)]
FLOATS = [0.1, -0.0, 3.0, 1e22, 5e-324, 1.7976931348623157e308, math.inf, -math.inf]
NAMES = ["2d", "class", "int", "linux", "NULL", "größe", "名前", "+", "a b/c.d", "__LINE__", "_Bool", "_id"]


@pytest.mark.parametrize(
    "compiler",
    ["gcc -std=c99", "gcc -std=gnu2x", "g++ -std=c++11 -xc++", "clang-19 -std=c99", "tcc"],
)
def test_a_compiler_reads_back_every_value(compiler, tmp_path):
    need(compiler.split()[0])
    members = "".join(f"int {identifier(name)};\n" for name in NAMES)
    header = c_source.header_file("a b/2.h", f"struct names {{\n{members}}};", ["<math.h>"], origin="*/\n")
    body = ""
    for text in TEXTS:
        body += f"{comment(text.decode('latin-1'))}\nPUT(char, [] = {string_literal(text)})\n"
    body += "".join(f"PUT(long long, = {c_source.integer_literal(value)})\n" for value in INTEGERS)
    body += f"PUT(unsigned long long, = {c_source.integer_literal(2**64 - 1)})\n"
    body += "".join(f"PUT(double, = {c_source.float_literal(value)})\n" for value in FLOATS)
    body += f"PUT(float, = {c_source.float_literal(3, single=True)})\n"
    put = "#define PUT(type, ...) { static const type v __VA_ARGS__; fwrite(&v, sizeof v, 1, stdout); }"
    source = c_source.source_file(f"{put}\nint main(void) {{\n{body}}}", ["<stdio.h>", "a.h", "a.h"])
    (tmp_path / "a.h").write_text(header, "ascii")
    (tmp_path / "a.c").write_text(source, "ascii")

    flags = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
    subprocess.run([*compiler.split(), *flags, "a.c", "-o", "a"], cwd=tmp_path, check=True)

    expected = b"".join(text + b"\0" for text in TEXTS)
    expected += struct.pack(f"={len(INTEGERS)}qQ{len(FLOATS)}df", *INTEGERS, 2**64 - 1, *FLOATS, 3)
    assert subprocess.check_output([tmp_path / "a"]) == expected.replace(b"\n", os.linesep.encode())


def test_no_piece_of_a_literal_is_too_long_for_msvc():
    assert max(map(len, string_literal(b"\xff" * 5000).splitlines())) < 2000


def test_pieces_can_be_the_rows_of_an_array():
    assert string_literal(b"a" * 480 + b"\0c", separator=" ").endswith(r'a" "\000c"')


@pytest.mark.parametrize(
    ("parts", "name"),
    [
        (["editor", "fonts/mono.ttf"], "editor_fonts_mono_ttf"),
        (["editor", "2d/class"], "editor_2d_class"),
        (["Damage (max)"], "Damage_max"),
        (["2d"], "_2d"),
        (["class"], "class_"),
        (["cafe\u0301"], "cafe"),
        (["剣.png"], "u5263_png"),
        (["+"], "u002B"),
    ],
)
def test_names_are_what_a_programmer_would_guess(parts, name):
    assert identifier(*parts) == name


@given(st.text(), st.booleans())
def test_any_text_gives_a_name(text, upper):
    name = identifier(text, upper=upper)
    assert name.isascii() and name.isidentifier() and name not in c_source.RESERVED


@given(
    st.lists(st.text() | st.text("aZ_09") | st.text("a_ /.é1")),
    st.sampled_from(["items", "int", "2d", "", "_"]),
)
def test_a_column_at_once_is_the_same_as_one_by_one(texts, prefix):
    assert c_source.string_literals(texts) == [string_literal(text) for text in texts]
    assert c_source.constants(prefix, texts) == [identifier(prefix, text, upper=True) for text in texts]


@pytest.mark.parametrize("name", ['a".h', "a\n#error .h", "a??/.h"])
def test_a_file_name_cannot_break_out_of_its_include(name):
    with pytest.raises(AssetError, match="C cannot include"):
        c_source.source_file("", [name])


def test_two_sources_of_one_name_are_both_named():
    names = Names()
    names.claim(identifier("a-b.png"), "a-b.png")
    with pytest.raises(AssetError, match=r"a-b\.png and a_b\.png both have the C name a_b_png"):
        names.claim(identifier("a_b.png"), "a_b.png")
