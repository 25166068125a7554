"""The header: a function for each type that returns its tables, which C and C++ can both declare ahead."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import NamedTuple

from pipeline.formats import c_source
from pipeline.formats.c_source import identifier

from .declarations import Definition
from .tokens import Attribute
from .types import MAX_RANK, Entry, Field, Type

MAX_NUMBERS = 4
OPENING = Template("""\
/* What a field holds; for an array, what each element holds. */
typedef enum ${n}_kind {
    ${N}_KIND_BOOL, ${N}_KIND_CHAR, ${N}_KIND_INT, ${N}_KIND_UINT, ${N}_KIND_FLOAT,
    ${N}_KIND_STRING, /* char * */
    ${N}_KIND_POINTER, ${N}_KIND_STRUCT, ${N}_KIND_UNION, ${N}_KIND_ENUM,
    ${N}_KIND_OTHER /* a type that is not marked */
} ${n}_kind;

typedef struct ${n}_attribute {
    const char *name;
    const char *text; /* the argument, or "" */
    size_t number_count; /* above 0 if the argument is a list of numbers */
    double numbers[$numbers];
} ${n}_attribute;

typedef struct ${n}_type ${n}_type;

typedef struct ${n}_field {
    const char *name;
    const char *type_name; /* as it is written */
    ${n}_kind kind;
    const ${n}_type *(*type)(void); /* the marked type that it holds or points to; NULL for any other */
    size_t offset, size;
    size_t element_size; /* equal to size, unless it is an array */
    size_t rank, extents[$rank]; /* an array's dimensions */
    bool in_union;
    const ${n}_attribute *attributes;
    size_t attribute_count;
} ${n}_field;

typedef struct ${n}_value {
    const char *name;
    long long value;
    const ${n}_attribute *attributes;
    size_t attribute_count;
} ${n}_value;

struct ${n}_type {
    const char *name;
    ${n}_kind kind; /* STRUCT, UNION or ENUM */
    size_t size;
    const ${n}_field *fields;
    size_t field_count;
    const ${n}_value *values;
    size_t value_count;
    const ${n}_attribute *attributes;
    size_t attribute_count;
};

#define ${N}_SIZEOF(member) sizeof(((${n}_self *)0)->member)
#ifdef __cplusplus
#define ${N}_IN(scope) scope::
/* An enum with no name is known only as the type of a member. */
extern "C++" { template <class T> T ${n}_plain(T); }
#define ${N}_LIKE(member) decltype(${n}_plain(((${n}_self *)0)->member))::
#else
#define ${N}_IN(scope)
#define ${N}_LIKE(member)
#endif
#if defined(__cplusplus) && (defined(__GNUC__) || defined(__clang__))
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
#elif defined(_MSC_VER)
#pragma warning(push)
#pragma warning(disable: 4702) /* the `return NULL` after a type that an #if leaves in */
#endif""")

CLOSING = Template("""\
#if defined(__cplusplus) && (defined(__GNUC__) || defined(__clang__))
#pragma GCC diagnostic pop
#elif defined(_MSC_VER)
#pragma warning(pop)
#endif
#undef ${N}_SIZEOF
#undef ${N}_IN
#undef ${N}_LIKE

/* The types in turn, from 0; NULL after the last. */
static inline const ${n}_type *${n}_type_at(size_t index)
{
    static const ${n}_type *(*const all[])(void) = {
$functions        NULL
    };
    size_t i;
    for (i = 0; all[i]; i++)
        if (all[i]() && index-- == 0) return all[i]();
    return NULL;
}

/* An attribute by its name, or NULL. */
static inline const ${n}_attribute *${n}_attribute_of(const ${n}_field *field, const char *name)
{
    size_t i;
    for (i = 0; i < field->attribute_count; i++)
        if (strcmp(field->attributes[i].name, name) == 0) return &field->attributes[i];
    return NULL;
}""")


class Function(NamedTuple):
    """The C that describes one type."""

    type_name: str
    name: str
    line: int  # of the type's definition
    conditions: tuple[str, ...]
    body: str


def function_of(name: str, reflected: Type) -> Function:
    brace = reflected.definition.body
    body = "\n".join(_under(brace.conditions, Body(name, reflected).lines()))
    return Function(reflected.name, _function(name, reflected), brace.line, brace.conditions, body)


def header(name: str, described: list[tuple[Path, Function]], includes: list[str]) -> str:
    """Each function comes with the file that defines its type."""
    prefix = {"n": name, "N": name.upper()}
    names = c_source.Names()
    by_name: dict[str, list[Function]] = {}  # the branches of an #if may each define a type
    for path, function in described:
        twins = by_name.setdefault(function.type_name, [])
        if not twins or any(twin.conditions == function.conditions for twin in twins):
            names.claim(
                function.name, f"{function.type_name} ({path.name}:{function.line})", path, function.line
            )
        twins.append(function)

    functions = [twins[0].name for twins in by_name.values()]
    signatures = [f"static inline const {name}_type *{function}(void)" for function in functions]
    paragraphs = [
        OPENING.substitute(prefix, numbers=MAX_NUMBERS, rank=MAX_RANK),
        "\n".join(f"{signature};" for signature in signatures),
    ]
    for signature, twins in zip(signatures, by_name.values(), strict=True):
        lines = [twin.body for twin in twins]
        if twins[-1].conditions:
            lines.append("    return NULL;")
        paragraphs.append("\n".join([signature, "{", *lines, "}"]))
    paragraphs.append(CLOSING.substitute(prefix, functions="".join(f"        {f},\n" for f in functions)))
    includes = ["<stdbool.h>", "<stddef.h>", "<string.h>", *includes]
    return c_source.header_file(f"{name}.h", "\n\n".join(filter(None, paragraphs)), includes, extern_c=False)


