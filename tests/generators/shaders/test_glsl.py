import json
import re
import shutil

import pytest

from tests.game import SCRIPTS, need
from tests.generators.shaders.checks import numbers, run
from tests.generators.shaders.samples import COMMON, PLAIN, PROGRAMS, STAGES
from tests.generators.test_embed import embedded


@pytest.fixture(autouse=True, scope="module")
def tools():
    need("glslangValidator", "spirv-cross", "spirv-val")


def test_each_stage_gives_one_file_for_each_target_and_includes_give_none(built):
    suffixes = ["spv", "glsl", "essl", "hlsl", "msl", "json"]
    assert {path.name for path in built.iterdir()} == {
        f"{stage}.{end}" for stage in STAGES for end in suffixes
    }


@pytest.mark.parametrize("stage", STAGES)
def test_validators_accept_the_results(built, stage, tmp_path):
    run("spirv-val", "--target-env", "vulkan1.0", built / f"{stage}.spv")
    run("glslangValidator", built / f"{stage}.glsl")
    run("glslangValidator", "-V", "-e", "main", built / f"{stage}.hlsl", "-o", tmp_path / "out.spv")
    kind = {"vert": "vertex", "frag": "fragment", "comp": "kernel"}[stage[-4:]]
    assert re.search(rf"^{kind} \w+ main0\(", (built / f"{stage}.msl").read_text(), re.MULTILINE)


def test_opengl_keeps_loose_uniforms_and_gets_no_numbers_that_the_user_did_not_give(built):
    lines = (built / "gl.vert.glsl").read_text().splitlines()
    assert lines[0] == "#version 330"
    assert {"uniform float scale;", "in vec2 position;", "layout(location = 0) in vec2 offset;"} <= set(lines)
    assert "binding" not in (built / "gl.frag.glsl").read_text()


def test_varyings_without_locations_meet_by_name(built):
    written = numbers(built / "gl.vert.spv", "outputs")
    assert written == {"Extra": 0, "basis": 1, "green": 4, "red": 5}
    assert numbers(built / "gl.frag.spv", "inputs") == {"Extra": 0, "green": 4, "red": 5}
    assert numbers(built / "gl.vert.spv", "inputs") == {"offset": 0, "position": 1, "turn": 2}


def test_a_fragment_shader_on_its_own_follows_the_vertex_shader_that_feeds_it(built):
    assert numbers(built / "screen.vert.spv", "outputs") == {"a": 0, "warm": 1}
    assert numbers(built / "blur.frag.spv", "inputs") == {"warm": 1}
    assert numbers(built / "screen.vert.spv", "ubos", "binding") == {"LooseUniforms": 0}
    assert numbers(built / "blur.frag.spv", "ubos", "binding") == {"LooseUniforms": 1}


@pytest.mark.parametrize(("vertex", "fragment"), PROGRAMS)
def test_a_pixel_shader_declares_exactly_what_its_vertex_shader_writes(built, vertex, fragment):
    def signature(name, struct):
        members = re.search(rf"struct SPIRV_Cross_{struct}(.*?)\}}", (built / name).read_text(), re.DOTALL)
        return re.findall(r"(\w+) \w+ : (TEXCOORD\d+)", members[1])

    assert signature(f"{fragment}.frag.hlsl", "Input") == signature(f"{vertex}.vert.hlsl", "Output") != []


def test_no_two_resources_share_a_slot_and_reflection_tells_each_one(built):
    def slots(name):
        reflection = json.loads((built / f"{name}.json").read_text())
        lists = (entries for entries in reflection.values() if isinstance(entries, list))
        return {entry["name"]: entry["slot"] for entries in lists for entry in entries if "slot" in entry}

    assert slots("gl.frag") == {"LooseUniforms": 0, "layers": 0, "mask": 2}
    assert slots("vk.vert") == {"Camera": 0, "u_Push": 2}
    assert slots("vk.frag") == {"Material": 1, "picture": 1, "smoothly": 2}
    expected = {
        "gl.frag.hlsl": ["layers[2] : register(t0)", "mask : register(t2)", "LooseUniforms : register(b0)"],
        "vk.vert.hlsl": ["Camera : register(b0)", "Push : register(b2)"],
        "vk.frag.hlsl": ["Material : register(b1)", "picture : register(t1)", "smoothly : register(s2)"],
        "vk.vert.msl": ["u_Camera [[buffer(0)]]", "u_Push [[buffer(2)]]"],
        "vk.frag.glsl": ["binding = 1, std140) uniform Material"],
    }
    for name, parts in expected.items():
        for part in parts:
            assert part in (built / name).read_text()
    assert numbers(built / "vk.frag.spv", "ubos", "set") == {"Material": 1}


