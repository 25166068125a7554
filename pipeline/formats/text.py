"""Text files as editors save them."""

import json
from pathlib import Path

from pipeline.errors import AssetError


def read_text(path: Path) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file, with no BOM and with `\\n` for every line break."""
    data = path.read_bytes()
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise AssetError("this is not Unicode text", path, line, "Save the file as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
