"""The files that a font, an atlas, a map or a model needs beside it, and where it names them.

Only the places where a format names a file count: an atlas's frames and a game's own data often hold
names such as "hero.png" that stand for sprites.
"""

import contextlib
import html
import json
import re
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pipeline.errors import AssetError
from pipeline.formats import wavefront
from pipeline.formats.text import read_code

MAX_BYTES = 1 << 28
TILED_JSON, LDTK, GLTF = (".tmj", ".tsj", ".tj"), (".ldtk", ".ldtkl"), (".gltf", ".glb")
MODELS = (".mtl", ".dae", *GLTF)  # these place a picture by fractions, not by pixels
SUFFIXES = (".json", ".fnt", ".xml", ".plist", ".atlas", ".tmx", ".tsx", ".tx", *TILED_JSON, *LDTK, *MODELS)

# In each pattern, the last group that matches is the name.
STRING = r'"((?:[^"\\]|\\.)*+)"'
XML_ROOT = r"<(font|TextureAtlas|map|tileset|template|plist|COLLADA)[\s>]"
IN_XML = (
    r"<(?:page|TextureAtlas|image|tileset|object)\s(?:[^<>]*?\s)?(?:file|imagePath|source|template)"
    r"""\s*=\s*(?:"([^"]*)"|'([^']*)')"""
    r"|(?:<key>(?:realT|t)extureFileName</key>\s*<string>|<init_from>(?:\s*<ref>)?)\s*+([^<]*[^<\s])"
)
IN_LINES = {
    ".fnt": r'(?i)^[ \t]*page\s.*?\bfile=(?:"(.*?)"|(\S+))',
    # A page's name is the first line, or follows a blank one.
    ".atlas": r"(?:\A(?:\xef\xbb\xbf)?\s*+|\n[ \t\r]*+\n\s*+)([^\r\n:]*[^\s:])[ \t]*\r?$",
}


class Mention(NamedTuple):
    name: str  # a path from the describing file's folder, with `/`
    stem_end: int  # where in the text its extension starts


def named_files(path: Path) -> list[str]:
    """A file that cannot be read names none."""
    with contextlib.suppress(AssetError, OSError, struct.error):
        if path.stat().st_size <= MAX_BYTES:
            return sorted(set(_names_in(path)))
    return []


def _names_in(path: Path) -> list[str]:
    with path.open("rb") as file:
        start = file.read(4)
        if start == b"BMF\3":
            return _in_binary_font(file.read())
        text = None
        if start == b"glTF":
            (length,) = struct.unpack("<8xI4x", file.read(16))
            text = file.read(min(length, MAX_BYTES)).decode(errors="replace")
    return [each.name for each in mentions(read_code(path) if text is None else text, path.suffix.lower())]


def _in_binary_font(blocks: bytes) -> list[str]:
    at = 0
    while at < len(blocks):
        kind, length = struct.unpack_from("<BI", blocks, at)
        if kind == 3:
            return blocks[at + 5 : at + 5 + length].decode(errors="replace").split("\0")[:-1]
        at += 5 + length
    return []


def mentions(text: str, suffix: str, decode: Callable[[str], str] = str) -> Iterator[Mention]:
    """In their order in the text. `decode` is applied to each name before its escapes are taken out."""
    matches, unescape = _matches(text, suffix)
    for match in matches:
        group = match.lastindex or 0
        name = unescape(decode(match[group])).replace("\\", "/")
        if name and not re.match(r"/|[a-zA-Z][\w+.-]*:", name):  # a URL, or data
            extension = re.search(r"\.[^./\\]*\Z", match[group])
            yield Mention(name, match.end(group) - len(extension[0] if extension else ""))


def _matches(text: str, suffix: str) -> tuple[Iterator[re.Match[str]], Callable[[str], str]]:
    """Also gives the function that takes the format's escapes out of a name."""
    start = text[:1000].removeprefix("\xef\xbb\xbf").lstrip()[:1]
    if start == "{":
        return _in_json(text, suffix), _uri if suffix in GLTF else _json_text
    if start == "<" and re.search(XML_ROOT, text[:4000]):
        return re.finditer(IN_XML, text), html.unescape
    if suffix in IN_LINES:
        return re.finditer(IN_LINES[suffix], text, re.MULTILINE | re.ASCII), str
    if suffix in (".obj", ".mtl"):
        return _in_wavefront(text, "mtllib" if suffix == ".obj" else r"\w+"), str
    return iter(()), str


def _in_wavefront(text: str, keywords: str) -> Iterator[re.Match[str]]:
    for line in re.finditer(rf"(?am)^[ \t]*({keywords})[ \t]+(.*\S)", text):
        texture, start = wavefront.parse_map(line[1], line[2]), line.start(2)
        libraries = wavefront.libraries(line[2]) if line[1] == "mtllib" else []
        for name in [texture.name] if texture else libraries:
            if match := re.compile(re.escape(name)).search(text, start):
                yield match
                start = match.end()


def _in_json(text: str, suffix: str) -> Iterator[re.Match[str]]:
    def has(*keys: str) -> bool:
        return all(re.search(rf'"{key}"\s*:', text) for key in keys)

    if suffix in GLTF:
        keys = "uri"
    elif suffix in LDTK or has("__header__"):
        keys = "relPath|externalRelPath|bgRelPath|__tilesetRelPath"
    elif suffix in TILED_JSON or has("tiledversion") or has("tilewidth", "tileheight"):
        keys = "image|source|template"
    elif has("frames", "frame", "w", "(?:meta|textures)"):
        keys = "image|normalMap|related_multi_packs"
    elif has("chars", "xadvance"):
        keys = "pages"
    else:
        return
    string = re.compile(STRING)
    for value in re.finditer(rf'"(?:{keys})"\s*:\s*({STRING}|\[(?:\s*{STRING}\s*,?)*+\s*\])', text):
        # An animation may be called "image", and list frames.
        yield from (match for match in string.finditer(text, *value.span(1)) if "." in match[1])


def _json_text(written: str) -> str:
    try:
        return str(json.loads(f'"{written}"'))
    except ValueError:
        return written


def _uri(written: str) -> str:
    return unquote(_json_text(written))
