"""glTF's two containers: reading the JSON and binary parts, and writing a GLB."""

import json
import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pipeline import AssetError
from pipeline.formats.placeholders import refuse_placeholder
from pipeline.formats.syntax import parse_json
from pipeline.formats.text import read_text

Json = dict[str, Any]
Bytes = bytes | memoryview
MAX_BYTES = 2**32 - 1
EXPORT_AGAIN = "Export it again."


def damaged(path: Path, problem: object, line: int | None = None) -> AssetError:
    return AssetError(f"cannot read this model: {problem}", path, line, EXPORT_AGAIN)


def other_version(path: Path, version: object) -> AssetError:
    return AssetError(f"this is glTF {version}, and only glTF 2 is read", path, remedy="Export it as glTF 2.")


def read_document(path: Path) -> tuple[Json, int]:
    """The JSON, and for a GLB where its next chunk starts."""
    refuse_placeholder(path)
    with path.open("rb") as file:
        head = file.read(20)
        binary = head.startswith(b"glTF")
        if binary and path.suffix.lower() != ".glb":
            raise AssetError("this is named .gltf but holds a GLB", path, remedy="Rename it to end in .glb.")
        if path.suffix.lower() == ".glb":
            if not binary or len(head) < 20:
                raise damaged(path, "it does not start as GLB files do")
            version, length, size = struct.unpack_from("<3I", head, 4)
            if version != 2:
                raise other_version(path, version)
            if max(length, 20 + size) > path.stat().st_size:
                raise damaged(path, "it is cut short")
            chunk = file.read(size).rstrip(b"\0")
    try:
        document = parse_json(chunk.decode() if binary else read_text(path), path, EXPORT_AGAIN)
    except (UnicodeError, RecursionError) as error:
        raise damaged(path, error) from None
    if not isinstance(document, dict):
        raise damaged(path, "its JSON is not an object")
    version = document["asset"].get("version") if isinstance(document.get("asset"), dict) else None
    if re.match(r"[013-9]", str(version)):
        raise other_version(path, version)
    return document, 20 + size if binary else 0


def read_binary_chunk(path: Path, start: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        head = file.read(8)
        size = min(int.from_bytes(head[:4], "little"), path.stat().st_size)
        return file.read(size) if head[4:] == b"BIN\0" else b""


def further_chunks(path: Path) -> list[str]:
    """The names of a GLB's chunks beyond the two that glTF defines."""
    names = []
    with path.open("rb") as file:
        length = int.from_bytes(file.read(12)[8:], "little")
        while file.tell() + 8 <= length and (head := file.read(8))[4:].strip(b"\0"):
            names.append(head[4:].decode("latin-1"))
            file.seek(int.from_bytes(head[:4], "little"), os.SEEK_CUR)
    return [name for name in names if name not in ("JSON", "BIN\0")]


def linked(document: Json) -> Iterator[tuple[str, Json]]:
    """Each object with a URI and the name of its list: buffers, images, and extensions' sounds or lights."""
    extensions = document.get("extensions")
    for owner in (document, *(extensions.values() if isinstance(extensions, dict) else ())):
        for kind, items in owner.items() if isinstance(owner, dict) else ():
            for item in items if isinstance(items, list) and kind != "extras" else ():
                if isinstance(item, dict) and isinstance(item.get("uri"), str):
                    yield kind, item


def file_name(uri: str) -> str | None:
    return None if uri.startswith("data:") else unquote(uri)


def file_names(path: Path) -> list[str]:
    return [name for _, item in linked(read_document(path)[0]) if (name := file_name(item["uri"]))]


def write(output: Path, document: Json, pieces: list[Bytes], source: Path) -> None:
    """`pieces` make up the binary chunk, and come to a multiple of four bytes."""
    text = json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    size = sum(map(len, pieces))
    length = 20 + len(text) + (8 + size if size else 0)
    if length > MAX_BYTES:
        raise AssetError("this model is too large for a GLB's 4 GB", source, remedy="Split it.")
    with output.open("wb") as file:
        file.write(struct.pack("<4s3I4s", b"glTF", 2, length, len(text), b"JSON") + text)
        if size:
            file.write(struct.pack("<I4s", size, b"BIN\0"))
            file.writelines(pieces)
