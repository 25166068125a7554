"""Which stages go together, whether they agree, and that names and files are kept."""

import re

import pytest

from tests.game import need
from tests.generators.shaders.checks import linked_in_webgl, numbers, run

LIT = """#version 330
layout(location = 0) in vec3 p; out vec3 Normal; out vec2 TexCoords; uniform mat4 mvp;
void main() { Normal = p; TexCoords = p.xy; gl_Position = mvp * vec4(p, 1); }"""
QUAD = "#version 330\nin vec2 p; out vec2 TexCoords;\nvoid main() { TexCoords = p; gl_Position = p.xyxy; }"
LAMP = """#version 330
in vec2 TexCoords; out vec4 c; uniform vec3 light;
void main() { c = vec4(light, TexCoords.x); }"""
SCREEN = """#version 450
layout(location = 0) out vec2 outUV; layout(binding = 0) uniform UBO { vec4 place; } ubo;
void main() { outUV = vec2(gl_VertexIndex); gl_Position = ubo.place; }"""
EFFECT = """#version 450
layout(location = 0) in vec2 inUV; layout(location = 0) out vec4 c;
layout(binding = 1) {} UBO {{ vec4 v; }} ubo;
void main() {{ c = inUV.xyxy * ubo.v; }}"""


@pytest.fixture(autouse=True, scope="module")
def tools():
    need("glslangValidator", "spirv-cross", "spirv-val", "spirv-opt", "spirv-dis")


def table(game, files, keys=""):
    for key, text in files.items():
        game.asset(key, text)
    game.settings(f'[[shaders]]\nfiles = ["**"]\n{keys}')


def test_a_pair_that_cannot_be_known_is_a_warning_and_programs_names_it(game):
    files = {"scene/lit.vs": LIT, "scene/lit.fs": LAMP, "scene/lamp.fs": LAMP, "post/quad.vs": QUAD}
    table(game, files)
    assert re.search(r"lamp.fs: warning: cannot know .*scene/lit.vs.*'TexCoords'", game.doit().output)
    table(game, {}, 'programs = { lamp = ["lit.vs", "lamp.fs"], "post/glow" = ["quad.vs", "scene/lamp.fs"] }')
    game.doit("strict=true")
    names = ("post/glow", "scene/lamp", "scene/lit")
    assert list(game.shipped()) == [f"{name}.{stage}.spv" for name in names for stage in ("frag", "vert")]
    for name, location in (("scene/lamp", 1), ("post/glow", 0)):
        assert numbers(game.built / f"{name}.vert.spv", "outputs")["TexCoords"] == location
        assert numbers(game.built / f"{name}.frag.spv", "inputs") == {"TexCoords": location}
    assert numbers(game.built / "scene/lamp.vert.spv", "ubos", "block_size") == {"LooseUniforms": 76}
    table(game, {}, 'programs = { lamp = ["lit.vs", "gone.fs"] }')
    assert "assets.toml:3: error: 'gone.fs' is none of this table's shaders" in game.doit(fails=True).output


def test_a_fragment_shader_follows_an_edit_to_what_its_vertex_shader_includes(game):
    files = {"quad.vs": QUAD.replace("in vec2 p;", '#include "more.h"\nin vec2 p;'), "lamp.fs": LAMP}
    for more, location in (("", 0), ("out mat2 Before;", 2), ("", 0)):
        table(game, files | {"more.h": more})
        game.doit()
        assert numbers(game.built / "lamp.frag.spv", "inputs") == {"TexCoords": location}


def test_an_input_that_no_known_stage_writes_is_a_warning(game):
    astray = EFFECT.format("uniform").replace("location = 0) in", "location = 2) in")
    table(game, {"lamp.fs": LAMP, "a.vert": SCREEN, "a.frag": astray})
    output = game.doit().output
    assert "lamp.fs:2: warning: cannot know the location of 'TexCoords'" in output
    assert "a.frag:2: warning: the .vert stage writes nothing at the location of 'inUV'" in output


def test_a_fragment_shader_without_inputs_keeps_clear_of_every_vertex_shaders_bindings(game):
    table(game, {"lit.vs": LIT, "quad.vs": QUAD, "box.fs": LAMP.replace("TexCoords.x", "1")})
    game.doit("strict=true")
    assert numbers(game.built / "lit.vert.spv", "ubos", "binding") == {"LooseUniforms": 0}
    assert numbers(game.built / "box.frag.spv", "ubos", "binding") == {"LooseUniforms": 1}


