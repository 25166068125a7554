"""Shaders, beside ninja running the same compilers, a process for each stage."""

import importlib.util
import shutil
import subprocess
from pathlib import Path

from tools.benchmark.harness import make_cold, project, report, timed

GLSL = {
    "vert": """#version 450
layout(location = 0) in vec3 position;
layout(location = 0) out vec3 normal;
layout(binding = 0) uniform Camera { mat4 view; };
void main() { normal = position * NUMBER.0; gl_Position = view * vec4(position, 1.0); }
""",
    "frag": """#version 450
layout(location = 0) in vec3 normal;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(max(dot(normalize(normal), vec3(0.5)), 0.0) * NUMBER.0); }
""",
}
VARYINGS = "struct Varyings { float4 place : SV_Position; float3 normal : NORMAL; float2 uv : TEXCOORD0; };\n"
HLSL = {
    "vert": """#include "varyings.h"
cbuffer Camera : register(b0) { float4x4 view; };
Varyings main(float3 position : POSITION, float2 uv : TEXCOORD0) {
    Varyings result = { mul(view, float4(position, 1)), position * NUMBER, uv };
    return result;
}
""",
    "frag": """#include "varyings.h"
Texture2D picture : register(t1);
SamplerState smoothly : register(s2);
float4 main(Varyings given) : SV_Target {
    return picture.Sample(smoothly, given.uv) * saturate(dot(normalize(given.normal), 0.5)) * NUMBER;
}
""",
}
# The slangpy package has the compiler but no slangc, which does no more than this.
SLANGC = """
void *spCreateSession(const char *), *spCreateCompileRequest(void *);
int spProcessCommandLineArguments(void *, char **, int), spCompile(void *);
int main(int count, char **words) {
    void *request = spCreateCompileRequest(spCreateSession(0));
    return spProcessCommandLineArguments(request, words + 1, count - 1) < 0 || spCompile(request) < 0;
}
"""


def run(folder: Path) -> None:
    glsl(folder / "glsl")
    slang(folder / "slang")


def compare(case: str, root: Path, ninja: str, repeat: int) -> None:
    (root / "build.ninja").write_text(ninja, "utf-8")
    peer = timed(["ninja", "-j2"], root, lambda: shutil.rmtree(root / "out", True), repeat)
    ours = timed(["doit", "-n", "2"], root, lambda: make_cold(root))
    report(case, ours, {"ninja -j2 with the same tools": peer}, "(target: 2x)")


def glsl(root: Path) -> None:
    source = project(root, '[[shaders]]\nfiles = ["*"]\ntargets = ["spirv", "hlsl"]\n')
    ninja = "rule compile\n  command = glslangValidator --quiet -V $in -o $out\n"
    ninja += "rule translate\n  command = spirv-cross $in --hlsl --shader-model 50 --output $out\n"
    for number in range(40):
        for stage, text in GLSL.items():
            name = f"{number}.{stage}"
            (source / name).write_text(text.replace("NUMBER", str(number)), "utf-8")
            ninja += f"build out/{name}.spv: compile assets/source/{name}\n"
            ninja += f"build out/{name}.hlsl: translate out/{name}.spv\n"
    compare("40 GLSL programs to SPIR-V and HLSL", root, ninja, repeat=3)


def slang(root: Path) -> None:
    source = project(root, '[[shaders]]\nfiles = ["*"]\n')
    if not (slangc := shutil.which("slangc") or _built_slangc(root)):
        print("HLSL and Slang: skipped, as neither slangc nor the extra [slang] is installed")
        return
    (source / "varyings.h").write_text(VARYINGS, "utf-8")
    ninja = f"rule compile\n  command = {slangc} $in -entry main -stage $stage -target spirv -o $out\n"
    for number in range(100):
        for stage, text in HLSL.items():
            name = f"{number}.{stage}.{'hlsl' if number % 2 else 'slang'}"
            (source / name).write_text(text.replace("NUMBER", str(number)), "utf-8")
            ninja += f"build out/{name}.spv: compile assets/source/{name}\n"
            ninja += f"  stage = {'vertex' if stage == 'vert' else 'fragment'}\n"
    compare("200 HLSL and Slang shaders to SPIR-V", root, ninja, repeat=1)


def _built_slangc(root: Path) -> Path | None:
    if not (package := importlib.util.find_spec("slangpy")) or not package.origin:
        return None
    library = next(Path(package.origin).parent.glob("libslang-compiler.*"))
    (root / "slangc.c").write_text(SLANGC, "utf-8")
    command = ["cc", "slangc.c", str(library), f"-Wl,-rpath,{library.parent}", "-o", "slangc"]
    subprocess.run(command, cwd=root, check=True)
    return root / "slangc"
