"""HLSL and Slang as sources."""

import importlib.util
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.game import SCRIPTS, WINDOWS, Game, need
from tests.generators.shaders.checks import linked_in_webgl, need_slang, numbers, run

# As it is written for Direct3D: registers share numbers, and the stages meet by semantic and not by order.
HLSL = """\
#include "common.hlsli"
cbuffer Camera : register(b0) { float4 pan; };
Texture2D picture : register(t0);
SamplerState smoothly : register(s0);
struct Varyings { float4 place : SV_Position; float2 uv : TEXCOORD3; uint id : ID; float4 colour : COLOR0; };
Varyings VSMain(uint id : SV_VertexID) {
    Varyings result = { float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1) + pan, float2(0, 0), id, COLOUR };
    return result;
}
float4 PSMain(float4 colour : COLOR, float2 uv : TEXCOORD3) : SV_Target {
    if (uv.x > 1) return picture.Sample(smoothly, uv);
    return colour;
}
"""
SLANG = """\
import lib.my_light;
RWStructuredBuffer<float> first : register(u0); StructuredBuffer<float> second : register(t0);
[[vk::push_constant]] ConstantBuffer<Light> light;
[shader("compute")] [numthreads(1, 1, 1)] void fill() { first[0] = light.power * brightness(); }
[shader("compute")] [numthreads(1, 1, 1)] void copy() { first[0] = second[0]; }
"""
LIGHT = "struct Light { float power; };\nfloat brightness() { return 0.25; }"
PIXEL = '{}\n[shader("pixel")] float4 shade() : SV_Target {{ return {}; }}'

DRAW = """async ([vertex, fragment, ...others]) => {
    const device = await (await navigator.gpu.requestAdapter()).requestDevice();
    device.pushErrorScope("validation");
    const stage = code => ({module: device.createShaderModule({code}), entryPoint: "main"});
    for (const code of others) device.createComputePipeline({layout: "auto", compute: stage(code)});
    const format = "rgba8unorm", size = [1, 1];
    const pipeline = device.createRenderPipeline(
        {layout: "auto", vertex: stage(vertex), fragment: {...stage(fragment), targets: [{format}]}});
    const texture = usage => device.createTexture({size, format, usage});
    const target = texture(GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC);
    const buffer = usage => device.createBuffer({size: 256, usage});
    const result = buffer(GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ);
    const entries = [
        {buffer: buffer(GPUBufferUsage.UNIFORM)},
        texture(GPUTextureUsage.TEXTURE_BINDING).createView(),
        device.createSampler(),
    ].map((resource, binding) => ({resource, binding}));
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginRenderPass(
        {colorAttachments: [{view: target.createView(), loadOp: "clear", storeOp: "store"}]});
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({layout: pipeline.getBindGroupLayout(0), entries}));
    pass.draw(3); pass.end();
    encoder.copyTextureToBuffer({texture: target}, {buffer: result}, size);
    device.queue.submit([encoder.finish()]);
    const error = await device.popErrorScope();
    await result.mapAsync(GPUMapMode.READ);
    return error ? error.message : [...new Uint8Array(result.getMappedRange(), 0, 4)];
}"""


@pytest.fixture(autouse=True, scope="module")
def tools():
    need("glslangValidator", "spirv-cross", "spirv-val", "spirv-dis")
    need_slang()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("slang"))
    game.asset("lit.hlsl", HLSL.replace("\n", "\r\n").encode("utf-16"))
    game.asset("common.hlsli", "#define COLOUR float4(RED, 0.2, 0.6, 1)")
    game.asset("kernels.slang", SLANG)
    game.asset("lib/my-light.slang", LIGHT)
    game.settings("""
        [[shaders]]
        files = ["**"]
        targets = ["spirv", "glsl", "essl", "hlsl", "msl", "wgsl"]
        entry_points = { vert = "VSMain", frag = "PSMain" }
        defines = { RED = 1 }
        reflection = true
    """)
    game.doit("strict=true")
    return game.built


def test_each_entry_point_gives_valid_spirv_and_includes_and_imports_give_nothing(built):
    stages = ["kernels.copy.comp", "kernels.fill.comp", "lit.frag", "lit.vert"]
    assert sorted({path.stem for path in built.iterdir()}) == stages
    for stage in stages:
        run("spirv-val", "--target-env", "vulkan1.0", built / f"{stage}.spv")
        assert '"main"' in run("spirv-dis", built / f"{stage}.spv")


