"""Locations for inputs and outputs that have none.

OpenGL matches stages by name and every other API by location. glslang numbers each stage by itself, in the
order of use, and over the locations that the user gave; so they are all numbered again here.
"""

import itertools

from .glslang import Stage
from .spirv import Decoration, Storage, Variable

_PER_VERTEX = {Storage.INPUT: ("tesc", "tese", "geom"), Storage.OUTPUT: ("tesc", "mesh")}


def interface(stage: Stage, storage: Storage) -> list[Variable]:
    """A stage's inputs or outputs, without the built-in ones."""
    return [each for each in stage.variables(storage) if stage.module.has(each.id, Decoration.LOCATION)]


def matched_by_name(stage: Stage, storage: Storage) -> list[Variable]:
    return [each for each in interface(stage, storage) if not stage.is_explicit(each, "location")]


def outputs_of(stage: Stage) -> dict[str, int]:
    return {
        each.name: stage.module.get(each.id, Decoration.LOCATION) for each in interface(stage, Storage.OUTPUT)
    }


def first_free(taken: set[int], count: int) -> int:
    return next(start for start in itertools.count() if taken.isdisjoint(range(start, start + count)))


def assign(stages: list[Stage], previous: Stage | None) -> None:
    """`previous` is the stage of another program that feeds the first of these."""
    for stage in stages:
        given = outputs_of(previous) if previous else {}
        for variable in matched_by_name(stage, Storage.INPUT):
            if previous and variable.name not in given:
                if stage.module.is_read(variable):
                    message = f"the input '{variable.name}' is not an output of the .{previous.name} stage"
                    raise stage.error(message, variable.name, "Give it the same name in both stages.")
                stage.module.drop(variable)  # OpenGL lets it pass, but Direct3D and Metal do not
        _number(stage, Storage.INPUT, given, by_name=stage.name != "vert")
        _number(stage, Storage.OUTPUT, {}, by_name=stage.name != "frag")
        previous = stage


def _number(stage: Stage, storage: Storage, given: dict[str, int], by_name: bool) -> None:
    """Between stages the order is by name, so that stages compiled apart agree if they declare the same."""
    module = stage.module

    def size(variable: Variable) -> int:
        per_vertex = stage.name in _PER_VERTEX[storage] and not module.has(variable.id, Decoration.PATCH)
        return module.locations_in(variable.type, per_vertex)

    taken: set[int] = set()
    implicit = matched_by_name(stage, storage)
    variables = interface(stage, storage)
    variables.sort(key=lambda each: (each in implicit, each.name if by_name else ""))
    for variable in variables:
        if variable in implicit:
            location = given[variable.name] if variable.name in given else first_free(taken, size(variable))
            module.put(variable.id, Decoration.LOCATION, location)
        start = module.get(variable.id, Decoration.LOCATION)
        taken.update(range(start, start + size(variable)))
