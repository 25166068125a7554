"""The one spelling of a path that the engine uses.

A *name* is a path relative to the project's root, with `/`, so records survive a move of the checkout.
"""

import unicodedata
from collections.abc import Iterable

RECORDS = ".doit-assets"
# Windows opens a device for some of these, drops the last character of others, and refuses the rest.
NOT_ON_WINDOWS = r'(?i)[<>:"|?*\\\x00-\x1f]|[. ](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d) *(\.|/|$)'


def folder_of(name: str) -> str:
    return name.rpartition("/")[0]


def is_below(name: str, folder: str) -> bool:
    """Whether `name` is `folder` or lies in it."""
    return f"{name}/".startswith(f"{folder}/")


def folders_above(names: Iterable[str]) -> set[str]:
    """Every folder that holds one of these, at any depth."""
    folders = {name.rpartition("/")[0] for name in names}
    for folder in list(folders):
        while (folder := folder_of(folder)) and folder not in folders:
            folders.add(folder)
    return folders


def as_key(path: str) -> str:
    return path if path.isascii() else unicodedata.normalize("NFC", path)


def fold(name: str) -> str:
    """The same text for all names that are one file on Windows or macOS."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()
