"""As much of a SPIR-V module as it takes to read and change the names and numbers of its variables."""

import struct
from dataclasses import dataclass
from enum import IntEnum


class Op(IntEnum):
    NAME = 5
    MEMBER_NAME = 6
    EXT_INST = 12
    ENTRY_POINT = 15
    TYPE_VOID = 19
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


class Decoration(IntEnum):
    BLOCK = 2
    BUFFER_BLOCK = 3
    PATCH = 15
    LOCATION = 30
    BINDING = 33
    SET = 34


class Storage(IntEnum):
    UNIFORM_CONSTANT = 0
    INPUT = 1
    UNIFORM = 2
    OUTPUT = 3
    PUSH_CONSTANT = 9
    STORAGE_BUFFER = 12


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


class Module:
    def __init__(self, binary: bytes) -> None:
        words = struct.unpack(f"={len(binary) // 4}I", binary)
        self._header = words[:_HEADER_WORDS]
        self._instructions: list[tuple[int, tuple[int, ...]]] = []
        position = _HEADER_WORDS
        while position < len(words):
            length, op = divmod(words[position], 1 << 16)
            self._instructions.append((op, words[position + 1 : position + length]))
            position += max(length, 1)

        self.names = {operands[0]: _decode(operands[1:]) for operands in self._all(Op.NAME)}
        self._types = {
            o[0]: (op, o[1:]) for op, o in self._instructions if Op.TYPE_VOID <= op <= Op.TYPE_POINTER
        }
        self._constants = {operands[1]: operands[2] for operands in self._all(Op.CONSTANT, Op.SPEC_CONSTANT)}
        self._decorations = {(operands[0], operands[1]): operands[2:] for operands in self._all(Op.DECORATE)}
        self._last_members = {operands[0]: _decode(operands[2:]) for operands in self._all(Op.MEMBER_NAME)}
        self._read = {operands[2] for operands in self._all(Op.LOAD, Op.ACCESS_CHAIN)}
        self._read |= {operands[4] for operands in self._all(Op.EXT_INST) if operands[4:]}  # interpolateAt...
        self.variables = [self._variable(*operands[:3]) for operands in self._all(Op.VARIABLE)]

    def _all(self, *ops: Op) -> list[tuple[int, ...]]:
        return [operands for op, operands in self._instructions if op in ops]

    def _variable(self, pointer: int, id: int, storage: int) -> Variable:
        type = element = self._types[pointer][1][1]
        count = 1
        while self.op_of(element) in (Op.TYPE_ARRAY, Op.TYPE_RUNTIME_ARRAY):
            element, *length = self._types[element][1]
            count *= self._constants.get(length[0], 1) if length else 1
        is_block = self.has(element, Decoration.BLOCK) or self.has(element, Decoration.BUFFER_BLOCK)
        name = self.names.get(element if is_block else id, "")
        symbol = self.names.get(id) or self._last_members.get(element, "")
        if is_block and not self.names.get(id) and storage not in (Storage.INPUT, Storage.OUTPUT):
            self.names[id] = f"u_{name}"  # else spirv-cross names it by a number, which any edit changes
        return Variable(id, storage, type, element, count, is_block, name, symbol)

    def op_of(self, type: int) -> int:
        return self._types.get(type, (0, ()))[0]

    def is_read(self, variable: Variable) -> bool:
        return variable.id in self._read

    def is_storage_image(self, type: int) -> bool:
        return self.op_of(type) == Op.TYPE_IMAGE and self._types[type][1][5] == 2

    def locations_in(self, type: int, per_vertex: bool = False) -> int:
        """How many locations a type fills. With `per_vertex`, its outermost array does not count."""
        op, operands = self._types[type]
        if op == Op.TYPE_ARRAY:
            return self.locations_in(operands[0]) * (1 if per_vertex else self._constants.get(operands[1], 1))
        if op == Op.TYPE_MATRIX:
            return self.locations_in(operands[0]) * operands[1]
        if op == Op.TYPE_STRUCT:
            return sum(map(self.locations_in, operands))
        if op == Op.TYPE_VECTOR and operands[1] > 2 and self._types[operands[0]][1][:1] == (64,):
            return 2
        return 1

    def has(self, id: int, decoration: Decoration) -> bool:
        return (id, decoration) in self._decorations

    def get(self, id: int, decoration: Decoration) -> int:
        return self._decorations.get((id, decoration), (0,))[0]

    def put(self, id: int, decoration: Decoration, value: int) -> None:
        self._decorations[id, decoration] = (value,)

    def remove(self, id: int, decoration: Decoration) -> None:
        self._decorations.pop((id, decoration), None)

    def drop(self, variable: Variable) -> None:
        """Remove a variable that no code uses."""
        self.variables.remove(variable)
        self._decorations = {key: value for key, value in self._decorations.items() if key[0] != variable.id}
        kept = []
        for op, operands in self._instructions:
            if op == Op.ENTRY_POINT:
                start = 2 + len(_encode(_decode(operands[2:])))
                operands = (*operands[:start], *(id for id in operands[start:] if id != variable.id))
            if not (op in (Op.NAME, Op.VARIABLE) and operands[op == Op.VARIABLE] == variable.id):
                kept.append((op, operands))
        self._instructions = kept

    def binary(self) -> bytes:
        words = list(self._header)
        unwritten = self._decorations.copy()

        def write(op: int, *operands: int) -> None:
            words.extend(((len(operands) + 1) << 16 | op, *operands))

        for op, operands in self._instructions:
            if op == Op.NAME:
                write(op, operands[0], *_encode(self.names[operands[0]]))
            elif op == Op.DECORATE:
                for key, values in unwritten.items():
                    write(op, *key, *values)
                unwritten = {}
            else:
                write(op, *operands)
        return struct.pack(f"={len(words)}I", *words)


def _decode(words: tuple[int, ...]) -> str:
    return struct.pack(f"<{len(words)}I", *words).partition(b"\0")[0].decode()


def _encode(text: str) -> tuple[int, ...]:
    count = len(text.encode()) // 4 + 1
    return struct.unpack(f"<{count}I", text.encode().ljust(4 * count, b"\0"))
