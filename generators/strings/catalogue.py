"""What every reader gives: the texts of one language in one file."""

from dataclasses import dataclass, field
from pathlib import Path

from pipeline.errors import warn

Text = str | list[str]  # a list holds the forms of a plural, or the items of a JSON or YAML list
CONTEXT = "\x04"  # gettext's mark between a context and its msgid


@dataclass
class Catalogue:
    language: str = ""  # as the file itself says it, if it does
    texts: dict[str, Text] = field(default_factory=dict)  # empty where nothing is translated yet
    lines: dict[str, int] = field(default_factory=dict)

    # Only PO files have these.
    plural_forms: str = ""
    plural_ids: dict[str, str] = field(default_factory=dict)
    fuzzy: set[str] = field(default_factory=set)
    is_printf: dict[str, bool] = field(default_factory=dict)

    def add(self, key: str, text: Text, path: Path, line: int) -> bool:
        """Whether the text was taken. Of a repeated key the last counts, as in Java, unless it is empty."""
        if key in self.texts:
            if not any(text) or (text == self.texts[key] and key not in self.fuzzy):
                remedy = "Remove this one, which adds nothing."
                warn(f"{shown(key)} is also at line {self.lines[key]}", path, line, remedy)
                return False
            remedy = "This one is used. Remove one of them."
            warn(f"{shown(key)} is also at line {self.lines[key]}", path, line, remedy)
        self.texts[key], self.lines[key] = text, line
        return True


def shown(key: str) -> str:
    """A key, for a message."""
    key = key.replace(CONTEXT, " | ")
    return repr(key if len(key) <= 50 else key[:47] + "...")


def some(keys: list[str]) -> str:
    """The first few keys, for a message."""
    return ", ".join(map(shown, keys[:3])) + (f" and {len(keys) - 3} more" if len(keys) > 3 else "")