def _function(name: str, reflected: Type) -> str:
    return identifier(name, "reflect", reflected.name)


def _under(conditions: Sequence[str], lines: list[str]) -> list[str]:
    if not conditions:
        return lines
    test = conditions[0] if len(conditions) == 1 else " && ".join(f"({test})" for test in conditions)
    return [f"#if {test}", *lines, "#endif"]


class Body:
    """The statements of one type's function."""

    def __init__(self, name: str, reflected: Type) -> None:
        self.name = name
        self.macro = name.upper()
        self.type = reflected
        self.attributes: list[str] = []

    def lines(self) -> list[str]:
        name, member = self.name, self.type.member
        own = self._attributes(self.type.definition.attributes)
        if self.type.kind == "enum":
            rows = self._rows(self.type.values, [self._value(value) for value in self.type.values])
            item, end, tables = "value", "NULL, 0, NULL, 0", "NULL, 0, {}"
        else:
            rows = self._rows(self.type.fields, [self._field(field) for field in self.type.fields])
            item, tables = "field", "{}, NULL, 0"
            end = f"NULL, NULL, {self.macro}_KIND_OTHER, NULL, 0, 0, 0, 0, {{0}}, false, NULL, 0"
        size = self._size(member) if member else f"sizeof({name}_self)"
        # Each array has a last row of zeros, since C has no empty arrays.
        tables = tables.format(f"{name}_rows, sizeof {name}_rows / sizeof *{name}_rows - 1")
        return [
            f"    typedef {self._c_type(self.type.owner)} {name}_self;",
            f"    static const {name}_attribute {name}_notes[] = {{",
            *(f"        {{{row}}}," for row in self.attributes),
            "        {NULL, NULL, 0, {0}}",
            "    };",
            f"    static const {name}_{item} {name}_rows[] = {{",
            *rows,
            f"        {{{end}}}",
            "    };",
            f"    static const {name}_type {name}_result = {{",
            f"        {_text(self.type.name)}, {self._kind(self.type.kind)}, {size},",
            f"        {tables}, {name}_notes, {own.rpartition(' ')[2]}",
            "    };",
            f"    return &{name}_result;",
        ]

    def _rows(self, entries: Sequence[Entry], rows: list[str]) -> list[str]:
        outer = self.type.definition.body.conditions
        return [
            line
            for entry, row in zip(entries, rows, strict=True)
            for line in _under(
                [test for test in entry.conditions if test not in outer], [f"        {{{row}}},"]
            )
        ]

    def _field(self, field: Field) -> str:
        inside = self.type.member
        member = f"{inside}.{field.name}".lstrip(".")
        offset = f"offsetof({self.name}_self, {member})"
        if inside:
            offset += f" - offsetof({self.name}_self, {inside})"
        sizes = [self._size(member + "[0]" * depth) for depth in range(field.rank + 1)]
        extents = ", ".join(f"{sizes[depth]} / ({sizes[depth + 1]})" for depth in range(field.rank)) or "0"
        function = _function(self.name, field.type) if field.type else "NULL"
        return (
            f"{_text(field.name)}, {_text(field.spelling)}, {self._kind(field.kind)}, {function}, {offset},\n"
            f"         {sizes[0]}, {sizes[-1]}, {field.rank}, {{{extents}}}, {str(field.in_union).lower()}, "
            f"{self._attributes(field.attributes)}"
        )

    def _value(self, value: Entry) -> str:
        definition = self.type.definition
        if self.type.member:
            constant = f"{self.macro}_LIKE({self.type.member}) {value.name}"
        else:
            scoped = definition.keyword == "enum class"
            constant = self._qualified(definition.inner_scope if scoped else definition.scope, value.name)
        return f"{_text(value.name)}, (long long){constant}, {self._attributes(value.attributes)}"

    def _attributes(self, attributes: list[Attribute]) -> str:
        """Add to the type's array of attributes, and give their place in it and their count."""
        place = f"{self.name}_notes + {len(self.attributes)}" if attributes else "NULL"
        for name, argument in attributes:
            numbers = _numbers(argument)
            if quoted := re.fullmatch(r'"((?:\\.|[^"\\])*+)"', argument):
                argument = re.sub(r'\\(["\\])', r"\1", quoted[1])
            self.attributes.append(
                f"{_text(name)}, {_text(argument)}, {len(numbers)}, {{{', '.join(numbers) or 0}}}"
            )
        return f"{place}, {len(attributes)}"

    def _c_type(self, definition: Definition) -> str:
        if definition.alias:
            return self._qualified(definition.scope, definition.alias)
        return f"{definition.keyword.split()[0]} {self._qualified(definition.scope, definition.tag)}"

    def _qualified(self, scope: Sequence[str], name: str) -> str:
        """What a struct defines inside itself is in its scope in C++, and global in C."""
        return f"{self.macro}_IN({'::'.join(scope)}) {name}" if scope else name

    def _size(self, member: str) -> str:
        return f"{self.macro}_SIZEOF({member})"

    def _kind(self, kind: str) -> str:
        return f"{self.macro}_KIND_{kind.upper()}"


def _text(text: str) -> str:
    return c_source.string_literal(text, separator=" ")


def _numbers(argument: str) -> list[str]:
    with suppress(ValueError):
        numbers = [float(part.strip().removesuffix("f")) for part in argument.split(",")]
        if len(numbers) <= MAX_NUMBERS and all(map(math.isfinite, numbers)):
            return list(map(c_source.float_literal, numbers))
    return []
