"""`[budgets]`: the most bytes that each group of shipped files may take."""

from typing import NamedTuple

import msgspec

from pipeline.errors import AssetError
from pipeline.files.folders import BUILT
from pipeline.settings.document import Document, Place
from pipeline.settings.options import Options, Value, as_texts
from pipeline.settings.sizes import parse_size

PLACE = Place("budgets")


class Terms(msgspec.Struct, forbid_unknown_fields=True):
    size: str | int
    exclude: list[str] = []
    when: dict[str, list[Value] | Value] = {}


class Budget(NamedTuple):
    name: str  # as written: "built:**"
    globs: list[str]  # over keys; those that exclude begin with `!`
    limit: int


def read_budgets(document: Document, options: Options) -> list[Budget]:
    """Those whose `when` holds."""
    table = document.tables.get("budgets", {})
    if not isinstance(table, dict):
        raise document.error(PLACE, "'budgets' must be a table", "Start it with [budgets].")
    budgets = []
    for name, value in table.items():
        try:
            if not name.startswith(BUILT):
                raise AssetError("a budget is for built files", remedy=f'Write "{BUILT}{name}".')
            for raw in value if isinstance(value, list) else [value]:
                terms = document.convert(raw, Terms, PLACE) if isinstance(raw, dict) else Terms(raw)
                limit = parse_size(terms.size)
                if options.hold(as_texts(terms.when)):
                    excluded = [f"!{glob.removeprefix('!').removeprefix(BUILT)}" for glob in terms.exclude]
                    budgets.append(Budget(name, [name.removeprefix(BUILT), *excluded], limit))
        except AssetError as error:
            raise document.error(PLACE, error.message, error.remedy, name) from None
    return budgets
