// Draws a tinted sprite. Both stages are in this one file.
#version 330 core

#shader vertex
layout(location = 0) in vec2 position;
layout(location = 1) in vec2 texel;
uniform mat4 projection;
out vec2 uv;

void main() {
    uv = texel;
    gl_Position = projection * vec4(position, 0.0, 1.0);
}

#shader fragment
#include "colour.glsl"

in vec2 uv;
uniform sampler2D atlas;
uniform vec4 tint;
out vec4 colour;

void main() {
    colour = premultiplied(texture(atlas, uv) * tint);
}
