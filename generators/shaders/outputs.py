"""One rule's work: each output of one variant of one program."""

import contextlib
import dataclasses
from collections import defaultdict
from pathlib import Path

import msgspec

from pipeline import AssetError, Rule
from pipeline.formats import glsl_file

from . import (
    bindings,
    compiler,
    feeders,
    glslang,
    header,
    locations,
    opengl,
    slang,
    slang_targets,
    targets,
    tools,
)
from .compiler import Entry, Program
from .programs import Source
from .settings import Shaders
from .stage import Stage
from .stages import PIPELINE

_OPENGL = ("glsl", "essl")


def copy_wgsl(rule: Rule) -> None:
    glsl_file.read_source(rule.inputs[0])  # which refuses what is not a shader's text
    rule.outputs[0].write_bytes(rule.inputs[0].read_bytes())


def write_program(rule: Rule) -> None:
    settings = rule.settings(Shaders)
    sources = msgspec.convert(rule.params["sources"], list[Source])
    options = tools.Options(
        source=rule.params["source"],
        include_dirs=settings.include_dirs,
        macros=settings.macros(rule.params["variant"]),
        vulkan_version=settings.vulkan_version,
        debug=settings.debug,
        direct3d_layout=set(settings.targets) == {"hlsl"},
        timeout=settings.timeout,
    )
    groups: dict[str, dict[str, Entry]] = defaultdict(dict)
    try:
        for stage, entry in compiler.read(rule, sources, options).items():
            groups["pipeline" if stage in PIPELINE else stage][stage] = entry
        built = [_Group(rule, settings, options, entries) for entries in groups.values()]
    except AssetError as error:
        blamed = next((each for each in sources if each.looks_like), None)
        if not blamed:
            raise
        refusal = compiler.wrong_language(blamed.looks_like, blamed.path)
        if error.line:
            refusal.remedy += f"\nAs GLSL, {Path(str(error.path)).name}:{error.line}: {error.message}"
        raise refusal from None
    results = {name: data for group in built for name, data in group.translate().items()}
    for output in rule.outputs:
        if output.suffix == ".h":
            stages = [each for group in built for each in group.for_header()]
            output.write_bytes(header.write(output.stem, rule.key(output), stages).encode())
        else:
            *_, stage, suffix = output.name.split(".")
            output.write_bytes(results[stage, suffix])


