"""HLSL and WGSL as Slang itself writes them, from HLSL and Slang."""

import re
from collections.abc import Iterator

from pipeline import AssetError, Rule

from . import bindings, locations, slang, webgpu
from .compiler import Entry, Program
from .spirv import Decoration, Module, Op, Storage, Variable
from .stage import WRAPPERS, Stage
from .tools import Options

# WGSL has neither push constants nor a texture and a sampler in one binding.
PUSH_CONSTANT_BINDING = 99
SAMPLER_SHIFT = 100

_REGISTER = re.compile(r"(\w+) *(?:\[[^]]*\])* : register\(([btus]\d+)")
_RESOURCE = re.compile(
    r"^(?:@binding\(\d+\) @group\(\d+\) |(?=var<uniform>))(var(?:<[^>]*>)? (\w+) : (\w+))", re.MULTILINE
)
_FIELD = re.compile(r"^(.*)@location\(\d+\) (\w+)( :.*\n)", re.MULTILINE)


def _text(rule: Rule, name: str, entry: Entry, target: str, flags: list[str], options: Options) -> str:
    flags = ["-target", target, "-line-directive-mode", "none", *flags]
    function = entry.source.functions[name]
    try:
        compiled = slang.run(
            rule, entry.shader.files[0], entry.source.language, name, function, flags, options
        )
    except AssetError as error:
        if options.direct3d_layout:  # the only target, so this may be any mistake
            raise
        remedy = f"{error.remedy.strip()}\nDo without that, or leave out this target.".strip()
        raise AssetError(f"cannot be {target}: {error.message}", error.path, error.line, remedy) from None
    for warning in compiled.warnings:
        rule.warn(*warning.args)
    text = compiled.code.decode().rstrip("\0\n") + "\n"
    return re.sub(rf"(?<=\s){function}(?=\()", "main", text)


def to_hlsl(rule: Rule, entries: dict[str, Entry], version: str, options: Options) -> list[str]:
    """With the source's own semantics, registers and packing, which a way through SPIR-V would lose."""
    flags = ["-profile", f"sm_{version.replace('.', '_')}", "-no-mangle"]
    return [_text(rule, name, entry, "hlsl", flags, options) for name, entry in entries.items()]


def registers(stage: Stage, hlsl: str) -> dict[str, str]:
    """Such as "t0", by the resource's name. A `Sampler2D` has its texture's."""
    declared = dict(_REGISTER.findall(hlsl))
    found = {}
    for variable in stage.variables(*bindings.STORAGE):
        name = variable.symbol.replace(".", "_")
        if spelled := next(
            (each for each in (name, f"{name}_0", f"{name}_texture_0") if each in declared), None
        ):
            found[variable.name] = declared[spelled]
    return found


def refuse_two_layouts(stages: list[Stage], packed: list[Stage]) -> None:
    """One header or reflection cannot tell both. `packed` has the same stages with Direct3D's packing."""
    for stage, other in zip(stages, packed, strict=True):
        theirs = {each.name: each for each in other.variables(*bindings.STORAGE)}
        for block in (each for each in stage.variables(*bindings.STORAGE) if each.is_block):
            own, direct3d = (
                _offsets(stage.module, block.element),
                _offsets(other.module, theirs[block.name].element),
            )
            if unlike := next((one[0] for one, two in zip(own, direct3d, strict=False) if one != two), None):
                message = (
                    f"in '{block.name}', Direct3D and the other targets put '{unlike}' in different places"
                )
                remedy = "Pad before it to a multiple of 16 bytes, or give `hlsl` a table of its own."
                raise stage.error(message, unlike, remedy)


def _offsets(module: Module, type: int, name: str = "") -> Iterator[tuple[str, int]]:
    """Each offset and stride in a type, with the name of its member."""
    if module.op_of(type) == Op.TYPE_STRUCT:
        is_wrapper = module.names.get(type, "").startswith(WRAPPERS)
        for member in module.members(type):
            own = "" if is_wrapper or member.name.startswith("__") else member.name  # or Slang made it up
            if not is_wrapper:
                yield own or name, member.offset
            yield from _offsets(module, member.type, own or name)
    elif module.op_of(type) in (Op.TYPE_ARRAY, Op.TYPE_RUNTIME_ARRAY):
        yield from _offsets(module, module.types[type][1][0], name)
        yield name or "its elements", module.get(type, Decoration.ARRAY_STRIDE)


