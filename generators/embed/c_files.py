"""NAME.h and NAME.c. The header depends on the keys alone, so new content recompiles one file."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import xxhash

from pipeline.formats import c_bytes, c_source

from .contents import Asset

# The methods with which the compiler reads the data from files of their own.
READ_FILES = ("embed", "incbin")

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

# For tcc, glibc's headers define `__attribute__` as nothing; they leave this spelling alone.
_ALIGNED = """\
#if defined(_MSC_VER) && !defined(__clang__)
#define EMBEDDED __declspec(align(16)) const unsigned char
#else
#define EMBEDDED __attribute((aligned(16))) const unsigned char
#endif
"""

_PREAMBLES = {
    "embed": """\
#ifndef __has_embed
#error "This compiler has no #embed, which needs GCC 15 or Clang 19. Choose another method in [[embed]]."
#elif defined(__clang__)
#pragma clang diagnostic ignored "-Wc23-extensions"
#pragma clang diagnostic ignored "-Wc++11-narrowing" /* Clang 19 takes the bytes for signed in C++ */
#elif defined(__cplusplus)
#pragma GCC diagnostic ignored "-Wc++26-extensions"
#else
#pragma GCC diagnostic ignored "-Wpedantic"
#endif
""",
    "incbin": r"""
#if !defined(__GNUC__) && !defined(__clang__) || defined(__wasm__) || defined(__EMSCRIPTEN__)
#error "This compiler has no .incbin. Choose another method in [[embed]]."
#endif

/* The assembler does not look beside this file. __FILE__ leads there, even at link time (LTO), unless
   -ffile-prefix-map changed it; then the include path does. */
#ifdef __has_include
#if __has_include(<NAME.c>) && !__has_include(__FILE__)
#define EMBED_SOURCE "NAME.c"
#endif
#endif
#ifndef EMBED_SOURCE
#define EMBED_SOURCE __FILE__
#endif

#define EMBED_QUOTE(text) #text
#define EMBED_EXPAND(text) EMBED_QUOTE(text)
#define EMBED_LABEL(symbol) EMBED_EXPAND(__USER_LABEL_PREFIX__) symbol
#if defined(__APPLE__)
#define EMBED_BEGIN(symbol) ".pushsection __TEXT,__const\n"
#define EMBED_END(symbol) ".popsection\n"
#elif defined(_WIN32) || defined(__CYGWIN__)
#define EMBED_BEGIN(symbol) ".section .rdata,\"dr\"\n"
#define EMBED_END(symbol) ".text\n"
#else
#define EMBED_BEGIN(symbol) ".pushsection .rodata." symbol ",\"a\"\n.type " symbol ",%object\n"
#define EMBED_END(symbol) ".size " symbol ",.-" symbol "\n.popsection\n"
#endif
/* Quoting the path again keeps its backslashes, and .irp then adds to it inside the quotes. */
#define EMBED_FILE(symbol, file) __asm__(EMBED_BEGIN(symbol) ".globl " EMBED_LABEL(symbol) "\n.balign 16\n" \
    EMBED_LABEL(symbol) ":\n.irp source," EMBED_EXPAND(EMBED_SOURCE) "\n" \
    ".incbin \"\\source\\().data/" file "\"\n.endr\n.byte 0\n" EMBED_END(symbol))
""",
}

_OLD_MSVC = """\
#if defined(_MSC_VER) && _MSC_VER < 1930 && !defined(__clang__)
#error "Before Visual Studio 2022, a string holds 65,535 bytes at most. Set method = array in [[embed]]."
#endif
"""

_INDEX = """
const {name}_asset {name}_assets[] = {{
{rows}
}};
const size_t {name}_asset_count = {count};

"""


def data_folder(name: str) -> str:
    return f"{name}.c.data"


def write(name: str, assets: Iterable[Asset], methods: set[str], source: Path, header: Path) -> None:
    """Assets are written as they come, so only one is in memory at a time."""
    names = c_source.Names()
    for own in _OWN_NAMES:
        names.claim(f"{name}_{own}", f"the interface of {name}.h")
    preambles = [_PREAMBLES[method].replace("NAME", name) for method in READ_FILES if method in methods]
    if methods - {"incbin"}:
        preambles.append(_ALIGNED)
    index = []
    with source.open("wb") as file:
        file.write(c_source.source_file("\n".join(preambles), [f"{name}.h", "<string.h>"]).encode())
        for asset in assets:
            symbol = names.claim(c_source.identifier(name, asset.key), asset.key, asset.path)
            names.claim(f"{symbol}_size", f"the size of {asset.key}", asset.path)
            file.write(f"\n{c_source.comment(asset.key)}\n".encode())
            file.writelines(_definition(symbol, asset, source.with_name(data_folder(name))))
            file.write(f"const size_t {symbol}_size = {len(asset.data)};\n".encode())
            index.append((asset.key, symbol, len(asset.data)))
        index.sort()
        rows = [f"    {{{c_source.string_literal(key)}, {symbol}, {size}}}," for key, symbol, size in index]
        table = "\n".join(rows) or '    {"", NULL, 0} /* C has no empty array */'
        file.write(f"{_INDEX.format(name=name, rows=table, count=len(index))}{_find(name)}\n".encode())

    declarations = [
        f"{c_source.comment(key)}\n"
        f"extern const unsigned char {symbol}[];\nextern const size_t {symbol}_size;\n"
        for key, symbol, _ in index
    ]
    body = "\n".join([_INTERFACE.format(name=name), *declarations])
    header.write_bytes(c_source.header_file(f"{name}.h", body, ["<stddef.h>"]).encode())


def _find(name: str) -> str:
    signature, count = f"const {name}_asset *{name}_find(const char *key)", f"key ? {name}_asset_count : 0"
    row = f"{name}_assets[middle]"
    return c_source.search_function(signature, count, f"{name}_asset ", row, "strcmp(key, row->key)")


def _definition(symbol: str, asset: Asset, folder: Path) -> Iterator[bytes]:
    if asset.method == "strings":
        if len(asset.data) >= 65535:
            yield _OLD_MSVC.encode()
        yield f"EMBEDDED {symbol}[] =\n".encode()
        yield from c_bytes.string_lines(asset.data)
        yield b";\n"
    elif asset.method == "array":
        yield f"EMBEDDED {symbol}[] = {{\n".encode()
        yield from c_bytes.number_lines(asset.data)
        yield b"0};\n"
    else:
        # A name that is short, plain and unlike the others on every file system, whatever the key is.
        file = f"{xxhash.xxh3_64_hexdigest(symbol.encode())}.bin"
        folder.mkdir(exist_ok=True)
        (folder / file).write_bytes(asset.data)
        # make and ccache do not see the data file, and ccache ignores comments.
        yield f"typedef char {symbol}_content_{xxhash.xxh3_128_hexdigest(asset.data)};\n".encode()
        if asset.method == "embed":
            # The array's length adds the NUL: a value beside #embed would make compilers slow.
            yield f"EMBEDDED {symbol}[{len(asset.data) + 1}] = {{\n".encode()
            yield f'#embed "{folder.name}/{file}" if_empty(0)\n}};\n'.encode()
        else:
            yield f'EMBED_FILE("{symbol}", "{file}");\n'.encode()
