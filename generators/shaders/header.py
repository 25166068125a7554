"""A program's C header: a struct for each block, and constants for its attributes and resources."""

import math
import re
from dataclasses import dataclass

from pipeline.formats import c_source

from . import bindings, locations
from .spirv import Decoration, Member, Module, Op, Storage, Variable
from .stage import WRAPPERS, Stage

_CHECK = """\
#ifndef DOIT_ASSETS_ASSERT_LAYOUT
#if defined(__cplusplus) && __cplusplus >= 201103L
#define DOIT_ASSETS_ASSERT_LAYOUT(name, condition) static_assert(condition, #name " differs from the shader")
#else
#define DOIT_ASSETS_ASSERT_LAYOUT(name, condition) typedef char name##_matches_shader[(condition) ? 1 : -1]
#endif
#endif"""
_DECORATED = re.compile(r"_(std140|std430|natural|default|c|d3d\w*)$")


@dataclass
class _Field:
    """A C type, and the lengths of the arrays around it."""

    type: str
    lengths: list[int]
    size: int
    alignment: int


def write(name: str, key: str, stages: list[tuple[Stage, bindings.Resources, dict[str, str]]]) -> str:
    """`key` names the header. With each stage come the resources, and any registers that Slang chose."""
    header = _Header(name)
    for stage, resources, registers in stages:
        for variable in locations.interface(stage, Storage.INPUT) if stage.name == "vert" else ():
            location = stage.module.get(variable.id, Decoration.LOCATION)
            header.constant(stage, variable.name.rpartition(".")[2], {"location": location})
        for variable in stage.variables(*bindings.STORAGE):
            resource = resources[stage.name, variable.id]
            numbers = {"set": resource.set, "binding": resource.binding, "slot": resource.slot}
            if variable.name in registers:
                numbers["register"] = int(registers[variable.name][1:])
            if variable.is_block:
                numbers |= header.block(stage, variable)
            header.constant(stage, variable.name, numbers)
    constants = "".join(f"    {name} = {value},\n" for name, value in header.constants.items())
    parts = [f"enum {{\n{constants[:-2]}\n}};"] * bool(constants) + [_CHECK] * bool(header.structs)
    body = "\n\n".join([*parts, *header.structs.values()])
    return c_source.header_file(key, body, ["<stddef.h>", "<stdint.h>"], extern_c=False)


