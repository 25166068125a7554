"""A font's map from characters to glyphs, in the one form that FreeType, HarfBuzz and browsers read alike.

Old fonts map a Macintosh or East Asian code page, or symbols, and some new ones use rare formats. Each
library reads only some of those, and the subsetter drops them.
"""

import contextlib
import io
import struct
from pathlib import Path

from pipeline import AssetError

from .editing import opened, saved

UNICODE, MACINTOSH, ISO, WINDOWS = range(4)  # platforms
SYMBOL = (WINDOWS, 0)
SYMBOL_CODES = range(0xF000, 0xF100)  # Windows finds a symbol font's "A" at U+F041
WINDOWS_CODE_PAGES = {2: "cp932", 3: "gbk", 4: "cp950", 5: "cp949", 6: "johab"}
BASIC, FULL = (WINDOWS, 1, 4), (WINDOWS, 10, 12)  # platform, encoding and format
SELECTORS = 14  # the format that maps variation sequences
MAX_BASIC = 8000  # scattered characters that are sure to fit the 64 kB of format 4


def is_plain(cmap: bytes) -> bool:
    """Whether it has the usual map for Windows, and none that a library would take instead."""
    (count,) = struct.unpack_from(">H", cmap, 2)
    records = (struct.unpack_from(">2HI", cmap, 4 + 8 * index) for index in range(count))
    maps = {(platform, encoding, int.from_bytes(cmap[at : at + 2])) for platform, encoding, at in records}
    rivals = [each for each in maps if each[:2] in (SYMBOL, FULL[:2], (UNICODE, 4), (UNICODE, 6))]
    return BASIC in maps and (not rivals or (FULL in maps and all(each[2] == 12 for each in rivals)))


def with_unicode_cmap(data: bytes, path: Path) -> bytes:
    from fontTools.ttLib.tables._c_m_a_p import CmapSubtable

    font = opened(data)
    mapping = {code: str(index) for code, index in sorted(_mapping(data, path).items())}
    basic = dict([pair for pair in mapping.items() if pair[0] < 0xFFFF][:MAX_BASIC])
    tables = font["cmap"].tables = [each for each in font["cmap"].tables if each.format == SELECTORS]
    for (platform, encoding, format), content in (BASIC, basic), (FULL, mapping):
        table = CmapSubtable.newSubtable(format)
        table.platformID, table.platEncID, table.language, table.cmap = platform, encoding, 0, content
        tables.append(table)
    return saved(font)


def _mapping(data: bytes, path: Path) -> dict[int, int]:
    """Glyphs by code point. A code page counts only in a font that has nothing better."""
    import freetype

    face = freetype.Face(io.BytesIO(data))
    unicode: dict[int, int] = {}
    symbols: dict[int, int] = {}
    decoded: dict[int, int] = {}
    unknown = ""
    for charmap in face.charmaps:
        if charmap.cmap_format in (SELECTORS, -1):  # -1 is FreeType's guess from the glyphs' names
            continue
        face.set_charmap(charmap)
        codes = {code: index for code, index in face.get_chars() if index}
        platform, encoding = kind = charmap.platform_id, charmap.encoding_id
        if platform in (UNICODE, ISO) or kind in (BASIC[:2], FULL[:2]):
            unicode |= codes
        elif kind == SYMBOL:
            symbols = {code & 0xFF: index for code, index in codes.items() if code in SYMBOL_CODES} | codes
        elif code_page := _code_page(platform, encoding, charmap.cmap_language_id):
            for code, index in codes.items():
                with contextlib.suppress(UnicodeDecodeError, TypeError):  # no character, or several
                    decoded[ord(code.to_bytes(1 + (code > 0xFF)).decode(code_page))] = index
        else:
            unknown = f"platform {platform}, encoding {encoding}"
    if unknown and not (symbols or unicode or decoded):
        remedy = "Export it with a Unicode map, from a font editor such as FontForge."
        raise AssetError(f"the font maps its characters in an unknown way ({unknown})", path, remedy=remedy)
    return (symbols | unicode) or decoded


def _code_page(platform: int, encoding: int, language: int) -> str | None:
    from fontTools.misc.encodingTools import getEncoding

    if platform == WINDOWS:
        return WINDOWS_CODE_PAGES.get(encoding)
    # A map's language is one more than a name's, so that 0 can mean any.
    return getEncoding(platform, encoding, max(0, language - 1)) if platform == MACINTOSH else None