def test_essl_stages_on_their_own_link_or_the_build_says_why_not(game, page):
    files = {
        "screen.vert": SCREEN,
        "tint.frag": EFFECT.format("uniform"),
        "tone.frag": EFFECT.format("buffer"),
    }
    table(game, files, 'targets = ["essl"]')
    warnings = re.findall(r"(\w+).frag: warning: .*screen.vert: (.*);", game.doit().output)
    assert warnings == [("tone", "that is essl 300 and this is 310")]
    assert linked_in_webgl(page, game.built, "screen", "tint")["blocks"] == ["UBO", "UBO_frag"]
    game.asset("screen.vert", SCREEN.replace("uniform", "readonly buffer"))
    game.doit("strict=true")
    for name in ("tint", "tone"):
        run(
            "glslangValidator",
            "-l",
            *(
                game.write(f"a.{each[-4:]}", game.shipped()[f"{each}.essl"])
                for each in ("screen.vert", f"{name}.frag")
            ),
        )


def test_what_only_vulkan_allows_between_stages_links_in_webgl(game, page):
    source = """
        #version 450
        #type vertex
        layout(location = 0) out uint layer; layout(location = 1) out float shade;
        layout(binding = 0) uniform UBO { mat4 mvp; } ubo;
        layout(push_constant) uniform Push { float scale; } push;
        void main() { layer = 1u; shade = push.scale; gl_Position = ubo.mvp[0]; }
        #type pixel
        layout(location = 0) flat in uint layer; layout(location = 1) flat in float shade;
        layout(binding = 1) uniform UBO { vec4 tint; } ubo;
        layout(push_constant) uniform Push { layout(offset = 16) vec4 glow; } push;
        layout(binding = 2) uniform texture2D picture; layout(binding = 3) uniform sampler smoothly;
        layout(location = 0) out vec4 c;
        void main() {
            c = ubo.tint * layer * shade + push.glow + texture(sampler2D(picture, smoothly), vec2(0));
        }
    """
    table(game, {"a.glsl": source}, 'targets = ["spirv", "essl"]')
    game.doit("strict=true")
    assert linked_in_webgl(page, game.built, "a") == {
        "blocks": ["UBO", "UBO_frag"],
        "uniforms": ["UBO.mvp", "UBO_frag.tint", "picture", "push.scale", "push_frag.glow"],
    }


def test_any_name_compiles_and_those_that_a_game_looks_up_are_kept(game, page, tmp_path):
    source = """
        #version 300 es
        precision highp float;
        #shader vertex
        in vec4 buffer; out float fade;
        layout(std140) uniform Camera { vec4 pan; };
        vec4 far() { return pan; }
        void main() { vec4 pan = buffer; for (int i = 0; i < gl_VertexID; i++) pan *= far();
                      gl_Position = pan; fade = 1.0; }
        #shader fragment
        uniform sampler2D sampler; uniform float _1, float3; in float fade; out vec4 linear;
        uint bitCount(uint device) { return device & 1u; }
        float lerp(float frac) { return mix(fract(frac), float3, _1); }
        void main() { linear = texture(sampler, vec2(fade)) * lerp(float(bitCount(uint(fade)))); }
    """
    names = (
        "#version 330\nuniform float distance, step; out vec4 c;\nvoid main() { c = vec4(distance * step); }"
    )
    table(game, {"a.glsl": source, "b/b.frag": names}, 'targets = ["spirv", "glsl", "essl", "hlsl", "msl"]')
    warned = re.findall(r"(\S+): warning: '(\w+)' is renamed in the (\w+)", game.doit().output)
    assert warned == [("assets/source/b/b.frag:2", name, "essl") for name in ("distance", "step")]
    assert {"uniform float distance;", "uniform float step;"} < set(
        game.shipped()["b/b.frag.glsl"].decode().split("\n")
    )
    assert linked_in_webgl(page, game.built, "a")["uniforms"] == ["_1", "float3", "pan", "sampler"]
    assert b"pan_local *= far();" in game.shipped()["a.vert.essl"]
    assert list(numbers(game.built / "a.frag.spv", "textures", "binding")) == ["sampler"]
    run("glslangValidator", "-V", "-e", "main", game.built / "a.frag.hlsl", "-o", tmp_path / "out.spv")
    assert not re.search(rb"float lerp\(|float4 linear\b", game.shipped()["a.frag.hlsl"])
    assert not re.search(rb"uint device\b|float float3\b", game.shipped()["a.frag.msl"])


