"""From an asset to an object file, beside `xxd -i`; and shaders, beside make running the same tools."""

import random
import shutil
from pathlib import Path

from tools.benchmark.harness import make_cold, project, report, timed

EMBED = '[[embed]]\nname = "editor"\nfiles = ["**"]\n'
COMPILE = "-c source/generated/editor.c -o editor.o"

VERTEX = """#version 450
layout(location = 0) in vec3 position;
layout(location = 0) out vec3 normal;
layout(binding = 0) uniform Camera { mat4 view; };
void main() { normal = position * NUMBER.0; gl_Position = view * vec4(position, 1.0); }
"""
FRAGMENT = """#version 450
layout(location = 0) in vec3 normal;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(max(dot(normalize(normal), vec3(0.5)), 0.0) * NUMBER.0); }
"""
MAKEFILE = """
all: $(patsubst assets/source/%,assets/built/%.hlsl,$(wildcard assets/source/*))
.SECONDARY:
assets/built/%.spv: assets/source/%
\t@mkdir -p assets/built; glslangValidator --quiet -V $< -o $@
%.hlsl: %.spv
\t@spirv-cross $< --hlsl --shader-model 50 --output $@
"""


def run(folder: Path) -> None:
    one_large_file(folder / "large")
    many_small_files(folder / "small")
    shaders(folder / "shaders")


def one_large_file(root: Path) -> None:
    (project(root, EMBED) / "random.bin").write_bytes(random.Random(0).randbytes(8 << 20))
    xxd = timed(["sh", "-c", "xxd -i assets/source/random.bin > xxd.c && gcc -c xxd.c"], root, repeat=1)
    for method, compiler, note in [
        ("strings", "gcc", "(target: 12x, under 250 MB)"),
        ("incbin", "gcc", "(target: 25x)"),
        ("embed", "clang-19", ""),
        ("array", "gcc", ""),
    ]:
        command = ["sh", "-c", f"doit embed_method={method} && {compiler} {COMPILE}"]
        ours = timed(command, root, lambda: make_cold(root), repeat=1 if method == "array" else 5)
        report(f"8 MiB to an object file, {method} with {compiler}", ours, {"xxd -i and gcc": xxd}, note)


def many_small_files(root: Path) -> None:
    source, chance = project(root, EMBED), random.Random(0)
    for index in range(2000):
        (source / f"{index}.bin").write_bytes(chance.randbytes(chance.randrange(4096)))
    script = "for file in assets/source/*; do xxd -i $file; done > xxd.c && gcc -c xxd.c"
    xxd = timed(["sh", "-c", script], root, repeat=1)
    for method in ("strings", "incbin"):
        command = ["sh", "-c", f"doit embed_method={method} && gcc {COMPILE}"]
        ours = timed(command, root, lambda: make_cold(root))
        report(f"2,000 files of 2 KB to an object file, {method}", ours, {"xxd -i and gcc": xxd})


def shaders(root: Path) -> None:
    source = project(root, '[[shaders]]\nfiles = ["*"]\ntargets = ["spirv", "hlsl"]\n')
    for index in range(40):
        (source / f"{index}.vert").write_text(VERTEX.replace("NUMBER", str(index)), "utf-8")
        (source / f"{index}.frag").write_text(FRAGMENT.replace("NUMBER", str(index)), "utf-8")
    (root / "Makefile").write_text(MAKEFILE, "utf-8")
    make = timed(["sh", "-c", "make -j$(nproc)"], root, lambda: shutil.rmtree(root / "assets/built", True))
    ours = timed(["doit"], root, lambda: make_cold(root))
    report("40 programs to SPIR-V and HLSL", ours, {"make -j with the same tools": make})