def test_variants_add_their_own_defines_and_an_option_chooses_the_target(game):
    game.asset("a.frag", PLAIN)
    game.settings("""
        [options.graphics]
        allowed = ["gl", "d3d11"]
        default = "gl"

        [[shaders]]
        files = ["a.frag"]
        when = { graphics = ["gl"] }
        targets = ["glsl"]
        defines = { VALUE = 0.25 }
        variants = { bright = { VALUE = "ONE + 1.0", ONE = true }, listed = ["VALUE=3"] }

        [[shaders]]
        files = ["a.frag"]
        when = { graphics = ["d3d11"] }
        targets = ["hlsl"]
        defines = ["VALUE"]
    """)
    game.doit()
    values = {name: re.search(rb"vec4\((.*)\)", text)[1] for name, text in game.shipped().items()}
    assert values == {"a.frag.glsl": b"0.25", "a.bright.frag.glsl": b"2.0", "a.listed.frag.glsl": b"3.0"}
    game.doit("graphics=d3d11")
    assert list(game.shipped()) == ["a.frag.hlsl"]


def test_an_edited_include_reaches_the_executable_and_wakes_no_other_shader(game):
    game.asset("shaders/a.frag", PLAIN.replace("out", "#include <value.h>\nout"))
    game.asset("shaders/b.frag", PLAIN.replace("VALUE", "1"))
    game.asset("library/value.h", "#define VALUE 0.25")
    game.settings("""
        [[shaders]]
        files = ["shaders/*"]
        include_dirs = ["library"]
        targets = ["spirv", "glsl"]
        intermediate = true

        [[embed]]
        name = "editor"
        files = ["built:shaders/*"]
    """)
    game.doit()
    game.asset("library/value.h", "#define VALUE 0.75")
    assert game.doit().built == ["embed editor.c", "shaders shaders/a.frag.spv"]
    assets = embedded(game)
    assert sorted(assets) == [f"shaders/{name}.frag.{end}" for name in "ab" for end in ("glsl", "spv")]
    assert b"vec4(0.75)" in assets["shaders/a.frag.glsl"]
    run("spirv-val", game.write("a.spv", assets["shaders/a.frag.spv"]))
    assert game.shipped() == {}


def test_a_generated_shader_includes_sources_but_no_shader_includes_an_output(game):
    def including(name):
        return PLAIN.replace("out", f'#include "{name}"\nout')

    game.asset("fx/value.h", "#define VALUE 0.25")
    game.asset("fx/by_key.frag", including("made.h"))
    game.asset("fx/by_path.frag", including("../../built/fx/made.h"))
    generator = f"""
        from pipeline import Rule
        def rules(project):
            return [Rule(outputs=[project.built / "fx/made.h", project.built / "fx/made.frag"])]
        def generate(rule):
            rule.outputs[0].write_text("#define VALUE 1")
            rule.outputs[1].write_text({including("value.h")!r})
    """
    game.asset("generator.py", generator)
    game.settings("""
        [[shaders]]
        files = ["fx/*.frag", "built:fx/made.frag"]
        targets = ["glsl"]

        [[embed]]
        name = "editor"
        files = ["built:fx/made.frag"]
    """)
    output = game.doit(fails=True).output
    assert b"vec4(0.25)" in game.shipped()["fx/made.frag.glsl"]
    assert b"#define VALUE 0.25" in embedded(game)["fx/made.frag"]
    assert re.search(r"by_key.frag:2: error: .*'made.h'\n.*\n.*output cannot be included", output)
    assert "by_path.frag: error: an asset cannot include or refer to assets/built/fx/made.h" in output


