"""The one kind of error that users see: a place, a problem and a remedy."""

import errno
import os
import sys
from collections.abc import Callable, Iterable


class AssetError(Exception):
    """A problem that the user can fix, printed as `path:line: error: message` and then the remedy."""

    def __init__(
        self,
        message: str,
        path: str | os.PathLike[str] | None = None,
        line: int | None = None,
        remedy: str = "",
    ) -> None:
        self.message = str(message)
        self.path = None if path is None else os.fsdecode(path)
        self.line = line
        self.remedy = str(remedy or "")
        super().__init__(self.message, self.path, line, self.remedy)

    def __str__(self) -> str:
        return self.describe("error")

    def describe(self, severity: str) -> str:
        place = self.path or "doit-assets"
        if self.line:
            place += f":{self.line}"
        remedy = "".join(f"\n  {line}" for line in self.remedy.splitlines())
        return f"{place}: {severity}: {self.message}{remedy}"


# While a rule runs, its worker puts the rule's list of warnings here.
listeners: list[Callable[[AssetError], None]] = []


def warn(
    message: str, path: str | os.PathLike[str] | None = None, line: int | None = None, remedy: str = ""
) -> None:
    """`rule.warn()` for code that has no rule at hand, such as a file's reader. Any thread may call it."""
    for listener in listeners:
        listener(AssetError(message, path, line, remedy))


def suggest(word: str, choices: Iterable[str]) -> str:
    """A remedy for a mistyped word: the nearest choice, and all of them."""
    import difflib

    known = sorted(choices)
    nearest = difflib.get_close_matches(word.lower(), known, n=1)
    guess = f"Did you mean '{nearest[0]}'? " if nearest else ""
    return f"{guess}Allowed: {', '.join(known)}."


def how_to_install(extra: str) -> str:
    """A remedy for a library that is missing."""
    return f'Run: "{sys.executable}" -m pip install "doit-assets[{extra}]"'


def explained(error: AssetError | OSError, subject: str | None = None) -> AssetError:
    """Either kind of error that the user can fix, as ours. `subject` is the file being worked on."""
    return error if isinstance(error, AssetError) else from_os_error(error, subject)


def from_os_error(error: OSError, subject: str | None = None) -> AssetError:
    remedy = {
        errno.ENOSPC: "Free some space on the disk, and build again.",
        errno.ENOENT: "Restore the file, or stop referring to it.",
        errno.EACCES: "Check its permissions, and close any program that holds it open.",
    }.get(error.errno or 0, "")
    path = error.filename2 or error.filename
    return AssetError(error.strerror or str(error), path if isinstance(path, str) else subject, None, remedy)
