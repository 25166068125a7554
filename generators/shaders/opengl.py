"""From SPIR-V to GLSL and ESSL, whose stages are matched, and whose uniforms are looked up, by name."""

import re

from pipeline import AssetError, Rule

from . import bindings, cross, glslang, locations, opengl_names
from .compiler import Feeder, Program
from .spirv import Decoration, Module, Op, Storage, Variable
from .stage import Stage, refuse_initializer
from .tools import Options

_FIRST_DESKTOP_VERSION = {"tesc": 400, "tese": 400, "comp": 430}
_FIRST_ES_VERSION = {"tesc": 320, "tese": 320, "geom": 320, "comp": 310}
_FIRST_WITH_LOCATIONS = {"glsl": 410, "essl": 310}  # between stages
_BASES = (4424, 4425)  # the built-ins BaseVertex and BaseInstance
_REFUSAL = re.compile(r"^shader\.(\w+)\s+(?:WARNING.*\s+)*ERROR: (?:\S+:(\d+): )?(.*\S)", re.MULTILINE)


def to_opengl(
    rule: Rule, program: Program, target: str, version: int, numbered: Program | None, options: Options
) -> list[str]:
    """`program` has resources if it was written for Vulkan. `numbered` has the numbers in a header."""
    stages = program.stages
    flags = ["--version", str(version), "--es" if target == "essl" else "--no-es"]
    flags += ["--no-420pack-extension", "--combined-samplers-inherit-bindings"]
    modules = [cross.with_slots(stage, program.resources) for stage in stages]
    for index, (stage, module) in enumerate(zip(stages, modules, strict=True)):
        _forget_made_up_numbers(
            stage, module, (numbered.stages[index], numbered.resources) if numbered else None
        )
        for variable in locations.flat_outputs(stages, index):
            module.put(variable.id, Decoration.FLAT)
        if version < _FIRST_WITH_LOCATIONS[target]:
            _match_by_name(stage, module, stages[index - 1].name if index else "vert")
        if stage.language != "glsl":
            _count_from_zero(module)
        elif target == "essl":
            _drop_initializers(stage, module)
    apart = _rename_unlike_uniforms(program, modules)

    def translate(stage: Stage, module: Module) -> str:
        return cross.translate(rule, stage, module, target, flags, options)

    def refusal(texts: list[str]) -> AssetError | None:
        return _refusal(rule, stages, texts, target, version, options)

    # spirv-cross writes what a version lacks without a word, so the result is compiled again.
    is_same = target == "glsl" and not program.resources
    is_same = is_same and all(glslang.version_number(stage.source) == version for stage in stages)
    return opengl_names.translate_keeping_names(
        rule, stages, modules, apart, target, translate, refusal, is_same
    )


def _refusal(
    rule: Rule, stages: list[Stage], texts: list[str], target: str, version: int, options: Options
) -> AssetError | None:
    by_stage = {stage.name: text for stage, text in zip(stages, texts, strict=True)}
    done = glslang.run(rule, by_stage, ["-l"], options)
    if not done.failed:
        return None
    output = done.output
    if (failed := _REFUSAL.search(output)) and failed[2]:
        stage = next(each for each in stages if each.name == failed[1])
        written = by_stage[stage.name].splitlines()[int(failed[2]) - 1 :][:1]
        problem = f"in version {version}, {' '.join(failed[3].split())}"
        return cross.untranslatable(stage, target, problem, "".join(written))
    # A link error, whose following lines name what is wrong.
    problem = " ".join(output[max(output.find("ERROR: "), 0) :].replace("ERROR: ", "").split())[:400]
    return cross.untranslatable(stages[-1], target, f"in version {version}, {problem}", problem)


def usual_version(stages: list[Stage], target: str) -> int:
    """The source's own version if it is of that profile, or else the first that has what the stages use."""
    es = target == "essl"
    versions = []
    for stage in stages:
        module = stage.module
        if any(
            module.is_storage_buffer(each) or module.is_storage_image(each.element)
            for each in module.variables
        ):
            versions.append(310 if es else 430)
        if glslang.is_es(stage.source) == es:
            versions.append(glslang.version_number(stage.source))
        versions.append(
            _FIRST_ES_VERSION.get(stage.name, 300) if es else _FIRST_DESKTOP_VERSION.get(stage.name, 330)
        )
    return max(versions)


def version_for(program: Program, target: str) -> int:
    """A fragment shader on its own rises to its vertex shader's version, if linking needs that."""
    own = usual_version(program.stages, target)
    if program.feeders and _versions_differ(program.stages[0], target, own, program.feeders[0]):
        return max(own, program.feeders[0].versions[target])
    return own


def _versions_differ(stage: Stage, target: str, version: int, feeder: Feeder) -> bool:
    if target == "essl":
        return version != feeder.versions[target]
    first = _FIRST_WITH_LOCATIONS[target]
    by_location = any(_by_location(stage, each) for each in locations.interface(stage, Storage.INPUT))
    return by_location and (version < first) != (feeder.versions[target] < first)