def test_geometry_stages_pass_varyings_on_by_name(game):
    game.asset(
        "a.glsl",
        """
        #version 330
        #shader vertex
        out vec2 b; out mat2 a;
        void main() { b = vec2(0); a = mat2(1); }
        #shader geometry
        layout(points) in; layout(points, max_vertices = 1) out;
        in vec2 b[]; out vec2 z; out float y[2];
        void main() { z = b[0]; EmitVertex(); }
        #shader fragment
        in vec2 z; out vec4 colour;
        void main() { colour = z.xyxy; }
    """,
    )
    game.settings('[[shaders]]\nfiles = ["a.glsl"]\ntargets = ["spirv", "glsl", "essl"]')
    game.doit()
    assert numbers(game.built / "a.geom.spv", "inputs") == {"b": 2}
    assert numbers(game.built / "a.frag.spv", "inputs") == {"z": 2}


def test_vulkan_stages_share_a_resource_by_its_binding_and_not_by_its_name(game):
    game.asset("a.vert", "#version 450\nlayout(binding = 0) uniform Block { vec4 a; } block;\nvoid main() {}")
    blocks = (
        "layout(binding = 1) uniform Block { int b; } block; layout(binding = 0) uniform Same { vec4 c; };"
    )
    game.asset("a.frag", f"#version 450\n{blocks}\nvoid main() {{}}")
    game.settings('[[shaders]]\nfiles = ["*"]\nreflection = true')
    game.doit()
    for stage, expected in [("vert", {"Block": 0}), ("frag", {"Block": 1, "Same": 0})]:
        assert numbers(game.built / f"a.{stage}.spv", "ubos", "binding") == expected
        blocks = json.loads((game.built / f"a.{stage}.json").read_text())["ubos"]
        assert {block["name"]: block["slot"] for block in blocks} == expected


def test_each_mistake_is_reported_in_the_users_own_file(game):
    vertex = "#version 330\nout float {}; out float v;\nvoid main() {{ v = 1.0; }}"
    reads_v = "#version 330\n\nin float v; out float c;\nvoid main() { c = v; }"
    files = {
        "main.frag": '/* a\n b */\n#version 330\n#include "lib/common.glsl"\n\nvoid main() { first; }',
        "deep.frag": '#version 330\n#include "lib/common.glsl"\n#include "lib/bad.glsl"\nvoid main() {}',
        "lib/common.glsl": COMMON,
        "lib/bad.glsl": "// c\n\nfloat f() { return second; }",
        "stages.glsl": "#version 330\n#shader vertex\nvoid main(){}\n#shader fragment\nvoid main(){third;}",
        "missing.frag": '#version 330\n#include "gone.glsl"',
        "no_main.vert": "#version 330\nfloat a;",
        "no_stage.glsl": "#version 330\nvoid main() {}",
        "empty.glsl": "",
        "twice.vs": "void main() {}",
        "twice.vert": "void main() {}",
        "unfed.vert": "#version 330\nvoid main() {}",
        "unfed.frag": reads_v,
        "unlike.vert": "#version 330\nuniform int u;\nvoid main() {}",
        "unlike.frag": "#version 330\nuniform vec2 u;\nvoid main() {}",
        "one.vert": vertex.format("a"),
        "other.vert": vertex.format("z"),
        "torn.frag": reads_v,
        "shared.frag": "#version 420\nlayout(binding = 0) uniform A { vec2 a; };\n"
        "layout(binding = 0) uniform sampler2D b;\nvoid main() {}",
        "too_new.frag": "#version 450\nlayout(location = 0) out int c;\nvoid main() { c = bitCount(c); }",
        "loose.frag": "#version 330\nuniform LooseUniforms { int a; }; uniform int b;\nvoid main() {}",
        "huge.frag": "#version 330\nuniform sampler2D all[100000000];\nvoid main() {}",
    }
    for key, text in files.items():
        game.asset(key, text)
    game.settings('[[shaders]]\nfiles = ["*"]\ntargets = ["spirv", "essl"]')
    output = game.doit(fails=True).output
    for message in [
        "main.frag:6: error: 'first' : undeclared identifier",
        "lib/bad.glsl:3: error: 'second' : undeclared identifier",
        "stages.glsl:5: error: 'third' : undeclared identifier",
        "missing.frag:2: error: cannot find the included file 'gone.glsl'",
        "no_main.vert: error: Linking vertex stage: Missing entry point",
        "no_stage.glsl: error: cannot tell which stage",
        "empty.glsl: error: the shader is empty",
        "twice.vs: error: twice.vert and twice.vs both give the .vert stage",
        "unfed.frag:3: error: the input 'v' is not an output of the .vert stage",
        "unlike.frag: error: Linking",
        "torn.frag:3: error: 'v' could come from one.vert and other.vert",
        "shared.frag:3: error: 'A' and 'b' both have binding 0",
        "loose.frag:2: error: 'LooseUniforms' is the name of",
        "huge.frag:2: error: the array 'all' has more than",
        "too_new.frag:3: error: cannot be essl: in version 300",
    ]:
        assert f"assets/source/{message}" in output
    assert "'second' : undeclared identifier\n  It is included by assets/source/" in output
    assert sorted(game.shipped()) == [
        f"{name}.vert.{end}" for name in ("one", "other") for end in ("essl", "spv")
    ]


