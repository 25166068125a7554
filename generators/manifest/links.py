"""The names of other files inside a description, such as an atlas's pages.

Only those names are touched, so that the rest of a file stays as its tool wrote it.
"""

from pathlib import Path

from pipeline import AssetError
from pipeline.formats import named_files
from pipeline.formats.named_files import Mention

SUFFIXES = (*named_files.SUFFIXES, ".obj")


def find_links(path: Path, data: bytes) -> list[Mention]:
    suffix = path.suffix.lower()
    if suffix == ".fnt" and data.startswith(b"BMF"):
        remedy = "Export the font's description as text or XML."
        raise AssetError("a browser's engines cannot read a binary BMFont file", path, remedy=remedy)
    if suffix == ".glb":  # whose names `with_hashes` does not change
        return [Mention(name, 0) for name in named_files.named_files(path)]
    # Latin-1 keeps each byte in its place. Browsers read these files as UTF-8, and so we read the names.
    text = data.decode("latin-1")
    return list(
        named_files.mentions(text, suffix, lambda name: name.encode("latin-1").decode(errors="replace"))
    )


def with_hashes(path: Path, hashes: list[tuple[Mention, str]]) -> bytes:
    """A description in which each of these links has its hash."""
    if path.suffix.lower() == ".glb":
        message = f"this names {hashes[0][0].name}, and a name inside a GLB cannot be given its hash"
        raise AssetError(message, path, remedy="Pass it through [[models]], which embeds that file.")
    data, pieces, start = path.read_bytes(), [], 0
    for link, digest in hashes:
        pieces += [data[start : link.stem_end], f".{digest}".encode()]
        start = link.stem_end
    return b"".join([*pieces, data[start:]])
