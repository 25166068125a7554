"""As much of a SPIR-V module as it takes to read its types, and to change its names and numbers."""

import copy
import struct
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum


class Op(IntEnum):
    SOURCE_CONTINUED = 2
    SOURCE = 3
    NAME = 5
    MEMBER_NAME = 6
    STRING = 7
    EXTENSION = 10
    EXT_INST = 12
    ENTRY_POINT = 15
    CAPABILITY = 17
    TYPE_VOID = 19
    TYPE_INT = 21
    TYPE_FLOAT = 22
    TYPE_VECTOR = 23
    TYPE_MATRIX = 24
    TYPE_IMAGE = 25
    TYPE_SAMPLER = 26
    TYPE_SAMPLED_IMAGE = 27
    TYPE_ARRAY = 28
    TYPE_RUNTIME_ARRAY = 29
    TYPE_STRUCT = 30
    TYPE_POINTER = 32
    CONSTANT = 43
    SPEC_CONSTANT = 50
    VARIABLE = 59
    LOAD = 61
    ACCESS_CHAIN = 65
    DECORATE = 71
    MEMBER_DECORATE = 72
    COPY_OBJECT = 83
    I_SUB = 130


class Decoration(IntEnum):
    BLOCK = 2
    BUFFER_BLOCK = 3
    ROW_MAJOR = 4
    ARRAY_STRIDE = 6
    MATRIX_STRIDE = 7
    BUILT_IN = 11
    FLAT = 14
    PATCH = 15
    NON_WRITABLE = 24
    LOCATION = 30
    BINDING = 33
    SET = 34
    OFFSET = 35


class Storage(IntEnum):
    UNIFORM_CONSTANT = 0
    INPUT = 1
    UNIFORM = 2
    OUTPUT = 3
    PUSH_CONSTANT = 9
    STORAGE_BUFFER = 12


Words = tuple[int, ...]
_HEADER_WORDS = 5


@dataclass(frozen=True)
class Variable:
    id: int
    storage: int
    type: int
    element: int  # its type inside any arrays
    count: int  # how many elements
    is_block: bool
    name: str  # by which stages match it: for a block, the block's name
    symbol: str  # in the source: its own name or, for a block without one, its last member's


@dataclass(frozen=True)
class Member:
    name: str
    type: int
    offset: int
    matrix_stride: int
    row_major: bool


