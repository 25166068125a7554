"""Compiling HLSL and Slang, one entry point at a time."""

import dataclasses
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pipeline import AssetError, Rule
from pipeline.formats import glsl, glsl_file
from pipeline.system.files import relative

from . import slang_library
from .locations import interface
from .spirv import Decoration, Module, Op, Storage, decode, encode
from .stage import LOOSE_UNIFORMS, Stage, first_of
from .stages import ATTRIBUTES
from .tools import Options

_SPIRV_OF_VULKAN = {"1.0": (1, 0), "1.1": (1, 3), "1.2": (1, 5), "1.3": (1, 6), "1.4": (1, 6)}
# Of what is handled here or is plain HLSL: registers without bindings, registers that share a number,
# loose uniforms, SPIR-V 1.0, and features that the profile does not list.
_QUIET = "39029,39001,39019,50011,41012"
_QUIET_IN_HLSL = ",15205,30081"  # `#if` of an undefined name, and implicit conversions
_HLSL = 5  # as SPIR-V numbers languages
# Capabilities that Slang uses in any version: those that an extension gives before SPIR-V 1.3,
_EXTENSIONS = {
    4427: "SPV_KHR_shader_draw_parameters",
    4437: "SPV_KHR_device_group",
    4439: "SPV_KHR_multiview",
}
_EXTENSIONS |= dict.fromkeys(range(4433, 4437), "SPV_KHR_16bit_storage")
# and those that need a version: subgroups, a vertex stage's layer and viewport, ray tracing, mesh shading.
_SINCE = dict.fromkeys(range(61, 69), (1, 3)) | dict.fromkeys((69, 70, 4472, 4479, 5283), (1, 5))

_BUILT_INS = {
    "PointSize": "SV_PointSize",
    "BaseVertex": "SV_StartVertexLocation",
    "BaseInstance": "SV_StartInstanceLocation",
    "DrawIndex": "SV_DrawIndex",
    "DeviceIndex": "SV_DeviceIndex",
}
_BUILT_IN = re.compile(rf'\[\[vk::builtin\("({"|".join(_BUILT_INS)})"\)\]\](\s*[\w\s]*\w)(?:\s*:\s*\w+)?')
_POINT_SIZE = re.compile(r"\b(float[ \t]+\w+)[ \t]*:[ \t]*(?i:SV_PointSize)[ \t]*;")
_LOCATED = re.compile(r"location\s*[(=]\s*(\d+)\s*\)[^;:,]*?(\w+)\s*(?:\[\w*\]\s*)?[;:,)](?!\s*\])")
_MESSAGE = re.compile(
    # Since 2026, the place follows the title, and the details stand beside a caret.
    r"^(?P<severity>(?:fatal |internal )?error|warning)\[\w+\]: (?P<title>.*)"
    r"(?:\n *--> (?P<path>.*):(?P<line>\d+):\d+(?:\n[ \d]*\|.*)*?\n *\| *\^+ (?P<details>.*))?"
    r"|^(?P<old_path>.*)\((?P<old_line>\d+)\): "
    r"(?P<old_severity>(?:fatal |internal )?error|warning) \d+: (?P<old_title>.*)",
    re.MULTILINE,
)
_NOTE = re.compile(r"^note: (.*)\n *--[->] (.*\.\w+):(\d+):", re.MULTILINE)
_FILE_NAME = re.compile(r"(?:\./)?(.*\.\w+)(?::[0-9A-F]{8,16})?")  # to which Slang may add a hash
_PLACE = re.compile(r"\n *--> (.*):(\d+):\d+")


@dataclasses.dataclass
class Compiled:
    code: bytes
    reflection: bytes
    texts: dict[Path, str]  # of each file read, the main one first
    warnings: list[AssetError]