def test_every_file_that_a_table_takes_is_built_or_named(game):
    wgsl = b"@compute @workgroup_size(1) fn main() {}\r\n"
    files = {
        "copy.wgsl": wgsl,
        "move.cs": "#version 430\nlayout(local_size_x = 1) in;\nvoid main() {}",
        "unused.glsl": "float half(float a) { return a / 2.0; }",
        "notes.yaml": "a: 1",
        "a.metal": "kernel void a() {}",
        "b.fx": "technique T {}",
        "unity.shader": 'Shader "Unlit" { SubShader {} }',
        "toy.glsl": "void mainImage(out vec4 c, in vec2 p) { c = vec4(1); }",
        "d3d.frag": "float4 main() : SV_Target { return 1; }",
        "wide.frag": "#version 450\nout vec4 c;\nvoid main() {\ndouble d = c.x;\nc.y = float(d * d); }",
    }
    table(game, files, 'targets = ["essl"]')
    output = game.doit(fails=True).output
    for message in [
        r"notes.yaml: warning: nothing is built from this file.*\n.*\n  Nor from unused.glsl",
        "a.metal: error: this is Metal Shading Language",
        "b.fx: error: this is a Direct3D effect",
        "unity.shader: error: this is Unity's ShaderLab",
        "toy.glsl: error: this is Shadertoy's dialect",
        'd3d.frag: error: this is HLSL, not GLSL\n.*language = "hlsl"',
        "wide.frag:4: error: cannot be essl: FP64",
    ]:
        assert re.search(message, output), message
    assert list(game.shipped()) == ["copy.wgsl", "move.comp.essl"]
    assert game.shipped()["copy.wgsl"] == wgsl


def test_macros_that_never_end_are_refused_at_their_use_and_a_slow_compiler_is_stopped(game):
    plain = "".join(f"#define A{n} A{n + 1} A{n + 1}\n" for n in range(40)) + "#define A40 x++;\n"
    nested = "#define TWICE(unused, a) a a\n"
    use = "#version 330\n{}void main() {{ int x;\n{} }}"
    files = {
        "plain.vert": use.format(plain, "A0"),
        "nested.vert": use.format(nested, "TWICE(0, " * 40 + "x++;" + ")" * 40),
        "modest.vert": use.format(plain + nested, "A35 " + "TWICE(" * 40 + "0" + ", x++;)" * 40),
    }
    table(game, files)
    output = game.doit(fails=True).output
    assert "plain.vert:44: error: the macros here expand" in output
    assert "nested.vert:4: error: the macros here expand" in output
    assert list(game.shipped()) == ["modest.vert.spv"]
    pasted = plain.replace("#define A40", "#define B(n) A##n\n#define A40")
    table(game, {"pasted.vert": use.format(pasted, "B(0)")})
    game.settings('[[shaders]]\nfiles = ["pasted.vert"]\ntimeout = 0.5')
    assert re.search(r"pasted.vert: error: .*0.5 s", game.doit(fails=True).output)


def test_optimize_shrinks_the_code_and_debug_holds_the_users_own_files(game):
    library = "// Halves it.\nvec4 halved(vec4 a) {\n    return a * 0.5;\n}\n"
    main = '#version 330\n#include "lib.glsl"\nuniform sampler2D idle; out vec4 c;\n'
    main += "void main() { c = halved(vec4(1)); }"
    table(game, {"a.frag": main, "lib.glsl": library}, "optimize = true")
    game.doit()
    run("spirv-val", "--target-env", "vulkan1.0", game.built / "a.frag.spv")
    assert "OpFunctionCall" not in run("spirv-dis", game.built / "a.frag.spv")
    assert numbers(game.built / "a.frag.spv", "textures", "binding") == {"idle": 0}
    table(game, {}, "debug = true")
    game.doit()
    run("spirv-val", "--target-env", "vulkan1.0", game.built / "a.frag.spv")
    code = run("spirv-dis", game.built / "a.frag.spv")
    file = re.search(r'(%\w+) = OpString "assets/source/lib.glsl"', code)[1]
    assert f'{file} "{library}"' in code
    assert re.search(rf"OpLine {file} 3 \d+\n.*OpLoad.*\n.*OpVectorTimesScalar", code)
    assert str(game.root) not in code
