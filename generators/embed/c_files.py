"""NAME.h and NAME.c, and the pieces of a split table.

The header depends on the keys alone, so new content recompiles one file.
"""

from pathlib import Path

import msgspec
import xxhash

from pipeline import Rule
from pipeline.formats import c_source

from .contents import Asset, Source, described, read
from .methods import READ_FILES, data_file, definition, preamble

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


def holders(name: str, split: bool) -> list[str]:
    """The files that hold the data."""
    return [f"{name}.{number}.c" for number in range(1, PIECES + 1)] if split else [f"{name}.c"]


class Writer:
    def __init__(self, rule: Rule, name: str, sources: dict[str, Source], folder: str) -> None:
        """`sources` are by their keys, and `folder` is the project's source folder."""
        self.rule = rule
        self.name = name
        self.sources = sources
        self.folder = folder
        self.methods = {source.treatment.method for source in sources.values()}
        self.assets: dict[str, Asset] = {}  # by symbol
        self.names = c_source.Names()
        for own in _OWN_NAMES:
            self.names.claim(f"{name}_{own}", f"the interface of {name}.h")

    def write(self) -> list[Asset]:
        name, (main, header, *pieces) = self.name, self.rule.outputs
        for piece, sources in zip(pieces, self._dealt(), strict=False):
            self._write_piece(piece, sources)
        with main.open("wb") as file:
            opening = "" if pieces else preamble(self.methods, main)
            file.write(c_source.source_file(opening, [header.name, "<string.h>"]).encode())
            # Written as they come, so only one asset is in memory at a time.
            for asset, data in () if pieces else read(self.rule, list(self.sources.values()), self.folder):
                symbol = self._enter(asset)
                if self._lacks_data_file(symbol, asset, main):
                    self.rule.stage(data_file(symbol, main)).write_bytes(data)
                file.writelines(definition(symbol, asset, data, main))
            index = sorted((asset.key, symbol, asset.size) for symbol, asset in self.assets.items())
            keys = c_source.string_literals([key for key, _, _ in index])
            rows = [
                f"    {{{key}, {symbol}, {size}}},"
                for key, (_, symbol, size) in zip(keys, index, strict=True)
            ]
            table = "\n".join(rows) or '    {"", NULL, 0} /* C has no empty array */'
            file.write(f"{_INDEX.format(name=name, rows=table, count=len(index))}{_find(name)}\n".encode())

        declarations = [f"{c_source.comment(key)}\n{_declaration(symbol)}" for key, symbol, _ in index]
        body = "\n".join([_INTERFACE.format(name=name), *declarations])
        header.write_bytes(c_source.header_file(header.name, body, ["<stddef.h>"]).encode())
        return list(self.assets.values())

    def _dealt(self) -> list[list[Source]]:
        """By key alone, so that a file stays in its piece whatever else comes or goes."""
        pieces: list[list[Source]] = [[] for _ in range(PIECES)]
        for key, source in self.sources.items():
            pieces[xxhash.xxh3_64_intdigest(key.encode()) % PIECES].append(source)
        return pieces

    def _enter(self, asset: Asset) -> str:
        """Add the asset to the index, and return its symbol."""
        path = self.sources[asset.origin].path
        symbol = self.names.claim(c_source.identifier(self.name, asset.key), asset.key, path)
        self.names.claim(f"{symbol}_size", f"the size of {asset.key}", path)
        self.assets[symbol] = asset
        return symbol

    def _write_piece(self, piece: Path, sources: list[Source]) -> None:
        """It declares its own symbols: with the header, every new key would recompile it."""
        assets = self.rule.part(described, self.rule, sources, self.folder)
        symbols = list(map(self._enter, assets))
        for symbol, asset in zip(symbols, assets, strict=True):
            if self._lacks_data_file(symbol, asset, piece):
                self.rule.stage(data_file(symbol, piece)).write_bytes(self._data(asset))
        if self.rule.reuse(piece, msgspec.json.encode(assets)):
            return
        declarations = c_source.with_c_linkage("".join(map(_declaration, symbols)))
        with piece.open("wb") as file:
            opening = f"{preamble(self.methods, piece)}\n{declarations}"
            file.write(c_source.source_file(opening, ["<stddef.h>"]).encode())
            for symbol, asset in zip(symbols, assets, strict=True):
                data = b"" if asset.method in READ_FILES else self._data(asset)
                file.writelines(definition(symbol, asset, data, piece))

    def _lacks_data_file(self, symbol: str, asset: Asset, source: Path) -> bool:
        """Whether the asset needs one, and that of the last run will not do."""
        return asset.method in READ_FILES and not self.rule.reuse(
            data_file(symbol, source), asset.digest.encode()
        )

    def _data(self, asset: Asset) -> bytes:
        found = read(self.rule, [self.sources[asset.origin]], self.folder)
        return next(data for each, data in found if each.key == asset.key)


def _declaration(symbol: str) -> str:
    return f"extern const unsigned char {symbol}[];\nextern const size_t {symbol}_size;\n"


def _find(name: str) -> str:
    signature, count = f"const {name}_asset *{name}_find(const char *key)", f"key ? {name}_asset_count : 0"
    row = f"{name}_assets[middle]"
    return c_source.search_function(signature, count, f"{name}_asset ", row, "strcmp(key, row->key)")
