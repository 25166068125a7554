"""Where each buffer, texture and sampler of a program is bound, the same in all its stages."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass

from .glslang import LOOSE_UNIFORMS, Stage
from .locations import first_free
from .spirv import Decoration, Module, Op, Storage, Variable

STORAGE = (Storage.UNIFORM, Storage.STORAGE_BUFFER, Storage.UNIFORM_CONSTANT, Storage.PUSH_CONSTANT)


@dataclass
class Resource:
    identity: Hashable  # by which stages share it: where the user bound it, or else its name
    kinds: tuple[str, ...]  # the sorts of slot that it fills
    count: int
    set: int | None  # None for push constants
    binding: int | None  # in its set
    slot: int | None = None  # on an API that has no sets


Resources = dict[tuple[str, int], Resource]  # by a stage's name and a variable's id


def is_storage_buffer(module: Module, variable: Variable) -> bool:
    return variable.storage == Storage.STORAGE_BUFFER or module.has(variable.element, Decoration.BUFFER_BLOCK)


def _kinds(module: Module, variable: Variable) -> tuple[str, ...]:
    if is_storage_buffer(module, variable):
        return "buffer", "texture"  # a buffer to Metal, and in a texture's register to Direct3D
    if variable.is_block:
        return ("buffer",)
    op = module.op_of(variable.element)
    if op == Op.TYPE_SAMPLED_IMAGE:
        return "texture", "sampler"
    return ("sampler",) if op == Op.TYPE_SAMPLER else ("texture",)


def assign(stages: list[Stage], earlier: Iterable[Resource]) -> Resources:
    """Bind what has no binding, around `earlier`: the resources of a stage of another program."""
    # That program's loose uniforms are another block, of the same name.
    known = {None if each.identity == LOOSE_UNIFORMS else each.identity: each for each in earlier}
    declared = [(stage, variable) for stage in stages for variable in stage.variables(*STORAGE)]
    declared.sort(
        key=lambda each: (not each[0].is_explicit(each[1], "binding"), each[1].name != LOOSE_UNIFORMS)
    )
    resources, by_name = {}, dict[str, Hashable]()
    for stage, variable in declared:
        module = stage.module
        kinds = _kinds(module, variable)
        set = None if variable.storage == Storage.PUSH_CONSTANT else module.get(variable.id, Decoration.SET)
        binding = (
            module.get(variable.id, Decoration.BINDING) if stage.is_explicit(variable, "binding") else None
        )
        if binding is not None:
            by_name[variable.name] = set, binding, kinds
        identity = by_name.get(variable.name, variable.name)
        new = Resource(identity, kinds, variable.count, set, binding)
        resources[stage.name, variable.id] = known.setdefault(identity, new)
    _assign_slots(known.values())
    _assign_bindings(known.values())
    for stage, variable in declared:
        if (binding := resources[stage.name, variable.id].binding) is not None:
            stage.module.put(variable.id, Decoration.BINDING, binding)
    return resources


def _assign_slots(resources: Collection[Resource]) -> None:
    """A slot is the binding that the user gave, unless that is taken once the sets are merged."""
    taken: dict[str, set[int]] = defaultdict(set)

    def place(resource: Resource, wanted: int | None) -> None:
        busy = {slot for kind in resource.kinds for slot in taken[kind]}
        start = first_free(busy, resource.count) if wanted is None else wanted
        slots = range(start, start + resource.count)
        if busy.isdisjoint(slots):
            resource.slot = start
            for kind in resource.kinds:
                taken[kind].update(slots)

    for resource in resources:
        if resource.slot is not None:
            place(resource, resource.slot)
    for resource in sorted(resources, key=lambda each: (each.set or 0, each.binding or 0)):
        if resource.slot is None and resource.binding is not None:
            place(resource, resource.binding)
    for resource in resources:
        if resource.slot is None:
            place(resource, None)


def _assign_bindings(resources: Collection[Resource]) -> None:
    taken: dict[int | None, set[int]] = defaultdict(set)
    for resource in sorted(resources, key=lambda each: each.binding is None):
        if resource.set is not None:
            if resource.binding is None:
                resource.binding = first_free(taken[resource.set], resource.count)
            taken[resource.set].update(range(resource.binding, resource.binding + resource.count))


def refuse_shared_bindings(stages: list[Stage]) -> None:
    """OpenGL counts buffers and textures apart, but Vulkan does not."""
    owners: dict[tuple[int, int], tuple[str, object]] = {}
    for stage in stages:
        for variable in stage.variables(Storage.UNIFORM, Storage.STORAGE_BUFFER, Storage.UNIFORM_CONSTANT):
            place = (
                stage.module.get(variable.id, Decoration.SET),
                stage.module.get(variable.id, Decoration.BINDING),
            )
            sort = variable.is_block and _kinds(stage.module, variable)
            name, other_sort = owners.setdefault(place, (variable.name, sort))
            if sort != other_sort:
                message = f"'{name}' and '{variable.name}' both have binding {place[1]}, which Vulkan forbids"
                raise stage.error(message, variable.name, "Give one of them another binding, or none.")
