"""Text files as editors save them."""

import io
import json
from pathlib import Path

from pipeline.errors import AssetError


def read_text(path: Path, code_page: str = "", remedy: str = "Save the file as UTF-8.") -> str:
    """The text of a file, with no BOM and with `\\n` for every line break.

    It is UTF-8, UTF-16 or UTF-32. Anything else is read in `code_page`, or without one is an error.
    """
    data = path.read_bytes()
    for encoding in filter(None, (json.detect_encoding(data), code_page)):
        try:
            return _with_newlines(data.decode(encoding))
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
    raise AssetError(f"this is not {code_page or 'Unicode'} text", path, line, remedy)


def read_code(path: Path) -> str:
    """Source code, whose comments may be in any code page: what is not Unicode becomes U+FFFD."""
    data = path.read_bytes()
    text = _with_newlines(data.decode(json.detect_encoding(data), "replace"))
    # In Shift JIS and Big5 this backslash is half of a character, and continues no line.
    return text.replace("\ufffd\\\n", "\ufffd\n")


def _with_newlines(text: str) -> str:
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
