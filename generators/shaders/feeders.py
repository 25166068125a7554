"""A fragment shader on its own: which of the table's vertex shaders may feed it, and whether all agree."""

import re
from pathlib import Path

import msgspec

from pipeline import AssetError, Rule
from pipeline.system.files import relative

from . import bindings, compiler, locations, opengl
from .compiler import Feeder, Program
from .programs import Source
from .spirv import Decoration, Storage
from .stage import LOOSE_UNIFORMS, Stage
from .stages import PIPELINE
from .tools import Options

_PAIR = 'Name the pair in the table: `programs = {{ NAME = ["{}", "{}"] }}`.'


def find(rule: Rule, stage: Stage, options: Options) -> list[Feeder]:
    """The vertex shaders that write all that `stage` reads, those that are on their own too first."""
    others = msgspec.convert(rule.params["others"], list[list[Source]])
    names = {
        each.name for each in locations.matched_by_name(stage, Storage.INPUT) if stage.module.is_read(each)
    }
    folder = Path(relative(stage.path)).parent
    found = []
    for sources in others:
        if (sources[0].language == "glsl") != (stage.language == "glsl"):
            continue
        if stage.language == "glsl" and names:
            if not names <= set(rule.part(_words, rule, sources, options)):
                continue  # which saves compiling it
        elif any("frag" in each.functions and Path(each.path).parent != folder for each in sources):
            continue  # without names to go by, nearly any would seem to fit
        if (feeder := rule.part(_describe, rule, sources, options)) and _fits(stage, feeder):
            found.append(feeder)
    return sorted(found, key=lambda each: not each.is_lone)


def _words(rule: Rule, sources: list[Source], options: Options) -> list[str]:
    try:
        text = compiler.read(rule, sources, options)["vert"].shader.text()
    except AssetError:
        return []  # its own rule reports that
    return sorted(set(re.findall(r"\w+", text + " ".join(options.macros.values()))))


def _describe(rule: Rule, sources: list[Source], options: Options) -> Feeder | None:
    try:
        entries = compiler.read(rule, sources, options)
        entries = {name: entry for name, entry in entries.items() if name in PIPELINE}
        program = compiler.link(compiler.compile_stages(rule, entries, options)[0], [])
    except AssetError:
        return None  # its own rule reports that
    vertex = program.stages[0]
    return Feeder(
        relative(vertex.path),
        len(program.stages) == 1,
        locations.outputs_of(vertex),
        [resource for (name, _), resource in program.resources.items() if name == "vert"],
        opengl.bound_uniforms(vertex),
        {target: opengl.usual_version(program.stages, target) for target in ("glsl", "essl")},
        vertex.module.binary(),
    )


def _fits(stage: Stage, feeder: Feeder) -> bool:
    """Not where the user's own numbers or types rule the pair out."""
    theirs = {(each.set, each.binding): each for each in feeder.resources if each.is_given}
    for own in (bindings.resource_of(stage, each) for each in stage.variables(*bindings.STORAGE)):
        if own.is_given and not bindings.may_share(own, theirs.get((own.set, own.binding), own)):
            return False
    return all(
        output and output.type == locations.varying(stage, variable).type
        for variable, output in locations.writers(stage, feeder.outputs).items()
        if stage.module.is_read(variable)
    )


def refuse_a_tie(stage: Stage, feeders: list[Feeder]) -> None:
    """Where no vertex shader is likelier than the others, a guess at locations would be wrong too often."""
    likeliest = [each for each in feeders if each.is_lone == feeders[0].is_lone]
    for variable in locations.matched_by_name(stage, Storage.INPUT):
        outputs = ((locations.writers(stage, each.outputs)[variable], each) for each in likeliest)
        writers = {output.location: each for output, each in outputs if output}
        if len(writers) > 1 and stage.module.is_read(variable):
            names = " and ".join(Path(each.path).name for each in writers.values())
            remedy = _PAIR.format(Path(likeliest[0].path).name, stage.path.name)
            message = f"'{variable.name}' could come from {names}, at different locations"
            raise stage.error(message, variable.name, remedy)


def numbers_differ(program: Program, feeder: Feeder) -> str:
    """Why the linked fragment shader would not work with this vertex shader, where numbers match stages."""
    (stage,) = program.stages
    for variable, output in locations.writers(stage, feeder.outputs).items():
        if output and stage.module.is_read(variable):
            location = stage.module.get(variable.id, Decoration.LOCATION)
            if not output.location <= location < output.location + output.size:
                return f"that writes '{variable.name}' at location {output.location}, not {location}"
    for variable in stage.variables(*bindings.STORAGE):
        own = program.resources[stage.name, variable.id]
        for other in feeder.resources:
            if own.binding is not None and (own.set, own.binding) == (other.set, other.binding):
                if not bindings.may_share(own, other):
                    return f"that has something else at the binding of '{variable.name}'"
            elif own.identity == other.identity != LOOSE_UNIFORMS and own.binding is not None:
                return f"that has '{variable.name}' at binding {other.binding}, not {own.binding}"
    return ""


def warn_of(rule: Rule, stage: Stage, reasons: list[tuple[Feeder, str]]) -> None:
    """One warning for the vertex shaders that seem to fit, but for a reason would not work."""
    if unfit := [(feeder, reason) for feeder, reason in reasons if reason]:
        feeder, reason = unfit[0]
        more = f", nor with {len(unfit) - 1} more" if unfit[1:] else ""
        message = "cannot know which vertex shader this is used with. "
        message += f"It will not work with {feeder.path}{more}: {reason}"
        rule.warn(message, stage.path, remedy=_PAIR.format(Path(feeder.path).name, stage.path.name))


def warn_of_none(rule: Rule, stage: Stage) -> None:
    """Where no vertex shader fits, an input without a location can only be guessed at."""
    if read := [
        each for each in locations.matched_by_name(stage, Storage.INPUT) if stage.module.is_read(each)
    ]:
        message = f"cannot know the location of '{read[0].name}': no vertex shader in this table fits"
        remedy = "Put its vertex shader in this table, or give each input a `layout(location = N)`."
        warning = stage.error(message, read[0].name, remedy)
        rule.warn(*warning.args)