def test_stages_meet_by_semantic_and_registers_of_one_number_get_bindings_of_their_own(built):
    assert numbers(built / "lit.frag.spv", "inputs") == {"colour": 2, "uv": 0}
    assert numbers(built / "lit.vert.spv", "outputs")["entryPointParam_VSMain.colour"] == 2
    found = {}
    for stage in ("vert", "frag"):
        lists = json.loads((built / f"lit.{stage}.json").read_text("utf-8")).values()
        found |= {
            e["name"]: (e["binding"], e["slot"], e["register"])
            for es in lists
            for e in es
            if isinstance(e, dict) and "slot" in e
        }
    assert found == {"Camera": (0, 0, "b0"), "picture": (1, 0, "t0"), "smoothly": (2, 0, "s0")}


def test_hlsl_keeps_its_semantics_and_registers(built, tmp_path):
    text = (built / "lit.frag.hlsl").read_text("utf-8")
    assert re.search(r"picture : register\(t0\).*main\(.*: COLOR,.*: TEXCOORD3\)", text, re.DOTALL)
    run("glslangValidator", "-V", "-e", "main", built / "lit.frag.hlsl", "-o", tmp_path / "out.spv")


def test_webgl_finds_blocks_and_textures_by_their_names(built, page):
    assert linked_in_webgl(page, built, "lit") == {
        "blocks": ["Camera"],
        "uniforms": ["Camera.pan", "picture"],
    }


@pytest.fixture(scope="module")
def webgpu(browser):
    flags = ["--disable-background-networking", "--enable-unsafe-webgpu", "--enable-unsafe-swiftshader"]
    with browser.browser_type.launch(executable_path=shutil.which("chromium"), args=flags) as with_webgpu:
        yield with_webgpu.new_page()


def test_webgpu_draws_the_right_colour_with_the_bindings_of_the_reflection(built, webgpu, serve):
    webgpu.goto(serve(built))
    names = ["lit.vert", "lit.frag", "kernels.fill.comp", "kernels.copy.comp"]
    texts = [(built / f"{name}.wgsl").read_text("utf-8") for name in names]
    assert webgpu.evaluate(DRAW, texts) == [255, 51, 153, 255]


def test_a_loaded_compiler_remembers_no_file_and_each_place_tried_is_a_dependency(game):
    def colours():
        return {name[2]: re.search(rb"(\d+\.\d+)f", text)[1] for name, text in game.shipped().items()}

    game.asset("x/a.slang", PIXEL.format("import value;", "value()"))
    game.asset("y/b.slang", PIXEL.format("import value;", "value()"))
    game.asset("z/c.hlsl", PIXEL.format('#include "value.h"', "VALUE"))
    game.asset("x/value.slang", "float value() { return 0.25; }")
    game.asset("library/value.slang", "float value() { return 0.5; }")
    game.asset("library/value.h", "#define VALUE 0.75")
    game.settings('[[shaders]]\nfiles = ["?/*"]\ninclude_dirs = ["library"]\ntargets = ["hlsl"]')
    game.doit("-n", "1")
    assert colours() == {"a": b"0.25", "b": b"0.5", "c": b"0.75"}
    game.asset("library/value.slang", "float value() { return 1.5; }")
    game.asset("z/value.h", "#define VALUE 2.5")
    assert game.doit().built == ["mirror library/value.h", "shaders y/b.frag.hlsl", "shaders z/c.frag.hlsl"]
    game.asset("library/value.h", "#define VALUE 0").unlink()
    assert game.doit().built == []
    assert colours() == {"a": b"0.25", "b": b"1.5", "c": b"2.5"}