def to_wgsl(rule: Rule, entries: dict[str, Entry], program: Program, options: Options) -> list[str]:
    """Slang numbers WGSL in another way than SPIR-V, so the linked program's numbers are put in."""
    texts = []
    for index, stage in enumerate(program.stages):
        if stage.name not in ("vert", "frag", "comp"):
            message = f"cannot be wgsl: WebGPU has no .{stage.name} stage"
            raise stage.error(message, stage.function, "Put this shader in a table without that target.")
        try:
            text = _text(rule, stage.name, entries[stage.name], "wgsl", [], options)
        except AssetError as error:
            raise error if error.line else stage.error(error.message, stage.function, error.remedy) from None
        text = _with_bindings(text, stage, program)
        text = _with_locations(text, stage, locations.flat_outputs(program.stages, index))
        texts.append(webgpu.accepted(rule, stage, text))
    return texts


def _plain(name: str) -> str:
    """A name without what Slang changes in it."""
    return re.sub(r"[\W_]", "", name)


def _with_bindings(text: str, stage: Stage, program: Program) -> str:
    variables = {_plain(each.symbol): each for each in stage.variables(*bindings.STORAGE)}
    textures = {(each.set, each.binding) for each in program.resources.values() if "texture" in each.kinds}

    def replace(found: re.Match[str]) -> str:
        name = _plain(found[2].rpartition("_")[0])
        variable = variables.get(name) or variables.get(re.sub(r"(texture|sampler)$", "", name))
        if not variable:
            message = (
                f"cannot be wgsl: '{found[2]}' has no counterpart in SPIR-V from which to take its binding"
            )
            raise stage.error(message, found[2].partition("_")[0], "Declare it as a global of its own.")
        if variable.count > 1 or stage.module.op_of(variable.type) == Op.TYPE_RUNTIME_ARRAY:
            message = f"cannot be wgsl: '{variable.name}' is an array of resources"
            raise stage.error(message, variable.name, "Use a texture array, or leave out this target.")
        resource = program.resources[stage.name, variable.id]
        binding = PUSH_CONSTANT_BINDING if resource.binding is None else resource.binding
        if found[3].startswith("sampler") and (resource.set, binding) in textures:
            binding += SAMPLER_SHIFT
        return f"@binding({binding}) @group({resource.set or 0}) {found[1]}"

    return _RESOURCE.sub(replace, text)


def _with_locations(text: str, stage: Stage, flat: list[Variable]) -> str:
    signature = re.search(r"^fn main\((.*)\)(?: -> (\w+))?", text, re.MULTILINE)
    assert signature
    for struct in re.findall(r": (\w+)", signature[1]):
        text = _renumbered(text, struct, stage, locations.interface(stage, Storage.INPUT), [])
    if stage.name == "vert":  # SV_Target's numbers are the same in both
        text = _renumbered(text, signature[2], stage, locations.interface(stage, Storage.OUTPUT), flat)
    return text


def _renumbered(text: str, struct: str, stage: Stage, variables: list[Variable], flat: list[Variable]) -> str:
    body = re.search(rf"^struct {struct}\n\{{\n(.*?)^\}};", text, re.MULTILINE | re.DOTALL)
    if not body:
        return text
    unmatched = list(variables)

    def replace(found: re.Match[str]) -> str:
        name = _plain(found[2].rpartition("_")[0])
        # Fields of nested structs are named by their paths, and a lone result has no name of its own.
        ranked = [each for each in unmatched if _plain(each.name.rpartition(".")[2]) == name]
        ranked += [each for each in unmatched if _plain(each.name).endswith(name)]
        ranked += [each for each in unmatched if each.name == f"entryPointParam_{stage.function}"]
        if not ranked:
            if not re.search(rf"\.{found[2]}\b", text):
                return ""  # an input that nothing reads, which the SPIR-V lacks as well
            message = (
                f"cannot be wgsl: '{found[2]}' has no counterpart in SPIR-V from which to take its location"
            )
            raise stage.error(message, found[2].partition("_")[0], "Pass it as a scalar or a vector.")
        unmatched.remove(variable := ranked[0])
        before = found[1] + "@interpolate(flat) " * (variable in flat and "@interpolate" not in found[0])
        return f"{before}@location({stage.module.get(variable.id, Decoration.LOCATION)}) {found[2]}{found[3]}"

    if fields := _FIELD.sub(replace, body[1]):
        return text[: body.start(1)] + fields + text[body.end(1) :]
    # WGSL has no empty struct, so the parameter goes too.
    return re.sub(rf" ?\w+ : {struct}\b,?", "", text[: body.start()] + text[body.end() :])
