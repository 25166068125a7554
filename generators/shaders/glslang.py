"""Compiling the stages of one program with glslang, and turning its messages into the user's lines."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from pipeline import AssetError, Rule
from pipeline.formats.glsl import Shader

from .spirv import Decoration, Module, Variable

INSTALL = (
    "Install glslang and spirv-cross: `apt install glslang-tools spirv-cross`, "
    "`brew install glslang spirv-cross`, or the Vulkan SDK."
)
# The block that holds loose uniforms on every API but OpenGL.
LOOSE_UNIFORMS = "LooseUniforms"
MAX_ELEMENTS = 1 << 20  # each takes a slot or a location; bindless tables stay within this

_MESSAGE = re.compile(r"(ERROR|WARNING): (?:(?:(\d+)|shader\.\w+):(\d+): )?(?:'' : +)?(.*?)\s*")
_SUMMARY = re.compile(r"compilation terminated|\d+ compilation errors")
_HEADING = re.compile(r"shader\.(\w+)|Linked (\w+).* stage:")
_GLOBAL = re.compile(r"0:\? +'([^']+)' \((.*)\)\s*")
_SAMPLER_IN_STRUCT = re.compile(r"sampler(?:\dD|Cube|Buffer)\w* (\w+)[,}]")


@dataclass
class Stage:
    name: str  # "vert"
    source: Shader
    module: Module
    declarations: dict[str, str]  # each global's qualifiers and type, in the order of the source

    def is_explicit(self, variable: Variable, qualifier: str) -> bool:
        """Whether the user wrote this `location` or `binding`; glslang made up the others."""
        return variable.name != LOOSE_UNIFORMS and f" {qualifier}=" in self.declarations.get(
            variable.symbol, ""
        )

    def needs_linking(self) -> bool:
        """Whether it leaves any location or binding to be matched by name."""
        return any(
            self.module.has(variable.id, decoration)
            and not self.is_explicit(variable, decoration.name.lower())
            for variable in self.module.variables
            for decoration in (Decoration.LOCATION, Decoration.BINDING)
        )

    def variables(self, *storage: int) -> list[Variable]:
        order = {symbol: index for index, symbol in enumerate(self.declarations)}
        found = (variable for variable in self.module.variables if variable.storage in storage)
        return sorted(found, key=lambda variable: order.get(variable.symbol, len(order)))

    def error(self, message: str, name: str, remedy: str) -> AssetError:
        """An error at the line that first mentions `name`."""
        word = re.compile(rf"\b{re.escape(name)}\b")
        line = next((line for line in self.source.lines if word.search(line.text)), None)
        return AssetError(message, line.path if line else self.source.files[0], line and line.number, remedy)


def version_number(source: Shader) -> int:
    found = re.match(r"\d{1,4}", source.version)
    return int(found[0]) if found else 330


def is_es(source: Shader) -> bool:
    return source.version.endswith("es")


def compile_for_vulkan(
    rule: Rule, sources: dict[str, Shader], macros: dict[str, str], vulkan_version: str
) -> tuple[list[Stage], list[AssetError]]:
    """The stages and their warnings. -R is what admits loose uniforms and gl_VertexID."""
    flags = ["-V", "-R", "--target-env", f"vulkan{vulkan_version}", "--sdub", LOOSE_UNIFORMS, "0", "0"]
    try:
        stages, warnings = _compile(rule, sources, macros, flags, "310 es")
    except AssetError as error:
        if not error.message.startswith("Linking") or len(sources) == 1:
            raise
        # glslang links by OpenGL's rules. To Vulkan, blocks of one name in two stages need not be alike.
        apart = [_compile(rule, {name: source}, macros, flags, "310 es") for name, source in sources.items()]
        stages, warnings = [stage for (stage,), _ in apart], [each for _, found in apart for each in found]
        if any(stage.needs_linking() for stage in stages):
            raise
    for stage in stages:
        # Newer versions of glslang take these out; older ones write a module that no API accepts.
        if found := _SAMPLER_IN_STRUCT.search("\n".join(stage.declarations.values())):
            message = "a sampler inside a struct needs a newer glslang, except for the targets glsl and essl"
            raise stage.error(message, found[1], "Update glslang, or make the sampler a uniform of its own.")
    return stages, warnings


def compile_for_opengl(
    rule: Rule, sources: dict[str, Shader], macros: dict[str, str]
) -> tuple[list[Stage], list[AssetError]]:
    """Loose uniforms stay loose. OpenGL's SPIR-V has no ES profile, so ES is read as desktop GLSL."""
    return _compile(rule, sources, macros, ["-G"], "450")


def _version(source: Shader, lowest_es: str) -> str:
    """The source's version, raised to the lowest that SPIR-V can be made from."""
    if is_es(source):
        return source.version if lowest_es.endswith("es") and version_number(source) > 310 else lowest_es
    return "330" if not source.version or version_number(source) < 330 else source.version


def _compile(
    rule: Rule, sources: dict[str, Shader], macros: dict[str, str], flags: list[str], lowest_es: str
) -> tuple[list[Stage], list[AssetError]]:
    texts = {stage: source.text(_version(source, lowest_es)) for stage, source in sources.items()}
    defines = [f"-D{name}={value}" for name, value in macros.items()]
    # -i prints the declarations, which tell the user's locations and bindings from made-up ones.
    done = run(rule, texts, [*flags, "--auto-map-locations", "--auto-map-bindings", "-i", *defines])
    output = (done.stdout + done.stderr).decode(errors="replace")
    errors, warnings, declarations = _read_output(output, sources)
    if done.returncode or errors:
        raise _joined(errors, output, next(iter(sources.values())).files[0])
    modules = {stage: Module((rule.scratch() / f"{stage}.spv").read_bytes()) for stage in sources}
    stages = [Stage(stage, sources[stage], modules[stage], declarations[stage]) for stage in sources]
    for stage in stages:
        for variable in stage.module.variables:
            if variable.count > MAX_ELEMENTS:
                message = f"the array '{variable.name}' has more than {MAX_ELEMENTS:,} elements"
                raise stage.error(message, variable.name, "Make it smaller.")
    return stages, warnings


def run(rule: Rule, texts: dict[str, str], flags: list[str]) -> subprocess.CompletedProcess[bytes]:
    """Run glslang once on all the stages, which links them and writes STAGE.spv."""
    folder = rule.scratch()
    for stage, text in texts.items():
        (folder / f"shader.{stage}").write_bytes(text.encode())
    arguments = [*flags, *(f"shader.{stage}" for stage in texts)]
    try:
        return rule.run(["glslang", *arguments], cwd=folder, check=False, install=INSTALL)
    except AssetError:  # its older name
        return rule.run(["glslangValidator", *arguments], cwd=folder, check=False, install=INSTALL)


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
            messages[severity][str(problem)] = last = problem  # shared lines are reported by every stage
    return list(messages["ERROR"].values()), list(messages["WARNING"].values()), declarations


def _joined(errors: list[AssetError], output: str, path: Path) -> AssetError:
    if not errors:
        return AssetError("glslang failed", path, remedy=output[-2000:])
    first, *others = errors
    also = [
        f"Also {Path(str(other.path)).name}:{other.line}: {other.message}" for other in others if other.line
    ]
    return AssetError(first.message, first.path, first.line, first.remedy + "\n".join(also[:10]))
