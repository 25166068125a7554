"""Compiling the stages of one program with glslang, and turning its messages into the user's lines."""

import re
from pathlib import Path

from pipeline import AssetError, Rule
from pipeline.formats.glsl import Shader
from pipeline.formats.text import read_code
from pipeline.system.files import relative

from . import macros, names, tools
from .spirv import Decoration, Module, Op, decode, encode
from .stage import LOOSE_UNIFORMS, Stage, first_of, refuse_initializer
from .tools import Options

_MESSAGE = re.compile(r"(ERROR|WARNING): (?:(?:(\d+)|shader\.\w+):(\d+): )?(?:'' : +)?(.*?)\s*")
_SUMMARY = re.compile(r"compilation terminated|\d+ compilation errors")
_HEADING = re.compile(r"shader\.(\w+)|Linked (\w+).* stage:")
_GLOBAL = re.compile(r"0:\? +'([^']+)' \((.*)\)\s*")
_SAMPLER_IN_STRUCT = re.compile(r"sampler(?:\dD|Cube|Buffer)\w* (\w+)[,}]")
_LOST_INITIALIZER = re.compile(r"'(\w+)' : Ignoring initializer for uniform")
# Most of a run goes into building glslang's tables of built-ins. With glibc, huge pages save a quarter of it.
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864"}
_PIECE = 60_000  # characters of source in one instruction, which holds 256 KB at most


def version_number(source: Shader) -> int:
    found = re.match(r"\d{1,4}", source.version)
    return int(found[0]) if found else 330


def is_es(source: Shader) -> bool:
    return source.version.endswith("es")


def compile_for_vulkan(
    rule: Rule, sources: dict[str, Shader], options: Options
) -> tuple[list[Stage], list[AssetError]]:
    """The stages and their warnings. -R is what admits loose uniforms and gl_VertexID."""
    flags = [
        "-V",
        "-R",
        "--target-env",
        f"vulkan{options.vulkan_version}",
        "--sdub",
        LOOSE_UNIFORMS,
        "0",
        "0",
    ]
    flags += ["-g"] * options.debug
    try:
        return _compile(rule, sources, options, flags)
    except AssetError as error:
        if not error.message.startswith("Linking") or len(sources) == 1:
            raise
        # glslang links by OpenGL's rules. To Vulkan, blocks of one name in two stages need not be alike.
        apart = [_compile(rule, {name: source}, options, flags) for name, source in sources.items()]
        stages = [stage for (stage,), _ in apart]
        if any(stage.needs_linking() for stage in stages):
            raise
        return stages, [each for _, warnings in apart for each in warnings]


def compile_for_opengl(
    rule: Rule, sources: dict[str, Shader], options: Options
) -> tuple[list[Stage], list[AssetError]]:
    """Loose uniforms stay loose. OpenGL's SPIR-V has no ES profile, so ES is read as desktop GLSL."""
    return _compile(rule, sources, options, ["-G"])


def _text(source: Shader, flags: list[str]) -> str:
    """The source, with its version raised to the lowest that SPIR-V can be made from."""
    macros.refuse_runaway(source.lines)
    version, number = source.version, version_number(source)
    if is_es(source):
        version = "450" if "-G" in flags else f"{max(number, 310)} es"
    elif number <= 330 and not version.startswith("330"):
        version = "330"
    text = source.text(version)
    if "-g" in flags:  # only a file's name in quotes reaches the debug information
        first, _, rest = re.sub(r"(?m)^(#line \d+) (\d+)$", r'\1 "\2"', text).partition("\n")
        text = f'{first}\n#extension GL_GOOGLE_cpp_style_line_directive : require\n#line 2 "0"\n{rest}'
    return names.disguised_for_glslang(text, is_es(source) and number == 300)


def _compile(
    rule: Rule, sources: dict[str, Shader], options: Options, flags: list[str]
) -> tuple[list[Stage], list[AssetError]]:
    texts = {stage: _text(source, flags) for stage, source in sources.items()}
    defines = [f"-D{name}={value}" for name, value in options.macros.items()]
    # -i prints the declarations, which tell the user's locations and bindings from made-up ones.
    done = run(rule, texts, [*flags, "--auto-map-locations", "--auto-map-bindings", "-i", *defines], options)
    output = done.output.replace(names.DISGUISE, "")
    errors, warnings, declarations = _read_output(output, sources)
    if errors and (unversioned := [source for source in sources.values() if not source.version]):
        for source in unversioned:  # engines that put a `#version` before their shaders mostly put this one
            source.version = "450"
        return _compile(rule, sources, options, flags)
    if errors:
        raise first_of(errors)
    if done.failed:
        raise AssetError("glslang failed", next(iter(sources.values())).files[0], remedy=output[-2000:])
    stages = []
    for name, source in sources.items():
        module = Module((done.folder / f"{name}.spv").read_bytes())
        if names.DISGUISE in texts[name]:
            module = _undisguised(module)
        if "-g" in flags:
            _embed_files(module, source.files)
        stages.append(_stage(name, source, module, declarations[name]))
        # Newer versions of glslang take these out; older ones write a module that no API accepts.
        if "-V" in flags and (found := _SAMPLER_IN_STRUCT.search("\n".join(declarations[name].values()))):
            message = "a sampler inside a struct needs a newer glslang, except for the targets glsl and essl"
            raise stages[-1].error(message, found[1], "Update glslang, or make it a uniform of its own.")
    for uniform in _LOST_INITIALIZER.findall(output):
        refuse_initializer(stages, uniform, "spirv, hlsl or msl")
    return stages, [each for each in warnings if not _LOST_INITIALIZER.match(each.message)]


