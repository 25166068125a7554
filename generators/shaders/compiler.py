"""From the files of one program to its outputs."""

import contextlib
import os
import re
from pathlib import Path

from pipeline import AssetError, Rule
from pipeline.formats import glsl, glsl_file

from . import bindings, glslang, locations, targets
from .glslang import Stage
from .settings import Shaders
from .spirv import Storage
from .stages import ALL_STAGES, PIPELINE, name_and_stage
from .targets import Program


class Compiler:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.settings = rule.settings(Shaders)
        self.macros = self.settings.macros(rule.params["variant"])
        self.source = Path(os.path.abspath(rule.params["source"]))
        self.folders = glsl.search_folders(self.source, self.settings.include_dirs)

    def read(self, paths: list[Path]) -> dict[str, glsl.Shader]:
        """The stages in some files, in the order in which they run."""
        sources: dict[str, glsl.Shader] = {}
        for path in paths:
            home = self.source / self.rule.key(path)
            for name, source in glsl.preprocess(path, self.folders, self.rule.depends_on, home).items():
                stage = glsl_file.STAGES.get(name) or name_and_stage(path)[1]
                if not any(line.text for line in source.lines):
                    raise AssetError(
                        f"the {name or 'shader'} is empty", path, remedy="Write it, or remove it."
                    )
                if not stage:
                    remedy = (
                        "Name it .vert, .frag or .comp, or add `#shader vertex` and `#shader fragment` lines."
                    )
                    raise AssetError("cannot tell which stage this shader is", path, remedy=remedy)
                if stage in sources:
                    message = f"{sources[stage].files[0].name} and {path.name} both give the .{stage} stage"
                    raise AssetError(message, path, remedy="Rename one of them.")
                sources[stage] = source
        return {stage: sources[stage] for stage in ALL_STAGES if stage in sources}

    def translate(self, sources: dict[str, glsl.Shader]) -> dict[tuple[str, str], bytes]:
        """The contents of each output, by its stage and its extension."""
        rule, settings = self.rule, self.settings
        wanted = settings.suffixes()
        for_opengl = [suffix for suffix in wanted if suffix in ("glsl", "essl")]
        opengl = None
        warnings: list[AssetError] = []
        if for_opengl:
            # What is not OpenGL's GLSL may be Vulkan's. If it is neither, that attempt reports it.
            with contextlib.suppress(AssetError):
                opengl, warnings = glslang.compile_for_opengl(rule, sources, self.macros)
        if not opengl or wanted != for_opengl:
            others = [[Path(os.path.abspath(path)) for path in paths] for paths in rule.params["others"]]
            program = self.link(sources, others if wanted != for_opengl else [])
            warnings = program.warnings
        for warning in warnings:
            rule.warn(warning.message, warning.path, warning.line)

        def contents(suffix: str) -> list[bytes]:
            if suffix == "spv":
                bindings.refuse_shared_bindings(program.stages)
                return [stage.module.binary() for stage in program.stages]
            if suffix == "json":
                texts = targets.reflect(rule, program)
            elif suffix == "hlsl":
                texts = targets.to_hlsl(rule, program, settings.hlsl_version)
            elif suffix == "msl":
                texts = targets.to_msl(rule, program, settings.msl_version, rule.params["ios"])
            else:
                stages, resources = (opengl, None) if opengl else (program.stages, program.resources)
                version = settings.essl_version if suffix == "essl" else settings.glsl_version
                texts = targets.to_opengl(rule, stages, resources, suffix, version)
            return [text.encode() for text in texts]

        return {
            (stage, suffix): data
            for suffix in wanted
            for stage, data in zip(sources, contents(suffix), strict=True)
        }

    def link(self, sources: dict[str, glsl.Shader], others: list[list[Path]]) -> Program:
        """Compile for Vulkan. `others` are the programs from which a lone fragment shader may be fed."""
        stages, warnings = glslang.compile_for_vulkan(
            self.rule, sources, self.macros, self.settings.vulkan_version
        )
        feeder = self._feeder(stages[0], others)
        previous = feeder.stages[0] if feeder else None
        earlier = [each for (name, _), each in feeder.resources.items() if name == "vert"] if feeder else []
        locations.assign(stages, previous)
        return Program(stages, bindings.assign(stages, earlier), previous, warnings)

    def _feeder(self, stage: Stage, others: list[list[Path]]) -> Program | None:
        """The program whose vertex stage writes all that `stage` reads by name, if possible a lone one."""
        inputs = [
            each for each in locations.matched_by_name(stage, Storage.INPUT) if stage.module.is_read(each)
        ]
        if stage.name != "frag" or not inputs:
            return None
        found = [
            program for paths in others if (program := self._writing([each.name for each in inputs], paths))
        ]
        found = [program for program in found if len(program.stages) == 1] or found
        for variable in inputs:
            writers = {locations.outputs_of(each.stages[0])[variable.name]: each.stages[0] for each in found}
            if len(writers) > 1:
                names = " and ".join(writer.source.files[0].name for writer in writers.values())
                remedy = "Give it a `layout(location = N)`, or put the two stages in a table of their own."
                raise stage.error(
                    f"'{variable.name}' could come from {names}, at different locations",
                    variable.name,
                    remedy,
                )
        return found[0] if found else None

    def _writing(self, names: list[str], paths: list[Path]) -> Program | None:
        try:
            sources = {stage: source for stage, source in self.read(paths).items() if stage in PIPELINE}
            if "vert" not in sources or not set(re.findall(r"\w+", sources["vert"].text())).issuperset(names):
                return None
            program = self.link(sources, [])
        except AssetError:
            return None  # its own rule reports that
        return program if set(locations.outputs_of(program.stages[0])).issuperset(names) else None
