"""Locations for inputs and outputs that have none.

OpenGL matches stages by name, Direct3D by semantic, and every other API by location. The compilers number
each stage by itself, and glslang even over the locations that the user gave; so they are numbered again here.
"""

import itertools
from typing import NamedTuple

from pipeline import AssetError

from .spirv import Decoration, Storage, Variable
from .stage import Stage

_PER_VERTEX = {Storage.INPUT: ("tesc", "tese", "geom"), Storage.OUTPUT: ("tesc", "mesh")}


class Varying(NamedTuple):
    location: int
    size: int  # in locations
    type: str
    flat: bool


Outputs = dict[str, Varying]  # by name or semantic


def interface(stage: Stage, storage: Storage) -> list[Variable]:
    """A stage's inputs or outputs, without the built-in ones."""
    return [each for each in stage.variables(storage) if stage.module.has(each.id, Decoration.LOCATION)]


def matched_by_name(stage: Stage, storage: Storage) -> list[Variable]:
    return [each for each in interface(stage, storage) if not stage.is_explicit(each, Decoration.LOCATION)]


def key_of(stage: Stage, variable: Variable) -> str:
    return stage.semantics.get(variable.id, variable.name)


def varying(stage: Stage, variable: Variable) -> Varying:
    module = stage.module
    per_vertex = stage.name in _PER_VERTEX[Storage(variable.storage)]
    return Varying(
        module.get(variable.id, Decoration.LOCATION),
        module.locations_in(variable.type, per_vertex and not module.has(variable.id, Decoration.PATCH)),
        module.describe(variable.type),
        module.has(variable.id, Decoration.FLAT) or module.is_integer(variable.element),
    )


def outputs_of(stage: Stage) -> Outputs:
    return {key_of(stage, each): varying(stage, each) for each in interface(stage, Storage.OUTPUT)}


def writers(stage: Stage, given: Outputs) -> dict[Variable, Varying | None]:
    """For each input, the output that feeds it."""
    named = matched_by_name(stage, Storage.INPUT)
    # HLSL and Slang go by their order unless every input has an output with its semantic or name.
    if stage.language != "glsl" and not all(key_of(stage, each) in given for each in named):
        named = []
    at = {output.location + index: output for output in given.values() for index in range(output.size)}
    return {
        each: given.get(key_of(stage, each)) if each in named else at.get(varying(stage, each).location)
        for each in interface(stage, Storage.INPUT)
    }


def first_free(taken: set[int], count: int) -> int:
    return next(start for start in itertools.count() if taken.isdisjoint(range(start, start + count)))


def assign(stages: list[Stage], given: Outputs | None) -> None:
    """`given` has the outputs of another program's stage that feeds the first of these."""
    for index, stage in enumerate(stages):
        if given is not None:
            _follow(stage, given, stages[index - 1].name if index else "vert")
        if stage.language == "glsl":
            if given is None:
                _number(stage, Storage.INPUT, by_name=stage.name != "vert")
            _number(stage, Storage.OUTPUT, by_name=stage.name != "frag")
        given = outputs_of(stage)


def _follow(stage: Stage, given: Outputs, previous: str) -> None:
    for variable, output in writers(stage, given).items():
        if stage.is_explicit(variable, Decoration.LOCATION):
            continue
        if output:
            if stage.language == "glsl" or given.get(key_of(stage, variable)) is output:
                stage.module.put(variable.id, Decoration.LOCATION, output.location)
        elif stage.module.is_read(variable):
            message = f"the input '{variable.name}' is not an output of the .{previous} stage"
            what = "name" if stage.language == "glsl" else "semantic"
            raise stage.error(message, variable.name, f"Give it the same {what} in both stages.")
        elif stage.language == "glsl":
            stage.module.drop(variable)  # OpenGL lets it pass, but Direct3D and Metal do not


def unfed_inputs(stages: list[Stage]) -> list[AssetError]:
    """Warnings of inputs that are read from a location at which the stage before writes nothing."""
    warnings = []
    for previous, stage in itertools.pairwise(stages):
        for variable, output in writers(stage, outputs_of(previous)).items():
            if (
                not output
                and stage.is_explicit(variable, Decoration.LOCATION)
                and stage.module.is_read(variable)
            ):
                message = f"the .{previous.name} stage writes nothing at the location of '{variable.name}'"
                warnings.append(
                    stage.error(message, variable.name, "Give it the same location in both stages.")
                )
    return warnings


def _number(stage: Stage, storage: Storage, by_name: bool) -> None:
    """Between stages the order is by name, so that stages compiled apart agree if they declare the same."""
    taken: set[int] = set()
    implicit = matched_by_name(stage, storage)
    variables = interface(stage, storage)
    variables.sort(key=lambda each: (each in implicit, each.name if by_name else ""))
    for variable in variables:
        start, size, *_ = varying(stage, variable)
        if variable in implicit:
            start = first_free(taken, size)
            stage.module.put(variable.id, Decoration.LOCATION, start)
        taken.update(range(start, start + size))


def flat_outputs(stages: list[Stage], index: int) -> list[Variable]:
    """The outputs of a stage that ESSL and WGSL want marked `flat`, though Vulkan asks it only of inputs."""
    stage, reader = stages[index], stages[-1]
    outputs = interface(stage, Storage.OUTPUT) if stage.name != "frag" else []
    flat = set()
    if reader.name == "frag" and index == len(stages) - 2:
        fed = writers(reader, outputs_of(stage))
        flat = {output.location for each, output in fed.items() if output and varying(reader, each).flat}
    return [each for each in outputs if varying(stage, each).flat or varying(stage, each).location in flat]