def test_each_mistake_is_reported_at_the_users_line_and_the_compiler_goes_on(game):
    runaway = "".join(f"#define A{n} A{n + 1} + A{n + 1}\n" for n in range(40))
    files = {
        "a_runaway.slang": PIXEL.format(runaway, "A0"),
        "bad.slang": "\nfloat f() { return nothing; }",
        "imports.slang": PIXEL.format("import bad;", "f()"),
        "missing.hlsl": PIXEL.format('\n#include "gone.h"', "1"),
        "unnamed.hlsl": "float4 PSMain() : SV_Target { return 1; }",
        "unfed.vert.hlsl": "float4 main() : SV_Position { return 1; }",
        "unfed.frag.hlsl": "\nfloat4 main(float4 c : COLOR) : SV_Target { return c; }",
        "empty.hlsl": "",
        "rays.slang": '\n[shader("raygeneration")] void cast() {}',
        "mixed.vert": "#version 450\nvoid main() {}",
        "mixed.frag.hlsl": PIXEL.format("", "1"),
        "z_fine.ps": "float4 main() : SV_Target { return 010; }",
    }
    for key, text in files.items():
        game.asset(key, text)
    game.settings("""
        [[shaders]]
        files = ["*", "!*.ps", "!a_*"]

        [[shaders]]
        files = ["a_*"]
        timeout = 0.5

        [[shaders]]
        files = ["*.ps"]
        language = "hlsl"
    """)
    output = game.doit("-n", "1", fails=True).output
    for message in [
        "a_runaway.slang: error: Slang did not finish in 0.5 seconds",
        "bad.slang:2: error: undefined identifier 'nothing'",
        "missing.hlsl:2: error: .*gone.h",
        "unnamed.hlsl: error: cannot tell the entry points of this HLSL file",
        "empty.hlsl: error: the shader is empty",
        "unfed.frag.hlsl:2: error: the input 'c' is not an output of the .vert stage",
        'rays.slang:2: error: .*\n.*vulkan_version = "1.2"',
        "mixed.vert: error: .* only one is GLSL",
        "z_fine.ps:1: warning: .*octal",
    ]:
        assert re.search(f"assets/source/{message}", output), message
    assert list(game.shipped()) == ["z_fine.frag.spv"]


def test_wgsl_that_slang_would_get_wrong_is_refused_at_its_line(game):
    game.asset("flag.hlsl", PIXEL.format("cbuffer Flags { bool on; };", "on"))
    game.asset(
        "size.slang",
        PIXEL.format("Sampler2D a;\nuint f() { uint2 n; a.GetDimensions(n.x, n.y); return n.x; }", "f()"),
    )
    game.asset("out.vert.hlsl", "float4 main(out float uv : UV) : SV_Position { uv = 1; return 1; }")
    game.settings('[[shaders]]\nfiles = ["*"]\ntargets = ["wgsl"]')
    output = game.doit(fails=True).output
    assert "out.vert.hlsl:1: error: cannot be wgsl: 'uv' is an `out` parameter" in output
    assert "flag.hlsl:1: error: cannot be wgsl: 'on' is a bool" in output
    assert "size.slang:2: error: cannot be wgsl: Slang mistranslates GetDimensions" in output


COMPUTE = """[vk::image_format("rgba8")] RWTexture2D<float4> image; groupshared float cache[8];
[numthreads(8, 1, 1)] void main(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID) {{
    uint index = id.x * 2; cache[id.x % 8] = index;
    {}
    image[id.xy] = cache[0];
}}"""
PIPELINE = """async code => {
    const device = await (await navigator.gpu.requestAdapter()).requestDevice();
    const module = device.createShaderModule({code});
    await device.createComputePipelineAsync({layout: "auto", compute: {module}});
}"""


def test_compute_wgsl_makes_a_pipeline_in_webgpu_or_the_build_says_why_not(game, webgpu, serve):
    wait = "GroupMemoryBarrierWithGroupSync();"
    bodies = {
        "late": f"if (index > 3) cache[1] = 0; {wait} if (index > 9) return;",
        "together": f"if (group.x > 9) return; {wait}",
        "early": f"if (index > 9) return; {wait}",
        "branch": f"if (index > 9) cache[1] = 0; else {wait}",
        "both": "cache[0] = image[id.yx].x;",
    }
    for name, body in bodies.items():
        game.asset(f"{name}.hlsl", COMPUTE.format(body))
    game.asset("half.hlsl", COMPUTE.format("").replace("rgba8", "rgba16f"))
    layers = COMPUTE.format("uint w, h; image.GetDimensions(w, h, index);").replace("2D<", "2DArray<")
    game.asset("layers.hlsl", layers.replace("[id.xy]", "[id]"))
    game.asset(
        "written.hlsl",
        COMPUTE.replace('rgba8")] R', 'rgba16f")] ')
        .format("")
        .replace("[id.xy] = cache[0]", ".Store(id.xy, 1)"),
    )
    game.settings('[[shaders]]\nfiles = ["*"]\ntargets = ["wgsl"]')
    output = game.doit(fails=True).output
    assert "half.hlsl:2: error: cannot be wgsl: texture format 'rgba16float'" in output
    for name in "early", "branch":
        assert f"{name}.hlsl:4: error: cannot be wgsl: only some threads reach a barrier" in output
    assert "both.hlsl:1: warning: WebGPU reads and writes 'image'" in output
    assert output.count("warning") == 1
    webgpu.goto(serve(game.built))
    for name in "late", "together", "written", "layers":
        webgpu.evaluate(PIPELINE, (game.built / f"{name}.comp.wgsl").read_text("utf-8"))


