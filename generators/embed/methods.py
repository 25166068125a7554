"""The four ways to put an asset's bytes into C."""

from collections.abc import Iterator
from pathlib import Path

import xxhash

from pipeline.formats import c_bytes, c_source

from .contents import Asset

# The methods with which the compiler reads the data from files of their own.
READ_FILES = ("embed", "incbin")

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
#if __has_include(<THIS.c>) && !__has_include(__FILE__)
#define EMBED_SOURCE "THIS.c"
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


def preamble(methods: set[str], source: Path) -> str:
    texts = [_PREAMBLES[method].replace("THIS.c", source.name) for method in READ_FILES if method in methods]
    return "\n".join([*texts, _ALIGNED] if methods - {"incbin"} else texts)


def data_folder(source: Path) -> Path:
    return source.with_name(f"{source.name}.data")


def data_file(symbol: str) -> str:
    """A name that is short, plain and unlike the others on every file system, whatever the key is."""
    return f"{xxhash.xxh3_64_hexdigest(symbol.encode())}.bin"


def definition(symbol: str, asset: Asset, data: bytes, folder: Path) -> Iterator[bytes]:
    """`data` is needed only by the methods that spell it out, and `folder` by the others."""
    yield f"\n{c_source.comment(asset.key)}\n".encode()
    if asset.method == "strings":
        if asset.size >= 65535:
            yield _OLD_MSVC.encode()
        yield f"EMBEDDED {symbol}[] =\n".encode()
        yield from c_bytes.string_lines(data)
        yield b";\n"
    elif asset.method == "array":
        yield f"EMBEDDED {symbol}[] = {{\n".encode()
        yield from c_bytes.number_lines(data)
        yield b"0};\n"
    else:
        file = data_file(symbol)
        # make and ccache do not see the data file, and ccache ignores comments.
        yield f"typedef char {symbol}_content_{asset.digest};\n".encode()
        if asset.method == "embed":
            # The array's length adds the NUL: a value beside #embed would make compilers slow.
            yield f"EMBEDDED {symbol}[{asset.size + 1}] = {{\n".encode()
            yield f'#embed "{folder.name}/{file}" if_empty(0)\n}};\n'.encode()
        else:
            yield f'EMBED_FILE("{symbol}", "{file}");\n'.encode()
    yield f"const size_t {symbol}_size = {asset.size};\n".encode()
