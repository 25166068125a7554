"""Sizes as people write and read them."""

import re

from pipeline.errors import AssetError

PREFIXES = ("", "k", "m", "g", "t")
SIZE = r"(?i)\s*(\d{1,18}(?:\.\d+)?|\.\d+)\s*(?:([kmgt])(i?)b?|b|bytes?)?\s*"


def parse_size(size: object) -> int:
    """Bytes, from a whole number or from text such as "1.5 MB"."""
    parts = re.fullmatch(SIZE, str(size)) if isinstance(size, str | int) else None
    if parts is None:
        remedy = 'Write it as "500 kB", "1.5 GB", "64 MiB", or a number of bytes.'
        raise AssetError(f"{size!r} is not a size", remedy=remedy)
    number, prefix, binary = parts.groups("")
    unit: int = (1024 if binary else 1000) ** PREFIXES.index(prefix.lower())
    return round(float(number) * unit)


def size_text(size: int) -> str:
    amount = float(size)
    for unit in ("B", "kB", "MB", "GB"):
        if amount < 999.5:
            return f"{amount:.3g} {unit}"
        amount /= 1000
    return f"{amount:.1f} TB"
