"""From SPIR-V to HLSL, MSL and reflection, with spirv-cross."""

import json
import re

from pipeline import Rule

from . import bindings, cross, locations, names
from .compiler import Feeder, Program
from .spirv import Decoration, Module, Storage
from .stage import Stage
from .tools import Options


def _for(target: str, stage: Stage, resources: bindings.Resources | None) -> Module:
    module = cross.with_slots(stage, resources)
    names.avoid_reserved(module, target)
    return module


def to_msl(rule: Rule, program: Program, version: str, ios: bool, options: Options) -> list[str]:
    flags = ["--msl", "--msl-version", version.replace(".", "0") + "00", "--msl-decoration-binding"]
    flags += ["--msl-ios"] * ios
    return [
        cross.translate(rule, stage, _for("msl", stage, program.resources), "msl", flags, options)
        for stage in program.stages
    ]


def to_hlsl(rule: Rule, program: Program, version: str, options: Options) -> list[str]:
    flags = ["--hlsl", "--shader-model", version.replace(".", ""), "--hlsl-enable-compat"]
    flags.append("--hlsl-flatten-matrix-vertex-input-semantics")
    resources = program.resources if version < "5.1" else None  # later models have a space for each set
    vertex = ""
    if program.feeders:
        vertex = cross.translate(
            rule, program.stages[0], Module(program.feeders[0].binary), "hlsl", flags, options
        )
    texts: list[str] = []
    for stage in program.stages:
        module = _for("hlsl", stage, resources)
        text = cross.translate(rule, stage, module, "hlsl", flags, options)
        if resources:
            for push in stage.variables(Storage.PUSH_CONSTANT):  # spirv-cross gives these no register
                block = f"cbuffer {module.names[push.element]}"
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


def signatures_differ(program: Program, feeder: Feeder) -> str:
    """Why a pixel shader that was made for the first feeder would not work with this one in Direct3D."""
    (stage,) = program.stages
    inputs = [each for each in locations.interface(stage, Storage.INPUT) if stage.module.is_read(each)]
    last = max((stage.module.get(each.id, Decoration.LOCATION) for each in inputs), default=0)

    def before_last(each: Feeder) -> list[locations.Varying]:
        return sorted(output for output in each.outputs.values() if output.location < last)

    same = before_last(feeder) == before_last(program.feeders[0])
    return "" if same else "that writes other outputs too, which Direct3D wants a pixel shader to declare"


def reflect(rule: Rule, program: Program, registers: list[dict[str, str]], options: Options) -> list[str]:
    """spirv-cross's own JSON, with each resource's slot, and its register where Slang wrote the HLSL."""
    texts = []
    for stage, own_registers in zip(program.stages, registers, strict=True):
        module = stage.module
        reflection = json.loads(cross.translate(rule, stage, module, "reflection", ["--reflect"], options))
        variables = stage.variables(*bindings.STORAGE)
        lists = (entries for entries in reflection.values() if isinstance(entries, list))
        for entry in (entry for entries in lists for entry in entries):
            if "binding" not in entry and "push_constant" not in entry:
                continue
            place = entry.get("set"), entry.get("binding")
            resources = {each: program.resources[stage.name, each.id] for each in variables}
            there = [
                each for each, resource in resources.items() if (resource.set, resource.binding) == place
            ]
            named = [each for each in there if entry["name"] in (each.name, module.names.get(each.id))]
            variable = (named or there)[0]
            if stage.language != "glsl":
                entry["name"] = variable.name  # and not its type's, which several may share
            entry["slot"] = resources[variable].slot
            if variable.name in own_registers:
                entry["register"] = own_registers[variable.name]
        texts.append(json.dumps(reflection, indent=2) + "\n")
    return texts
