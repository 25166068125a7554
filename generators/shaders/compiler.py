"""From the files of one program to its stages, compiled for Vulkan and linked."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from pipeline import AssetError, Rule
from pipeline.formats import glsl, glsl_file

from . import bindings, glslang, languages, locations, slang
from .programs import COMPILED, Source
from .stage import Stage
from .stages import ALL_STAGES, name_and_stage, name_and_stage_in_words
from .tools import Options


@dataclass
class Entry:
    """One stage, not compiled yet."""

    source: Source
    shader: glsl.Shader  # of HLSL and Slang, only the main file


@dataclass
class Feeder:
    """What a fragment shader on its own must agree with, of a vertex shader that may be used with it."""

    path: str
    is_lone: bool
    outputs: locations.Outputs
    resources: list[bindings.Resource]
    uniforms: dict[str, str]  # the type of each that the user bound, by its name
    versions: dict[str, int]  # for glsl and essl
    binary: bytes


@dataclass
class Program:
    stages: list[Stage]
    resources: bindings.Resources
    feeders: list[Feeder] = field(default_factory=list)  # the likeliest first


def read(rule: Rule, sources: list[Source], options: Options) -> dict[str, Entry]:
    """The stages in some files, in the order in which they run."""
    entries: dict[str, Entry] = {}
    for source in sources:
        path = Path(os.path.abspath(source.path))
        for stage, shader in _shaders(rule, source, path, options).items():
            if stage in entries:
                message = (
                    f"{entries[stage].shader.files[0].name} and {path.name} both give the .{stage} stage"
                )
                raise AssetError(message, path, remedy="Rename one of them.")
            entries[stage] = Entry(source, shader)
        if (source.language == "glsl") != (sources[0].language == "glsl"):
            message = f"{Path(sources[0].path).name} and {path.name} are one program, but only one is GLSL"
            raise AssetError(message, path, remedy="Rename one of them, or write both in one language.")
    return {stage: entries[stage] for stage in ALL_STAGES if stage in entries}


def wrong_language(language: str, path: Path | str) -> AssetError:
    return AssetError(f"this is {language}, not GLSL", path, remedy=languages.remedy_for(language))


def _shaders(rule: Rule, source: Source, path: Path, options: Options) -> dict[str, glsl.Shader]:
    if source.language not in COMPILED:
        raise wrong_language(source.language, path)
    if source.language != "glsl":
        if not all(source.functions.values()):
            if not glsl_file.read_source(path).strip():
                raise AssetError("the shader is empty", path, remedy="Write it, or remove it.")
            remedy = (
                'Put `[shader("vertex")]` before it, name it in `entry_points = { vert = "VSMain" }`,\n'
                "or call it `main` in a file that is named for its stage, like lit.vert.hlsl."
            )
            raise AssetError(
                f"cannot tell the entry points of this {languages.TITLES[source.language]} file",
                path,
                remedy=remedy,
            )
        return {stage: glsl.Shader([path]) for stage in source.functions}
    root = Path(os.path.abspath(options.source))
    home = path if path.is_relative_to(root) else root / rule.key(path)
    folders = glsl.search_folders(root, options.include_dirs)
    shaders, named = {}, name_and_stage(path)[1] or name_and_stage_in_words(path)[1]
    for name, shader in glsl.preprocess(path, folders, rule.depends_on, home).items():
        if not any(line.text for line in shader.lines):
            raise AssetError(f"the {name or 'shader'} is empty", path, remedy="Write it, or remove it.")
        if not (stage := glsl_file.STAGES.get(name) or named):
            remedy = "Name it .vert, .frag or .comp, or add `#shader vertex` and `#shader fragment` lines."
            raise AssetError("cannot tell which stage this shader is", path, remedy=remedy)
        shaders[stage] = shader
    if shaders.keys() != source.functions.keys():
        remedy = "Generate a file for each stage, or one with a vertex and a fragment stage."
        raise AssetError("these stages could not be known before the build", path, remedy=remedy)
    return shaders


def is_glsl(entries: dict[str, Entry]) -> bool:
    return all(entry.source.language == "glsl" for entry in entries.values())


def shaders_of(entries: dict[str, Entry]) -> dict[str, glsl.Shader]:
    return {stage: entry.shader for stage, entry in entries.items()}


def compile_stages(
    rule: Rule, entries: dict[str, Entry], options: Options
) -> tuple[list[Stage], list[AssetError]]:
    """The stages and their warnings."""
    if is_glsl(entries):
        return glslang.compile_for_vulkan(rule, shaders_of(entries), options)
    compiled = [
        slang.compile_for_vulkan(
            rule, entry.shader.files[0], entry.source.language, name, entry.source.functions[name], options
        )
        for name, entry in entries.items()
    ]
    return [stage for stage, _ in compiled], [each for _, warnings in compiled for each in warnings]


def link(stages: list[Stage], feeders: list[Feeder]) -> Program:
    locations.assign(stages, feeders[0].outputs if feeders else None)
    return Program(stages, bindings.assign(stages, [each.resources for each in feeders]), feeders)
