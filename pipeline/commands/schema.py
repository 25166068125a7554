"""Print a JSON Schema of assets.toml, which gives editors completion."""

import json
from typing import Any

import msgspec

from pipeline.commands.arguments import open_engine, parser_for
from pipeline.engine.engine import Engine
from pipeline.modules import built_in_kinds
from pipeline.settings import ENGINE_TABLES

Schema = dict[str, Any]


def main(arguments: list[str]) -> int:
    engine, _ = open_engine(parser_for("schema", __doc__), arguments)
    print(json.dumps(schema_of(engine), indent=2))
    return 0


def schema_of(engine: Engine) -> Schema:
    # A generator names its tables' types when it asks for them.
    settings = engine.settings
    kinds: dict[str, Any] = {}
    for generator in built_in_kinds() + engine.planner.own_generators:
        kinds |= engine.planner.draft(generator).notes.kinds
    types = ENGINE_TABLES | kinds
    references, definitions = msgspec.json.schema_components(types.values(), ref_template="#/$defs/{name}")
    tables = dict(zip(types, references, strict=True))

    when = {name: _one_or_more(_value(allowed)) for name, allowed in settings.options.allowed.items()}
    for name, table in tables.items():
        keys = definitions[table["$ref"].rpartition("/")[2]]["properties"] if "$ref" in table else {}
        for key, value in keys.items():
            for form in value.get("anyOf", [value]):
                if form.get("type") == "array" and "items" in form and "minItems" not in form:
                    keys[key] = {"anyOf": [value, form["items"]]}
        if name in kinds:
            keys["when"] = _closed(when)
            tables[name] = _one_or_more(table)
    return {"title": "assets.toml", **_closed(tables), "$defs": definitions}


def _value(allowed: list[str]) -> Schema:
    return {"anyOf": [{"enum": allowed}, {"type": ["boolean", "integer"]}]} if allowed else {}


def _one_or_more(item: Schema) -> Schema:
    return {"anyOf": [{"type": "array", "items": item}, item]}


def _closed(keys: Schema) -> Schema:
    return {"type": "object", "properties": keys, "additionalProperties": False}
