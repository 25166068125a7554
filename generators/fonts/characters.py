"""Which characters a font is to hold."""

import html
import json
import re
import unicodedata
from pathlib import Path

from pipeline import AssetError, Rule
from pipeline.formats.placeholders import refuse_placeholder
from pipeline.formats.text import read_text

from .settings import Fonts
from .typeface import Typeface

ASCII = "".join(map(chr, range(32, 127)))
ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|&#?\w{1,32};")
MAX_NAMED = 100


def choose_characters(rule: Rule, table: Fonts, typeface: Typeface) -> str:
    """Those that are wanted and that the font has, in order. The rest are warned of."""
    nothing_chosen = table.characters is None and not table.characters_from and not table.ranges
    texts: dict[Path | None, str] = {None: ASCII if nothing_chosen else table.characters or ""}
    texts |= {path: _read(path) for path in rule.reads}

    wanted: set[str] = set()
    for path, text in texts.items():
        new = {character for character in set(text) - wanted if not _is_control(character)}
        wanted |= new
        lacking = sorted(c for c in new if not typeface.glyph(c) and not _is_invisible(c))
        if lacking:
            line = text.count("\n", 0, min(map(text.index, lacking))) + 1 if path else None
            problem = f"{rule.key(typeface.path)} lacks {_listed(lacking)}"
            remedy = "Choose a font that has them, or leave them out of the text."
            rule.warn(problem, path or typeface.path, line, remedy)

    in_ranges = (c for c in typeface.characters if any(a <= ord(c) <= b for a, b in table.ranges))
    wanted |= {" ", *(character for character in in_ranges if not _is_control(character))}
    chosen = "".join(sorted(filter(typeface.glyph, wanted)))
    if not chosen:
        remedy = "Check `characters`, `characters_from` and `ranges`, or export the font again."
        raise AssetError("the font has none of the chosen characters", typeface.path, remedy=remedy)
    return chosen


def _read(path: Path) -> str:
    refuse_placeholder(path, may_be_empty=True)  # a translation may not be written yet
    return _unescaped(read_text(path))


def _unescaped(text: str) -> str:
    """JSON, properties and XML files often spell a character as `\\u00e9` or `&#233;`: add what they mean."""

    def with_meaning(escape: re.Match[str]) -> str:
        meaning = html.unescape(escape[0]) if escape[0][0] == "&" else json.loads(f'"{escape[0]}"')
        return escape[0] + meaning.replace("\n", "")

    return ESCAPES.sub(with_meaning, text)


def _is_control(character: str) -> bool:
    return unicodedata.category(character) in ("Cc", "Cs")


def _is_invisible(character: str) -> bool:
    """Joiners, direction marks and variation selectors, which most fonts leave out."""
    return unicodedata.category(character) == "Cf" or "VARIATION SELECTOR" in unicodedata.name(character, "")


def _listed(characters: list[str]) -> str:
    named = ", ".join(f"{c!r} (U+{ord(c):04X})" for c in characters[:MAX_NAMED])
    rest = len(characters) - MAX_NAMED
    return f"{named} and {rest} more" if rest > 0 else named
