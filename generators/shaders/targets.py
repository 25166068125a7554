"""From SPIR-V to each API's own language, with spirv-cross."""

import json
import re
from dataclasses import dataclass

from pipeline import AssetError, Rule

from . import bindings, glslang, locations
from .glslang import Stage
from .spirv import Decoration, Module, Storage

_FIRST_DESKTOP_VERSION = {"tesc": 400, "tese": 400, "comp": 430}
_FIRST_ES_VERSION = {"tesc": 320, "tese": 320, "geom": 320, "comp": 310}
_NOT_IN = {"hlsl": ("geom", "tesc", "tese"), "msl": ("geom",)}


@dataclass
class Program:
    """Stages compiled for Vulkan and linked."""

    stages: list[Stage]
    resources: bindings.Resources
    previous: Stage | None  # the vertex stage that feeds a fragment shader on its own
    warnings: list[AssetError]


def _translate(rule: Rule, stage: Stage, module: Module, target: str, flags: list[str]) -> str:
    problem = f"spirv-cross cannot translate a .{stage.name} stage"
    if stage.name not in _NOT_IN.get(target, ()):
        # Through files, since Windows would change the bytes in a pipe.
        given, result = rule.scratch() / "given.spv", rule.scratch() / "result.txt"
        given.write_bytes(module.binary())
        command = ["spirv-cross", given.name, "--output", result.name, *flags]
        done = rule.run(command, cwd=given.parent, check=False, install=glslang.INSTALL)
        if not done.returncode:
            return result.read_text("utf-8").rstrip() + "\n"
        problem = (
            done.stderr.decode(errors="replace").strip().removeprefix("SPIRV-Cross threw an exception: ")
        )
    raise _untranslatable(stage, target, problem)


def _untranslatable(stage: Stage, target: str, problem: str) -> AssetError:
    remedy = f"Do without that, raise `{target}_version`, update spirv-cross, or leave out this target."
    return AssetError(f"cannot be {target}: {problem}", stage.source.files[0], remedy=remedy)


def _for_api(stage: Stage, resources: bindings.Resources | None) -> Module:
    """A copy in which, given `resources`, slots stand in for sets and bindings."""
    module = Module(stage.module.binary())
    if resources:
        for variable in stage.variables(*bindings.STORAGE):
            module.remove(variable.id, Decoration.SET)
            module.put(variable.id, Decoration.BINDING, resources[stage.name, variable.id].slot or 0)
    return module


def to_msl(rule: Rule, program: Program, version: str, ios: bool) -> list[str]:
    flags = ["--msl", "--msl-version", version.replace(".", "0") + "00", "--msl-decoration-binding"]
    flags += ["--msl-ios"] * ios
    return [
        _translate(rule, stage, _for_api(stage, program.resources), "msl", flags) for stage in program.stages
    ]


def to_hlsl(rule: Rule, program: Program, version: str) -> list[str]:
    flags = ["--hlsl", "--shader-model", version.replace(".", ""), "--hlsl-enable-compat"]
    flags.append("--hlsl-flatten-matrix-vertex-input-semantics")
    resources = program.resources if version < "5.1" else None  # later models have a space for each set
    vertex = (
        _translate(rule, program.previous, program.previous.module, "hlsl", flags) if program.previous else ""
    )
    texts: list[str] = []
    for stage in program.stages:
        text = _translate(rule, stage, _for_api(stage, resources), "hlsl", flags)
        if resources:
            for push in stage.variables(Storage.PUSH_CONSTANT):  # spirv-cross gives these no register
                block = f"cbuffer {push.name}"
                text = text.replace(
                    f"{block}\n", f"{block} : register(b{resources[stage.name, push.id].slot})\n"
                )
        if stage.name == "vert":
            vertex = text
        texts.append(_with_all_inputs(text, vertex) if stage.name == "frag" else text)
    return texts


def _with_all_inputs(pixel: str, vertex: str) -> str:
    """Direct3D matches stages by register, so a pixel shader must declare even what it ignores."""
    inputs = re.search(r"struct SPIRV_Cross_Input\n\{\n(.*?)\};", pixel, re.DOTALL)
    outputs = re.search(r"struct SPIRV_Cross_Output\n\{\n(.*?)\};", vertex, re.DOTALL)
    if not inputs or not outputs:
        return pixel
    member = re.compile(r"^(.* )\w+((?:\[\d+\])* : TEXCOORD(\d+);\n)", re.MULTILINE)
    members = {
        int(found[3]): f"{found[1]}ignored{found[3]}{found[2]}" for found in member.finditer(outputs[1])
    }
    members |= {int(found[3]): found[0] for found in member.finditer(inputs[1])}
    declared = "".join(members[location] for location in sorted(members)) + member.sub("", inputs[1])
    return pixel[: inputs.start(1)] + declared + pixel[inputs.end(1) :]


