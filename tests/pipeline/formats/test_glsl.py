import os
import random
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.errors import AssetError
from pipeline.formats import glsl
from tests.game import need


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def preprocess(folder, main, files=None):
    write(folder, {"main.glsl": main, **(files or {})})
    stages = glsl.preprocess(folder / "main.glsl", [folder / "library", folder], lambda place: None)
    return {stage: shader.text() for stage, shader in stages.items()}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("int/**/a; // b\nint c;", "int a;\nint c;\n"),
        ("a /* 1\n2\n3 */ b\nc\n", "a\n\n b\nc\n"),
        ("a // /* b\nc /* // */ d /*/ e */\n", "a\nc   d\n"),
        ("// a \\\nstill the comment\nb\n", "\n\nb\n"),
        ("#define A 1 \\\n + 2\nb\n", "#define A 1  + 2\n\nb\n"),
        ("#define A 1 /*\n*/ + 2\nb\n", "#define A 1   + 2\n\nb\n"),
        ("/* Licence\n */\n#version 300 es\nb\n", "#version 300 es\n\n\nb\n"),
        ('/* #include "gone"\n#shader x */ a\n', "\n a\n"),
        ('#if 0\n#include "gone"\n#endif\n', "#if 0\n\n#endif\n"),
        ("#ifndef __cplusplus\n#else\n#include <cstdint>\n#endif", "#ifndef __cplusplus\n#else\n\n#endif\n"),
        ("#version 450\n#extension GL_GOOGLE_include_directive : require\na\n", "#version 450\n\na\n"),
    ],
)
def test_comments_go_and_each_line_keeps_its_number(tmp_path, source, expected):
    assert preprocess(tmp_path, source) == {"": expected}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_the_editor_that_saved_a_shader_makes_no_difference(tmp_path, encoding, newline):
    def saved(*lines):
        return newline.join(lines).encode(encoding)

    main = saved("#version 330 // größe", '#include "a.glsl"', "#define B \\", "2")
    assert preprocess(tmp_path, main, {"a.glsl": saved("int a;")}) == {
        "": "#version 330\n#line 1 1\nint a;\n#line 3 0\n#define B 2\n"
    }


@pytest.mark.parametrize("comment", ["© Müller".encode("cp1252"), "一覧表".encode("cp932")])
def test_a_comment_may_be_in_any_code_page(tmp_path, comment):
    assert preprocess(tmp_path, b"int a; // " + comment + b"\r\nint b;") == {"": "int a;\nint b;\n"}


def test_includes_are_found_beside_the_includer_then_in_the_folders(tmp_path):
    main = '#include "x//a.glsl" // c\n # include <x//b.glsl>\n#include "x\\c.glsl"\n#include "/d.glsl"'
    files = {
        "x/a.glsl": '#include "d.glsl"\n#include "e.glsl"',
        "x/b.glsl": "b",
        "x/c.glsl": '#include "../e.glsl"',
        "x/d.glsl": "near",
        "library/d.glsl": "library_d",
        "library/e.glsl": "library_e",
        "e.glsl": "top",
    }
    text = preprocess(tmp_path, main, files)[""]
    assert re.findall(r"^\w+", text, re.MULTILINE) == ["near", "library_e", "b", "top", "library_d"]


def test_each_stage_gets_the_shared_lines_its_own_includes_and_its_version_first(tmp_path):
    main = 'both\n#shader vertex\n#version 330\n#include "a"\n#shader Fragment\n#version 410\n#include "a"\nf'
    assert preprocess(tmp_path, main, {"a": "#version 450\n#pragma once\na"}) == {
        "vertex": "#version 330\n#line 1 0\nboth\n#line 3 1\na\n",
        "fragment": "#version 410\n#line 1 0\nboth\n#line 3 1\na\n#line 8 0\nf\n",
    }


def random_project(chance):
    """Files that include each other under conditions, with and without guards; each word tells its line."""
    files = {}
    for index in range(5):
        lines, depth = [], 0
        for _ in range(chance.randint(3, 12)):
            choices = [
                f"word{index} __LINE__ /* a\n b */ __LINE__",
                "",
                "// c",
                f"#ifdef {chance.choice('YN')}",
            ]
            choices += [f'#include "{chance.randint(index + 1, 4)}"'] * 3 if index < 4 else []
            choices += ["#endif", f"#elif defined({chance.choice('YN')})"] * bool(depth)
            lines.append(chance.choice(choices))
            depth += lines[-1].startswith("#if") - (lines[-1] == "#endif")
        lines += ["#endif"] * depth + [f"end{index} __LINE__"]
        guarded = [f"#ifndef G{index}", f"#define G{index}", *lines, "#endif"]
        if index and chance.random() < 0.6:
            # glslang has no `#pragma once`, so it gets the guard where we may get that.
            files[str(index)] = guarded, chance.choice([guarded, ["#pragma once", "", *lines]])
        else:
            files[str(index)] = lines, lines
    return files


