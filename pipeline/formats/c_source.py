"""Pieces of generated C: ASCII-only C99 that is also C++, whatever text the user's files hold."""

import codecs
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from pipeline.errors import AssetError

# Bytes in one literal. Escaped, that is at most 1,920 characters, well inside every MSVC limit on one piece.
PIECE = 480

# Warnings of what is meant: literals longer than the 4,095 bytes that C99 promises, a digit after an octal
# escape, and infinities. This belongs in a .c file: in a header it would silence the user's own code too.
_QUIET = """\
#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic ignored "-Woverlength-strings"
#elif defined(_MSC_VER)
#pragma warning(disable: 4056 4125 4756)
#endif
"""

# MSVC refuses to divide by zero, and tcc to multiply an infinity.
_NAN = "DOIT_ASSETS_NAN"
_DEFINE_NAN = f"""\
#ifdef _MSC_VER
#define {_NAN} (1e308 * 10 * 0)
#else
#define {_NAN} (0.0 / 0.0)
#endif
"""

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t
    class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue
    contract_assert decltype default delete do double dynamic_cast else enum explicit export extern false
    float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or
    or_eq private protected public register reinterpret_cast requires restrict return short signed sizeof
    static static_assert static_cast struct switch template this thread_local throw true try typedef typeid
    typename typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq
"""
# Macros and types of the compilers, the standard headers and <windows.h> that people also use as names.
_TAKEN = """
    NULL EOF NAN INFINITY TRUE FALSE errno stdin stdout stderr complex imaginary noreturn size_t
    int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t INT_MAX INT_MIN SIZE_MAX RAND_MAX
    linux unix i386 sun WIN32 WIN64 WINNT near far small hyper interface pascal cdecl
    IN OUT OPTIONAL CONST VOID ERROR DELETE
"""
# MSVC also takes these of its keywords with one underscore in place of two.
_MICROSOFT = """
    _alignof _asm _assume _based _cdecl _declspec _except _fastcall _finally _forceinline _inline _int8 _int16
    _int32 _int64 _leave _ptr32 _ptr64 _restrict _stdcall _thiscall _try _unaligned _uuidof _vectorcall _w64
"""
RESERVED = frozenset((_KEYWORDS + _TAKEN + _MICROSOFT).split())
_SYSTEM_HEADERS = """
    assert ctype direct errno features float io limits locale math memory process sal signal string strings
    time windows
"""

# Octal escapes have three digits so that a digit may follow, and "?" is escaped because of trigraphs.
_NAMED = {'"': r"\"", "\\": r"\\", "?": r"\?", "\n": r"\n", "\r": r"\r", "\t": r"\t"}
_ESCAPES: Any = [_NAMED.get(chr(n), chr(n) if 32 <= n < 127 else f"\\{n:03o}") for n in range(256)]
_PLAIN = bytes(code for code, escape in enumerate(_ESCAPES) if len(escape) == 1)
_PUNCTUATION_AS_SPACES = {
    code: " " for code in range(1, 128) if not (chr(code).isalnum() or chr(code) == "_")
}
_BEFORE_DIGIT = re.compile(r"\\[0-7]{3}(?=[0-9])")


def string_literal(value: str | bytes, separator: str = "\n") -> str:
    """Bytes, or text as UTF-8, as adjacent literals of `PIECE` bytes each, with `separator` between them."""
    data = value.encode() if isinstance(value, str) else value
    # As a decoding table, the escapes are applied at twice the speed of str.translate.
    pieces = [
        codecs.charmap_decode(data[start : start + PIECE], "strict", _ESCAPES)[0]
        for start in range(0, len(data), PIECE)
    ]
    return _ending_escapes('"' + f'"{separator}"'.join(pieces) + '"')


def string_literals(texts: Sequence[str]) -> list[str]:
    """`string_literal` of each text, at a tenth of the cost where all are short."""
    joined = "\0".join(texts)
    if joined.count("\0") != len(texts) - 1 or max(map(len, texts)) > PIECE // (1 if joined.isascii() else 4):
        return list(map(string_literal, texts))
    if not joined.encode().translate(None, _PLAIN + b"\0"):
        return [f'"{text}"' for text in texts]
    escapes: Any = ['"\0"', *_ESCAPES[1:]]
    return _ending_escapes(f'"{codecs.charmap_decode(joined.encode(), "strict", escapes)[0]}"').split("\0")


def _ending_escapes(literals: str) -> str:
    """MSVC warns of a digit after an octal escape (C4125), even after a whole one."""
    return _BEFORE_DIGIT.sub(r'\g<0>""', literals) if "\\" in literals else literals


def integer_literal(value: int) -> str:
    """An integer from -2**63 to 2**64 - 1, exactly."""
    if not -(2**63) <= value < 2**64:
        raise ValueError(f"{value} does not fit in 64 bits")
    if value in (-(2**31), -(2**63)):  # C reads the digits before the sign, and they alone overflow
        return f"({integer_literal(value + 1)} - 1)"
    return str(value) + ("" if abs(value) < 2**31 else "LL" if value < 2**63 else "ULL")


def float_literal(value: float, single: bool = False) -> str:
    """A `double`, or with `single` a `float`. NaN can stand only in the body of a `source_file`."""
    if math.isfinite(value):
        return repr(float(value)) + ("f" if single else "")
    # Not <math.h>'s macros: NAN is no constant in recent Windows SDKs, nor is -INFINITY to tcc.
    product = _NAN if math.isnan(value) else "1e308 * 10" if value > 0 else "-1e308 * 10"
    return f"{'(float)' * single}({product})"


def number_literals(values: Sequence[float]) -> list[str]:
    """Many finite doubles or small integers. JSON spells them as C does, and far faster than `repr`."""
    return msgspec.json.encode(values)[1:-1].decode().split(",") if values else []


def _ascii_words(text: str) -> list[str]:
    """Accents are dropped from Latin letters; letters of other scripts become their code points."""
    if not text.isascii():
        text = "".join(map(_ascii_character, unicodedata.normalize("NFC", text)))
    # A name of punctuation alone, such as "+", is spelled out too.
    return re.findall(r"\w+", text, re.ASCII) or [f"u{ord(character):04X}" for character in text]


def _ascii_character(character: str) -> str:
    base = unicodedata.normalize("NFD", character)[0]
    if base.isascii():
        return base
    return " " if unicodedata.category(character)[0] in "PZ" else f" u{ord(character):04X} "


def identifier(*parts: str, upper: bool = False) -> str:
    """A C name from any texts: `identifier("editor", "fonts/mono.ttf")` is `editor_fonts_mono_ttf`.

    Different texts can give one name, so claim it in a `Names`.
    """
    name = "_".join(word for part in parts for word in _ascii_words(part))
    if upper:
        name = name.upper()
    if re.match(r"_[_A-Z]", name):  # these belong to the compiler
        name = name.lstrip("_")
    if not name or name[0].isdigit():
        return "_" + name
    return name + "_" if name in RESERVED else name


def constants(prefix: str, texts: Sequence[str]) -> list[str]:
    """`identifier(prefix, text, upper=True)` of each text, at a tenth of the cost where all are ASCII."""
    joined = "\0".join(texts)
    words = joined.translate(_PUNCTUATION_AS_SPACES)
    if " " in words:
        words = " ".join(words.split()).replace(" \0", "\0").replace("\0 ", "\0").replace(" ", "_")
    endings = words.upper().split("\0")
    if joined.isascii() and len(endings) == len(texts) and all(endings):
        start = identifier(prefix, "x", upper=True)[:-1]
        names = [start + ending for ending in endings]
        if start.strip("_") and RESERVED.isdisjoint(names):
            return names
    return [identifier(prefix, text, upper=True) for text in texts]


def file_name(key: str) -> str:
    """A key as the path of a source file: `_` stands for what make, Ninja, CMake or MSBuild would misread."""
    return re.sub(r"[][\0-\x1f!\"#$%&'*:;<=>?@\\^`{|}~]", "_", key)


def hides_system_header(stem: str) -> bool:
    """Whether STEM.h, in a folder on the include path, would be taken for a header of the system."""
    return stem.lower() in _SYSTEM_HEADERS.split()


def check_name(name: str) -> None:
    """For a table's `__post_init__`, where its `name` begins C names."""
    if identifier(name) != name:
        raise ValueError(f"the name '{name}' cannot stand in C; '{identifier(name)}' can")