def test_a_missing_tool_says_how_to_install_it_and_the_projects_own_copy_serves(game):
    game.asset("a.frag", "#version 330\nvoid main() {}")
    game.settings('[[shaders]]\nfiles = ["a.frag"]')
    game.env["PATH"] = str(SCRIPTS)
    assert "apt install glslang-tools" in game.doit(fails=True).output
    (game.root / "tools").mkdir()
    (game.root / "tools" / "glslangValidator").symlink_to(shutil.which("glslangValidator"))
    game.doit()
    assert list(game.shipped()) == ["a.frag.spv"]
    assert game.doit().built == []
    (game.root / "tools" / "glslang").symlink_to(shutil.which("glslangValidator"))
    assert game.doit().built == ["shaders a.frag.spv"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('variants = { "../a" = {} }', "goes into file names"),
        ('defines = { A = "1\\n#error" }', "must be one line"),
    ],
)
def test_a_mistaken_table_is_an_error_at_its_line(game, keys, message):
    game.asset("a.frag", PLAIN)
    game.settings(f'[[shaders]]\nfiles = ["a.frag"]\n{keys}')
    assert re.search(rf"assets.toml:\d+: error: .*{message}", game.doit(fails=True).output)


def test_a_uniforms_initializer_is_kept_in_glsl_and_refused_where_it_would_be_lost(game):
    kept = "uniform vec2 gain = vec2(0.0, 0.05);"
    for target in ("glsl", "essl", "spirv"):
        for name, uniform in (("kept", kept), ("zero", "uniform vec2 gain = vec2(0.0, .0);")):
            game.asset(
                f"{target}/{name}.frag", PLAIN.replace("out", f"{uniform}\nout").replace("VALUE", "gain.y")
            )
    game.settings(
        "".join(
            f'[[shaders]]\nfiles = "{each}/*"\ntargets = "{each}"\n' for each in ("glsl", "essl", "spirv")
        )
    )
    output = game.doit(fails=True).output
    assert "warning" not in output
    for target in ("essl", "spirv"):
        assert (
            f"{target}/kept.frag:2: error: the uniform 'gain' cannot have an initializer in {target}"
            in output
        )
    shipped = game.shipped()
    assert list(shipped) == [
        "essl/zero.frag.essl",
        "glsl/kept.frag.glsl",
        "glsl/zero.frag.glsl",
        "spirv/zero.frag.spv",
    ]
    assert b"gain = vec2(0.0, 0.05" in shipped["glsl/kept.frag.glsl"]


def test_a_stage_may_be_a_word_of_the_name_and_a_version_may_be_left_to_the_engine(game):
    vertex = "void main() { gl_Position = vec4(1); }"
    fragment = "out vec4 colour;\nvoid main() { colour = vec4(1); }"
    game.asset("old_vs.glsl", vertex)
    game.asset("old-Fragment.glsl", fragment)
    game.asset("new/vertex.glsl", vertex)
    game.asset("new/frag.glsl", f"layout(set = 0, binding = 1) uniform sampler2D image;\n{fragment}")
    game.asset("sum_cs.glsl", "layout(local_size_x = 8) in;\nvoid main() {}")
    game.asset("marked_vs.glsl", f"#shader fragment\n{fragment}")
    game.settings('[[shaders]]\nfiles = ["**"]\ntargets = ["spirv", "glsl"]')
    game.doit()
    versions = {"old.vert": 330, "old.frag": 330, "marked_vs.frag": 330}
    versions |= {"new/new.vert": 450, "new/new.frag": 450, "sum.comp": 450}
    assert set(game.shipped()) == {f"{name}.{end}" for name in versions for end in ("spv", "glsl")}
    for name, version in versions.items():
        run("spirv-val", game.built / f"{name}.spv")
        assert (game.built / f"{name}.glsl").read_text("utf-8").startswith(f"#version {version}")
