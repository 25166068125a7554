"""Rewrites what derives from pipeline/pack/records.py: `python3 tools/run.py python -m tools.pack_layout`.

Each file keeps its derived part between two marker lines.
"""

import inspect
import json
import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

from pipeline.pack import layout, records
from pipeline.pack.layout import TABLES, Field, Type, named_types, type_of

REPOSITORY = Path(__file__).resolve().parent.parent
DERIVED = re.compile(r"(?s)(BEGIN derived by tools/pack_layout\.py[^\n]*\n).*?([^\n]*END derived)")
TILE_BITS = ("FLIP_X", "FLIP_Y", "FLIP_DIAGONAL", "TURN_120", "TILE_MASK")

C_TYPES = {
    "u8": "char",
    "u32": "uint32_t",
    "i32": "int32_t",
    "u64": "uint64_t",
    "i64": "int64_t",
    "hash": "uint64_t",
    "f32": "float",
    "f64": "double",
    "bool": "uint8_t",
    "enum": "uint8_t",
    "text": "asset_pack_string",
    "ref": "uint32_t",
    "ref?": "uint32_t",
    "list": "asset_pack_span",
}
C_NAMES = {"Blob": "blob_info", "Placed": "instance"}  # asset_pack_blob and asset_pack_placed are calls
C_CHECKS = {"text": "INDEX", "ref": "INDEX", "ref?": "OPTIONAL", "list": "SPAN", "enum": "ENUM"}
TS_TYPES = {"i64": "bigint", "hash": "bigint", "bool": "boolean", "text": "string"}


def note(owner: Type, name: str) -> str:
    """The comment after a field or a member in records.py."""
    found = re.search(rf"(?m)^    {name}\b.*  # (.*)$", inspect.getsource(owner.target))
    return found[1] if found else ""


def comment(*parts: str, opening: str = "/*") -> str:
    return f"{opening} {'; '.join(filter(None, parts))} */" if any(parts) else ""


def snake(stored: Type) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"_\1", str(stored)).lower()


def c_type(stored: Type) -> str:
    if stored.kind != "record":
        return C_TYPES[stored.kind]
    return f"asset_pack_{C_NAMES.get(str(stored), snake(stored))}"


def c_meaning(stored: Type) -> str:
    if stored.kind == "enum":
        return f"ASSET_PACK_{snake(stored).upper()}_*"
    if stored.kind in ("ref", "ref?", "list"):
        return f"in pack.{stored.target}" + (", or ASSET_PACK_NONE" if stored.kind == "ref?" else "")
    return ""


def c_definition(stored: Type) -> Iterator[str]:
    if stored.kind == "enum":
        yield "enum {"
        for index, member in enumerate(stored.target):
            line = f"    ASSET_PACK_{snake(stored).upper()}_{member.name} = {index}"
            yield f"{line}{',' * (index + 1 < len(stored.target))} {comment(note(stored, member.name))}"
        yield "};"
        return
    yield from (comment(stored.target.__doc__), f"typedef struct {c_type(stored)} {{")
    starts = [field.offset for field in stored.fields[1:]] + [stored.size]
    for (name, offset, field), following in zip(stored.fields, starts, strict=True):
        yield f"    {c_type(field)} {name}; {comment(c_meaning(field), note(stored, name))}"
        if padding := following - offset - field.size:  # spelled out, since 32-bit compilers align less
            yield f"    uint8_t unused_{offset + field.size}[{padding}];"
    yield f"}} {c_type(stored)};"
    yield f"ASSET_PACK_SIZE_IS({c_type(stored)}, {stored.size});"


def c_checks(table: str) -> Iterator[str]:
    stored = type_of(TABLES[table])
    for _, offset, field in stored.fields or [Field("", 0, stored)]:
        if field.kind in C_CHECKS:
            limit = len(field.target) if field.kind == "enum" else f"pack->count.{field.target or 'text'}"
            yield f"X({table}, {offset}, {C_CHECKS[field.kind]}, {limit})"


def c_macro(name: str, items: list[str]) -> str:
    return " \\\n    ".join([f"#define ASSET_PACK_{name}(X)", *items]) + "\n"