def _undisguised(module: Module) -> Module:
    for variable in module.variables:
        if variable.is_block and variable.symbol != module.names.get(variable.id):
            module.names[variable.id] = ""  # as it came, so that it is again seen to have no name
    module.rename(lambda name: name.replace(names.DISGUISE, ""))
    return Module(module.binary())


def _stage(name: str, source: Shader, module: Module, declarations: dict[str, str]) -> Stage:
    given = {
        (variable.id, decoration)
        for variable in module.variables
        for decoration, qualifier in ((Decoration.LOCATION, " location="), (Decoration.BINDING, " binding="))
        if variable.name != LOOSE_UNIFORMS and qualifier in declarations.get(variable.symbol, "")
    }
    return Stage(name, "glsl", source, module, given, list(declarations))


def _embed_files(module: Module, files: list[Path]) -> None:
    """Give a debugger the user's own files, in place of the text that glslang saw and their numbers."""
    language = next(operands[:2] for op, operands in module.instructions if op == Op.SOURCE)
    instructions: list[tuple[int, tuple[int, ...]]] = []
    for op, operands in module.instructions:
        if op == Op.STRING and (name := decode(operands[1:])).isdigit() and int(name) < len(files):
            path = files[int(name)]
            instructions.append((op, (operands[0], *encode(relative(path)))))
            text = read_code(path)
            instructions.append((Op.SOURCE, (*language, operands[0], *encode(text[:_PIECE]))))
            for start in range(_PIECE, len(text), _PIECE):
                instructions.append((Op.SOURCE_CONTINUED, encode(text[start : start + _PIECE])))
        elif op not in (Op.SOURCE, Op.SOURCE_CONTINUED):
            instructions.append((op, operands))
    module.instructions = instructions


def run(rule: Rule, texts: dict[str, str], flags: list[str], options: Options) -> tools.Done:
    """Run glslang once on all the stages, which links them and writes STAGE.spv."""
    files = {f"shader.{stage}": text.encode() for stage, text in texts.items()}
    name = "glslang" if tools.find(rule, "glslang") else "glslangValidator"  # its older name
    return tools.run(rule, [name, *flags, *files], files, options, _HUGE_PAGES)


def _read_output(
    output: str, sources: dict[str, Shader]
) -> tuple[list[AssetError], list[AssetError], dict[str, dict[str, str]]]:
    messages: dict[str, dict[str, AssetError]] = {"ERROR": {}, "WARNING": {}}
    declarations: dict[str, dict[str, str]] = {stage: {} for stage in sources}
    stage = next(iter(sources))
    linked, last = False, None
    for line in output.splitlines():
        if heading := _HEADING.fullmatch(line):
            stage, linked = heading[1] or stage, not heading[1]
        elif found := _GLOBAL.fullmatch(line):
            if not linked:
                symbol = re.findall(r"\w+", found[2])[-1] if "@" in found[1] else found[1]
                declarations[stage][symbol] = found[2]
        elif last and last.line is None and line.startswith(" "):  # a link error's details
            last.remedy += f"{line.strip()}\n"
        elif (found := _MESSAGE.fullmatch(line)) and not _SUMMARY.search(line):
            severity, file, number, text = found.groups()
            about = re.match(r"Linking (vert|geom|frag)\w+ stage", text)
            files = sources.get(about[1] if about else stage, sources[stage]).files
            path = files[int(file)] if file and int(file) < len(files) else files[0]
            problem = AssetError(" ".join(text.split()), path, int(number) if number else None)
            if path != files[0] and severity == "ERROR":
                problem.remedy = f"It is included by {relative(files[0])}.\n"
            messages[severity][str(problem)] = last = problem  # shared lines are reported by every stage
    return list(messages["ERROR"].values()), list(messages["WARNING"].values()), declarations
