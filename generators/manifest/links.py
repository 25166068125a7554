"""The names of other files inside a description, such as an atlas's pages.

Only those names are touched, so that the rest of a file stays as its tool wrote it.
"""

import html
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pipeline import AssetError

TILED_JSON, LDTK = (".tmj", ".tsj", ".tj"), (".ldtk", ".ldtkl")
SUFFIXES = (".json", ".fnt", ".xml", ".atlas", ".gltf", ".tmx", ".tsx", ".tx", *TILED_JSON, *LDTK)

STRING = r'"((?:[^"\\]|\\.)*+)"'
ATTRIBUTE = r"""\s*=\s*(?:"([^"]*)"|'([^']*)')"""


class Link(NamedTuple):
    name: str  # a path from the description's folder
    stem_end: int  # where in the file's bytes a hash goes


def find_links(path: Path, data: bytes) -> list[Link]:
    suffix = path.suffix.lower()
    if suffix == ".fnt" and data.startswith(b"BMF"):
        remedy = "Export the font's description as text or XML."
        raise AssetError("a browser's engines cannot read a binary BMFont file", path, remedy=remedy)
    # Latin-1 keeps each byte in its place. Browsers read these files as UTF-8, as the names are read below.
    text = data.decode("latin-1")
    links = []
    for match, unescape in _mentions(text, suffix):
        written = match[match.lastindex or 0]
        name = unescape(written.encode("latin-1").decode(errors="replace")).replace("\\", "/")
        if name and not re.match(r"/|[a-zA-Z][\w+.-]*:", name):  # a URL, or data
            extension = re.search(r"\.[^./\\]*\Z", written)
            links.append(Link(name, match.end(match.lastindex or 0) - len(extension[0] if extension else "")))
    return sorted(links, key=lambda link: link.stem_end)


def with_hashes(data: bytes, hashes: list[tuple[Link, str]]) -> bytes:
    """A description in which each of these links has its hash."""
    pieces, start = [], 0
    for link, digest in hashes:
        pieces += [data[start : link.stem_end], f".{digest}".encode()]
        start = link.stem_end
    return b"".join([*pieces, data[start:]])


Mentions = Iterator[tuple[re.Match[str], Callable[[str], str]]]


def _mentions(text: str, suffix: str) -> Mentions:
    """Each name as the last group of a match, with the function that takes its escapes out."""
    start = text[:1000].removeprefix("\xef\xbb\xbf").lstrip()[:1]
    if start == "{":
        yield from _in_json(text, suffix)
    elif start == "<":
        if re.search(r"<(font|TextureAtlas|map|tileset|template)[\s>]", text[:4000]):
            tags = "page|TextureAtlas|image|tileset|object"
            pattern = rf"<(?:{tags})\s(?:[^<>]*?\s)?(?:file|imagePath|source|template){ATTRIBUTE}"
            yield from ((match, html.unescape) for match in re.finditer(pattern, text))
    elif suffix == ".fnt":
        yield from ((match, str) for match in re.finditer(r'(?m)^page\s.*?file=(?:"(.*?)"|(\S+))', text))
    elif suffix == ".atlas":  # a page's name is the first line, or follows a blank one
        pattern = r"(?:\A(?:\xef\xbb\xbf)?\s*+|\n[ \t\r]*+\n\s*+)([^\r\n:]*[^\s:])[ \t]*\r?$"
        yield from ((match, str) for match in re.finditer(pattern, text, re.MULTILINE | re.ASCII))


def _in_json(text: str, suffix: str) -> Mentions:
    """A game's own data may have an "image" too, but that is a key for the manifest, and must stay."""

    def has(*keys: str) -> bool:
        return all(re.search(rf'"{key}"\s*:', text) for key in keys)

    unescape = _json_text
    if suffix == ".gltf":
        keys, unescape = "uri", lambda written: unquote(_json_text(written))
    elif suffix in LDTK:
        keys = "relPath|externalRelPath|bgRelPath|__tilesetRelPath"
    elif suffix in TILED_JSON or has("tiledversion"):
        keys = "image|source|template"
    elif has("frames", "frame", "w", "meta") or has("frames", "frame", "w", "textures"):
        keys = "image|normalMap|related_multi_packs"
    elif has("chars", "xadvance"):
        keys = "pages"
    else:
        return
    string = re.compile(STRING)
    for value in re.finditer(rf'"(?:{keys})"\s*:\s*({STRING}|\[(?:\s*{STRING}\s*,?)*+\s*\])', text):
        for match in string.finditer(text, *value.span(1)):
            if "." in match[1]:  # an animation may be called "image", and list frames
                yield match, unescape


def _json_text(written: str) -> str:
    try:
        return str(json.loads(f'"{written}"'))
    except ValueError:
        return written