def c_header() -> Iterator[str]:
    yield f"#define ASSET_PACK_VERSION {layout.VERSION}u"
    yield f"#define ASSET_PACK_FINGERPRINT UINT64_C({layout.layout_fingerprint():#018x})"
    yield from (f"#define ASSET_PACK_{name} {getattr(records, name):#010x}u" for name in TILE_BITS)
    for stored in named_types():
        yield from ("", *c_definition(stored))
    yield "\n/* The tables, in the order of the file. */"
    yield c_macro("TABLES", [f"X({name}, {c_type(type_of(item))})" for name, item in TABLES.items()])
    yield "/* Each field that points elsewhere: its table, its offset, its kind and its limit. */"
    yield c_macro("CHECKS", [check for table in TABLES for check in c_checks(table)])


def js_module() -> Iterator[str]:
    yield f"export const VERSION = {layout.VERSION};"
    yield f"export const FINGERPRINT = {layout.layout_fingerprint():#018x}n;"
    yield from (f"export const {name} = {getattr(records, name):#010x};" for name in TILE_BITS)
    yield "\n// A type is a kind and a detail: an enum's members, a record's fields, or a table."
    for stored in named_types():
        if stored.kind == "enum":
            yield f'const {stored}Type = ["enum", {json.dumps(list(stored.target))}];'
        else:
            yield f'const {stored}Type = ["record", ['
            fields = [
                f'["{name}", {offset}, {js_reference(field)}],' for name, offset, field in stored.fields
            ]
            yield from ("  " + " ".join(fields[start : start + 3]) for start in range(0, len(fields), 3))
            yield "]];"
    yield f"const HEADER_SIZE = {layout.HEADER.size};"
    yield "const TABLES = { // in the order of the file: each one's type, and the size of a row"
    yield from (f"  {name}: [{js_reference(type_of(t))}, {type_of(t).size}]," for name, t in TABLES.items())
    yield "};"


def js_reference(stored: Type) -> str:
    if stored.kind in ("enum", "record"):
        return f"{stored}Type"
    return json.dumps([stored.kind, stored.target] if stored.target else [stored.kind])


def ts_type(stored: Type) -> str:
    if stored.kind == "list":
        return f"readonly {ts_type(type_of(TABLES[stored.target]))}[]"
    if stored.kind in ("enum", "record"):
        return "SceneObject" if stored.target is records.Object else str(stored)  # JavaScript has an Object
    return "string" if stored.target else TS_TYPES.get(stored.kind, "number")


def ts_declarations() -> Iterator[str]:
    yield from (f"export const {name}: number;" for name in ("VERSION", *TILE_BITS))
    yield "export const FINGERPRINT: bigint;\n"
    for stored in named_types():
        if stored.kind == "enum":
            yield f"export type {stored} = {' | '.join(map(json.dumps, map(str, stored.target)))};"
            continue
        yield from (
            "",
            comment(stored.target.__doc__, opening="/**"),
            f"export interface {ts_type(stored)} {{",
        )
        for name, _, field in stored.fields:
            if remark := comment(note(stored, name), opening="/**"):
                yield f"  {remark}"
            yield f"  readonly {name}: {ts_type(field)};"
        yield "}"


def specification() -> Iterator[str]:
    yield f"The fingerprint is `{layout.layout_fingerprint():#018x}`.\n"
    yield f"```text\n{layout.layout_descriptor()}```\n"
    yield "What the names leave unsaid:\n"
    for stored in named_types():
        if stored.target in (records.Form, records.BlobKind, records.Header):  # the prose has these
            continue
        is_enum = stored.kind == "enum"
        names = [each.name for each in (stored.target if is_enum else stored.fields)]
        if notes := [f"`{name.lower()}`: {remark}." for name in names if (remark := note(stored, name))]:
            line = " ".join([f"- **{stored}**.", *([] if is_enum else [stored.target.__doc__]), *notes])
            yield textwrap.fill(line, 120, subsequent_indent="  ", break_on_hyphens=False)


PARTS: dict[str, Callable[[], Iterator[str]]] = {
    "pipeline/include/asset_pack.h": c_header,
    "pipeline/include/asset_pack.js": js_module,
    "pipeline/include/asset_pack.d.ts": ts_declarations,
    "docs/pack-format.md": specification,
}


def derived(name: str) -> str:
    """A file's text with its derived part up to date."""
    part = "".join(line.rstrip(" ") + "\n" for line in PARTS[name]())
    text, count = DERIVED.subn(lambda old: old[1] + part + old[2], (REPOSITORY / name).read_text("utf-8"))
    if count != 1:
        raise SystemExit(f"error: {name} has lost its marker lines")
    return text


if __name__ == "__main__":
    for name in PARTS:
        (REPOSITORY / name).write_text(derived(name), "utf-8", newline="\n")