class Module:
    def __init__(self, binary: bytes) -> None:
        words = struct.unpack(f"={len(binary) // 4}I", binary)
        self._header = words[:_HEADER_WORDS]
        self.version = words[1] >> 16, words[1] >> 8 & 0xFF
        self.instructions: list[tuple[int, Words]] = []
        of: dict[int, list[Words]] = defaultdict(list)
        position = _HEADER_WORDS
        while position < len(words):
            length, op = divmod(words[position], 1 << 16)
            operands = words[position + 1 : position + length]
            self.instructions.append((op, operands))
            of[op].append(operands)
            position += max(length, 1)

        self.names = {each[0]: decode(each[1:]) for each in of[Op.NAME]}
        self.member_names = {(each[0], each[1]): decode(each[2:]) for each in of[Op.MEMBER_NAME]}
        types = range(Op.TYPE_VOID, Op.TYPE_POINTER + 1)
        self.types = {each[0]: (op, each[1:]) for op in types for each in of[op]}
        self._constants = {each[1]: each[2] for each in of[Op.CONSTANT] + of[Op.SPEC_CONSTANT]}
        self._decorations = {(each[0], each[1]): each[2:] for each in of[Op.DECORATE]}
        self._member_decorations = {each[:3]: each[3:] for each in of[Op.MEMBER_DECORATE]}
        self._read = {each[2] for each in of[Op.LOAD] + of[Op.ACCESS_CHAIN]}
        self._read |= {each[4] for each in of[Op.EXT_INST] if each[4:]}  # interpolateAt...
        self.variables = [self._variable(*each[:3]) for each in of[Op.VARIABLE]]

    def _variable(self, pointer: int, id: int, storage: int) -> Variable:
        type = element = self.types[pointer][1][1] if pointer in self.types else 0
        count = 1
        while self.op_of(element) in (Op.TYPE_ARRAY, Op.TYPE_RUNTIME_ARRAY):
            count *= self.length(element) or 1
            element = self.types[element][1][0]
        is_block = self.has(element, Decoration.BLOCK) or self.has(element, Decoration.BUFFER_BLOCK)
        name = self.names.get(element if is_block else id, "")
        symbol = self.names.get(id, "")
        if is_block and not symbol:
            symbol = self.member_names.get((element, len(self.types[element][1]) - 1), "")
            if storage not in (Storage.INPUT, Storage.OUTPUT):
                self.names[id] = f"u_{name}"  # else spirv-cross names it by a number, which any edit changes
        return Variable(id, storage, type, element, count, is_block, name, symbol)

    def copy(self) -> "Module":
        twin = copy.copy(self)
        for field in ("instructions", "names", "member_names", "_decorations", "variables"):
            setattr(twin, field, getattr(self, field).copy())
        return twin

    def op_of(self, type: int) -> int:
        return self.types.get(type, (0, ()))[0]

    def length(self, array: int) -> int:
        """0 for an array that has none."""
        _, *length = self.types[array][1]
        return self._constants.get(length[0], 1) if length else 0

    def members(self, type: int) -> list[Member]:
        def number(index: int, decoration: Decoration) -> int:
            return self._member_decorations.get((type, index, decoration), (0,))[0]

        return [
            Member(
                self.member_names.get((type, index), ""),
                member,
                number(index, Decoration.OFFSET),
                number(index, Decoration.MATRIX_STRIDE),
                (type, index, Decoration.ROW_MAJOR) in self._member_decorations,
            )
            for index, member in enumerate(self.types[type][1])
        ]

    def describe(self, type: int) -> str:
        """A text that is equal for equal types, in any module."""
        op, operands = self.types.get(type, (0, ()))
        if op == Op.TYPE_STRUCT:
            return str(
                [f"{each.name}@{each.offset} {self.describe(each.type)}" for each in self.members(type)]
            )
        if op in (Op.TYPE_ARRAY, Op.TYPE_RUNTIME_ARRAY):
            return (
                f"{self.describe(operands[0])}[{self.length(type)}/{self.get(type, Decoration.ARRAY_STRIDE)}]"
            )
        if op in (Op.TYPE_VECTOR, Op.TYPE_MATRIX, Op.TYPE_IMAGE, Op.TYPE_SAMPLED_IMAGE):
            return f"{op}({self.describe(operands[0])}){operands[1:]}"
        return str(op) if op == Op.TYPE_POINTER else f"{op}{operands}"

    def is_read(self, variable: Variable) -> bool:
        return variable.id in self._read

    def is_integer(self, type: int) -> bool:
        return (
            self.op_of(self.types[type][1][0] if self.op_of(type) == Op.TYPE_VECTOR else type) == Op.TYPE_INT
        )

    def is_storage_image(self, type: int) -> bool:
        return self.op_of(type) == Op.TYPE_IMAGE and self.types[type][1][5] == 2

    def is_storage_buffer(self, variable: Variable) -> bool:
        return variable.storage == Storage.STORAGE_BUFFER or self.has(
            variable.element, Decoration.BUFFER_BLOCK
        )

    def locations_in(self, type: int, per_vertex: bool = False) -> int:
        """How many locations a type fills. With `per_vertex`, its outermost array does not count."""
        op, operands = self.types[type]
        if op == Op.TYPE_ARRAY:
            return self.locations_in(operands[0]) * (1 if per_vertex else self.length(type))
        if op == Op.TYPE_MATRIX:
            return self.locations_in(operands[0]) * operands[1]
        if op == Op.TYPE_STRUCT:
            return sum(map(self.locations_in, operands))
        if op == Op.TYPE_VECTOR and operands[1] > 2 and self.types[operands[0]][1][:1] == (64,):
            return 2
        return 1

    def has(self, id: int, decoration: Decoration) -> bool:
        return (id, decoration) in self._decorations

    def get(self, id: int, decoration: Decoration) -> int:
        return self._decorations.get((id, decoration), (0,))[0]

    def put(self, id: int, decoration: Decoration, *value: int) -> None:
        self._decorations[id, decoration] = value

    def remove(self, id: int, decoration: Decoration) -> None:
        self._decorations.pop((id, decoration), None)

    def rename(self, change: Callable[[str], str]) -> None:
        """Pass every name, and every member's, through `change`."""
        self.names = {id: change(name) for id, name in self.names.items()}
        self.member_names = {key: change(name) for key, name in self.member_names.items()}

    def drop(self, variable: Variable) -> None:
        """Remove a variable that no code uses."""
        self.variables.remove(variable)
        self._decorations = {key: value for key, value in self._decorations.items() if key[0] != variable.id}
        kept = []
        for op, operands in self.instructions:
            if op == Op.ENTRY_POINT:
                start = 2 + len(encode(decode(operands[2:])))
                operands = (*operands[:start], *(id for id in operands[start:] if id != variable.id))
            if not (op in (Op.NAME, Op.VARIABLE) and operands[op == Op.VARIABLE] == variable.id):
                kept.append((op, operands))
        self.instructions = kept

    def binary(self) -> bytes:
        words = list(self._header)
        unwritten = self._decorations
        for op, operands in self.instructions:
            if op == Op.DECORATE:
                for key, values in unwritten.items():
                    words += (len(values) + 3 << 16 | op, *key, *values)
                unwritten = {}
                continue
            if op == Op.NAME:
                operands = (operands[0], *encode(self.names[operands[0]]))
            elif op == Op.MEMBER_NAME:
                operands = (*operands[:2], *encode(self.member_names[operands[0], operands[1]]))
            words += (len(operands) + 1 << 16 | op, *operands)
        return struct.pack(f"={len(words)}I", *words)


def decode(words: Words) -> str:
    return struct.pack(f"<{len(words)}I", *words).partition(b"\0")[0].decode(errors="replace")


def encode(text: str) -> Words:
    count = len(text.encode()) // 4 + 1
    return struct.unpack(f"<{count}I", text.encode().ljust(4 * count, b"\0"))
