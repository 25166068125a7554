#pragma once

vec4 premultiplied(vec4 straight) {
    return vec4(straight.rgb * straight.a, straight.a);
}
