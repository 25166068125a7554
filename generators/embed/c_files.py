"""NAME.h and NAME.c, and the pieces of a split table.

The header depends on the keys alone, so new content recompiles one file.
"""

from pathlib import Path

import msgspec
import xxhash

from pipeline import Rule
from pipeline.formats import c_source

from .contents import Asset, Piece, Source, described, read
from .methods import READ_FILES, data_file, data_folder, definition, preamble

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
    def __init__(self, rule: Rule, name: str, sources: dict[str, Source], root: str) -> None:
        """`sources` are by their keys, and `root` is the project's source folder."""
        self.rule = rule
        self.name = name
        self.sources = sources
        self.root = root
        self.methods = {source.treatment.method for source in sources.values()}
        self.assets: dict[str, Asset] = {}  # by symbol
        self.names = c_source.Names()
        for own in _OWN_NAMES:
            self.names.claim(f"{name}_{own}", f"the interface of {name}.h")

    def write(self) -> list[Asset]:
        name, (main, header, *pieces) = self.name, self.rule.outputs
        for output, sources in zip(pieces, self._dealt(), strict=False):
            self._write_piece(output, Piece(sources, self.root))
        folder = self._data_folder(main)
        with main.open("wb") as file:
            opening = "" if pieces else preamble(self.methods, main)
            file.write(c_source.source_file(opening, [header.name, "<string.h>"]).encode())
            # Written as they come, so only one asset is in memory at a time.
            for asset, data in () if pieces else read(self.rule, list(self.sources.values()), self.root):
                symbol = self._enter(asset)
                if path := self._file_to_write(symbol, asset, folder):
                    path.write_bytes(data)
                file.writelines(definition(symbol, asset, data, folder))
            by_key = sorted(self.assets.items(), key=lambda item: item[1].key)
            file.write(_index(name, by_key).encode())

        declarations = [f"{c_source.comment(asset.key)}\n{_declaration(symbol)}" for symbol, asset in by_key]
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

    def _write_piece(self, output: Path, piece: Piece) -> None:
        """It declares its own symbols: with the header, every new key would recompile it."""
        assets = self.rule.part(described, self.rule, piece)
        symbols, folder = list(map(self._enter, assets)), self._data_folder(output)
        for symbol, asset in zip(symbols, assets, strict=True):
            if path := self._file_to_write(symbol, asset, folder):
                path.write_bytes(piece.data(self.rule, asset))
        if self.rule.reuse(output, msgspec.json.encode(assets)):
            return
        declarations = c_source.with_c_linkage("".join(map(_declaration, symbols)))
        with output.open("wb") as file:
            opening = f"{preamble(self.methods, output)}\n{declarations}"
            file.write(c_source.source_file(opening, ["<stddef.h>"]).encode())
            for symbol, asset in zip(symbols, assets, strict=True):
                data = b"" if asset.method in READ_FILES else piece.data(self.rule, asset)
                file.writelines(definition(symbol, asset, data, folder))

    def _data_folder(self, source: Path) -> Path:
        folder = data_folder(source)
        if not self.methods.isdisjoint(READ_FILES):
            folder.mkdir(exist_ok=True)
        return folder

    def _file_to_write(self, symbol: str, asset: Asset, folder: Path) -> Path | None:
        """The asset's data file, unless it needs none or that of the last run will do."""
        if asset.method not in READ_FILES:
            return None
        path = folder / data_file(symbol)
        return None if self.rule.reuse(path, asset.digest.encode()) else path


def _declaration(symbol: str) -> str:
    return f"extern const unsigned char {symbol}[];\nextern const size_t {symbol}_size;\n"


def _index(name: str, assets: list[tuple[str, Asset]]) -> str:
    keys = c_source.string_literals([asset.key for _, asset in assets])
    rows = [
        f"    {{{key}, {symbol}, {asset.size}}}," for key, (symbol, asset) in zip(keys, assets, strict=True)
    ]
    table = "\n".join(rows) or '    {"", NULL, 0} /* C has no empty array */'
    return f"{_INDEX.format(name=name, rows=table, count=len(assets))}{_find(name)}\n"


def _find(name: str) -> str:
    signature, count = f"const {name}_asset *{name}_find(const char *key)", f"key ? {name}_asset_count : 0"
    row = f"{name}_assets[middle]"
    return c_source.search_function(signature, count, f"{name}_asset ", row, "strcmp(key, row->key)")
