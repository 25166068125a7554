"""Other people's readers of what [[shaders]] writes."""

import importlib.util
import json
import shutil
import subprocess

import pytest

# The start of a script: it links a WebGL 2 program, or returns why it cannot.
WITH_PROGRAM = """([vertex, fragment]) => {
    const gl = new OffscreenCanvas(1, 1).getContext("webgl2"), program = gl.createProgram();
    for (const [kind, text] of [[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, fragment]]) {
        const shader = gl.createShader(kind);
        gl.shaderSource(shader, text); gl.compileShader(shader); gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) return gl.getProgramInfoLog(program);
"""
LINK = (
    WITH_PROGRAM
    + """\
    const all = (what, name) => [...Array(gl.getProgramParameter(program, what)).keys()].map(name).sort();
    return {
        uniforms: all(gl.ACTIVE_UNIFORMS, index => gl.getActiveUniform(program, index).name),
        blocks: all(gl.ACTIVE_UNIFORM_BLOCKS, index => gl.getActiveUniformBlockName(program, index)),
    };
}"""
)


def need_slang():
    if not (shutil.which("slangc") or importlib.util.find_spec("slangpy")):
        pytest.skip("neither slangc nor the extra [slang] is installed")


def run(*command):
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def numbers(path, section, key="location"):
    reflection = json.loads(run("spirv-cross", path, "--reflect"))
    return {entry["name"]: entry[key] for entry in reflection[section]}


def linked_in_webgl(page, built, vertex, fragment=None):
    """The names that a game can look up."""
    names = f"{vertex}.vert.essl", f"{fragment or vertex}.frag.essl"
    result = page.evaluate(LINK, [(built / name).read_text("utf-8") for name in names])
    assert isinstance(result, dict), result
    return result
