"""NAME.h and NAME.c, and the pieces of a split table.

The header depends on the keys alone, so new content recompiles one file.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import xxhash

from pipeline import Rule
from pipeline.formats import c_source

from .contents import Asset
from .methods import READ_FILES, data_folder, definition, preamble

# A split table's data is in this many files. The number is fixed, since Visual Studio must reload a project
# whose sources come or go.
PIECES = 8
WORTH_SPLITTING = 32  # files

_INTERFACE = """\
/* `data` is 16-byte aligned, and followed by a NUL that `size` does not count. */
typedef struct {{ const char *key; const unsigned char *data; size_t size; }} {name}_asset;

/* NULL when there is none. */
const {name}_asset *{name}_find(const char *key);

/* Sorted by key, as strcmp sorts. */
extern const {name}_asset {name}_assets[];
extern const size_t {name}_asset_count;
"""
_OWN_NAMES = ("asset", "find", "assets", "asset_count")

_INDEX = """
const {name}_asset {name}_assets[] = {{
{rows}
}};
const size_t {name}_asset_count = {count};

"""


class Entry(NamedTuple):
    key: str
    symbol: str
    size: int


def holders(name: str, split: bool) -> list[str]:
    """The files that hold the data."""
    return [f"{name}.{number}.c" for number in range(1, PIECES + 1)] if split else [f"{name}.c"]


def write(
    rule: Rule, name: str, assets_of: Callable[[list[int]], Iterator[Asset]], methods: set[str]
) -> None:
    """`assets_of` reads the inputs with these indices."""
    source, header, *pieces = rule.outputs
    writer = _Writer(rule, name, methods)
    inputs: list[list[int]] = [[] for _ in pieces]
    for index, path in enumerate(rule.inputs if pieces else ()):
        # By its key alone, so that an asset stays in its piece whatever else comes or goes.
        inputs[xxhash.xxh3_64_intdigest(rule.key(path).encode()) % PIECES].append(index)
    for piece, indices in zip(pieces, inputs, strict=True):
        writer.write_piece(piece, list(assets_of(indices)))

    with source.open("wb") as file:
        opening = "" if pieces else preamble(methods, source)
        file.write(c_source.source_file(opening, [header.name, "<string.h>"]).encode())
        if not pieces:  # written as they come, so only one asset is in memory at a time
            assets = assets_of(list(range(len(rule.inputs))))
            file.writelines(writer.definitions(((writer.enter(asset), asset) for asset in assets), source))
        entries = sorted(writer.entries)
        rows = [f"    {{{c_source.string_literal(key)}, {symbol}, {size}}}," for key, symbol, size in entries]
        table = "\n".join(rows) or '    {"", NULL, 0} /* C has no empty array */'
        file.write(f"{_INDEX.format(name=name, rows=table, count=len(entries))}{_find(name)}\n".encode())

    declarations = [f"{c_source.comment(key)}\n{_declaration(symbol)}" for key, symbol, _ in entries]
    body = "\n".join([_INTERFACE.format(name=name), *declarations])
    header.write_bytes(c_source.header_file(header.name, body, ["<stddef.h>"]).encode())


class _Writer:
    def __init__(self, rule: Rule, name: str, methods: set[str]) -> None:
        self.rule = rule
        self.name = name
        self.methods = methods
        self.entries: list[Entry] = []
        self.names = c_source.Names()
        for own in _OWN_NAMES:
            self.names.claim(f"{name}_{own}", f"the interface of {name}.h")

    def enter(self, asset: Asset) -> str:
        """Add the asset to the index, and return its symbol."""
        symbol = self.names.claim(c_source.identifier(self.name, asset.key), asset.key, asset.path)
        self.names.claim(f"{symbol}_size", f"the size of {asset.key}", asset.path)
        self.entries.append(Entry(asset.key, symbol, len(asset.data)))
        return symbol

    def write_piece(self, piece: Path, assets: list[Asset]) -> None:
        """It declares its own symbols: with the header, every new key would recompile it."""
        symbols = list(map(self.enter, assets))
        if self.methods.isdisjoint(READ_FILES):  # spelling out the bytes is the slow part
            content = [(asset.key, asset.method, xxhash.xxh3_128_hexdigest(asset.data)) for asset in assets]
            if self.rule.reuse(piece, repr(content).encode()):
                return
        declarations = c_source.with_c_linkage("".join(map(_declaration, symbols)))
        with piece.open("wb") as file:
            opening = f"{preamble(self.methods, piece)}\n{declarations}"
            file.write(c_source.source_file(opening, ["<stddef.h>"]).encode())
            file.writelines(self.definitions(zip(symbols, assets, strict=True), piece))

    def definitions(self, assets: Iterable[tuple[str, Asset]], source: Path) -> Iterator[bytes]:
        folder = data_folder(source)
        if not self.methods.isdisjoint(READ_FILES):
            folder.mkdir(exist_ok=True)
        for symbol, asset in assets:
            yield f"\n{c_source.comment(asset.key)}\n".encode()
            yield from definition(self.rule, symbol, asset, folder)
            yield f"const size_t {symbol}_size = {len(asset.data)};\n".encode()


def _declaration(symbol: str) -> str:
    return f"extern const unsigned char {symbol}[];\nextern const size_t {symbol}_size;\n"


def _find(name: str) -> str:
    signature, count = f"const {name}_asset *{name}_find(const char *key)", f"key ? {name}_asset_count : 0"
    row = f"{name}_assets[middle]"
    return c_source.search_function(signature, count, f"{name}_asset ", row, "strcmp(key, row->key)")
