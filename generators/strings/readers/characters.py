"""Characters in a translator's file that a game could not use as they are."""

import re
import unicodedata
from itertools import chain
from pathlib import Path

from pipeline import AssetError
from pipeline.errors import warn

from ..catalogue import Catalogue, shown

ODD = re.compile("[\0\ud800-\udfff]")  # a NUL, or half of a surrogate pair
# Accents, kana's voicing marks and Hangul's letters. NFC of all would also replace rare Han characters.
MARK = re.compile("[\u0300-\u036f\u3099\u309a\u1160-\u11ff]")
APART = re.compile(f".{MARK.pattern}+")
EITHER = re.compile(ODD.pattern[:-1] + MARK.pattern[1:])


def tidy_characters(catalogue: Catalogue, path: Path, is_for_c: bool) -> None:
    """Join accents to their letters, which macOS may store apart and a bitmap font then cannot draw."""
    texts = catalogue.texts
    forms = (text if isinstance(text, str) else "".join(text) for text in texts.values())
    if not EITHER.search("".join(chain(texts, catalogue.plural_ids.values(), forms))):
        return
    for key, text in texts.items():
        line = catalogue.lines.get(key)
        # Outputs part a plural's forms with NULs, so only a plain text may hold one.
        content = text.replace("\0", "") if isinstance(text, str) else "".join(text)
        if found := ODD.search(key + catalogue.plural_ids.get(key, "") + content):
            problem = f"{shown(key)} holds U+{ord(found[0]):04X}, which is no character"
            raise AssetError(problem, path, line, "Correct its escapes.")
        if is_for_c and "\0" in text:
            warn(f"{shown(key)} holds a NUL, where C takes it to end", path, line, "Remove it.")
        if MARK.search(content):
            texts[key] = _composed(text) if isinstance(text, str) else list(map(_composed, text))


def _composed(text: str) -> str:
    return APART.sub(lambda found: unicodedata.normalize("NFC", found[0]), text)
