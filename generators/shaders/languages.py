"""Which language a file is in, and what planning needs to know of its text."""

import re
from pathlib import Path

from pipeline.formats import glsl_file

from .stages import ATTRIBUTES

TITLES = {"hlsl": "HLSL", "slang": "Slang"}
_OURS = {"hlsl": "hlsl", "hlsli": "hlsl", "fxh": "hlsl", "slang": "slang", "slangh": "slang", "wgsl": "wgsl"}
_OTHERS = {
    "Metal Shading Language": ("metal", "msl"),
    "a Direct3D effect": ("fx",),
    "Cg": ("cg", "cgfx", "cginc"),
    "Godot's shading language": ("gdshader", "gdshaderinc"),
    "bgfx's shading language": ("sc",),
    "Unreal's shading language": ("usf", "ush"),
    "Open Shading Language": ("osl",),
    "OpenCL C": ("cl",),
    "CUDA": ("cu",),
    "compiled SPIR-V": ("spv",),
    "compiled Direct3D bytecode": ("cso", "dxbc", "dxil"),
}
# What gives away a file that is named as GLSL is. Read only where it gives no output as GLSL.
_SIGNS = {
    "Unity's ShaderLab": r'^\s*Shader\s+"',
    "Godot's shading language": r"^\s*(shader_type\s+\w+\s*;|#\[(vertex|fragment|compute)\])",
    "sokol-shdc's dialect": r"^\s*@(vs|fs|cs|program)\s+\w+",
    "bgfx's shading language": r"^\$(input|output)\s",
    "Metal Shading Language": r"<metal_stdlib>",
    "WGSL": r"@(vertex|fragment|compute)\b",
    "HLSL": r":\s*(?i:SV_Position|SV_Target|SV_DispatchThreadID)|^\s*cbuffer\s|\[numthreads",
}
_SIGNS_WITHOUT_MAIN = {
    "Shadertoy's dialect": r"\bvoid\s+mainImage\s*\(",
    "LÖVE's dialect": r"\bvec4\s+effect\s*\(",
}

_STAGE_OF = {name: stage for stage, name in ATTRIBUTES.items()} | {"pixel": "frag", "task": "task"}
_IMPORT = re.compile(r'\b(?:import|__import|__include)\s+(?:"([^"\n]+)"|([\w.]+))\s*;')
_ATTRIBUTE = re.compile(r'\b(?i:shader)\s*\(\s*"(\w+)"|\b(?i:numthreads)\s*\(')
_TOKEN = re.compile(r'"[^"\n]*"|\w+|[][(){};]')


class Outline(glsl_file.Outline):
    entry_points: list[list[str]]  # a stage and a function, where an attribute tells the stage
    functions: list[str]
    looks_like: str  # another language


def language_of(path: Path, default: str) -> str:
    """ "glsl", "hlsl", "slang" or "wgsl"; or else the name of a language that we do not take."""
    extension = path.suffix[1:].lower()
    others = (name for name, extensions in _OTHERS.items() if extension in extensions and default == "glsl")
    return _OURS.get(extension) or next(others, default)


def remedy_for(language: str) -> str:
    if language in ("HLSL", "WGSL"):
        name = language.lower()
        return f"End its name in .{name}" + (', or set `language = "hlsl"`.' if name == "hlsl" else ".")
    return "[[shaders]] takes GLSL, HLSL, Slang and WGSL. Leave it out of `files` to ship it as it is."


def outline_glsl(path: Path) -> Outline:
    lines = glsl_file.read_lines(path)
    common, text = glsl_file.outline_of(lines), "\n".join(line.text.strip() for line in lines if line.text)
    signs = _SIGNS if common["has_main"] else _SIGNS | _SIGNS_WITHOUT_MAIN
    found = (name for name, sign in signs.items() if re.search(sign, text, re.MULTILINE))
    return {**common, "entry_points": [], "functions": [], "looks_like": next(found, "")}


def outline_slang(path: Path) -> Outline:
    """For HLSL too. Conditions are not followed, so an entry point under `#if` counts."""
    lines = glsl_file.read_lines(path)
    common, text = glsl_file.outline_of(lines), "\n".join(line.text for line in lines if not line.directive)
    for quoted, dotted in _IMPORT.findall(text):
        name = quoted.removesuffix(".slang") or dotted.replace(".", "/")
        common["includes"] += [f"{each}.slang" for each in dict.fromkeys([name, name.replace("_", "-")])]
    entry_points, functions = [], []
    for before, function in _functions(text):
        functions.append(function)
        said = [_STAGE_OF.get(name.lower(), "") for name in _ATTRIBUTE.findall(before)]
        # Mesh and task shaders have threads too, so `numthreads` alone is a guess, which has no stage here.
        if said and [max(said), function] not in entry_points:
            entry_points.append([max(said), function])
    return {**common, "entry_points": entry_points, "functions": functions, "looks_like": ""}


def _functions(text: str) -> list[tuple[str, str]]:
    """The text before each top-level function's name, which holds its attributes, and that name."""
    functions = []
    start = depth = 0
    name, last = "", ""
    for token in _TOKEN.finditer(text):
        if token[0] == "(" and not depth and last.isidentifier() and last != "layout" and not name:
            name = last
            functions.append((text[start : token.start()], name))
        depth = max(0, depth + (token[0] in "([{") - (token[0] in ")]}"))
        if token[0] in "};" and not depth:
            start, name = token.end(), ""
        last = token[0]
    return functions
