"""The C header, checked by C and C++ compilers against spirv-cross's reflection."""

import json
import math

import pytest

from tests.game import need
from tests.generators.shaders.checks import need_slang, numbers, run

GLSL = """\
#version 450
struct Light { vec3 place; float power; vec2 cone; };
#shader vertex
in vec3 position; layout(location = 0) in vec2 uv;
layout(set = 1, binding = 2) uniform Scene {
    float first; vec3 glow; float after; float weights[3]; mat3 turn; layout(row_major) mat2x4 wide;
    Light lights[2]; bool on; ivec2 cell; mat4 bones[2]; double exact; float near;
};
layout(push_constant) uniform Push { float steps[3]; vec2 shift; } push;
void main() { gl_Position = vec4(position, uv.x); }
#shader fragment
uniform vec3 tint; uniform sampler2D image;
layout(std430, binding = 3) buffer Lamps { uint count; Light lamps[]; };
void main() {}
"""
HLSL = """\
struct Light { float3 place; float power; };
cbuffer Scene : register(b1) { float first; float3 glow;
    float weights[2]; float after; float3x4 turn; Light lights[2]; };
[shader("vertex")] float4 main(float3 position : POSITION) : SV_Position { return turn[0] * position.x; }
"""
SCALARS = {"float": 4, "int": 4, "uint": 4, "double": 8, "vec2": 8, "ivec2": 8, "vec3": 12}


@pytest.fixture(autouse=True, scope="module")
def tools():
    need("glslangValidator", "spirv-cross", "cc", "c++")


def compile_with(game, conditions):
    checks = "".join(f"typedef char check{n}[({each}) ? 1 : -1];\n" for n, each in enumerate(conditions))
    source = game.write("check.c", f'#include "source/generated/fx/lit.h"\n{checks}')
    for compiler in (["cc", "-std=c99"], ["c++", "-x", "c++"]):
        run(*compiler, "-Wall", "-Wextra", "-Wpadded", "-pedantic", "-Werror", "-fsyntax-only", source)


def conditions_from(types, type, struct, path="", start=0):
    """Where the reflection puts each member, and each array's second element."""
    for member in types[type]["members"]:
        name, offset = path + member["name"].replace("near", "near_"), start + member["offset"]
        if member.get("array") == [0]:
            continue
        yield f"offsetof({struct}, {name}) == {offset}"
        if "array" in member:
            yield f"sizeof((({struct} *)0)->{name}) == {math.prod(member['array']) * member['array_stride']}"
            name, offset = f"{name}[1]", offset + member["array_stride"]
            yield f"offsetof({struct}, {name}) == {offset}"
        elif member["type"] in SCALARS:
            yield f"sizeof((({struct} *)0)->{name}) == {SCALARS[member['type']]}"
        if "matrix_stride" in member:
            yield f"offsetof({struct}, {name}[1]) == {offset + member['matrix_stride']}"
        if member["type"] in types:
            yield from conditions_from(types, member["type"], struct, f"{name}.", offset)


def test_structs_and_constants_match_the_reflection(game):
    game.asset("fx/lit.glsl", GLSL)
    game.settings('[[shaders]]\nfiles = ["**"]\nheader = true')
    game.doit()
    conditions = []
    for stage in ("vert", "frag"):
        reflection = json.loads(run("spirv-cross", game.built / f"fx/lit.{stage}.spv", "--reflect"))
        for block in (
            each for kind in ("ubos", "ssbos", "push_constants") for each in reflection.get(kind, [])
        ):
            name = reflection["types"][block["type"]]["name"]
            conditions += conditions_from(reflection["types"], block["type"], f"lit_{name}")
            conditions += [
                f"LIT_{name.upper()}_{key.upper()} == {block[key]}"
                for key in ("set", "binding")
                if key in block
            ]
    assert len(conditions) > 45
    attributes = numbers(game.built / "fx/lit.vert.spv", "inputs")
    conditions += [f"LIT_{name.upper()}_LOCATION == {location}" for name, location in attributes.items()]
    conditions += [
        "sizeof(lit_Scene) % 16 == 0",
        "sizeof(((lit_Scene *)0)->wide) == 64",
        "LIT_IMAGE_SLOT == 0",
    ]
    conditions += ["LIT_LAMPS_ARRAY_OFFSET == 16", "LIT_LAMPS_ARRAY_STRIDE == sizeof(lit_Light)"]
    compile_with(game, conditions)


def test_opengl_gets_the_locations_that_the_header_states(game):
    game.asset(
        "fx/lit.vert",
        "#version 330\nin vec2 uv; in vec3 position;\nvoid main() { gl_Position = vec4(position, uv); }",
    )
    game.settings('[[shaders]]\nfiles = ["**"]\nheader = true\ntargets = ["essl"]')
    game.doit()
    assert b"layout(location = 1) in vec3 position;" in game.shipped()["fx/lit.vert.essl"]
    compile_with(game, ["LIT_POSITION_LOCATION == 1"])


def test_hlsl_has_the_layout_of_its_target_and_one_header_cannot_have_two(game):
    need_slang()
    game.asset("fx/lit.hlsl", HLSL)
    members = ("glow", "weights", "after", "turn", "lights[1].power")
    for target, offsets in (("spirv", (16, 32, 64, 80, 172)), ("hlsl", (4, 16, 36, 48, 140))):
        game.settings(f'[[shaders]]\nfiles = ["**"]\nheader = true\ntargets = ["{target}"]')
        game.doit()
        places = [f"offsetof(lit_Scene, {name}) == {at}" for name, at in zip(members, offsets, strict=True)]
        compile_with(
            game, [*places, "LIT_POSITION_LOCATION == 0"] + ["LIT_SCENE_REGISTER == 1"] * (target == "hlsl")
        )
    game.settings('[[shaders]]\nfiles = ["**"]\nheader = true\ntargets = ["spirv", "hlsl"]')
    assert (
        "lit.hlsl:2: error: in 'Scene', Direct3D and the other targets put 'glow'"
        in game.doit(fails=True).output
    )