@pytest.mark.parametrize("seed", range(8))
def test_glslang_sees_the_same_words_on_the_same_lines_as_when_it_includes_by_itself(tmp_path, seed):
    need("glslangValidator")

    def words(path):
        command = ["glslangValidator", "-E", "-S", "frag", "-DY", path]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return re.sub("#.*", "", output).split()

    main = "#version 450\n#extension GL_GOOGLE_include_directive : require\n"
    main += '#include "0"\n#include "1"\n__LINE__\n'
    project = random_project(random.Random(seed))
    theirs, ours = ({name: "\n".join(both[side]) + "\n" for name, both in project.items()} for side in (0, 1))
    write(tmp_path / "theirs", {"main.glsl": main, **theirs})
    write(tmp_path, {"result": preprocess(tmp_path / "ours", main, ours)[""]})
    assert words(tmp_path / "result") == words(tmp_path / "theirs" / "main.glsl")


def test_guarded_files_may_include_each_other(tmp_path):
    files = {
        "a": '#pragma once\n#include "b"\na',
        "b": '#ifndef B\n#define B\n#include "a"\n#include "b"\nb\n#endif',
    }
    text = preprocess(tmp_path, '#include "a"\n#include "b"', files)[""]
    assert re.findall(r"^\w+", text, re.MULTILINE) == ["b", "a"]


def test_a_guarded_file_counts_once_towards_the_limit(tmp_path):
    text = preprocess(tmp_path, '#include "a"\n' * 1000, {"a": "#pragma once\n" + "a\n" * 1000})[""]
    assert text.count("a") == 1000


def test_old_versions_count_a_line_directive_from_its_own_line(tmp_path):
    text = preprocess(tmp_path, '#version 120\n#include "a"\nb', {"a": "a"})[""]
    assert text == "#version 120\n#line 0 1\na\n#line 2 0\nb\n"


DOUBLING = {str(level): f'#include "{level + 1}"\n' * 2 for level in range(40)} | {"40": "x" * 9999}
CHAIN = {str(level): f'#include "{level + 1}"' for level in range(200)}


@pytest.mark.parametrize(
    ("main", "files", "place", "message"),
    [
        ('\n#include "a"', {"a": '\n\n#include "gone"'}, "a:3", "cannot find the included file 'gone'"),
        ('#include "a"', {"a": '\n#include "main.glsl"'}, "a:2", "main.glsl -> a -> main.glsl"),
        ("#include NAME", {}, "main.glsl:1", "needs a name in quotes"),
        ("a\n/* b\nc", {}, "main.glsl:2", "never ends"),
        ("#shader vertex\n#shader fragmnt", {}, "main.glsl:2", "Did you mean 'fragment'?"),
        ("#shader vertex\n#shader vertex", {}, "main.glsl:2", "a second vertex stage"),
        ('#include "a"', {"a": "#shader vertex"}, "a:1", "#shader in an included file"),
        ("version https://git-lfs.github.com/spec/v1\n", {}, "main.glsl", "Git LFS pointer"),
        (b"\x03\x02\x23\x07\0\0\1\0", {}, "main.glsl", "not GLSL text"),
        ('#include "0"', DOUBLING, "39:", "16 MB at most"),
        ('#include "0"', CHAIN, "99:1", "more than 100 deep"),
    ],
)
def test_a_mistake_is_an_error_at_its_own_line(tmp_path, main, files, place, message):
    with pytest.raises(AssetError) as raised:
        preprocess(tmp_path, main, files)
    assert str(raised.value).startswith(f"{tmp_path}{os.sep}{place}")
    assert message in str(raised.value)


PIECES = [
    "/*",
    "*/",
    "//",
    "\\",
    "\n",
    "\n",
    '"',
    "#",
    "#include ",
    '"main.glsl"',
    "<",
    ">",
    "a",
    "#if 0",
    "#else",
]
PIECES += [
    "#endif",
    "#ifndef a",
    "#define a",
    "#undef a",
    "#pragma once",
    "#version 330",
    "#shader vertex",
    "\0",
]


@given(pieces=st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_text_gives_a_shader_or_an_error_that_names_the_file(tmp_path_factory, pieces):
    folder = tmp_path_factory.mktemp("any")
    try:
        assert all(text.endswith("\n") for text in preprocess(folder, "".join(pieces)).values())
    except AssetError as error:
        assert error.path == str(folder / "main.glsl")