def run(
    rule: Rule, path: Path, language: str, stage: str, function: str, flags: list[str], options: Options
) -> Compiled:
    source = Path(os.path.abspath(options.source))
    # Another rule's output includes what a source with its key would, and nothing that lies beside it.
    name = relative(path if path.is_relative_to(source) else source / rule.key(path))
    folders = [relative(each) for each in glsl.search_folders(source, options.include_dirs)]
    file = name if os.path.isabs(name) else f"./{name}"
    arguments = ["-lang", language, file, "-entry", function, "-stage", ATTRIBUTES[stage], *flags]
    arguments += [
        "-matrix-layout-column-major",
        "-warnings-disable",
        _QUIET + _QUIET_IN_HLSL * (language == "hlsl"),
    ]
    arguments += [word for folder in folders for word in ("-I", folder)]
    arguments += [f"-D{macro}={value}" for macro, value in options.macros.items()]
    texts: dict[Path, str] = {}

    def place(wanted: str) -> Path:
        found = Path(os.path.abspath(wanted.replace("\\", "/")))
        return path if found == Path(os.path.abspath(name)) else found

    def read(wanted: str) -> bytes | None:
        file = place(wanted)
        if file.suffix == ".slang-module":
            return None  # a compiled module would hide every edit of its source
        rule.depends_on(file)
        if not file.is_file():
            return None
        texts[file] = glsl_file.read_source(file)
        return (texts[file] if "hlsl" in flags else _from_dxc(texts[file], stage)).encode()

    library = slang_library.find(rule, path)
    output, code, reflection = slang_library.compile(library, arguments, read, options.timeout, path)
    errors, warnings = list[AssetError](), list[AssetError]()
    for found in _MESSAGE.finditer(output):
        located = _PLACE.match(output, found.end("title")) if found["title"] else None
        where, line = located.groups() if located else found.group("old_path", "old_line")
        text = found["old_title"] or found["title"]
        if details := found["details"]:
            text = details if text.lower() in details.lower() else f"{text}: {details}"
        if "'RootSignature'" in text:
            if "hlsl" not in flags:
                continue  # which only Direct3D has
            text = "the hlsl is written without [RootSignature]: make the root signature in the game"
        problem = AssetError(text, place(where) if where else path, int(line or 0) or None)
        (warnings if "warning" in found.group("severity", "old_severity") else errors).append(problem)
    if code is None:
        errors.sort(key=lambda error: error.line is None)
        for note, file, line in _NOTE.findall(output[output.find("error") :])[:5] if errors else ():
            errors[0].remedy += f"{Path(file).name}:{line}: {note}\n"
        raise first_of(errors) if errors else AssetError("Slang failed", path, remedy=output[-2000:])
    return Compiled(code, reflection, texts, warnings)


def _from_dxc(text: str, stage: str) -> str:
    """DXC's attributes for Vulkan, as Slang spells them. No line changes its number."""

    def replace(found: re.Match[str]) -> str:
        return f"{found[2]} : {_BUILT_INS[found[1]]}" + "\n" * (found[0].count("\n") - found[2].count("\n"))

    text = _BUILT_IN.sub(replace, text.replace("vk::shader_record_ext", "vk::shader_record"))
    # Stages share a struct, but Slang refuses its point size as a pixel shader's input. A static is none.
    return _POINT_SIZE.sub(r"static \1;", text) if stage == "frag" else text


