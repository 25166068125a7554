"""The ESSL, drawn by Chromium."""

from tests.generators.shaders.checks import WITH_PROGRAM
from tests.generators.shaders.samples import PROGRAMS

DRAW = (
    WITH_PROGRAM
    + """\
    gl.useProgram(program);
    for (const name of ["scale", "u_Push.scale"]) gl.uniform1f(gl.getUniformLocation(program, name), 9);
    gl.uniform4f(gl.getUniformLocation(program, "tint"), 2, 2, 2, 2);
    gl.bindBufferBase(gl.UNIFORM_BUFFER, 0, gl.createBuffer());
    gl.bufferData(gl.UNIFORM_BUFFER, 16, gl.STATIC_DRAW);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array([-1, -1, 1, -1, 0, 1]), gl.STATIC_DRAW);
    const position = gl.getAttribLocation(program, "position"), pixel = new Uint8Array(4);
    gl.enableVertexAttribArray(position); gl.vertexAttribPointer(position, 2, gl.FLOAT, false, 0, 0);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
    return [...pixel];
}"""
)


def test_webgl_draws_the_right_colour_with_uniforms_set_by_name(built, page):
    for vertex, fragment in PROGRAMS:
        texts = [(built / name).read_text() for name in (f"{vertex}.vert.essl", f"{fragment}.frag.essl")]
        assert page.evaluate(DRAW, texts) == [255, 51, 153, 255], fragment
