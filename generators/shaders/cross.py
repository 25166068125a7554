"""Running spirv-cross, and finding the user's line for what a target cannot express."""

import re

from pipeline import AssetError, Rule

from . import bindings, tools
from .spirv import Decoration, Module
from .stage import Stage
from .tools import Options

_NOT_IN = {"hlsl": ("geom", "tesc", "tese"), "msl": ("geom",)}
# What spirv-cross calls a feature, and how a source spells it.
_FEATURES = {
    r"FP64|double": r"\b(double|dvec\d|dmat\d)",
    r"64-bit int": r"int64_t|[iu]64vec",
    r"[Ss]ubgroup|[Ww]ave": r"[sS]ubgroup[A-Z]|\bWave[A-Z]",
    r"[Aa]tomic": r"[aA]tomic[A-Z]|Interlocked",
    r"[Rr]ay ?([Tt]racing|[Qq]uery)": r"(?i)rayQuery|accelerationStructure|traceRay",
    r"[Bb]uffer.?[Rr]eference|PhysicalStorage": r"buffer_reference",
    r"[Mm]ultiview|ViewIndex": r"gl_ViewIndex|SV_ViewID",
    r"[Ss]parse": r"sparse[A-Z]",
    r"[Nn]on-?[Uu]niform|[Rr]untime array|unsized": r"nonuniformEXT|NonUniformResourceIndex|\[\s*\]",
    r"SSBO": r"\bbuffer\b|StructuredBuffer",
}


def translate(
    rule: Rule, stage: Stage, module: Module, target: str, flags: list[str], options: Options
) -> str:
    if stage.name in _NOT_IN.get(target, ()):
        raise untranslatable(stage, target, f"spirv-cross cannot translate a .{stage.name} stage")
    result, problem = tools.convert(rule, "spirv-cross", module.binary(), flags, options)
    if problem:
        raise untranslatable(stage, target, problem.removeprefix("SPIRV-Cross threw an exception: "))
    return result.decode(errors="replace").replace("\r\n", "\n").rstrip() + "\n"


def untranslatable(stage: Stage, target: str, problem: str, written: str = "") -> AssetError:
    """An error at the likeliest line. `written` is the line of the translation that was refused."""
    remedy = f"Do without that, raise `{target}_version`, update spirv-cross, or leave out this target."
    lines = [line for line in stage.lines() if line.text and line.directive != "extension"]
    quoted = re.findall(r"'(\w+)'|name: (\w+)|\b(gl_\w+|[a-z]+[A-Z]\w+|noperspective)", problem)
    patterns = [rf"\b{''.join(groups)}\b" for groups in reversed(quoted)]
    patterns += [spelling for feature, spelling in _FEATURES.items() if re.search(feature, problem)]
    patterns += [rf"\bgl_{word}" for word in re.findall(r"\b[A-Z][a-z]+[A-Z]\w+", problem)]
    words = set(re.findall(r"[A-Za-z_]\w*", written))
    found = next(
        filter(None, ([line for line in lines if re.search(each, line.text)] for each in patterns)), []
    )
    found = found or [line for line in lines if words.intersection(re.findall(r"\w+", line.text))]
    if not found:
        return stage.error(f"cannot be {target}: {problem}", stage.function, remedy)
    line = max(found, key=lambda line: len(words.intersection(re.findall(r"\w+", line.text))))
    return AssetError(f"cannot be {target}: {problem}", line.path, line.number, remedy)


def with_slots(stage: Stage, resources: bindings.Resources | None) -> Module:
    """A copy in which, given `resources`, slots stand in for sets and bindings."""
    module = stage.module.copy()
    if resources:
        for variable in stage.variables(*bindings.STORAGE):
            module.remove(variable.id, Decoration.SET)
            module.put(variable.id, Decoration.BINDING, resources[stage.name, variable.id].slot or 0)
    return module