def to_opengl(
    rule: Rule,
    stages: list[Stage],
    resources: bindings.Resources | None,
    target: str,
    version: int | None,
) -> list[str]:
    """GLSL or ESSL. Stages that were written for Vulkan come with their `resources`."""
    es = target == "essl"
    version = version or max(_usual_version(stage, es) for stage in stages)
    flags = ["--version", str(version), "--es" if es else "--no-es"]
    flags += ["--no-420pack-extension", "--combined-samplers-inherit-bindings"]
    texts = {}
    for index, stage in enumerate(stages):
        module = _for_api(stage, resources)
        _forget_made_up_numbers(stage, module)
        if version < (310 if es else 410):
            _match_by_name(stage, module, stages[index - 1].name if index else "vert")
        texts[stage.name] = _translate(rule, stage, module, target, flags)
    if (
        es
        or resources is not None
        or any(glslang.version_number(stage.source) != version for stage in stages)
    ):
        # spirv-cross writes what a version lacks without a word, so the result is compiled again.
        done = glslang.run(rule, texts, ["-l"])
        if done.returncode:
            output = done.stdout.decode(errors="replace")
            failed = re.search(
                r"^shader\.(\w+)\s+(?:WARNING.*\s+)*ERROR: (?:\S+\d: )?(.*\S)", output, re.MULTILINE
            )
            stage = next((each for each in stages if failed and each.name == failed[1]), stages[0])
            raise _untranslatable(stage, target, f"in version {version}, {failed[2] if failed else output}")
    return list(texts.values())


def _usual_version(stage: Stage, es: bool) -> int:
    """The source's own version if it is of that profile, or else the first that has what the stage uses."""
    module = stage.module
    writes = any(
        bindings.is_storage_buffer(module, each) or module.is_storage_image(each.element)
        for each in module.variables
    )
    own = glslang.version_number(stage.source) if glslang.is_es(stage.source) == es else 0
    if es:
        return max(own, _FIRST_ES_VERSION.get(stage.name, 310 if writes else 300))
    return max(own, _FIRST_DESKTOP_VERSION.get(stage.name, 330), 430 * writes)


def _forget_made_up_numbers(stage: Stage, module: Module) -> None:
    """They would override glBindAttribLocation, and OpenGL needs none."""
    for variable in stage.module.variables:
        for qualifier, decoration in (("location", Decoration.LOCATION), ("binding", Decoration.BINDING)):
            if not stage.is_explicit(variable, qualifier):
                module.remove(variable.id, decoration)


def _match_by_name(stage: Stage, module: Module, previous: str) -> None:
    """Older versions have no locations between stages, so what is matched by location gets one name."""
    sides = [(Storage.INPUT, previous)] * (stage.name != "vert") + [(Storage.OUTPUT, stage.name)] * (
        stage.name != "frag"
    )
    for storage, writer in sides:
        for variable in locations.interface(stage, storage):
            name = variable.name
            if stage.is_explicit(variable, "location"):
                name = f"{writer}_out{module.get(variable.id, Decoration.LOCATION)}"
            if variable.is_block:  # ESSL 3.00 has no such blocks: their members are named after the instance
                module.names[variable.element] = name
                name = f"{writer}_{name}"
            module.names[variable.id] = name


def reflect(rule: Rule, program: Program) -> list[str]:
    """spirv-cross's own JSON, with each resource's slot added."""
    texts = []
    for stage in program.stages:
        reflection = json.loads(_translate(rule, stage, stage.module, "reflection", ["--reflect"]))
        slots = {}
        for variable in stage.variables(*bindings.STORAGE):
            slot = program.resources[stage.name, variable.id].slot
            slots[variable.name] = slots[stage.module.names[variable.id]] = slot
        for entries in reflection.values():
            for entry in entries if isinstance(entries, list) else []:
                if "binding" in entry or "push_constant" in entry:
                    entry["slot"] = slots.get(entry["name"])
        texts.append(json.dumps(reflection, indent=2) + "\n")
    return texts
