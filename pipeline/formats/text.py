"""Text files as editors save them."""

import io
import json
import re
from pathlib import Path

from pipeline.errors import AssetError

# A few bytes do not tell one code page from another, and a wrong guess would ship wrong letters.
CODE_PAGES = (
    'Excel\'s plain "CSV" is in the code page of the computer that saved it. Save it as "CSV UTF-8", or set\n'
    'encoding = "cp1252" (Western), "cp1250" (Central European), "cp1251" (Cyrillic), "cp932" (Japanese), ...'
)
# The first or the last line of a conflict, as Git, Mercurial, Subversion and Perforce write it. Each has a
# label, which a row of arrows in a level map lacks.
CONFLICT = re.compile(r"^(?:(?:<{7,}+|>{7,}+) [\w.(]|>>>> ORIGINAL )", re.MULTILINE)
CONFLICT_MIDDLE = "======="  # alone, it may as well underline a heading


def read_text(path: Path, code_page: str = "", remedy: str = "Save the file as UTF-8.") -> str:
    """The text of a file, with no BOM and with `\\n` for every line break.

    It is UTF-8, UTF-16 or UTF-32. Anything else is read in `code_page`, or without one is an error.
    So are the markers of a merge conflict.
    """
    data = path.read_bytes()
    for encoding in filter(None, (json.detect_encoding(data), code_page)):
        try:
            return _checked(data.decode(encoding), path)
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
    raise AssetError(f"this is not {code_page or 'Unicode'} text", path, line, remedy)


def check_encoding(code_page: str) -> None:
    """For a table's `__post_init__`, where its `encoding` goes to `read_text`."""
    try:
        "".encode(code_page or "utf-8")
    except (LookupError, UnicodeError):
        raise ValueError(f"unknown encoding '{code_page}'. {CODE_PAGES}") from None


def read_code(path: Path) -> str:
    """Source code, whose comments may be in any code page: what is not Unicode becomes U+FFFD."""
    data = path.read_bytes()
    text = _checked(data.decode(json.detect_encoding(data), "replace"), path)
    # In Shift JIS and Big5 this backslash is half of a character, and continues no line.
    return text.replace("\ufffd\\\n", "\ufffd\n")


def refuse_conflict(text: str, path: Path) -> None:
    """Many formats would read the markers of an unfinished merge as data, and keep both sides."""
    if ("<<<<<<< " in text or ">>>> " in text) and (marker := CONFLICT.search(text)):
        raise conflict_error(path, text.count("\n", 0, marker.start()) + 1)


def conflict_error(path: Path, line: int) -> AssetError:
    remedy = "Finish the merge: keep the lines that you want, and delete the markers."
    return AssetError("this is the marker of a merge conflict", path, line, remedy)


def _checked(text: str, path: Path) -> str:
    text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    refuse_conflict(text, path)
    return text