def compile_for_vulkan(
    rule: Rule, path: Path, language: str, name: str, function: str, options: Options
) -> tuple[Stage, list[AssetError]]:
    allowed = _SPIRV_OF_VULKAN[options.vulkan_version]
    flags = ["-target", "spirv", "-profile", "spirv_{}_{}".format(*allowed)]
    flags += ["-g2"] * options.debug + ["-fvk-use-dx-layout"] * options.direct3d_layout
    compiled = run(rule, path, language, name, function, flags, options)
    module = Module(compiled.code)
    _tidy(module)
    text = "\n".join(compiled.texts.values())
    bound = re.findall(r"(?:vk::binding|vk_binding|\blayout)\s*\([^;{]*", text)
    words = {word for declaration in bound for word in re.findall(r"\w+", declaration)}
    given = {(each.id, Decoration.BINDING) for each in module.variables if each.name in words}
    stage = Stage(name, language, glsl.Shader(list(compiled.texts)), module, given, function=function)
    entry_point = json.loads(compiled.reflection or "{}").get("entryPoints", [{}])[0]
    declared = [*entry_point.get("parameters", []), entry_point.get("result", {})]
    semantics = dict(each for part in declared for each in _semantics(part, {}))
    for storage, kind in ((Storage.INPUT, "varyingInput"), (Storage.OUTPUT, "varyingOutput")):
        for variable in interface(stage, storage):
            field = variable.name.rpartition(".")[2]
            stage.semantics[variable.id] = semantics.get(
                (kind, module.get(variable.id, Decoration.LOCATION)), field
            )
    # Only a pixel shader's inputs are matched, unless they have locations: Slang wants all or none to.
    inputs = interface(stage, Storage.INPUT)
    numbers = {
        (str(module.get(each.id, Decoration.LOCATION)), each.name.rpartition(".")[2]) for each in inputs
    }
    fixed = inputs if name != "frag" or numbers <= set(_LOCATED.findall(text)) else []
    given.update((each.id, Decoration.LOCATION) for each in fixed + interface(stage, Storage.OUTPUT))
    return stage, compiled.warnings


def refuse_later_spirv(stage: Stage, vulkan_version: str) -> None:
    """Slang itself uses what a shader needs, whatever version was asked for."""
    used = (
        _SINCE.get(operands[0], (1, 0)) for op, operands in stage.module.instructions if op == Op.CAPABILITY
    )
    version = max(stage.module.version, *used)
    if version > _SPIRV_OF_VULKAN[vulkan_version]:
        needed = next(vulkan for vulkan, spirv in _SPIRV_OF_VULKAN.items() if spirv >= version)
        message = f"the .{stage.name} stage uses what Vulkan {vulkan_version} lacks"
        raise stage.error(message, stage.function, f'Set `vulkan_version = "{needed}"`.')


def _semantics(field: dict[str, Any], starts: dict[str, int]) -> Iterator[tuple[tuple[str, int], str]]:
    """From Slang's reflection, the semantic at each kind of location. A field counts from its struct's."""
    own = {
        each["kind"]: each.get("index", 0) for each in field.get("bindings") or [field.get("binding")] if each
    }
    starts = {kind: starts.get(kind, 0) + index for kind, index in own.items()}
    type = field.get("type", {})
    while "elementType" in type:
        type = type["elementType"]
    for each in type.get("fields", []):
        yield from _semantics(each, starts)
    if "semanticName" in field and "fields" not in type:
        for place in starts.items():
            yield place, f"{field['semanticName'].upper()}{field.get('semanticIndex', 0)}"


def _tidy(module: Module) -> None:
    """Make the module one that Vulkan 1.0 and older tools take, and call each block as the user does."""
    instructions = module.instructions
    for index, (op, operands) in enumerate(instructions):
        if op == Op.SOURCE:
            instructions[index] = op, (_HLSL, *operands[1:])
        elif op == Op.STRING and (file := _FILE_NAME.fullmatch(decode(operands[1:]))):
            instructions[index] = op, (operands[0], *encode(file[1]))
    capabilities = [operands[0] for op, operands in instructions if op == Op.CAPABILITY]
    for name in (
        _EXTENSIONS[each] for each in capabilities if each in _EXTENSIONS and module.version < (1, 3)
    ):
        if (extension := (Op.EXTENSION, encode(name))) not in instructions:
            instructions.insert(len(capabilities), extension)
    for index, variable in enumerate(module.variables):
        if variable.is_block and variable.storage not in (Storage.INPUT, Storage.OUTPUT):
            name = LOOSE_UNIFORMS if variable.symbol == "globalParams" else variable.symbol
            module.variables[index] = dataclasses.replace(variable, name=name)