class _Header:
    def __init__(self, name: str) -> None:
        self.name = name
        self.constants: dict[str, int] = {}
        self.structs: dict[str, str] = {}

    def constant(self, stage: Stage, name: str, numbers: dict[str, int | None] | dict[str, int]) -> None:
        """Where stages give one name different numbers, the later name gains its stage."""
        for parts in ([name], [name, stage.name], [name, stage.name, str(len(self.constants))]):
            named = {
                c_source.identifier(self.name, *parts, kind, upper=True): number
                for kind, number in numbers.items()
                if number is not None
            }
            if all(self.constants.get(each, number) == number for each, number in named.items()):
                self.constants |= named
                return

    def block(self, stage: Stage, variable: Variable) -> dict[str, int]:
        """Write its struct. An array that ends a storage buffer is told by its offset and its stride."""
        module = stage.module
        members = module.members(variable.element)
        numbers = {}
        if members and module.op_of(members[-1].type) == Op.TYPE_RUNTIME_ARRAY:
            last = members.pop()
            stride = module.get(last.type, Decoration.ARRAY_STRIDE)
            numbers = {"array_offset": last.offset, "array_stride": stride}
            self._field(stage, module.types[last.type][1][0], last, stride)
        if members:
            # Uniform buffers are bound in multiples of 16 bytes.
            is_uniform = variable.storage == Storage.UNIFORM and not module.is_storage_buffer(variable)
            self._struct(stage, variable.name, members, 0, 16 if is_uniform else 1)
        return numbers

    def _struct(self, stage: Stage, name: str, members: list[Member], size: int, multiple: int = 1) -> _Field:
        """A struct of `size` bytes, or with 0 of as few as it needs."""
        members = sorted(members, key=lambda member: member.offset)
        limits = [*(member.offset for member in members[1:]), size or None]
        lines, checks, end, alignment = [], [], 0, 1
        names = c_source.Names()
        for member, limit in zip(members, limits, strict=True):
            field = self._field(stage, member.type, member)
            note = ""
            if limit is not None and member.offset + field.size > limit:
                # Direct3D packs the next member into an array's last padding, which C cannot say.
                note = f" /* {field.type}{_brackets(field.lengths)}, less its last padding */"
                unit = field.size // math.prod(field.lengths) if field.type not in self.structs else 1
                count = (limit - member.offset) // unit
                field = _Field(field.type if unit > 1 else "uint8_t", [count], count * unit, unit)
            if member.offset > end:
                lines.append(f"uint8_t padding_{end}_[{member.offset - end}];")
            own = names.claim(c_source.identifier(member.name or "data"), f"'{member.name}'", stage.path)
            lines.append(f"{field.type} {own}{_brackets(field.lengths)};{note}")
            checks.append((own, f"offsetof(@, {own}) == {member.offset}"))
            end, alignment = member.offset + field.size, max(alignment, field.alignment)
        multiple = max(multiple, alignment)
        size = size or -(-end // multiple) * multiple
        if size > end:
            lines.append(f"uint8_t padding_{end}_[{size - end}];")
        text = "typedef struct @ {\n" + "".join(f"    {line}\n" for line in lines) + "} @;\n"
        text += f"DOIT_ASSETS_ASSERT_LAYOUT(@, sizeof(@) == {size});"
        text += "".join(f"\nDOIT_ASSETS_ASSERT_LAYOUT(@_at_{own}, {check});" for own, check in checks)
        for ending in ([], [stage.name], [stage.name, str(len(self.structs))]):
            type = c_source.identifier(self.name, name, *ending)
            if self.structs.setdefault(type, text.replace("@", type)) == text.replace("@", type):
                break
        return _Field(type, [], size, alignment)

    def _field(self, stage: Stage, type: int, member: Member, stride: int = 0) -> _Field:
        """A member's type, padded to `stride` where it is an array's element."""
        module = stage.module
        op, operands = module.types[type]
        if op == Op.TYPE_STRUCT:
            name, members = module.names.get(type, "struct"), module.members(type)
            if name.startswith(WRAPPERS) and len(members) == 1:
                return self._field(stage, members[0].type, members[0])
            return self._struct(stage, _DECORATED.sub("", name), members, stride)
        if op == Op.TYPE_ARRAY:
            element = self._field(stage, operands[0], member, module.get(type, Decoration.ARRAY_STRIDE))
            return _array(element, module.length(type))
        if op == Op.TYPE_MATRIX:
            component, rows = module.types[operands[0]][1]
            line = _padded(_scalar(module, component), member.matrix_stride)
            return _array(line, rows if member.row_major else operands[1])
        scalar = _scalar(module, operands[0] if op == Op.TYPE_VECTOR else type)
        return _padded(scalar, stride or scalar.size * (operands[1] if op == Op.TYPE_VECTOR else 1))


def _scalar(module: Module, type: int) -> _Field:
    op, operands = module.types[type]
    bits = 64 if op == Op.TYPE_POINTER else operands[0]
    name = f"int{bits}_t" if op == Op.TYPE_INT and operands[1] else f"uint{bits}_t"  # a half is its bits
    if op == Op.TYPE_FLOAT:
        name = {32: "float", 64: "double"}.get(bits, name)
    return _Field(name, [], bits // 8, bits // 8)


def _array(element: _Field, length: int) -> _Field:
    return _Field(element.type, [length, *element.lengths], length * element.size, element.alignment)


def _padded(scalar: _Field, size: int) -> _Field:
    return _array(scalar, size // scalar.size) if size > scalar.size else scalar


def _brackets(lengths: list[int]) -> str:
    return "".join(f"[{length}]" for length in lengths)
