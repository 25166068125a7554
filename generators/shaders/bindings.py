"""Where each buffer, texture and sampler of a program is bound, the same in all its stages."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass

from pipeline import AssetError

from .locations import first_free
from .spirv import Decoration, Module, Op, Storage, Variable
from .stage import LOOSE_UNIFORMS, Stage

STORAGE = (Storage.UNIFORM, Storage.STORAGE_BUFFER, Storage.UNIFORM_CONSTANT, Storage.PUSH_CONSTANT)
_SAMPLERS, _TEXTURES = ("sampler",), ("texture",)


@dataclass
class Resource:
    identity: Hashable  # by which stages share it: where the user bound it, or else its name
    kinds: tuple[str, ...]  # the sorts of slot that it fills
    count: int
    set: int | None  # None for push constants
    binding: int | None  # in its set
    movable: bool = False  # the binding is a Direct3D register's number, or one that Slang chose
    writable: bool = False
    slot: int | None = None  # on an API that has no sets

    @property
    def is_numbered(self) -> bool:
        """Whether its binding came with the source, and so is known without linking."""
        return isinstance(self.identity, tuple)

    @property
    def is_given(self) -> bool:
        return self.is_numbered and not self.movable


Resources = dict[tuple[str, int], Resource]  # by a stage's name and a variable's id


def _kinds(module: Module, variable: Variable) -> tuple[str, ...]:
    if module.is_storage_buffer(variable):
        return "buffer", "texture"  # a buffer to Metal, and in a texture's register to Direct3D
    if variable.is_block:
        return ("buffer",)
    op = module.op_of(variable.element)
    if op == Op.TYPE_SAMPLED_IMAGE:
        return "texture", "sampler"
    return _SAMPLERS if op == Op.TYPE_SAMPLER else _TEXTURES


def resource_of(stage: Stage, variable: Variable) -> Resource:
    module = stage.module
    kinds = _kinds(module, variable)
    if variable.storage == Storage.PUSH_CONSTANT:
        return Resource(variable.name, kinds, variable.count, None, None)
    set, binding = module.get(variable.id, Decoration.SET), module.get(variable.id, Decoration.BINDING)
    if stage.is_explicit(variable, Decoration.BINDING):
        return Resource((set, binding, kinds), kinds, variable.count, set, binding)
    if stage.language == "glsl":
        return Resource(variable.name, kinds, variable.count, set, None)
    # Direct3D counts b, t, u and s apart, and each stage apart. Blocks that begin alike are taken for one.
    writable = module.is_storage_image(variable.element) or (
        module.is_storage_buffer(variable) and not module.has(variable.id, Decoration.NON_WRITABLE)
    )
    start = module.member_names.get((variable.element, 0)) if kinds == ("buffer",) else None
    identity = set, binding, kinds, writable, start
    return Resource(identity, kinds, variable.count, set, binding, True, writable)


def assign(stages: list[Stage], earlier: Sequence[Iterable[Resource]] = ()) -> Resources:
    """Bind what has no binding. `earlier` has the resources of each vertex shader that may feed these stages.

    They are shared with the first, and kept clear of all.
    """
    others = [each for resources in earlier for each in resources]
    # Another program's loose uniforms are another block, of the same name.
    known = {
        each.identity: each for each in (earlier[0] if earlier else ()) if each.identity != LOOSE_UNIFORMS
    }
    declared = [
        (stage, each, resource_of(stage, each)) for stage in stages for each in stage.variables(*STORAGE)
    ]
    declared.sort(key=lambda each: (each[2].binding is None, each[2].movable, each[1].name != LOOSE_UNIFORMS))
    resources, by_name, new = {}, dict[str, Hashable](), []
    for stage, variable, resource in declared:
        if resource.is_given:
            by_name[variable.name] = resource.identity
        identity = by_name.get(variable.name, resource.identity)
        if identity not in known:
            known[identity] = resource
            new.append(resource)
        resources[stage.name, variable.id] = known[identity]
    _assign_slots(new, others)
    _assign_bindings(new, others, list(earlier[0]) if earlier else [])
    for stage, variable, _ in declared:
        if (binding := resources[stage.name, variable.id].binding) is not None:
            stage.module.put(variable.id, Decoration.BINDING, binding)
    return resources


def _assign_slots(resources: Collection[Resource], others: Collection[Resource]) -> None:
    """A slot is the binding that the user gave, unless that is taken once the sets are merged."""
    taken: dict[str, set[int]] = defaultdict(set)

    def take(resource: Resource, start: int) -> None:
        resource.slot = start
        for kind in resource.kinds:
            taken[kind].update(range(start, start + resource.count))

    def busy(resource: Resource) -> set[int]:
        return {slot for kind in resource.kinds for slot in taken[kind]}

    for resource in others:
        if not resource.is_numbered:  # the user's own numbers are the user's to keep apart
            take(resource, resource.slot or 0)
    for resource in sorted(resources, key=lambda each: (each.set or 0, each.binding or 0)):
        start = resource.binding
        if start is not None and busy(resource).isdisjoint(range(start, start + resource.count)):
            take(resource, start)
    for resource in others:
        take(resource, resource.slot or 0)
    for resource in resources:
        if resource.slot is None:
            take(resource, first_free(busy(resource), resource.count))


def may_share(one: Resource, other: Resource) -> bool:
    """Whether Vulkan can have both at one binding: a texture and a sampler are then one descriptor."""
    if one.identity == other.identity != LOOSE_UNIFORMS:
        return True
    if one.writable or other.writable or not (one.is_numbered and other.is_numbered):
        return False
    if one.kinds == other.kinds:
        return one.movable != other.movable  # one stage gives the binding, and the other the same register
    return {one.kinds, other.kinds} == {_SAMPLERS, _TEXTURES}


def _assign_bindings(
    resources: Collection[Resource], others: Collection[Resource], likeliest: list[Resource]
) -> None:
    """A free binding is one that none of `others` has. A register's number gives way only to `likeliest`."""
    taken: dict[int | None, set[int]] = defaultdict(set)
    owners: dict[tuple[int | None, int], list[Resource]] = defaultdict(list)

    def take(resource: Resource, binding: int) -> None:
        resource.binding = binding
        owners[resource.set, binding].append(resource)
        # To Vulkan an array has one binding, but GLSL's are spaced as OpenGL's are.
        taken[resource.set].update(range(binding, binding + (1 if resource.movable else resource.count)))

    for resource in others:
        if resource.binding is not None:
            take(resource, resource.binding)
    for place in owners.values():
        place[:] = [each for each in place if each in likeliest]
    waiting = []
    for resource in sorted(resources, key=lambda each: (each.movable, each.movable and _precedence(each))):
        if resource.binding is not None and (
            not resource.movable
            or all(may_share(resource, each) for each in owners[resource.set, resource.binding])
        ):
            take(resource, resource.binding)
        elif resource.set is not None:
            waiting.append(resource)
    for resource in waiting:
        take(resource, first_free(taken[resource.set], 1 if resource.movable else resource.count))


def _precedence(resource: Resource) -> tuple[bool, bool, bool]:
    """Of the registers with one number, b keeps it before t, t before u, and u before s."""
    return resource.kinds != ("buffer",), resource.kinds == _SAMPLERS, resource.writable


def shared_registers(stages: list[Stage], resources: Resources) -> list[AssetError]:
    """Warnings of a register that two stages use under different names: to Direct3D 11, two resources."""
    warnings, owners = [], dict[Hashable, tuple[str, str]]()
    for stage in stages:
        for variable in stage.variables(*STORAGE):
            resource = resources[stage.name, variable.id]
            first, name = owners.setdefault(resource.identity, (stage.name, variable.name))
            if (
                resource.movable
                and "texture" in resource.kinds
                and first != stage.name
                and name != variable.name
            ):
                message = f"'{variable.name}' and the .{first} stage's '{name}' are bound as one resource"
                remedy = "Give them one name if they are one, or else different registers."
                warnings.append(stage.error(message, variable.name, remedy))
    return warnings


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
