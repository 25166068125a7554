"""GLSL as it is written for OpenGL, OpenGL ES and Vulkan."""

from tests.game import Game

# The stages name their varyings in different orders, and one reads only some: OpenGL matches them by name.
OPENGL = """\
#version 330 core
#include "common.glsl"
#shader vertex
in vec2 position;
layout(location = 0) in vec2 offset;
in mat2 turn;
uniform float scale;
layout(std140) uniform Camera { vec4 pan; };
out mat3 basis;
out float red;
out Extra { float blue; } vs_out;
out float green;
void main() {
    red = 1.0; green = 0.2; vs_out.blue = 0.6; basis = mat3(float(gl_VertexID));
    gl_Position = vec4((position + 0.0 * turn[0] + offset) * scale, 0.0, 1.0) + pan;
}
#shader fragment
in float green;
in Extra { float blue; } fs_in;
in float red;
in vec2 never_written;
uniform sampler2D layers[2];
uniform sampler2D mask;
uniform vec4 tint;
out vec4 colour;
void main() {
    vec4 black = texture(layers[1], vec2(0.0)) * texture(mask, vec2(0.0));
    colour = halved(tint) * vec4(red, green, fs_in.blue, 1.0) + vec4(black.rgb, 0.0);
}
"""
COMMON = "#pragma once\nvec4 halved(vec4 value) { return value * 0.5; }\n"

# Here the names differ and the locations match, and two sets both use binding 0.
VULKAN_VERTEX = """\
#version 450
layout(location = 0) in vec2 position;
layout(location = 3) out vec3 outColour;
layout(set = 0, binding = 0) uniform Camera { vec4 pan; };
layout(push_constant) uniform Push { float scale; };
void main() {
    outColour = vec3(1.0, 0.2, 0.6);
    gl_Position = vec4(position * scale, 0 * gl_VertexIndex, 1) + pan;
}
"""
VULKAN_FRAGMENT = """\
#version 450
layout(location = 3) in vec3 inColour;
layout(location = 0) out vec4 colour;
layout(set = 1, binding = 0) uniform Material { vec4 glow; };
layout(set = 1, binding = 1) uniform texture2D picture;
layout(set = 1, binding = 2) uniform sampler smoothly;
void main() { colour = vec4(inColour + texture(sampler2D(picture, smoothly), vec2(0)).rgb, 1) + glow; }
"""
COMPUTE = """\
#version 450
layout(local_size_x = 8) in;
layout(std430, binding = 0) buffer Particles { vec4 particles[]; };
void main() { particles[gl_GlobalInvocationID.x] *= 2.0; }
"""
ES_VERTEX = """\
#version 300 es
layout(location = 0) in vec2 position;
uniform float scale;
out float a; out float warm;
void main() { a = 0.0; warm = 1.0; gl_Position = vec4(position * scale, 0.0, 1.0); }
"""
ES_FRAGMENT = """\
#version 300 es
precision mediump float;
in float warm; uniform vec4 tint; out vec4 colour;
void main() { colour = vec4(warm, 0.2, 0.6, 1.0) * tint * 0.5; }
"""
PLAIN = "#version 330\nout vec4 colour;\nvoid main() { colour = vec4(VALUE); }\n"
PROGRAMS = [("gl", "gl"), ("vk", "vk"), ("screen", "blur")]
STAGES = ["gl.vert", "gl.frag", "vk.vert", "vk.frag", "screen.vert", "blur.frag", "sky.frag", "move.comp"]


def build_samples(root):
    """For every target. Returns the built folder."""
    game = Game(root)
    sources = {
        "gl.glsl": OPENGL,
        "common.glsl": COMMON,
        "vk.vert": VULKAN_VERTEX,
        "vk.frag.glsl": VULKAN_FRAGMENT,
        "screen.vs": ES_VERTEX,
        "sky.fs": PLAIN.replace("out", "in float a; out").replace("VALUE", "a"),
        "blur.fs": ES_FRAGMENT,
        "move.comp": COMPUTE,
    }
    for key, text in sources.items():
        game.asset(key, text)
    game.settings("""
        [[shaders]]
        files = ["*"]
        targets = ["spirv", "glsl", "essl", "hlsl", "msl"]
        reflection = true
    """)
    assert "warning" not in game.doit().output
    return game.built
