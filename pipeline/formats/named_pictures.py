"""The pictures that a font, an atlas, a map or a model needs beside it.

Only the places where a format names a file count: an atlas's frames and a game's own data often hold
names such as "hero.png" that stand for sprites.
"""

import html
import json
import re
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pipeline.errors import AssetError
from pipeline.formats.text import read_code

MAX_BYTES = 1 << 28

# One of these is in every JSON file that names a picture, so that most others need no parsing.
JSON_KEYS = re.compile(r'"(image|images|pages|relPath|bgRelPath)"')
XML_PLACES = re.compile(
    r"""<(?:image\b[^>]*?\bsource|page\b[^>]*?\bfile|TextureAtlas\b[^>]*?\bimagePath)\s*=\s*(["'])(.*?)\1"""
    r"|(<key>(?:realT|t)extureFileName</key>\s*<string>|<init_from>(?:\s*<ref>)?)([^<]*)"
)
FNT_PAGE = re.compile(r'^[ \t]*page\b.*?\bfile=(?:"([^"\n]*)"|(\S+))', re.MULTILINE | re.IGNORECASE)
ATLAS_PAGE = re.compile(
    r"(?:\A\s*+|\n[ \t]*\n[ \t]*)([^\s:][^\n:]*)$", re.MULTILINE
)  # it follows a blank line
MTL_MAP = re.compile(
    r"^[ \t]*(?:map_\w+|bump|disp|decal|refl|norm)[ \t]+"
    r"(?:-(?:imfchan|type)[ \t]+\w+[ \t]+|-[a-z]+(?:[ \t]+(?:[-+.\d]+|on|off))+[ \t]+)*(.+)",
    re.MULTILINE | re.IGNORECASE,
)


def named_pictures(path: Path) -> list[str]:
    """Their paths from the file's folder, with `/`. A file that cannot be read names none."""
    try:
        names = list(READERS[path.suffix.lower()](path)) if path.stat().st_size <= MAX_BYTES else []
    except (AssetError, OSError, ValueError, LookupError, RecursionError, struct.error):
        return []
    tidied = (name.strip().replace("\\", "/") for name in names if isinstance(name, str))
    return sorted({name for name in tidied if name and not name.startswith("data:")})


def _font(path: Path) -> Iterator[str]:
    data = path.read_bytes()
    if not data.startswith(b"BMF"):
        yield from (quoted or bare for quoted, bare in FNT_PAGE.findall(read_code(path)))
        yield from _xml(path)
        yield from _json(path)
        return
    at = 4
    while at < len(data):
        block, length = struct.unpack_from("<BI", data, at)
        if block == 3:
            yield from data[at + 5 : at + 5 + length].decode(errors="replace").split("\0")
        at += 5 + length


def _xml(path: Path) -> Iterator[str]:
    for _, attribute, _, text in XML_PLACES.findall(read_code(path)):
        yield html.unescape(attribute or text)


def _json(path: Path) -> Iterator[str]:
    text = read_code(path).lstrip()
    if text.startswith("{") and JSON_KEYS.search(text):
        yield from _in_document(json.loads(text))


def _glb(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        (length,) = struct.unpack("<12xI4x", file.read(20))
        yield from _in_document(json.loads(file.read(min(length, MAX_BYTES))))


def _in_document(document: Any) -> Iterator[str]:
    if not isinstance(document, dict):
        return
    if "asset" in document:  # glTF
        yield from (unquote(str(uri)) for uri in _values(document.get("images"), {"uri"}))
    elif "tilewidth" in document:  # Tiled
        yield from _values(document, {"image"})
    elif "__header__" in document or "defs" in document:  # LDtk
        yield from _values(document, {"relPath", "bgRelPath"})
    elif "chars" in document and isinstance(document.get("pages"), list):  # BMFont
        yield from document["pages"]
    elif "frames" in document:  # TexturePacker, Aseprite
        yield from _values(document.get("meta"), {"image"})
    elif "meta" in document:  # Phaser's atlas of several pages
        yield from _values(document.get("textures"), {"image"})


def _values(node: Any, keys: set[str]) -> Iterator[Any]:
    if isinstance(node, dict):
        yield from (node[key] for key in keys & node.keys())
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        if isinstance(child, dict | list):
            yield from _values(child, keys)


def _matches(pattern: re.Pattern[str]) -> Callable[[Path], Iterator[str]]:
    return lambda path: (found[1] for found in pattern.finditer(read_code(path)))


READERS: dict[str, Callable[[Path], Iterator[str]]] = {".fnt": _font, ".glb": _glb}
READERS |= {".atlas": _matches(ATLAS_PAGE), ".mtl": _matches(MTL_MAP)}
READERS |= dict.fromkeys((".tmx", ".tsx", ".xml", ".plist", ".dae"), _xml)
READERS |= dict.fromkeys((".json", ".gltf", ".tmj", ".tsj", ".ldtk", ".ldtkl"), _json)
SUFFIXES = tuple(READERS)
MODELS = (".mtl", ".gltf", ".glb", ".dae")  # these place a picture by fractions, not by pixels