def would_not_link(program: Program, feeder: Feeder, target: str, version: int | None) -> str:
    """Why a fragment shader on its own would not link with this vertex shader. `version` is the table's."""
    (stage,) = program.stages
    if not version and _versions_differ(stage, target, own := version_for(program, target), feeder):
        return (
            f"that is {target} {feeder.versions[target]} and this is {own}; `{target}_version` would set both"
        )
    for variable, output in locations.writers(stage, feeder.outputs).items():
        if target == "essl" and output and output.flat != locations.varying(stage, variable).flat:
            return f"only one of them has '{variable.name}' flat"
    first = program.feeders[0].uniforms
    for name, type in bound_uniforms(stage).items():
        if first.get(name, type) == type != feeder.uniforms.get(name, type):
            return f"that has another '{name}'"
    for variable in stage.variables(*bindings.STORAGE) if program.resources else ():
        own_resource = program.resources[stage.name, variable.id]
        for other in feeder.resources:
            same_slot = (own_resource.slot, own_resource.kinds) == (other.slot, other.kinds)
            if same_slot and None not in (own_resource.set, other.set) and own_resource.set != other.set:
                return f"that has another set's resource in the slot of '{variable.name}'"
    return ""


def bound_uniforms(stage: Stage) -> dict[str, str]:
    """What must be equal for two stages to share it, of each resource that Vulkan does not match by name."""
    module = stage.module
    return {
        each.name: str(
            (
                module.get(each.id, Decoration.SET),
                module.get(each.id, Decoration.BINDING),
                module.describe(each.type),
            )
        )
        for each in stage.variables(*bindings.STORAGE)
        if stage.is_explicit(each, Decoration.BINDING)
        or each.storage == Storage.PUSH_CONSTANT
        or stage.language != "glsl"
    }


def _rename_unlike_uniforms(program: Program, modules: list[Module]) -> list[dict[int, str]]:
    """To OpenGL one name is one uniform, so where Vulkan has two, the later one's ends in its stage.

    Gives each stage's blocks, with the names that they are to have.
    """
    seen = dict(program.feeders[0].uniforms) if program.feeders else {}
    instances: dict[str, str] = {}
    blocks: list[dict[int, str]] = []
    for stage, module in zip(program.stages, modules, strict=True):
        types = bound_uniforms(stage)
        blocks.append({})
        for variable in stage.variables(*bindings.STORAGE):
            name, instance = variable.name, module.names.get(variable.id, "")
            if name in types and seen.setdefault(name, types[name]) != types[name]:
                name, instance = f"{name}_{stage.name}", f"{instance}_{stage.name}"
                if variable.is_block:
                    module.names[variable.element] = name
            if variable.is_block and variable.storage != Storage.PUSH_CONSTANT:
                blocks[-1][variable.id] = name
                if stage.language != "glsl":
                    instance = f"u_{name}"
                if instances.setdefault(instance, name) != name:
                    instance = f"{instance}_{stage.name}"
            module.names[variable.id] = instance
    return blocks


def _by_location(stage: Stage, variable: Variable) -> bool:
    return stage.language != "glsl" or stage.is_explicit(variable, Decoration.LOCATION)


def _forget_made_up_numbers(
    stage: Stage, module: Module, numbered: tuple[Stage, bindings.Resources] | None
) -> None:
    """They would override glBindAttribLocation, and OpenGL needs none. Those that a header states stay."""
    if stage.language != "glsl":
        return
    stated: dict[tuple[str, Decoration], int] = {}
    if numbered:
        linked, resources = numbered
        for each in locations.interface(linked, Storage.INPUT) if stage.name == "vert" else ():
            stated[each.name, Decoration.LOCATION] = linked.module.get(each.id, Decoration.LOCATION)
        for each in linked.variables(*bindings.STORAGE):
            stated[each.name, Decoration.BINDING] = resources[stage.name, each.id].slot or 0
    for variable in stage.module.variables:
        for decoration in (Decoration.LOCATION, Decoration.BINDING):
            if (variable.name, decoration) in stated and module.has(variable.id, decoration):
                module.put(variable.id, decoration, stated[variable.name, decoration])
            elif not stage.is_explicit(variable, decoration):
                module.remove(variable.id, decoration)


def _match_by_name(stage: Stage, module: Module, previous: str) -> None:
    """Older versions have no locations between stages, so what is matched by location gets one name."""
    sides = [(Storage.INPUT, previous)] * (stage.name != "vert")
    sides += [(Storage.OUTPUT, stage.name)] * (stage.name != "frag")
    for storage, writer in sides:
        for variable in locations.interface(stage, storage):
            name = variable.name
            if _by_location(stage, variable):
                name = f"{writer}_out{module.get(variable.id, Decoration.LOCATION)}"
            if variable.is_block:  # ESSL 3.00 has no such blocks: their members are named after the instance
                module.names[variable.element] = name
                name = f"{writer}_{name}"
            module.names[variable.id] = name


def _drop_initializers(stage: Stage, module: Module) -> None:
    for index, (op, operands) in enumerate(module.instructions):
        if op == Op.VARIABLE and operands[2] == Storage.UNIFORM_CONSTANT and operands[3:]:
            refuse_initializer([stage], module.names[operands[1]], "essl")
            module.instructions[index] = op, operands[:3]


def _count_from_zero(module: Module) -> None:
    """Slang takes a draw's base from SV_VertexID and SV_InstanceID. Most of OpenGL has no base to take."""
    bases = {each.id for each in module.variables if module.get(each.id, Decoration.BUILT_IN) in _BASES}
    loads = {operands[1] for op, operands in module.instructions if op == Op.LOAD and operands[2] in bases}
    taken = {operands[3] for op, operands in module.instructions if op == Op.I_SUB and operands[3] in loads}
    module.instructions = [
        (Op.COPY_OBJECT, operands[:3]) if op == Op.I_SUB and operands[3] in taken else (op, operands)
        for op, operands in module.instructions
        if not (op == Op.LOAD and operands[1] in taken)
    ]