class _Group:
    """Stages that are linked together: those from vertex to fragment, or one of the others."""

    def __init__(
        self, rule: Rule, settings: Shaders, options: tools.Options, entries: dict[str, Entry]
    ) -> None:
        self.rule, self.settings, self.options, self.entries = rule, settings, options, entries
        self.is_glsl = compiler.is_glsl(entries)
        self.wanted = settings.suffixes()
        self.registers: list[dict[str, str]] = [{} for _ in entries]
        if "wgsl" in self.wanted and self.is_glsl:
            remedy = "Write it in Slang, HLSL or WGSL, or put it in a table without that target."
            path = next(iter(entries.values())).shader.files[0]
            raise AssetError("cannot be wgsl: only HLSL and Slang can, and this is GLSL", path, remedy=remedy)
        self._needs_numbers = settings.header or not set(self.wanted) <= set(_OPENGL)
        if self.wanted == ["hlsl"] and not (self.is_glsl or settings.header):
            self.program = self.for_opengl = Program([], {})  # no SPIR-V, which cannot say all that HLSL can
        else:
            self._compile()

    def _compile(self) -> None:
        rule, entries, options = self.rule, self.entries, self.options
        as_opengl: list[Stage] = []
        warnings: list[AssetError] = []
        if self.is_glsl and set(self.wanted) & set(_OPENGL):
            # What is not OpenGL's GLSL may be Vulkan's. If it is neither, that attempt reports it.
            with contextlib.suppress(AssetError):
                as_opengl, warnings = glslang.compile_for_opengl(rule, compiler.shaders_of(entries), options)
        stages = as_opengl
        if self._needs_numbers or not as_opengl:
            stages, warnings = compiler.compile_stages(rule, entries, options)
        found = self._feeders(stages[0])
        self.program = Program(stages, {}, found) if stages is as_opengl else compiler.link(stages, found)
        self.for_opengl = Program(as_opengl, {}, found) if as_opengl else self.program
        if not self.is_glsl and not set(self.wanted) <= {"hlsl", "json"}:
            warnings += bindings.shared_registers(stages, self.program.resources)
        warnings += locations.unfed_inputs(stages)
        for warning in warnings:
            rule.warn(*warning.args)
        feeders.warn_of(rule, stages[0], [(each, self._disagreement(each)) for each in found])

    def _feeders(self, stage: Stage) -> list[compiler.Feeder]:
        """Only where a vertex shader bears on the outputs, so that editing it wakes no other."""
        bears = {*_OPENGL, *["hlsl"] * self.is_glsl}.intersection(self.wanted) or stage.needs_linking()
        keeps_registers = self.options.direct3d_layout and not self.is_glsl
        if stage.name != "frag" or self.rule.params["others"] is None or keeps_registers or not bears:
            return []
        found = feeders.find(self.rule, stage, self.options)
        if self._needs_numbers:
            feeders.refuse_a_tie(stage, found)
            if self.is_glsl and not found:
                feeders.warn_of_none(self.rule, stage)
        return found

    def _disagreement(self, feeder: compiler.Feeder) -> str:
        reasons = []
        if self._needs_numbers or not self.is_glsl:
            reasons.append(feeders.numbers_differ(self.program, feeder))
        if "hlsl" in self.wanted and self.is_glsl:
            reasons.append(targets.signatures_differ(self.program, feeder))
        for target in (each for each in _OPENGL if each in self.wanted):
            reasons.append(opengl.would_not_link(self.for_opengl, feeder, target, self._version(target)))
        return next(filter(None, reasons), "")

    def _version(self, target: str) -> int | None:
        return self.settings.essl_version if target == "essl" else self.settings.glsl_version

    def translate(self) -> dict[tuple[str, str], bytes]:
        """The contents of each output, by its stage and its extension."""
        results: dict[tuple[str, str], bytes] = {}
        for suffix in self.wanted:
            contents = self._spirv() if suffix == "spv" else [text.encode() for text in self._texts(suffix)]
            results |= {(stage, suffix): data for stage, data in zip(self.entries, contents, strict=True)}
        return results

    def _spirv(self) -> list[bytes]:
        bindings.refuse_shared_bindings(self.program.stages)
        binaries = []
        for stage in self.program.stages:
            if not self.is_glsl:
                slang.refuse_later_spirv(stage, self.options.vulkan_version)
            binary = stage.module.binary()
            if self.settings.optimize:
                # The reflection and the header describe the module as it was, so what they name stays.
                flags = ["-Os" if self.settings.optimize == "size" else "-O", "--preserve-bindings"]
                flags += ["--preserve-spec-constants", "--scalar-block-layout"]
                binary, problem = tools.convert(self.rule, "spirv-opt", binary, flags, self.options)
                if problem:
                    remedy = "Update spirv-opt, or leave out `optimize`."
                    raise AssetError(f"spirv-opt failed: {problem}", stage.path, remedy=remedy)
            binaries.append(binary)
        return binaries

    def _texts(self, suffix: str) -> list[str]:
        rule, settings, program, options = self.rule, self.settings, self.program, self.options
        if suffix == "json":
            return targets.reflect(rule, program, self.registers, options)
        if suffix == "wgsl":
            return slang_targets.to_wgsl(rule, self.entries, program, options)
        if suffix == "msl":
            return targets.to_msl(rule, program, settings.msl_version, rule.params["ios"], options)
        if suffix in _OPENGL:
            version = self._version(suffix) or opengl.version_for(self.for_opengl, suffix)
            numbered = program if settings.header else None
            return opengl.to_opengl(rule, self.for_opengl, suffix, version, numbered, options)
        if self.is_glsl:
            return targets.to_hlsl(rule, program, settings.hlsl_version, options)
        texts = slang_targets.to_hlsl(rule, self.entries, settings.hlsl_version, options)
        self.registers = list(map(slang_targets.registers, program.stages, texts))
        if (settings.header or settings.reflection) and not options.direct3d_layout:
            packed = dataclasses.replace(options, direct3d_layout=True)
            slang_targets.refuse_two_layouts(
                program.stages, compiler.compile_stages(rule, self.entries, packed)[0]
            )
        return texts

    def for_header(self) -> list[tuple[Stage, bindings.Resources, dict[str, str]]]:
        pairs = zip(self.program.stages, self.registers, strict=True)
        return [(stage, self.program.resources, registers) for stage, registers in pairs]