def test_a_generated_source_has_the_tables_entry_points_and_includes_what_a_source_would(game):
    game.asset("fx/common.hlsli", "#define COLOUR 1")
    generator = f"""
        from pipeline import Rule
        def rules(project):
            return [Rule(outputs=[project.built / "fx/made.hlsl"])]
        def generate(rule):
            rule.outputs[0].write_text({HLSL!r})
    """
    game.asset("generator.py", generator)
    game.settings("""
        [[shaders]]
        files = ["built:fx/made.hlsl"]
        entry_points = { vert = "VSMain", frag = "PSMain" }
    """)
    game.doit()
    assert numbers(game.built / "fx/made.frag.spv", "inputs") == {"colour": 2, "uv": 0}


def test_hlsl_that_spirv_cannot_express_still_becomes_hlsl(game):
    source = """
        RWStructuredBuffer<uint> queue : register(u3);
        [RootSignature("")] [numthreads(1, 1, 1)] void add() { queue[queue.IncrementCounter()] = 1.5; }
    """
    game.asset("a.hlsl", source)
    game.settings('[[shaders]]\nfiles = ["*"]\ntargets = ["hlsl"]')
    assert re.findall("a.hlsl:3: warning: (.*):", game.doit().output) == [
        "the hlsl is written without [RootSignature]"
    ]
    assert b"queue.IncrementCounter()" in game.shipped()["a.comp.hlsl"]


def test_debug_information_holds_the_source_and_no_path_of_this_checkout(game):
    game.asset("a.slang", PIXEL.format("// A remark.", "1"))
    game.settings('[[shaders]]\nfiles = ["*"]\ndebug = true')
    game.doit()
    code = game.shipped()["a.frag.spv"]
    assert b"// A remark." in code
    assert b"a.slang\0" in code
    assert game.root.name.encode() not in code
    run("spirv-val", "--target-env", "vulkan1.0", game.built / "a.frag.spv")


def test_a_missing_compiler_says_how_to_install_it_and_the_users_slangc_serves(game):
    package = importlib.util.find_spec("slangpy") or pytest.skip("the extra [slang] is not installed")
    game.asset("a.slang", PIXEL.format("", "1"))
    game.settings('[[shaders]]\nfiles = ["*"]')
    game.write("hiding/sitecustomize.py", "import sys\nsys.modules['slangpy'] = None")
    game.env |= {"PATH": str(SCRIPTS), "PYTHONPATH": str(game.root / "hiding")}
    assert re.search(r"a.slang: error: .*\n.*doit-assets\[slang\].*\n.*slangc", game.doit(fails=True).output)
    game.write("tools/slangc" + ".exe" * WINDOWS, b"")  # only the library beside it is run
    assert "cannot find the compiler library that belongs to slangc" in game.doit(fails=True).output
    for library in filter(Path.is_file, Path(package.origin).parent.glob("*slang-*.*")):
        (shutil.copyfile if WINDOWS else os.symlink)(library, game.root / "tools" / library.name)
    assert game.doit().built == ["shaders a.frag.spv"]


def test_real_shaders_become_valid_spirv(game, corpus):
    game.copy(corpus / "shaders", "shaders")
    game.settings('[[shaders]]\nfiles = ["**/*.hlsl", "**/*.slang"]')
    game.doit()
    modules = list(game.built.rglob("*.spv"))
    assert len(modules) == len(
        [path for path in game.source.rglob("*.*") if path.suffix in (".hlsl", ".slang")]
    )
    for module in modules:
        run("spirv-val", "--target-env", "vulkan1.0", module)
