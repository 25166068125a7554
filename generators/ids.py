"""`[[ids]]`: a header with a constant for each asset's key, so that a typo fails to compile."""

import posixpath

from pipeline import Project, Rule, Table
from pipeline.formats import c_source


class Ids(Table, kw_only=True):
    name: str
    enum: bool = False
    extensions: bool = True

    takes = ()

    def __post_init__(self) -> None:
        c_source.check_name(self.name)


def rules(project: Project) -> list[Rule]:
    # The files are no inputs: only their names matter, so editing one runs nothing.
    return [
        Rule(
            outputs=[project.generated / f"{tables[0].name}.h"],
            params={
                "keys": sorted({project.key(path) for each in tables for path in project.glob(each.files)})
            },
            table=tables[0],
        )
        for tables in project.by_name(project.tables("ids", Ids))
    ]


def generate(rule: Rule) -> None:
    table = rule.settings(Ids)
    # Without their extensions, hero.png and hero.json share a constant.
    keys = {key if table.extensions else posixpath.splitext(key)[0]: key for key in rule.params["keys"]}
    constants = c_source.constants(table.name, list(keys))
    if len(set(constants)) < len(constants):
        names = c_source.Names()
        for constant, key in zip(constants, keys.values(), strict=True):
            names.claim(constant, key, "assets.toml")
    # A long key is several literals, which a #define needs on one line.
    literals = [literal.replace("\n", " ") for literal in c_source.string_literals(list(keys))]
    if table.enum:
        body = _enum(table.name, constants, literals)
    else:
        body = "\n".join(
            f"#define {name} {literal}" for name, literal in zip(constants, literals, strict=True)
        )
    header = c_source.header_file(f"{table.name}.h", body, ["<stddef.h>"], extern_c=False)
    rule.outputs[0].write_bytes(header.encode())


def _enum(name: str, constants: list[str], literals: list[str]) -> str:
    members = "".join(f"    {constant},\n" for constant in constants)
    keys = "".join(f"        {literal},\n" for literal in literals)
    return f"""\
typedef enum {name}_id {{
{members}    {name}_count
}} {name}_id;

/* The key of an id; NULL for {name}_count. */
static inline const char *{name}_key({name}_id id)
{{
    static const char *const keys[] = {{
{keys}        NULL
    }};
    return keys[id];
}}"""