class Names:
    """The names in one C scope, and what each was made from."""

    def __init__(self, remedy: str = "Rename one of them.") -> None:
        self._sources: dict[str, str] = {}
        self._remedy = remedy

    def claim(
        self, name: str, source: str, path: str | os.PathLike[str] | None = None, line: int | None = None
    ) -> str:
        """Return `name`, or fail at `path` if it is taken. `source` is a key, or like "column 'hp'"."""
        if name in self._sources:
            message = f"{self._sources[name]} and {source} both have the C name {name}"
            raise AssetError(message, path, line, self._remedy)
        self._sources[name] = source
        return name


def comment(text: str) -> str:
    """Any text as a one-line comment that it cannot end, nest or continue."""
    plain = re.sub(r"[\0- \x7f]+", " ", text).encode("ascii", "backslashreplace").decode()
    return "/* " + re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", plain) + " */"


def search_function(signature: str, count: object, row_type: str, row: str, compare: str) -> str:
    """A binary search. `row` is the sorted row at `middle`; `compare` orders the key against `*row`."""
    return f"""\
{signature}
{{
    size_t low = 0, high = {count};
    while (low < high) {{
        size_t middle = low + (high - low) / 2;
        const {row_type}*row = &{row};
        int order = {compare};
        if (order == 0) return row;
        if (order < 0) high = middle; else low = middle + 1;
    }}
    return NULL;
}}"""


def _opening(origin: str) -> str:
    return comment(f"Generated by doit-assets{origin and ' from '}{origin}. Edits will be lost.")


def _includes(includes: Iterable[str]) -> str:
    lines = []
    for name in includes:
        if re.search(r'["\\\0-\x1f]|\?\?', name):
            raise AssetError(f"C cannot include a file named {name!r}", remedy="Rename the file.")
        lines.append(f"#include {name}" if name[0] == "<" and name[-1] == ">" else f'#include "{name}"')
    return "\n".join(lines)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip("\n") for text in texts if text) + "\n"


def with_c_linkage(body: str) -> str:
    return _paragraphs('#ifdef __cplusplus\nextern "C" {\n#endif', body, "#ifdef __cplusplus\n}\n#endif")


def header_file(
    name: str, body: str, includes: Iterable[str] = (), origin: str = "", extern_c: bool = True
) -> str:
    """A whole header: a notice, a guard made from `name` ("data/items.h"), includes and C linkage.

    An include is "<stddef.h>" or a bare path. Write the result as bytes, to get the same file on Windows.
    """
    guard = identifier("DOIT_ASSETS", name, upper=True)
    if extern_c:
        body = with_c_linkage(body)
    start = f"{_opening(origin)}\n#ifndef {guard}\n#define {guard}"
    return _paragraphs(start, _includes(includes), body, "#endif")


def source_file(body: str, includes: Iterable[str] = (), origin: str = "") -> str:
    """A whole .c file: a notice, includes, and no warnings of what is meant."""
    return _paragraphs(_opening(origin), _includes(includes), _QUIET, _DEFINE_NAN * (_NAN in body), body)
